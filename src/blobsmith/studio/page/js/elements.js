// The elements, as the page holds them. The server makes a recipe of them.

/** @import { Doc, Pose, State, Thing, Work } from "./types.js" */

/** @type {Pose} */
export const AT_REST = { by: [0, 0], scale: [1, 1], rotate: 0 };

/** @param {Pose} pose */
export const isAtRest = (pose) => JSON.stringify(pose) === JSON.stringify(AT_REST);

/** Selected, but with no edit yet. @param {Thing} thing */
export const isUntouched = ({ steps, pose, removed }) =>
  !steps.length && !removed && isAtRest(pose);

/** Where it comes from, or else that it is gone. @param {Thing} thing @returns {State} */
export const stateOf = ({ select, copy_of, removed }) =>
  removed ? "removed" : select ? "lifted" : copy_of ? "copied" : "added";

/** @param {string} id @param {Partial<Thing>} known @returns {Thing} */
export function newThing(id, known) {
  return { id, steps: [], pose: AT_REST, removed: false, options: {}, ...known };
}

/** What is sent of the work. @param {Pick<Work, "things"> & Partial<Work>} work @returns {Doc} */
export function toDocument({ things, draft, draftPlace, chosenId, ...settings }) {
  const elements = things.map(({ id, select, copy_of, steps, pose, removed, options }) => {
    return { id, select, copy_of, steps, pose, removed, options };
  });
  return { elements, ...settings };
}

/** @param {Required<Doc>} document @returns {Work} */
export function toWork({ elements, ...settings }) {
  return { things: elements, draft: null, chosenId: null, ...settings };
}

/** @param {Thing[]} things @param {Thing} thing @returns {Thing[]} */
export function withThing(things, thing) {
  const isNew = things.every((other) => other.id !== thing.id);
  return isNew
    ? [...things, thing]
    : things.map((other) => (other.id === thing.id ? thing : other));
}

/** What came from the photo leaves a place to fill. @param {Thing[]} things @param {Thing} thing */
export function withoutThing(things, thing) {
  if (thing.select) return withThing(things, { ...thing, removed: true });
  return things.filter((other) => other.id !== thing.id);
}
