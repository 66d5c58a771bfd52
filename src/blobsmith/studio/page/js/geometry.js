// Poses as matrices. Like the server's, they scale along the photo's axes, then turn.

/** @import { Box, Ellipse, Point, Pose } from "./types.js" */

/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @param {number} value @param {number} digits */
export const round = (value, digits = 0) => Number(value.toFixed(digits)) + 0;

/** @param {Point} point @returns {Point} */
export const rounded = ([x, y]) => [round(x), round(y)];

/** @param {Pose} pose @param {Ellipse} blob */
export function matrixOf({ by, scale, rotate, flip }, [x, y]) {
  return new DOMMatrix()
    .translate(x + by[0], y + by[1])
    .rotate(rotate)
    .scale(flip ? -scale[0] : scale[0], scale[1])
    .translate(-x, -y);
}

/** @type {(point: Point, matrix: DOMMatrix) => Point} */
export const mapped = ([x, y], { a, b, c, d, e, f }) => [a * x + c * y + e, b * x + d * y + f];

/** @param {Pose} pose @param {Point} offset @returns {Pose} */
export function shifted(pose, [dx, dy]) {
  return { ...pose, by: [pose.by[0] + dx, pose.by[1] + dy] };
}

/** Half the width and height of the box around a blob. @param {Ellipse} blob @returns {Point} */
export function reach([, , a, b, angle]) {
  const axes = new DOMMatrix().rotate(angle).scale(a, b);
  return [Math.hypot(axes.a, axes.c), Math.hypot(axes.b, axes.d)];
}

/** The same mapping, about another blob's centre. @type {(p: Pose, from: Ellipse, to: Ellipse) => Pose} */
export function recentred(pose, from, [x, y]) {
  const centre = matrixOf(pose, from).transformPoint({ x, y });
  return { ...pose, by: [round(centre.x - x, 2), round(centre.y - y, 2)] };
}

/** @param {Box} box @returns {Point[]} */
export const cornersOf = ([x0, y0, x1, y1]) => [
  [x0, y0],
  [x1 - 1, y0],
  [x1 - 1, y1 - 1],
  [x0, y1 - 1],
];

/** @param {Box} first @param {Box} second */
export const meets = (first, second) => boxOverlap(first, second) > 0;

/** @type {(box: Box, margin: number) => Box} */
export const grown = ([x0, y0, x1, y1], by) => [x0 - by, y0 - by, x1 + by, y1 + by];

/** @type {(box: Box, offset: Point) => Box} */
export const shiftedBox = ([x0, y0, x1, y1], [dx, dy]) => [x0 + dx, y0 + dy, x1 + dx, y1 + dy];

/** Intersection over union. @param {Box} first @param {Box} second */
export function boxOverlap(first, second) {
  /** @param {number[]} box */
  const area = ([x0, y0, x1, y1]) => Math.max(x1 - x0, 0) * Math.max(y1 - y0, 0);
  const shared = area(first.map((edge, at) => (at < 2 ? Math.max : Math.min)(edge, second[at])));
  return shared / (area(first) + area(second) - shared);
}

/** @param {Point} first @param {Point} second @returns {Box} */
export function boxBetween([x0, y0], [x1, y1]) {
  const corners = [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1) + 1, Math.max(y0, y1) + 1];
  return /** @type {Box} */ (corners.map((corner) => round(corner)));
}

/** The corners of an outline from the server. @param {string} outline @returns {Point[]} */
export function pointsOf(outline) {
  return [...outline.matchAll(/([-\d.]+) ([-\d.]+)/g)].map(([, x, y]) => [Number(x), Number(y)]);
}

/** @param {Point[]} points */
export function boxAround(points) {
  /** @type {(best: (a: number, b: number) => number) => Point} */
  const corner = (best) =>
    points.reduce((a, b) => [best(a[0], b[0]), best(a[1], b[1])], points[0] ?? [0, 0]);
  return boxBetween(corner(Math.min), corner(Math.max));
}
