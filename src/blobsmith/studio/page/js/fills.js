// The chosen element's own fill: its candidates, and a second shot to take it from.

import { setOptions } from "./actions.js";
import { find, icon, make } from "./dom.js";
import { isUntouched } from "./elements.js";
import { candidates } from "./previews.js";
import { chosen, engine, state, update, watch } from "./store.js";
import { inTurn } from "./turns.js";

/** @import { Options } from "./types.js" */

const section = find("#its-fill", HTMLDetailsElement);
const [noPlate, row] = [find("#no-plate"), find("#candidates")];

/** @param {Options} options */
const set = (options) => inTurn(() => [chosen()].map((one) => one && setOptions(one, options)));

const column = () =>
  make(
    "div",
    {},
    make("button", { type: "button", className: "candidate" }),
    make("button", { type: "button", className: "quiet" }, icon("brush"), "Paint in"),
  );

/** Buttons are reused, because replacing one would lose its focus. */
function show() {
  const [thing, offered, { tool, otherFill }] = [chosen(), candidates(), state];
  section.hidden = !thing?.select || !engine().fills;
  section.open = state.showingFills;
  noPlate.hidden = !thing?.options.plate;
  find("#its-fill p").hidden = !thing || !isUntouched(thing);
  while (row.children.length > offered.length) row.lastChild?.remove();
  while (row.children.length < offered.length) row.append(column());
  if (!thing) return;
  for (const [index, { seed, preview }] of offered.entries()) {
    const [take, paint] = row.children[index].querySelectorAll("button");
    const isInUse = seed === (thing.options.seed ?? state.work.seed);
    take.replaceChildren(preview?.image.cloneNode() ?? make("progress"));
    Object.assign(take, { ariaLabel: `Fill ${seed + 1}`, ariaPressed: String(isInUse) });
    take.onclick = () => set({ seed });
    Object.assign(paint, { ariaLabel: `Paint in a part of number ${seed + 1}`, disabled: isInUse });
    paint.ariaPressed = String(tool === "refill" && otherFill?.seed === seed);
    paint.onclick = () => update({ tool: "refill", otherFill: { seed, fill_of: thing.id } });
  }
}

export function startFills() {
  section.ontoggle = () => update({ showingFills: section.open });
  noPlate.onclick = () => set({ plate: undefined });
  watch(show, () => [
    ...[state.work, state.showingFills, state.tool, state.otherFill],
    ...candidates().map((one) => one.preview),
  ]);
  watch(() => {
    const isStale = state.tool === "refill" && state.otherFill?.fill_of !== state.work.chosenId;
    if (isStale) update({ tool: "select" });
  });
}
