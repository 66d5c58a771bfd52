// The brushes that paint on the picture: heal, clone, restore, and a part of another fill.

import { boxAround, meets, round, rounded, shiftedBox } from "./geometry.js";
import { selectOf } from "./retouches.js";
import { note } from "./status.js";
import { commit, latest, state, update, watch } from "./store.js";
import { inTurn } from "./turns.js";
import { isOnPhoto } from "./viewport.js";

/** @import { Point, Retouch, Stroke } from "./types.js" */

const MOST_STROKES = 800; // A recipe holds 1000 edits, and the elements need some.

export const takesSource = () => state.tool === "heal" || state.tool === "clone";

export const awaitsSource = () => state.pickingSource || (state.tool === "clone" && !state.source);

/** @param {Point} point */
export function setSource(point) {
  if (isOnPhoto(point)) update({ source: { at: rounded(point) }, pickingSource: false });
}

/** The first stroke fixes the offset, so that the later ones fit it. @param {Point} start @returns {Point | undefined} */
function offsetFrom([x, y]) {
  const { source } = state;
  return source ? (source.offset ?? rounded([source.at[0] - x, source.at[1] - y])) : undefined;
}

/** What a stroke that starts here would be, but for its shape. @param {Point} start @returns {Omit<Retouch, "select">} */
export function brushAt(start) {
  const { tool, softness, brushRadius, zoom, otherFill } = state;
  const [source, feather] = [
    offsetFrom(start),
    round(Math.min(brushRadius / zoom, 500) * softness),
  ];
  if (tool === "restore") return { op: "restore", feather };
  if (tool === "refill") return { op: "refill", feather, ...otherFill };
  if (source) return { op: "heal", source, feather, ...(tool === "clone" && { blend: false }) };
  return { op: "heal", seed: 0 };
}

/** @param {Stroke} stroke @param {Omit<Retouch, "select">} brush */
export async function retouch(stroke, brush) {
  const { source, fill_of } = brush;
  if (!stroke.points.some(isOnPhoto)) return;
  if (source && !source.some(Boolean)) return note("paint somewhere else than on the source");
  const box = boxAround(stroke.points.filter(isOnPhoto));
  if (source && !meets(shiftedBox(box, source), [0, 0, state.project.width, state.project.height]))
    return note("there, the source would lie off the photo");
  if (source && state.source) update({ source: { ...state.source, offset: source } });
  await inTurn(() => {
    const { retouches, fill, things } = state.work;
    if (retouches.length >= MOST_STROKES)
      return note(`a project holds ${MOST_STROKES} strokes; export the photo, and go on in that`);
    if (fill_of && !latest({ id: fill_of })) return;
    const plain = fill === "patch" && isRedrawn(brush) && { fill }; // Its user wants no download.
    const own = { select: selectOf(stroke), after: things.map(({ id }) => id) };
    commit({ retouches: [...retouches, { ...brush, ...plain, ...own }] });
  });
}

/** @param {Omit<Retouch, "select">} [retouch] */
const isRedrawn = (retouch) => retouch?.op === "heal" && !retouch.source;

export const canHealAgain = () => isRedrawn(state.work.retouches.at(-1));

export function healAgain() {
  const { retouches } = state.work;
  const [last] = retouches.slice(-1);
  commit({ retouches: retouches.with(-1, { ...last, seed: (last.seed ?? 0) + 1 }) });
}

export function startRetouching() {
  watch(
    () => update({ source: null, pickingSource: false }),
    () => [state.tool],
  );
}
