// What can be done to an element.

import { call } from "./api.js";
import { clamp, posedBlob, round, shifted } from "./geometry.js";
import { AT_REST, freeName, newThing, withoutThing, withThing } from "./recipe.js";
import { spriteOf } from "./sprites.js";
import { dismiss, during, fail, note } from "./status.js";
import { allThings, amend, commit, state, update } from "./store.js";

/** @import { Options, Point, Pose, Thing } from "./types.js" */

const SCALES = /** @type {const} */ ([0.02, 50]);
const ADDED_SIZE = 0.35; // At most, as a share of the photo's shorter side.
const FAILURE = "The picture could not be brought in";

/** @param {Thing | null} thing */
export function choose(thing) {
  const { draft } = state.work;
  amend({ chosenId: thing?.id ?? null, draft: thing === draft ? draft : null });
}

/** @param {string} wish */
export function nameFor(wish) {
  const taken = state.work.things.map((thing) => thing.id);
  return freeName(wish, taken);
}

/** Its first edit takes a draft into the recipe. @param {Thing} thing */
export function put(thing) {
  commit({ things: withThing(state.work.things, thing), draft: null, chosenId: thing.id });
}

/** @param {Thing} thing @param {string} wish */
export function rename(thing, wish) {
  if (wish === thing.id) return;
  const renamed = { ...thing, id: nameFor(wish) };
  const things = state.work.things.map((other) => (other === thing ? renamed : other));
  commit({ things, draft: thing === state.work.draft ? renamed : null, chosenId: renamed.id });
}

/** In round numbers, with the blob's centre on the photo. @type {(t: Thing, p: Pose) => Pose} */
export function allowed(thing, { by, scale, rotate }) {
  const [x, y] = spriteOf(thing)?.blob ?? [0, 0];
  const { width, height } = state.project;
  return {
    by: [round(clamp(by[0], -x, width - 1 - x)), round(clamp(by[1], -y, height - 1 - y))],
    scale: [round(clamp(scale[0], ...SCALES), 3), round(clamp(scale[1], ...SCALES), 3)],
    rotate: round(rotate - 360 * Math.round(rotate / 360), 1),
  };
}

/** @param {Thing} thing @param {Pose} wanted */
export function setPose(thing, wanted) {
  update({ livePose: null });
  if (thing.removed || !spriteOf(thing)) return;
  const pose = allowed(thing, wanted);
  if (JSON.stringify(pose) !== JSON.stringify(thing.pose)) put({ ...thing, pose });
}

/** @param {Thing} thing @param {Point} offset */
export const nudge = (thing, offset) => setPose(thing, shifted(thing.pose, offset));

/** @param {Thing} thing @param {Options} options */
export const setOptions = (thing, options) =>
  put({ ...thing, options: { ...thing.options, ...options } });

/** @param {Thing} thing */
export function remove(thing) {
  const things = withoutThing(state.work.things, thing);
  commit({ things, draft: null, chosenId: thing.select ? thing.id : null });
}

/** Forget its edits, and leave it selected. @param {Thing} thing */
export function putBack({ id, select, pick }) {
  const things = state.work.things.filter((other) => other.id !== id);
  commit({ things, draft: newThing(id, { select, pick }), chosenId: id });
}

/** @param {Thing} thing @param {1 | -1} step Towards the front, or the back. */
export function restack(thing, step) {
  const things = withThing(state.work.things, thing);
  const from = things.indexOf(thing);
  things.splice(Math.max(from + step, 0), 0, ...things.splice(from, 1));
  commit({ things, draft: null, chosenId: thing.id });
}

/** The chosen element's own fill, or else every fill. @param {Thing} [thing] */
export function tryAnotherFill(thing) {
  const { things, seed } = state.work;
  if (thing && things.includes(thing)) {
    setOptions(thing, { seed: (thing.options.seed ?? seed) + 1 });
    return;
  }
  /** @param {Thing} one */
  const reseeded = (one) =>
    one.options.seed === undefined
      ? one
      : { ...one, options: { ...one.options, seed: one.options.seed + 1 } };
  commit({ seed: seed + 1, things: things.map(reseeded) });
}

/** @param {File} file @param {Point} to */
export function add(file, to) {
  return bringIn(file, ({ file: element, width, height }) => {
    const room = ADDED_SIZE * Math.min(state.project.width, state.project.height);
    const scale = round(clamp(room / Math.max(width, height), 0.001, 1), 3);
    const name = nameFor(file.name.replace(/\.\w+$/, "") || "Picture");
    put(newThing(name, { steps: [{ op: "add", element, to, scale }] }));
  });
}

/** @param {File} file @param {Thing} old */
export function replace(file, old) {
  return bringIn(file, ({ file: element }) => {
    const thing = allThings().find((other) => other.id === old.id) ?? old;
    const sprite = spriteOf(thing);
    if (!sprite) throw new Error("the element to replace isn't ready yet");
    const ellipse = posedBlob(sprite.blob, thing.pose);
    const steps = [{ op: thing.select ? "replace" : "add", element, ellipse }];
    put({ ...thing, steps, pose: AT_REST, removed: false });
  });
}

/**
 * @param {File} file
 * @param {(imported: {file: string, width: number, height: number}) => void} place
 */
async function bringIn(file, place) {
  dismiss(FAILURE);
  update({ requests: state.requests + 1 });
  try {
    const upload = () => call("POST", `/${state.project.id}/elements`, file);
    const imported = await during(`Cutting out ${file.name}`, upload);
    imported.notes.forEach(note);
    place(imported);
    update({ tool: "select" });
  } catch (error) {
    fail(FAILURE, error);
  }
  update({ requests: state.requests - 1 });
}
