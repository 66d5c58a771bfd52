// What a press and a drag mean with each tool. Points are in the photo's pixels.

import { allowed, choose, lift, setPose } from "./actions.js";
import { boxBetween, cornersOf, round, rounded } from "./geometry.js";
import { dragged } from "./perspective.js";
import { awaitsSource, brushAt, retouch, setSource, takesSource } from "./retouching.js";
import {
  correct,
  selectAt,
  selectDrawn,
  selectInBox,
  selectToDrag,
  selectWhatHides,
} from "./selection.js";
import { atRest, isNear, thingAt, thingFrom } from "./sprites.js";
import { amend, chosen, state, update } from "./store.js";
import { holdTurn } from "./turns.js";
import { isOnPhoto, keptOnPhoto } from "./viewport.js";
import { toggleMatchAt } from "./words.js";

/** @import { Point, Stroke, Tool } from "./types.js" */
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

/** A thing can be dragged at once: it joins the pointer when its turn comes. @param {Point} start @returns {Gesture} */
function moving(start) {
  let [pointer, follow] = [start, () => {}];
  /** @type {((isDropped: boolean) => void) | undefined} */
  let end;

  /** @param {Promise<boolean>} outcome */
  async function carry(outcome) {
    const grasped = graspedAt(start);
    const thing = grasped ? choose(grasped) : await selectToDrag(start);
    if (!thing || thing.removed) return;
    const { things } = state.work;
    const pose = () => dragged(thing, [pointer[0] - start[0], pointer[1] - start[1]]);
    lift(thing);
    follow = () => update({ livePose: allowed(thing, pose()) });
    follow();
    if (await outcome) setPose(thing, pose());
    else amend({ things });
    update({ livePose: null });
  }

  /** @param {Point} point */
  function drag(point) {
    pointer = point;
    end ??= holdTurn(carry);
    follow();
  }
  return {
    click: () => selectAt(start),
    drag,
    drop: (point) => [drag(point), end?.(true)],
    cancel: () => end?.(false),
  };
}

/** @param {Point} start @param {Point} end */
const boxOnPhoto = (start, end) => boxBetween(keptOnPhoto(start), keptOnPhoto(end));

/**
 * @param {(point: Point) => Point[]} cornersAt
 * @param {(corners: Point[]) => Promise<unknown>} finish @returns {Gesture}
 */
function outlining(cornersAt, finish) {
  return {
    drag: (point) => update({ liveArea: cornersAt(point) }),
    async drop(point) {
      const corners = cornersAt(point);
      update({ liveArea: corners });
      if (corners.length > 2) await finish(corners);
      if (state.liveArea === corners) update({ liveArea: null });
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

/** A tool that is done gives way at once, and not when its answer comes. @template T @param {T} turn */
function finishing(turn) {
  update({ tool: "select" });
  return turn;
}

/** @param {PointerEvent} event @returns {(corners: Point[]) => Promise<unknown>} */
function takingArea({ shiftKey, altKey: erase }) {
  return shiftKey || erase || state.target !== "element"
    ? (corners) => correct(() => ({ corners, erase }))
    : (corners) => finishing(selectDrawn({ corners, erase }));
}

/**
 * @param {Point} start @param {Pick<Stroke, "erase" | "brush">} kind
 * @param {(stroke: Stroke) => Promise<unknown>} apply @returns {Gesture}
 */
function brushing(start, kind, apply) {
  const radius = round(state.brushRadius / state.zoom, 2);
  /** @type {Stroke} */
  const stroke = { points: [rounded(start)], radius, ...kind };
  update({ liveStrokes: [...state.liveStrokes, stroke] });
  const cancel = () => update({ liveStrokes: state.liveStrokes.filter((one) => one !== stroke) });
  const finish = () => apply(stroke).then(cancel);
  /** @param {Point} point @param {number} spacing */
  function extend(point, spacing) {
    const [x, y] = stroke.points.at(-1) ?? start;
    if (Math.hypot(point[0] - x, point[1] - y) > spacing) stroke.points.push(rounded(point));
  }
  return {
    drag: (point) => extend(point, radius / 4),
    drop: (point) => [extend(point, 1), finish()],
    click: finish,
    cancel,
  };
}

/** @param {Point} start @param {boolean} erase */
const masking = (start, erase) => brushing(start, { erase }, (stroke) => correct(() => stroke));

/** @param {Point} start @param {PointerEvent} event @returns {Gesture} */
function retouching(start, { altKey }) {
  if (takesSource() && (altKey || awaitsSource())) return { click: () => setSource(start) };
  const brush = brushAt(start);
  return brushing(start, { erase: false, brush }, (stroke) => retouch(stroke, brush));
}

/** @param {Point} point @param {boolean} erase @returns {Gesture} */
function correcting(point, erase, meant = (/** @type {Point} */ same) => same) {
  const correction = () => ({ at: rounded(keptOnPhoto(meant(point))), erase });
  return { click: () => isOnPhoto(point) && correct(correction) };
}

/** A click on a moved element is meant for the same spot in the original. @param {Point} point */
function inOriginal(point) {
  const thing = chosen();
  if (!thing?.select || thing.steps.length) return point;
  return isNear(thing, point) || !thingFrom(point) ? atRest(thing, point) : point;
}

/** @type {Record<Exclude<Tool, "pan">, (start: Point, event: PointerEvent) => Gesture>} */
export const GESTURES = {
  select: (start, { shiftKey, altKey }) =>
    shiftKey || altKey ? correcting(start, altKey, inOriginal) : moving(start),
  box: (start) =>
    outlining(rectangleFrom(start), ([first, , last]) =>
      finishing(selectInBox(boxBetween(first, last))),
    ),
  lasso: (start, event) => outlining(lassoFrom(start), takingArea(event)),
  rectangle: (start, event) => outlining(rectangleFrom(start), takingArea(event)),
  include: (start, { altKey }) => correcting(start, altKey),
  exclude: (start) => correcting(start, true),
  brush: (start, { altKey }) => masking(start, altKey),
  erase: (start) => masking(start, true),
  heal: retouching,
  clone: retouching,
  restore: retouching,
  refill: retouching,
  match: (start) => ({ click: () => toggleMatchAt(start) }),
  behind: (start) => ({ click: () => finishing(selectWhatHides(start)) }),
};
