// What a tab remembers of each project over a reload: its history, and what is not yet saved.

/** @import { Work } from "./types.js" */
/**
 * @typedef {{revision: number, isSaved: boolean, unanswered: string[], work: Work, past: Work[],
 *   future: Work[]}} Kept
 */

const STEPS_KEPT = 30;

/** @param {string} id */
const keyOf = (id) => `blobsmith-tab-2-${id}`;

/** @type {(kept: Kept, change: (work: any) => any) => Kept} */
const withEachWork = (kept, change) => ({
  ...kept,
  work: change(kept.work),
  past: kept.past.map(change),
  future: kept.future.map(change),
});

/** @param {string} id @returns {Kept | null} */
export function recall(id) {
  const { strokes, ...kept } = JSON.parse(sessionStorage.getItem(keyOf(id)) ?? "{}");
  if (!kept.work) return null;
  return withEachWork(kept, ({ retouches = [], ...work }) => ({
    ...work,
    retouches: retouches.map((/** @type {number} */ number) => strokes[number]),
  }));
}

/** The steps share most of their retouches, so each is written once. @param {Kept} kept */
function packed(kept) {
  const numbers = new Map();
  /** @param {object} retouch */
  const numberOf = (retouch) => numbers.get(retouch) ?? numbers.set(retouch, numbers.size).size - 1;
  const steps = withEachWork(kept, (work) => ({
    ...work,
    retouches: work.retouches.map(numberOf),
  }));
  return JSON.stringify({ ...steps, strokes: [...numbers.keys()] });
}

/** @param {string} id */
export const forget = (id) => sessionStorage.removeItem(keyOf(id));

/** A browser gives a tab about 5 MB, so the history may have to go. @type {(id: string, kept: Kept) => void} */
export function keep(id, kept) {
  forget(id);
  for (const steps of [STEPS_KEPT, 1]) {
    const [past, future] = [kept.past.slice(-steps), kept.future.slice(-steps)];
    try {
      sessionStorage.setItem(keyOf(id), packed({ ...kept, past, future }));
      return;
    } catch {}
  }
}
