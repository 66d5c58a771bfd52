// The stage, whose coordinates are the photo's, and its zoom and pan.

import { find } from "./dom.js";
import { clamp } from "./geometry.js";
import { state, update } from "./store.js";

/** @import { Box, Point } from "./types.js" */

const ZOOMS = /** @type {const} */ ([0.01, 32]);
// Around the photo, for the handles.
const MARGINS = {
  wide: { left: 28, right: 28, top: 44, bottom: 24 },
  narrow: { left: 12, right: 12, top: 24, bottom: 12 },
};
const LARGEST_FIT = 4;
const SETTLE_MILLISECONDS = 200;

export const surface = find("#stage", HTMLDivElement);
export const stage = new Konva.Stage({ container: surface });

let [isFitted, settling] = [true, 0];

/** @param {{clientX: number, clientY: number}} event @returns {Point} */
export function onScreen({ clientX, clientY }) {
  const { left, top } = surface.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

/** @param {Point} screen @returns {Point} */
export function inPhoto([x, y]) {
  return [(x - stage.x()) / state.zoom, (y - stage.y()) / state.zoom];
}

/** @param {Point} point @returns {Point} */
export const toScreen = ([x, y]) => [stage.x() + x * state.zoom, stage.y() + y * state.zoom];

/** @param {Point} point @returns {Point} */
export function keptOnPhoto([x, y]) {
  return [clamp(x, 0, state.project.width - 1), clamp(y, 0, state.project.height - 1)];
}

/** @param {Point} point */
export const isOnPhoto = (point) => keptOnPhoto(point).every((kept, axis) => kept === point[axis]);

/** @returns {Point} */
export const middle = () => [stage.width() / 2, stage.height() / 2];

/** Put a point of the photo at a place on the screen. @type {(p: Point, s: Point, z: number) => void} */
function place([x, y], [left, top], zoom) {
  const { width, height } = state.project;
  const [across, down] = middle(); // The photo may not leave the middle by more than this much.
  stage.scale({ x: zoom, y: zoom }).position({
    x: clamp(left - x * zoom, across / 4 - width * zoom, across * 1.75),
    y: clamp(top - y * zoom, down / 4 - height * zoom, down * 1.75),
  });
  isFitted = false;
  update({ zoom });
  clearTimeout(settling);
  settling = setTimeout(() => update({ visible: visibleBox() }), SETTLE_MILLISECONDS);
}

/** @returns {Box} */
function visibleBox() {
  const [x0, y0] = keptOnPhoto(inPhoto([0, 0])).map(Math.floor);
  const [x1, y1] = keptOnPhoto(inPhoto([stage.width(), stage.height()])).map(Math.ceil);
  return [x0, y0, x1 + 1, y1 + 1];
}

/** @param {number} factor @param {Point} [around] On the screen. */
export function zoomBy(factor, around = middle()) {
  place(inPhoto(around), around, clamp(state.zoom * factor, ...ZOOMS));
}

/** @param {number} dx @param {number} dy */
export function panBy(dx, dy) {
  place(inPhoto([0, 0]), [dx, dy], state.zoom);
}

export function fit() {
  const { width, height } = state.project;
  const margin = MARGINS[matchMedia("(width < 900px)").matches ? "narrow" : "wide"];
  const across = stage.width() - margin.left - margin.right;
  const down = stage.height() - margin.top - margin.bottom;
  const zoom = clamp(Math.min(across / width, down / height), ZOOMS[0], LARGEST_FIT);
  place([width / 2, height / 2], [margin.left + across / 2, margin.top + down / 2], zoom);
  isFitted = true;
}

/** A trackpad's pinch arrives as a wheel with Ctrl held. @param {WheelEvent} event */
function onWheel(event) {
  event.preventDefault();
  if (event.ctrlKey || event.metaKey) {
    zoomBy(Math.exp(-clamp(event.deltaY, -30, 30) / 100), onScreen(event));
  } else {
    panBy(-event.deltaX, -event.deltaY);
  }
}

export function startViewport() {
  surface.addEventListener("wheel", onWheel, { passive: false });
  new ResizeObserver(() => {
    stage.size({ width: surface.clientWidth, height: surface.clientHeight });
    if (isFitted) fit();
    else panBy(0, 0);
  }).observe(surface);
}
