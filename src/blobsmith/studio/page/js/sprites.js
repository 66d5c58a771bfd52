// Each element's outline, blob and picture, as it is before its pose.

import { call } from "./api.js";
import { Cache } from "./cache.js";
import { loadImage } from "./dom.js";
import { boxAround, mapped, matrixOf, pointsOf } from "./geometry.js";
import { allThings, state, update, watch } from "./store.js";

/** @import { Box, Point, Shape, Thing } from "./types.js" */
/** @typedef {{blob: Shape["blob"], path: Path2D, points: Point[], box: Box, image?: HTMLImageElement, matrix?: DOMMatrix}} Sprite */

const SPARE = 12; // For undo.
const REACH = 8; // On the screen. The chosen thing can be taken hold of from this far.
const SAMPLES = 20; // To a side.
const VAST = 0.75; // A blob's area, as a share of the photo's.

/** @type {Cache<Sprite>} */
const sprites = new Cache(() => 2 * allThings().length + SPARE);
/** @type {Set<string>} */
const failed = new Set();
let isFetching = false;
const probe = /** @type {OffscreenCanvasRenderingContext2D} */ (
  new OffscreenCanvas(1, 1).getContext("2d")
);

/** @param {Thing} thing */
const alone = ({ select, copy_of, steps }) => ({
  elements: [{ id: "it", select, copy_of, steps }],
});

/** @param {Thing} thing */
const keyOf = ({ select, copy_of, steps }) => JSON.stringify([select ?? copy_of, steps]);

/** @param {Thing} thing */
export const spriteOf = (thing) => sprites.get(keyOf(thing));

/** The element as it was in the original photo. @param {Thing} thing */
export const originOf = (thing) => thing.select && spriteOf({ ...thing, steps: [] });

/** A selection's answer has all but the picture. @param {Thing} thing @param {Shape} shape */
export function rememberOrigin(thing, shape) {
  const key = keyOf({ ...thing, steps: [] });
  if (!sprites.get(key)) sprites.set(key, { blob: shape.blob, ...traced(shape) });
}

/** @param {{outline: string}} shape */
export function traced({ outline }) {
  const points = pointsOf(outline);
  return { path: new Path2D(outline), points, box: boxAround(points) };
}

/** Its outline, in a pose. @param {Thing} thing */
export function pathOf(thing, pose = thing.pose) {
  const [sprite, path] = [spriteOf(thing), new Path2D()];
  if (sprite) path.addPath(sprite.path, matrixOf(pose, sprite.blob));
  return sprite && path;
}

/** Where a point of the posed element lay at rest. @param {Thing} thing @param {Point} point */
export function atRest(thing, point) {
  const sprite = spriteOf(thing);
  return sprite ? mapped(point, matrixOf(thing.pose, sprite.blob).inverse()) : point;
}

/** Around it, as it is posed. @param {Thing} thing */
export function boxOf(thing) {
  const sprite = spriteOf(thing);
  const matrix = sprite && matrixOf(thing.pose, sprite.blob);
  return matrix && boxAround(sprite.points.map((point) => mapped(point, matrix)));
}

/** @param {Thing} thing @returns {{foot: Point, height: number} | undefined} */
export function standOf(thing) {
  const box = boxOf(thing);
  return box && { foot: [(box[0] + box[2]) / 2, box[3]], height: box[3] - box[1] };
}

/** The frontmost element under a point. @param {Point} point @param {Thing} [except] */
export function thingAt(point, except) {
  return allThings().findLast((thing) => {
    const sprite = thing !== except && !thing.removed && spriteOf(thing);
    return sprite && covers(sprite, atRest(thing, point));
  });
}

/** The element that has left a point of the photo. @param {Point} point */
export function thingFrom(point) {
  return allThings().findLast((thing) => {
    const origin = originOf(thing);
    return origin && covers(origin, point);
  });
}

/** @param {Thing} thing @param {Point} point */
export function isNear(thing, point) {
  const sprite = !thing.removed && spriteOf(thing);
  if (!sprite) return false;
  const spot = atRest(thing, point);
  probe.lineWidth = (2 * REACH) / state.zoom / Math.max(...thing.pose.scale);
  return covers(sprite, spot) || probe.isPointInStroke(sprite.path, ...spot);
}

/** @param {{path: Path2D}} shape @param {Point} point */
export const covers = ({ path }, point) => probe.isPointInPath(path, ...point, "evenodd");

/** The share of a shape that lies in a sprite. @param {{path: Path2D, box: Box}} shape @param {{path: Path2D}} sprite */
export function shareWithin({ path, box: [x0, y0, x1, y1] }, sprite) {
  const shares = Array.from({ length: SAMPLES }, (_, index) => (index + 0.5) / SAMPLES);
  /** @type {Point[]} */
  const grid = shares.flatMap((u) =>
    shares.map((v) => /** @type {Point} */ ([x0 + u * (x1 - x0), y0 + v * (y1 - y0)])),
  );
  const inside = grid.filter((point) => covers({ path }, point));
  return inside.filter((point) => covers(sprite, point)).length / inside.length;
}

/** Such as the sky or a lawn. @param {Thing} thing */
export function isVast(thing) {
  const [{ width, height }, [, , a, b]] = [state.project, spriteOf(thing)?.blob ?? [0, 0, 0, 0]];
  return Math.PI * a * b > VAST * width * height;
}

/** Slow work on it would hold up the next click's, so it waits. @param {Thing} thing */
export const isLikelyAMiss = (thing) =>
  thing === state.work.draft && !state.livePose && isVast(thing);

/** Each element as it is now and, if that differs, as it was in the photo. */
function wanted() {
  return allThings()
    .flatMap((one) => (one.select && one.steps.length ? [{ ...one, steps: [] }, one] : [one]))
    .filter((one) => !failed.has(keyOf(one)));
}

/** Until it does, the page can't tell what lies under the pointer. */
export const hasAllOutlines = () => wanted().every(spriteOf);

/** One at a time, frontmost first, so that quick clicks don't pile up work on the server. */
async function fetchNext() {
  const thing = wanted().findLast((one) => !spriteOf(one)?.image && !isLikelyAMiss(one));
  if (!thing || isFetching) return;
  isFetching = true;
  await fetchSprite(thing);
  isFetching = false;
  update();
}

/** @param {Thing} thing */
export async function fetchSprite(thing) {
  if (spriteOf(thing)?.image) return;
  try {
    const path = `/${state.project.id}/sprites`;
    const { picture, matrix, blob, outline } = await call("POST", path, alone(thing));
    const [image, placed] = [await loadImage(picture), new DOMMatrix(matrix)];
    sprites.set(keyOf(thing), { blob, ...traced({ outline }), image, matrix: placed });
  } catch {
    failed.add(keyOf(thing)); // The preview fails for the same cause, and tells it.
  }
}

export function retrySprites() {
  failed.clear();
  update();
}

export function startSprites() {
  watch(fetchNext);
  watch(retrySprites, () => [state.work]);
}
