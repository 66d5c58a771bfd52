// A fill that is ready within a frame: the colours around the hole, spread inwards.

import { shrunk } from "./dom.js";
import { state } from "./store.js";

const SIDE = 384;
const RIM = 3; // In its own pixels. A thing's fringe must not spread.

/** @typedef {HTMLImageElement | HTMLCanvasElement} Picture */
/** @type {WeakMap<Picture, Map<string, HTMLCanvasElement>>} */
const drafts = new WeakMap();

/** @param {Picture} picture @param {string} key Names the hole. @param {Path2D} hole */
export function draftFill(picture, key, hole) {
  const known = drafts.get(picture) ?? new Map();
  drafts.set(picture, known.set(key, known.get(key) ?? filled(picture, hole)));
  return /** @type {HTMLCanvasElement} */ (known.get(key));
}

/** It is transparent outside the hole. @param {Picture} picture @param {Path2D} hole */
function filled(picture, hole) {
  const { width, height } = state.project;
  const scale = SIDE / Math.max(picture.width, picture.height);
  const [context, stencil] = [shrunk(picture, scale), shrunk(picture, scale)];
  const { canvas } = context;
  stencil.reset();
  stencil.scale(canvas.width / width, canvas.height / height);
  stencil.translate(0.5, 0.5);
  stencil.lineWidth = RIM * Math.max(width / canvas.width, 1);
  stencil.fill(hole, "evenodd");
  stencil.stroke(hole);

  /** @type {(how: GlobalCompositeOperation, layer: HTMLCanvasElement) => void} */
  function lay(how, layer) {
    context.globalCompositeOperation = how;
    context.drawImage(layer, 0, 0, canvas.width, canvas.height);
  }
  lay("destination-out", stencil.canvas);
  // A canvas weighs colours by their opacity, so each coarser copy reaches further into the hole.
  for (let level = canvas; Math.max(level.width, level.height) > 1; ) {
    level = shrunk(level, 0.5).canvas;
    for (let coat = 0; coat < 3; coat += 1) lay("destination-over", level);
  }
  lay("destination-in", stencil.canvas);
  return canvas;
}
