// The line under the picture, which always says what to do next, and which mask a tool changes.

import { choose } from "./actions.js";
import { fill, find, onFieldChange } from "./dom.js";
import { isUntouched } from "./elements.js";
import { chosen, hasBrush, isCorrecting, state, update, watch } from "./store.js";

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
    heal: "Paint over a speck or a wire",
    match: `“${state.word}” fits several things. Click those that you mean`,
    pan: "Drag to look around",
  }[state.tool];
  if (byTool) return byTool;
  if (!thing) return "Click a thing to select it, or drop in a picture to add it";
  if (thing.removed) return "Not convincing? Try another fill";
  if (isUntouched(thing)) return "Drag it, or press Delete. Shift-click adds, Alt-click cuts";
  return "Drag to move. The handles resize and turn";
}

export function startHints() {
  const size = find("#brush input", HTMLInputElement);
  const targets = find("#target", HTMLFormElement);
  size.value = String(state.brushRadius);
  size.oninput = () => update({ brushRadius: size.valueAsNumber });
  find("#target button").onclick = () => choose();
  function show() {
    find("#hint span").textContent = hint();
    find("#brush").hidden = !hasBrush();
    find("#hint > button").hidden = !isCorrecting() && state.tool !== "heal";
    find("[data-command=fit]").textContent = `${Math.round(100 * state.zoom)}%`;
    targets.hidden = !isCorrecting() || !chosen()?.select;
    fill(targets, { target: state.target });
  }
  onFieldChange(targets, (_, target) => update({ target }), show);
  watch(show, () => [hint(), state.zoom]);
}
