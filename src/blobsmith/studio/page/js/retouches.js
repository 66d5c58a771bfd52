// Retouches lie on the picture as it shows. This is how they keep up with the elements.

import { boxAround, grown, mapped, matrixOf, meets, round, rounded } from "./geometry.js";
import { atRest, boxOf, covers, spriteOf } from "./sprites.js";

/** @import { Box, Point, Retouch, Stroke, Thing } from "./types.js" */

const [MOST_POINTS, WIDEST] = [1000, 1000]; // A recipe's limits.

/** As a recipe selects it. @param {Pick<Stroke, "points" | "radius">} stroke */
export function selectOf({ points, radius }) {
  const every = Math.ceil(points.length / MOST_POINTS);
  const width = Math.min(Math.max(round(2 * radius, 1), 1), WIDEST);
  return { stroke: [[width, ...points.filter((_, at) => at % every === 0).flat()]] };
}

/** One from a recipe may have any other shape. @param {Retouch} retouch */
export function strokeOf({ select: { stroke, mask, rect, spot, polygon, invert, grow } }) {
  const hasMore = mask || invert || grow || [rect, spot, polygon].some((one) => one?.length);
  if (hasMore || stroke?.length !== 1) return undefined;
  const [width, ...numbers] = stroke[0];
  const points = numbers.flatMap((x, at) => (at % 2 ? [] : [[x, numbers[at + 1]]]));
  return { points: /** @type {Point[]} */ (points), radius: width / 2 };
}

/** All that it can change. @param {Retouch} retouch @returns {Box | undefined} */
export function reachOf(retouch) {
  const stroke = strokeOf(retouch);
  return stroke && grown(boxAround(stroke.points), Math.ceil(stroke.radius) + 2);
}

/** It lies over the strokes that were there before it. @param {Retouch[]} retouches @param {Thing} thing */
export function afterPlacing(retouches, thing) {
  const place = boxOf(thing);
  return retouches.map((retouch) => {
    const [reach, { under = [] }] = [reachOf(retouch), retouch];
    const isApart = place && reach && !meets(place, reach);
    return isApart || under.includes(thing.id)
      ? retouch
      : { ...retouch, under: [...under, thing.id] };
  });
}

/** What was healed on it goes along. @param {Retouch[]} retouches @param {Thing} before @param {Thing} after */
export function afterMoving(retouches, before, after) {
  const placed = afterPlacing(retouches, after);
  return retouches.map((retouch, at) => carried(retouch, before, after) ?? placed[at]);
}

/** @param {Retouch} retouch @param {Thing} before @param {Thing} after @returns {Retouch | undefined} */
function carried(retouch, before, after) {
  const [stroke, sprite] = [strokeOf(retouch), spriteOf(before)];
  if (!stroke || !sprite || retouch.op !== "heal" || retouch.under?.includes(before.id)) return;
  if (!stroke.points.every((point) => covers(sprite, atRest(before, point)))) return;
  const [from, to] = [before, after].map(({ pose }) => matrixOf(pose, sprite.blob));
  const motion = to.multiply(from.inverse());
  const { a, b, c, d } = motion;
  const [zoom, linear] = [Math.sqrt(Math.abs(a * d - b * c)), new DOMMatrix([a, b, c, d, 0, 0])];
  const points = stroke.points.map((point) => rounded(mapped(point, motion)));
  const source = retouch.source && rounded(mapped(retouch.source, linear));
  return {
    ...retouch,
    select: { ...retouch.select, ...selectOf({ points, radius: zoom * stroke.radius }) },
    source: source?.some(Boolean) ? source : retouch.source,
  };
}

/** Without a new name it is gone, and so is what was painted from its fills. @type {(r: Retouch[], old: string, id?: string) => Retouch[]} */
export function afterRenaming(retouches, old, id) {
  return retouches.flatMap((retouch) => {
    const { under, after, fill_of } = retouch;
    if (![fill_of, under, after].flat().includes(old)) return retouch;
    if (fill_of === old && !id) return [];
    /** @param {string[]} [names] */
    const renamed = (names) => names?.flatMap((one) => (one === old ? (id ?? []) : one));
    const own = { under: renamed(under), after: renamed(after) };
    return { ...retouch, ...own, fill_of: fill_of === old ? id : fill_of };
  });
}
