// From the mouse, a pen or fingers to gestures. Two fingers, or the middle button, move the view.

import { GESTURES, graspedAt } from "./gestures.js";
import { state, update, watch } from "./store.js";
import { inPhoto, onScreen, panBy, stage, surface, zoomBy } from "./viewport.js";

/** @import { Gesture } from "./gestures.js" */
/** @import { Point } from "./types.js" */

const SLOP = { mouse: 4, other: 10 }; // A press that strays less than this is a click.

/** @type {Map<number, Point>} */
const pressed = new Map();
/** @type {{gesture: Gesture, start: Point, hasMoved: boolean} | null} */
let current = null;

/** Returns whether there was a gesture to cancel. */
export function cancelGesture() {
  const cancelled = current;
  cancelled?.gesture.cancel?.();
  current = null;
  pressed.clear();
  return cancelled !== null;
}

/** @param {PointerEvent} event */
function onDown(event) {
  const start = onScreen(event);
  const isOnHandle = stage.getIntersection({ x: start[0], y: start[1] });
  surface.classList.add("pointed-at");
  surface.focus(); // A field gives up what is being typed in it, ahead of this gesture.
  if (event.button > 1 || (isOnHandle && !pressed.size)) return;
  surface.setPointerCapture(event.pointerId);
  pressed.set(event.pointerId, start);
  current?.gesture.cancel?.();
  const { tool, panning } = state;
  const movesView = tool === "pan" || panning || event.button === 1 || pressed.size > 1;
  current = movesView
    ? null
    : { gesture: GESTURES[tool](inPhoto(start), event), start, hasMoved: false };
}

/** @param {PointerEvent} event */
function onMove(event) {
  const [before, now] = [pressed.get(event.pointerId), onScreen(event)];
  if (before) pressed.set(event.pointerId, now);
  if (before && current) {
    const slop = event.pointerType === "mouse" ? SLOP.mouse : SLOP.other;
    current.hasMoved ||= distance(current.start, now) > slop;
    if (current.hasMoved) current.gesture.drag?.(inPhoto(now));
  } else if (before) {
    const other = [...pressed.values()].find((point) => point !== now);
    if (other) zoomBy(distance(other, now) / Math.max(distance(other, before), 1), other);
    panBy((now[0] - before[0]) / pressed.size, (now[1] - before[1]) / pressed.size);
  }
  update({ pointer: inPhoto(now) });
}

/** @param {PointerEvent} event */
function onUp(event) {
  if (!pressed.delete(event.pointerId)) return;
  if (current?.hasMoved) current.gesture.drop?.(inPhoto(onScreen(event)));
  else current?.gesture.click?.();
  current = null;
}

/** @param {Point} first @param {Point} second */
const distance = ([x0, y0], [x1, y1]) => Math.hypot(x1 - x0, y1 - y0);

function cursor() {
  const { tool, panning, pointer, livePose, turns } = state;
  if (tool === "pan" || panning) return "grab";
  if (tool !== "select") return "crosshair";
  if (livePose || (pointer && graspedAt(pointer))) return "move";
  return turns ? "progress" : "default";
}

/** The first half of a double click may take its button away. The second is for nothing else. */
function ignoreStrayHalves() {
  /** @type {Element | null} */
  let button = null;
  /** @param {MouseEvent} event */
  function check(event) {
    const pressed = event.target instanceof Element ? event.target.closest("button") : null;
    if (event.detail === 1) button = pressed;
    if (event.detail < 2 || !button || pressed === button) return;
    cancelGesture();
    event.preventDefault();
    event.stopPropagation();
  }
  for (const type of /** @type {const} */ (["mousedown", "click"]))
    addEventListener(type, check, true);
}

export function startPointers() {
  ignoreStrayHalves();
  surface.addEventListener("pointerdown", onDown);
  surface.addEventListener("blur", () => surface.classList.remove("pointed-at"));
  surface.addEventListener("pointermove", onMove);
  surface.addEventListener("pointerup", onUp);
  surface.addEventListener("pointercancel", cancelGesture);
  surface.addEventListener("pointerleave", () => update({ pointer: null }));
  watch(() => {
    surface.style.cursor = cursor();
  });
}
