// What can be done to an element.

import { call } from "./api.js";
import { AT_REST, isAtRest, isUntouched, newThing, withoutThing, withThing } from "./elements.js";
import { askForFile } from "./files.js";
import { clamp, round, shifted } from "./geometry.js";
import { spriteOf } from "./sprites.js";
import { note } from "./status.js";
import { amend, commit, latest, state, update } from "./store.js";
import { inTurn } from "./turns.js";

/** @import { Step } from "./store.js" */
/** @import { Edit, Options, Point, Pose, Stroke, Thing } from "./types.js" */

const SCALES = /** @type {const} */ ([0.02, 50]);
const ADDED_SIZE = 0.35; // At most, as a share of the photo's shorter side.
const [MOST_STROKES, MOST_POINTS, WIDEST] = [200, 1000, 1000]; // A recipe's limits.
const ASIDE = 24; // How far from its original a copy appears, on the screen.

/** Leaving a mask that was just corrected is a step, so that Undo comes back to it. @param {Thing} [thing] */
export function choose(thing) {
  const [{ draft, chosenId }, id] = [state.work, thing?.id ?? null];
  const change = state.lastStep === "correction" && id !== chosenId ? commit : amend;
  change({ chosenId: id, draft: thing === draft ? draft : null });
  return thing;
}

/** @param {string} wish */
export function nameFor(wish) {
  const stem = wish.trim() || "Element";
  for (let number = 1; ; number += 1) {
    const name = number === 1 && stem !== "Element" ? stem : `${stem} ${number}`;
    if (state.work.things.every((thing) => thing.id !== name)) return name;
  }
}

/** Its first edit takes it to the front, and a draft into the recipe. @param {Thing} thing @param {Step} [step] */
export function put(thing, step) {
  const stays = state.work.things.filter(
    (other) => other.id !== thing.id || !isUntouched(other) || isUntouched(thing),
  );
  commit({ things: withThing(stays, thing), draft: null, chosenId: thing.id }, step);
}

/** Work on a mask is saved like an edit. At the back, the thing hides nothing. @param {Thing} thing */
export function putCorrected(thing) {
  const { things } = state.work;
  const isNew = things.every((other) => other.id !== thing.id);
  const changes = { things: isNew ? [thing, ...things] : withThing(things, thing), draft: null };
  commit({ ...changes, chosenId: thing.id }, { kind: "correction" });
}

/** @param {Thing} thing @param {string} wish */
export function rename(thing, wish) {
  if (wish.trim() === thing.id) return;
  const renamed = { ...thing, id: nameFor(wish) };
  const things = state.work.things.map((other) => (other === thing ? renamed : other));
  commit({ things, draft: thing === state.work.draft ? renamed : null, chosenId: renamed.id });
}

/** In round numbers, with the blob's centre on the photo. @type {(t: Thing, p: Pose) => Pose} */
export function allowed(thing, { by, scale, rotate, flip }) {
  const [blob, size] = [spriteOf(thing)?.blob, [state.project.width, state.project.height]];
  /** @param {number} axis */
  const kept = (axis) =>
    blob ? clamp(by[axis], -blob[axis], size[axis] - 1 - blob[axis]) : by[axis];
  return {
    by: [round(kept(0)), round(kept(1))],
    scale: [round(clamp(scale[0], ...SCALES), 3), round(clamp(scale[1], ...SCALES), 3)],
    rotate: round(rotate - 360 * Math.round(rotate / 360), 1),
    ...(flip && { flip }),
  };
}

/** @param {Thing} thing @param {Pose} wanted @param {Step} [step] */
export function setPose(thing, wanted, step) {
  update({ livePose: null });
  if (thing.removed) return;
  const pose = allowed(thing, wanted);
  if (JSON.stringify(pose) !== JSON.stringify(thing.pose)) put({ ...thing, pose }, step);
}

/** Left and right swap on the screen, so a turned thing leans the other way. @param {Thing} thing */
export function flip(thing) {
  const { pose } = thing;
  setPose(thing, { ...pose, rotate: -pose.rotate, flip: pose.flip ? undefined : "x" });
}

/** @param {Thing} thing */
export function duplicate(thing) {
  const { select, copy_of = select, steps } = thing;
  const { plate, sample, ...options } = thing.options; // The panel couldn't drop a copy's.
  const pose = allowed(thing, shifted(thing.pose, [ASIDE / state.zoom, ASIDE / state.zoom]));
  const shadow = options.shadow === "keep" ? "auto" : options.shadow; // A copy has none to keep.
  put(newThing(nameFor(thing.id), { copy_of, steps, pose, options: { ...options, shadow } }));
}

/** Strokes gather in one element, so that dust doesn't fill the list. @param {Stroke} stroke */
export function heal({ points, radius }) {
  const { things } = state.work;
  const every = Math.ceil(points.length / MOST_POINTS);
  const mark = [clamp(2 * radius, 1, WIDEST), ...points.filter((_, at) => at % every === 0).flat()];
  const open = things.findLast(
    ({ select, removed }) => removed && select?.stroke && select.stroke.length < MOST_STROKES,
  );
  const select = { ...open?.select, stroke: [...(open?.select?.stroke ?? []), mark] };
  const healed = { ...(open ?? newThing(nameFor("Healed"), { removed: true })), select };
  commit({ things: withThing(things, healed), draft: null, chosenId: null });
}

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
  return bringIn("elements", file, ({ file: element, width, height }) => {
    const room = ADDED_SIZE * Math.min(state.project.width, state.project.height);
    const scale = round(clamp(room / Math.max(width, height), 0.001, 1), 3);
    const name = nameFor(file.name.replace(/\.\w+$/, "").trim() || "Picture");
    put(newThing(name, { steps: [{ op: "add", element, to, scale }] }));
  });
}

/** The picture stands upright where the old element is. @param {File} file @param {Thing} old */
export function replace(file, old) {
  return bringIn("elements", file, ({ file: element }) =>
    addStep(latest(old) ?? old, { op: "replace", element, rotate: 0 }),
  );
}

/** Any edit of a recipe, done to the element as it is now posed. @type {(t: Thing, e: Edit) => void} */
export function addStep(thing, edit) {
  const steps = [...thing.steps, ...(isAtRest(thing.pose) ? [] : [thing.pose]), edit];
  put({ ...thing, steps, pose: AT_REST, removed: false });
}

/** @param {Thing} thing */
export function askForPlate(thing) {
  askForFile((file) =>
    bringIn("plates", file, ({ file: plate }) => setOptions(latest(thing) ?? thing, { plate })),
  );
}

/**
 * @param {"elements" | "plates"} kind @param {File} file
 * @param {(imported: {file: string, width: number, height: number}) => void} place
 */
function bringIn(kind, file, place) {
  const name = file.name || "the picture";
  return inTurn(`Bringing in ${name}`, `Could not bring in ${name}`, async () => {
    const imported = await call("POST", `/${state.project.id}/${kind}`, file);
    imported.notes.forEach(note);
    place(imported);
    update({ tool: "select" });
  });
}
