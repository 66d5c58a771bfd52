// The tool's options in the panel, and the line under the picture that says what to do next.

import { choose } from "./actions.js";
import { fill, find, onFieldChange } from "./dom.js";
import { isUntouched } from "./elements.js";
import { awaitsSource, takesSource } from "./retouching.js";
import { chosen, hasBrush, isCorrecting, isRetouching, state, update, watch } from "./store.js";
import { inTurn } from "./turns.js";

const form = find("#tool", HTMLFormElement);

/** @type {Record<string, string>} */
const TITLES = {
  heal: "Healing brush",
  clone: "Clone stamp",
  restore: "Restore the original",
  refill: "Paint in another fill",
  match: "Matches",
  behind: "Put it behind",
};

function maskName() {
  const thing = chosen();
  if (!thing?.select) return "a new selection";
  const name = `“${thing.id}”`;
  return {
    element: name,
    shadow: `the shadow of ${name}`,
    protect: `what the edit of ${name} must not change`,
    sample: `what the fill of ${name} may copy from`,
  }[state.target];
}

function hint() {
  const [thing, mask] = [chosen(), maskName()];
  if (state.comparing) return "The original";
  if (awaitsSource()) return "Click the place to copy from";
  if (state.source) return "Paint to copy from the cross. Alt-click sets another source";
  const byShape =
    state.target === "element" && thing?.select
      ? `a new selection. Shift adds to ${mask}, Alt cuts from it`
      : mask;
  const byTool = {
    select: "",
    box: "Drag a box around a thing",
    lasso: `Draw around ${byShape}`,
    rectangle: `Drag a rectangle around ${byShape}`,
    include: `Click to add to ${mask}`,
    exclude: `Click to take from ${mask}`,
    brush: `Paint to add to ${mask}`,
    erase: `Paint to take from ${mask}`,
    heal: "Paint over a flaw. Alt-click a place to heal from",
    clone: "",
    restore: "Paint the original back",
    refill: "Paint where that fill is better",
    match: `“${state.word}” fits several things. Click those that you mean, and press Enter`,
    behind: `Click the thing that “${thing?.id}” goes behind`,
    pan: "Drag to look around",
  }[state.tool];
  if (byTool) return byTool;
  if (!thing) return "Click a thing to select it, or drop in a picture to add it";
  if (thing.removed) return "Not convincing? Try another fill, or mend it with Heal";
  if (isUntouched(thing)) return "Drag it, or press Delete. Shift-click adds, Alt-click cuts";
  return "Drag to move. The handles resize and turn";
}

function show() {
  const { tool, target, source, brushRadius, softness } = state;
  const isRedrawing = tool === "heal" && !source;
  const shown = {
    "#tool": isCorrecting() || tool in TITLES,
    "#mask-tools": isCorrecting(),
    "#target": isCorrecting() && chosen()?.select,
    "#new-mask": isCorrecting(),
    "#brush": hasBrush(),
    "#softness": isRetouching() && !isRedrawing,
    "#source": takesSource(),
    "#no-source": tool === "heal" && source,
    "[data-command=retry]": isRedrawing,
    "#matches": tool === "match",
  };
  for (const [part, isShown] of Object.entries(shown)) find(part).hidden = !isShown;
  find("#hint").textContent = hint();
  find("#tool h2").textContent = TITLES[tool] ?? "Mask";
  find("#source").ariaPressed = String(awaitsSource());
  find("[data-command=fit]").textContent = `${Math.round(100 * state.zoom)}%`;
  fill(form, { target, size: 2 * brushRadius, softness: Math.round(100 * softness) });
}

/** @param {string} name @param {any} value */
function change(name, value) {
  if (name === "size") update({ brushRadius: value / 2 });
  else if (name === "softness") update({ softness: value / 100 });
  else update({ target: value });
}

export function startTool() {
  find("#new-mask").onclick = () => [update({ target: "element" }), inTurn(() => choose())];
  find("#source").onclick = () => update({ pickingSource: !state.pickingSource });
  find("#no-source").onclick = () => update({ source: null, pickingSource: false });
  onFieldChange(form, change, show);
  watch(show, () => [hint(), state.zoom, state.tool, state.brushRadius]);
  watch(
    () => form.scrollIntoView({ block: "nearest" }),
    () => [state.tool !== "refill" && state.tool],
  );
}
