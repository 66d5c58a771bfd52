// What a press and a drag mean with each tool. Points are in the photo's pixels.

import { allowed, choose, heal, setPose } from "./actions.js";
import { boxBetween, cornersOf, round, rounded } from "./geometry.js";
import { dragged } from "./perspective.js";
import { correct, selectAt, selectDrawn, selectInBox } from "./selection.js";
import { atRest, isNear, thingAt, thingFrom } from "./sprites.js";
import { note } from "./status.js";
import { chosen, state, update } from "./store.js";
import { afterTurns } from "./turns.js";
import { isOnPhoto, keptOnPhoto } from "./viewport.js";
import { toggleMatchAt } from "./words.js";

/** @import { Point, Pose, Stroke, Thing, Tool } from "./types.js" */
/**
 * A gesture ends in exactly one of `click`, `drop` and `cancel`.
 * @typedef {object} Gesture
 * @property {() => void} [click]
 * @property {(point: Point) => void} [drag]
 * @property {(point: Point) => void} [drop]
 * @property {() => void} [cancel]
 */

/** What a drag from a point would move. @param {Point} point */
export function graspedAt(point) {
  const thing = chosen();
  return thingAt(point) ?? (thing && isNear(thing, point) ? thing : undefined);
}

/** A thing can be dragged at once: it joins the pointer when its mask comes. @param {Point} start */
function moving(start) {
  const grasped = graspedAt(start);
  /** @type {Promise<Thing | undefined> | undefined} */
  let held;
  /** @param {Point} point @param {(thing: Thing, pose: Pose) => void} then */
  async function carry([x, y], then) {
    if (!held && grasped) choose(grasped);
    held ??= grasped ? Promise.resolve(grasped) : selectAt(start);
    const thing = await held;
    if (!thing || thing.removed || thing !== chosen()) update({ livePose: null });
    else then(thing, dragged(thing, [x - start[0], y - start[1]]));
  }
  return /** @satisfies {Gesture} */ ({
    click: () => selectAt(start),
    drag: (point) => carry(point, (thing, pose) => update({ livePose: allowed(thing, pose) })),
    drop: (point) => carry(point, setPose),
    cancel: () => held?.then(() => update({ livePose: null })),
  });
}

/** @param {Point} start @param {Point} end */
const boxOnPhoto = (start, end) => boxBetween(keptOnPhoto(start), keptOnPhoto(end));

/**
 * @param {(point: Point) => Point[]} cornersAt
 * @param {(corners: Point[]) => Promise<unknown>} finish Gives the thing, if it selects a new one.
 * @returns {Gesture}
 */
function outlining(cornersAt, finish) {
  return {
    drag: (point) => update({ liveArea: cornersAt(point) }),
    async drop(point) {
      const corners = cornersAt(point);
      const found = corners.length > 2 && (await finish(corners));
      update({ liveArea: null, ...(Boolean(found) && { tool: "select" }) });
    },
    cancel: () => update({ liveArea: null }),
  };
}

/** @param {Point} start */
const rectangleFrom = (start) => (/** @type {Point} */ end) => cornersOf(boxOnPhoto(start, end));

/** @param {Point} start */
function lassoFrom(start) {
  let corners = [rounded(start)];
  return (/** @type {Point} */ point) => {
    corners = [...corners, rounded(point)];
    return corners;
  };
}

/** @param {PointerEvent} event @returns {(corners: Point[]) => Promise<unknown>} */
function takingArea({ shiftKey, altKey }) {
  const take = shiftKey || altKey || state.target !== "element" ? correct : selectDrawn;
  return (corners) => take({ corners, erase: altKey });
}

/** @type {(start: Point, erase: boolean, apply?: (stroke: Stroke) => unknown) => Gesture} */
function brushing(start, erase, apply = correct) {
  /** @type {Stroke} */
  const stroke = {
    points: [rounded(start)],
    radius: round(state.brushRadius / state.zoom, 2),
    erase,
  };
  update({ liveStrokes: [...state.liveStrokes, stroke] });
  const cancel = () => update({ liveStrokes: state.liveStrokes.filter((one) => one !== stroke) });
  const finish = () => Promise.resolve(apply(stroke)).then(cancel);
  /** @param {Point} point */
  function drag(point) {
    const [x, y] = stroke.points.at(-1) ?? start;
    if (Math.hypot(point[0] - x, point[1] - y) > stroke.radius / 4)
      stroke.points.push(rounded(point));
  }
  return { drag, cancel, click: finish, drop: finish };
}

/** @param {Point} point @param {boolean} erase @returns {Gesture} */
function correcting(point, erase) {
  return { click: () => isOnPhoto(point) && correct({ at: rounded(point), erase }) };
}

/** A click on a moved element is meant for the same spot in the original. @param {Point} point */
function inOriginal(point) {
  const thing = chosen();
  if (!thing?.select || thing.steps.length) return point;
  return isNear(thing, point) || !thingFrom(point) ? atRest(thing, point) : point;
}

/** A stroke on a moved element is meant for the same spot in the original. @param {Stroke} stroke */
function healAsShown(stroke) {
  const thing = thingAt(stroke.points[0]);
  if (!thing) return heal(stroke);
  if (!thing.select || thing.steps.length)
    return note("only the photo can be healed, not what was added to it");
  const points = stroke.points.map((point) => rounded(atRest(thing, point)));
  heal({ ...stroke, points, radius: round(stroke.radius / Math.min(...thing.pose.scale), 2) });
}

/** @type {Record<Exclude<Tool, "pan">, (start: Point, event: PointerEvent) => Gesture>} */
export const GESTURES = {
  select: (start, { shiftKey, altKey }) =>
    shiftKey || altKey ? correcting(inOriginal(start), altKey) : moving(start),
  box: (start) =>
    outlining(rectangleFrom(start), (corners) => selectInBox(boxBetween(corners[0], corners[2]))),
  lasso: (start, event) => outlining(lassoFrom(start), takingArea(event)),
  rectangle: (start, event) => outlining(rectangleFrom(start), takingArea(event)),
  include: (start, { altKey }) => correcting(start, altKey),
  exclude: (start) => correcting(start, true),
  brush: (start, { altKey }) => brushing(start, altKey),
  erase: (start) => brushing(start, true),
  heal: (start) =>
    brushing(
      start,
      false,
      (stroke) => stroke.points.some(isOnPhoto) && afterTurns(() => healAsShown(stroke)),
    ),
  match: (start) => ({ click: () => toggleMatchAt(start) }),
};
