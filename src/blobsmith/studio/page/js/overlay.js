// What is drawn over the picture: outlines, the mask being corrected, and gestures under way.

import { isUntouched } from "./elements.js";
import { mapped, matrixOf } from "./geometry.js";
import { outlineOf } from "./masks.js";
import { neighboursOfChosen, ROLES } from "./neighbours.js";
import { clicksOf } from "./selection.js";
import { originOf, pathOf } from "./sprites.js";
import { chosen, isCorrecting, isRetouching, state } from "./store.js";

/** @import { Point, Thing } from "./types.js" */

// They lie on the photo, so they are the same in both themes.
export const ACCENT = "#5b8cff";
export const [TINT, ERASED] = ["rgb(91 140 255 / 45%)", "rgb(255 93 93 / 45%)"];
const CLICKS = /** @type {const} */ ([
  [false, "#22b573"],
  [true, "#f04848"],
]);
const MARKS = { shadow: "rgb(255 201 77 / 45%)", protect: ERASED, sample: "rgb(34 181 115 / 45%)" };

/** @param {CanvasRenderingContext2D} context */
export function paintMarks(context) {
  if (state.comparing) return;
  Object.assign(context, { lineCap: "round", lineJoin: "round" });
  const thing = chosen();
  if (thing && isCorrecting()) paintMask(context, thing);
  else if (thing && !isRetouching()) paintOutline(context, thing);
  if (thing && state.tool === "select" && !state.livePose) paintNeighbours(context, thing);

  if (state.liveArea) trace(context, new Path2D(`M${state.liveArea.join(" ")}Z`));
  for (const match of state.tool === "match" ? state.matches : []) {
    tint(context, match.path, state.taken.includes(match) ? TINT : "#fff2");
  }
  if (state.horizon !== null) {
    traceDotted(context, new Path2D(`M0 ${state.horizon}H${state.project.width}`));
  }
}

/** @param {CanvasRenderingContext2D} context @param {Thing} thing */
function paintOutline(context, thing) {
  const path = thing.removed ? originOf(thing)?.path : pathOf(thing, state.livePose ?? thing.pose);
  if (!path) return;
  if (thing.removed) {
    traceDotted(context, path);
  } else if (isUntouched(thing)) {
    // Once it is edited, a line along its edge would hide how well it has landed.
    trace(context, path);
    const shadow = thing.select && !state.livePose && outlineOf(thing, "shadow");
    if (shadow) traceDotted(context, shadow);
  }
}

/** @param {CanvasRenderingContext2D} context @param {Thing} thing */
function paintMask(context, thing) {
  const [origin, { pick = {} }] = [originOf(thing), thing];
  if (!origin) return;
  if (state.target !== "element") {
    traceDotted(context, origin.path);
    tint(context, outlineOf(thing, state.target) ?? new Path2D(), MARKS[state.target]);
    return;
  }
  tint(context, origin.path, TINT);
  for (const [erase, colour] of CLICKS) {
    for (const point of [...(erase ? [] : (pick.select?.at ?? [])), ...clicksOf(pick, erase)]) {
      context.fillStyle = colour;
      context.fill(circle(point, 5));
      trace(context, circle(point, 5));
    }
  }
}

/** Each has the colour and the number of its button. @param {CanvasRenderingContext2D} context @param {Thing} thing */
function paintNeighbours(context, thing) {
  const [origin, { zoom }] = [originOf(thing), state];
  const isPosed = origin && !thing.removed && !thing.steps.length;
  for (const [index, { role, at, outline }] of neighboursOfChosen().entries()) {
    const hasLeft = isPosed && role === "along_at";
    const [matrix, path] = [
      hasLeft ? matrixOf(thing.pose, origin.blob) : new DOMMatrix(),
      new Path2D(),
    ];
    const [{ colour }, [x, y]] = [ROLES[role], mapped(at, matrix)];
    path.addPath(new Path2D(outline), matrix);
    Object.assign(context, {
      strokeStyle: colour,
      fillStyle: `${colour}60`,
      lineWidth: 1.5 / zoom,
    });
    if (index === state.pointedNeighbour) context.fill(path, "evenodd");
    context.stroke(path);
    context.fillStyle = colour;
    context.fill(circle([x, y], 8));
    context.save();
    context.transform(1 / zoom, 0, 0, 1 / zoom, x, y);
    Object.assign(context, { fillStyle: "#111", font: "600 11px system-ui", textAlign: "center" });
    context.fillText(String(index + 1), 0, 4);
    context.restore();
  }
}

/** @type {(context: CanvasRenderingContext2D, path: Path2D, colour: string) => void} */
function tint(context, path, colour) {
  context.fillStyle = colour;
  context.fill(path, "evenodd");
  trace(context, path);
}

/** @param {CanvasRenderingContext2D} context @param {Path2D} path */
function traceDotted(context, path) {
  context.setLineDash([2 / state.zoom, 6 / state.zoom]);
  trace(context, path);
  context.setLineDash([]);
}

/** White on a dark edge shows on any photo. @type {(c: CanvasRenderingContext2D, p: Path2D) => void} */
export function trace(context, path) {
  Object.assign(context, { strokeStyle: "#0006", lineWidth: 3 / state.zoom });
  context.stroke(path);
  Object.assign(context, { strokeStyle: "#fff", lineWidth: 1.25 / state.zoom });
  context.stroke(path);
}

/** @param {Point} centre @param {number} radius On the screen. */
export function circle([x, y], radius) {
  const path = new Path2D();
  path.arc(x, y, radius / state.zoom, 0, 2 * Math.PI);
  return path;
}
