// What a tab remembers of each project over a reload: its history, and what is not yet saved.

/** @import { Work } from "./types.js" */
/**
 * @typedef {{revision: number, isSaved: boolean, unanswered: string[], work: Work, past: Work[],
 *   future: Work[]}} Kept
 */

const STEPS_KEPT = 30;

/** @param {string} id */
const keyOf = (id) => `blobsmith-tab-2-${id}`;

/** @param {string} id @returns {Kept | null} */
export const recall = (id) => JSON.parse(sessionStorage.getItem(keyOf(id)) ?? "null");

/** @param {string} id */
export const forget = (id) => sessionStorage.removeItem(keyOf(id));

/** A browser gives a tab about 5 MB, so the history may have to go. @type {(id: string, kept: Kept) => void} */
export function keep(id, kept) {
  forget(id);
  for (const steps of [STEPS_KEPT, 1]) {
    const [past, future] = [kept.past.slice(-steps), kept.future.slice(-steps)];
    try {
      sessionStorage.setItem(keyOf(id), JSON.stringify({ ...kept, past, future }));
      return;
    } catch {}
  }
}
