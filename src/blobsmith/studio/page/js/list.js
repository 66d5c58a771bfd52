// The list of elements, frontmost on top.

import { choose } from "./actions.js";
import { find, make } from "./dom.js";
import { stateOf } from "./elements.js";
import { spriteOf } from "./sprites.js";
import { allThings, chosen, commit, latest, state, watch } from "./store.js";
import { inTurn } from "./turns.js";

/** @import { Thing } from "./types.js" */

const STATES = { lifted: "", removed: "Removed", copied: "Copy", added: "Added" };

const list = find("#things");

/** @param {Thing} thing */
function summary(thing) {
  const [{ steps, pose }, plain] = [thing, STATES[stateOf(thing)]];
  if (thing === state.work.draft) return "Selected";
  if (plain) return plain;
  if (steps.some((step) => "element" in step)) return "Replaced";
  const changes = [
    (steps.length || pose.by.some(Boolean)) && "moved",
    pose.scale.some((factor) => factor !== 1) && "resized",
    pose.rotate && "turned",
    pose.flip && "flipped",
  ];
  const text = changes.filter(Boolean).join(", ") || "in place";
  return text[0].toUpperCase() + text.slice(1);
}

/** @param {HTMLButtonElement} button @param {Thing} thing */
function describe(button, thing) {
  button.replaceChildren(
    make("span", { className: "thumbnail" }, spriteOf(thing)?.image?.cloneNode() ?? ""),
    make("strong", {}, thing.id),
    make("small", {}, summary(thing)),
  );
  button.className = thing.removed ? "removed" : "";
  button.ariaPressed = String(thing === chosen());
  button.onclick = () => inTurn(() => choose(latest(thing)));
}

/** Rows are reused, because replacing one would lose its focus, or a click under way. */
function show() {
  const things = allThings().toReversed();
  const hadFocus = list.contains(document.activeElement);
  while (list.children.length > things.length) list.lastChild?.remove();
  while (list.children.length < things.length) list.append(make("li", {}, make("button")));
  for (const [index, button] of list.querySelectorAll("button").entries()) {
    describe(button, things[index]);
    if (hadFocus && things[index] === chosen()) button.focus();
  }
}

function showRetouches() {
  const { length } = state.work.retouches;
  find("#retouches").hidden = !length;
  find("#retouches span").textContent = length === 1 ? "1 retouch" : `${length} retouches`;
}

export function startList() {
  find("#retouches button").onclick = () => inTurn(() => commit({ retouches: [] }));
  watch(showRetouches, () => [state.work.retouches]);
  watch(show, () => [state.work, ...allThings().map(spriteOf)]);
}
