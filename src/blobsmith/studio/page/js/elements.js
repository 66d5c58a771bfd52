// Between the page's elements and a recipe's edits. However often an element is dragged, the
// recipe has one move for it, and the order of the edits is the stacking order.

/** @import { Doc, Edit, Options, Point, Pose, Select, Thing, Work } from "./types.js" */

/** @type {Pose} */
export const AT_REST = { by: [0, 0], scale: [1, 1], rotate: 0 };

/** That of a project from before there was a choice. */
export const OLDEST_FILL = "patch";

const OPTIONS = /** @type {const} */ ([
  "seed",
  "prompt",
  "shadow",
  "shadow_at",
  "shadow_mask",
  "light",
  "harmonize",
  "exposure",
  "warmth",
  "fill",
  "protect",
  "sample",
  "plate",
]);

/** @param {Pose} pose */
export const isAtRest = (pose) => JSON.stringify(pose) === JSON.stringify(AT_REST);

/** Selected, but with no edit yet. @param {Thing} thing */
export const isUntouched = ({ steps, pose, removed }) =>
  !steps.length && !removed && isAtRest(pose);

/** With its pose as one more step, for what is to come after that. @param {Thing} thing */
export const stepsOf = ({ steps, pose }) => (isAtRest(pose) ? steps : [...steps, moveOf(pose)]);

/** @param {Edit} edit */
export const bringsPicture = (edit) => "element" in edit;

/** @param {string} id @param {Partial<Thing>} known @returns {Thing} */
export function newThing(id, known) {
  return { id, steps: [], pose: AT_REST, removed: false, options: {}, ...known };
}

/** @param {Pick<Work, "things"> & Partial<Work>} work @returns {Doc} */
export function documentOf({
  things,
  engine = "patch",
  seed = 0,
  controls = {},
  fill = OLDEST_FILL,
}) {
  return { recipe: { format: 1, engine, seed, edits: things.flatMap(editsOf) }, controls, fill };
}

/** @param {Thing} thing @returns {Edit[]} */
function editsOf({ id, select, steps, pose, removed, options }) {
  const edits = removed ? [{ op: "remove" }] : [...steps];
  if (!removed && !(steps.length && isAtRest(pose))) edits.push(moveOf(pose));
  return edits.map((edit, index) => ({
    ...(index ? { target: id } : { id, select, ...options }),
    ...edit,
  }));
}

/** @param {Pose} pose @returns {Edit} */
function moveOf({ by, scale, rotate, flip }) {
  const isScaled = scale.some((factor) => factor !== 1);
  return {
    op: "move",
    by,
    ...(isScaled && { scale }),
    ...(rotate && { rotate }),
    ...(flip && { flip }),
  };
}

/** Takes any recipe, not only the page's own. @param {Doc} document @returns {Work} */
export function workOf({ recipe: { engine, seed, edits }, controls, fill }) {
  /** @type {Thing[]} */
  const things = [];
  /** @type {Map<string, Thing>} */
  const named = new Map();
  const taken = edits.map((edit) => edit.id);

  /**
   * The element with that name or selection, or else a new one in front.
   * @param {string | Select | undefined} reference @param {string} [id]
   */
  function meant(reference, id) {
    const select = typeof reference === "string" ? undefined : reference;
    const key = JSON.stringify(reference);
    let thing = named.get(key);
    if (!thing) {
      const others = things.map((other) => other.id);
      thing = newThing(id?.trim() ? id : freeName("Element", [...taken, ...others]), { select });
      things.push(thing);
    }
    for (const name of [reference, id])
      if (name !== undefined) named.set(JSON.stringify(name), thing);
    return thing;
  }

  /** @param {string | Select | undefined} reference */
  const thingOrSelection = (reference) =>
    named.get(JSON.stringify(reference)) ??
    newThing("", { select: /** @type {Select} */ (reference) });

  for (const { id, select, target, behind, ...edit } of edits) {
    const front = behind === undefined ? undefined : meant(behind);
    const isCopy = edit.op === "duplicate";
    const original = isCopy && !edit.from_photo && thingOrSelection(select ?? target);
    const thing = meant(isCopy ? undefined : (select ?? target), id);
    if (original) Object.assign(thing, copyOf(original, thing.id));
    absorb(thing, { ...edit, ...(isCopy && (original ? { op: "move" } : { select })) });
    const [from, to] = [things.indexOf(thing), things.indexOf(front ?? thing)];
    if (to < from) things.splice(to, 0, ...things.splice(from, 1));
  }
  const left = things.filter((thing) => thing.select || !thing.removed);
  return { things: left.map(withPose), draft: null, chosenId: null, engine, seed, controls, fill };
}

/**
 * A copy repeats its original's steps so far, so that it depends on no other element.
 * @param {Thing} original @param {string} id
 */
export function copyOf(original, id) {
  const {
    select,
    steps,
    pose,
    options: { fill, sample, plate, ...options },
  } = original;
  const start = select ? [{ op: "duplicate", select, from_photo: true, by: [0, 0] }] : [];
  if (options.shadow === "keep") options.shadow = "auto";
  return newThing(id, { steps: [...start, ...steps], pose, options });
}

/** @param {Thing} thing @param {Edit} edit */
function absorb(thing, edit) {
  for (const key of OPTIONS) {
    if (key in edit)
      thing.options = /** @type {Options} */ ({ ...thing.options, [key]: edit[key] });
    delete edit[key];
  }
  thing.removed = edit.op === "remove";
  if (!thing.removed) thing.steps.push(edit);
}

/** A last move by an offset is what the handles change. @param {Thing} thing @returns {Thing} */
function withPose(thing) {
  const last = thing.steps.at(-1);
  if (last?.op !== "move" || !last.by || last.flip === "y" || last.behind_nearer) return thing;
  const { by, scale = AT_REST.scale, rotate = 0, flip } = last;
  return {
    ...thing,
    steps: thing.steps.slice(0, -1),
    pose: { by, scale, rotate, ...(flip && { flip }) },
  };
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

/** @param {string} wish @param {string[]} taken */
export function freeName(wish, taken) {
  let number = 1;
  const name = () => (number === 1 && wish !== "Element" ? wish : `${wish} ${number}`);
  while (taken.includes(name())) number += 1;
  return name();
}
