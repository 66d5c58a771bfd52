// What can be done to an element. Call these in a turn, except those that bring in a file.

import { call } from "./api.js";
import { AT_REST, isAtRest, isUntouched, newThing, withoutThing, withThing } from "./elements.js";
import { askForFile } from "./files.js";
import { clamp, meets, round, shifted } from "./geometry.js";
import { afterMoving, afterPlacing, afterRenaming } from "./retouches.js";
import { boxOf, fetchSprite, spriteOf } from "./sprites.js";
import { note } from "./status.js";
import { allThings, amend, commit, latest, state, update } from "./store.js";
import { askInTurn, undisturbed } from "./turns.js";

/** @import { Step } from "./store.js" */
/** @import { Options, Point, Pose, Thing } from "./types.js" */

const SCALES = /** @type {const} */ ([0.02, 50]);
const ADDED_SIZE = 0.35; // At most, as a share of the photo's shorter side.
const ASIDE = 24; // How far from its original a copy appears, on the screen.

/** Leaving a mask that was just corrected is a step, so that Undo comes back to it. @param {Thing} [thing] */
export function choose(thing) {
  const [{ draft, chosenId }, id] = [state.work, thing?.id ?? null];
  const change = state.lastStep === "correction" && id !== chosenId ? commit : amend;
  change({ chosenId: id, draft: thing === draft ? draft : null });
  return thing;
}

/** @param {string} wish */
export function nameFor(wish, first = 1) {
  const stem = wish.trim() || "Element";
  for (let number = first; ; number += 1) {
    const name = number === 1 && stem !== "Element" ? stem : `${stem} ${number}`;
    if (!latest({ id: name })) return name;
  }
}

/** How far forward it can come from `start` without changing what shows. @param {Thing} thing */
export function frontmostPlace(thing, things = state.work.things, start = 0) {
  const own = boxOf(thing);
  const hiding = things.findIndex((other, at) => {
    const box = at >= start && !other.removed && !isUntouched(other) && boxOf(other);
    return own && box && meets(own, box);
  });
  return hiding < 0 ? things.length : hiding;
}

/** An edit takes a draft into the document, and leaves the order as it is. @param {Thing} thing */
function edited(thing, isChosen = true) {
  const { things, draft } = state.work;
  const isDraft = thing.id === draft?.id;
  return {
    things: withThing(isDraft ? allThings() : things, thing),
    ...((isDraft || isChosen) && { draft: null }),
    ...(isChosen && { chosenId: thing.id }),
  };
}

/** @param {Thing} thing */
export const put = (thing) => commit(edited(thing));

/** It is new, or shows something new. @param {Thing} thing */
function place(thing, isChosen = true) {
  commit({ ...edited(thing, isChosen), retouches: afterPlacing(state.work.retouches, thing) });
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
  const [renamed, { work }] = [{ ...thing, id: nameFor(wish) }, state];
  commit({
    things: work.things.map((other) => (other === thing ? renamed : other)),
    retouches: afterRenaming(work.retouches, thing.id, renamed.id),
    draft: thing === work.draft ? renamed : null,
    chosenId: renamed.id,
  });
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
  const posed = { ...thing, pose: allowed(thing, wanted) };
  if (thing.removed || JSON.stringify(posed.pose) === JSON.stringify(thing.pose)) return;
  commit({ ...edited(posed), retouches: afterMoving(state.work.retouches, thing, posed) }, step);
}

/** What is first taken off its place lands on top of the things elsewhere. @param {Thing} thing */
export function lift(thing) {
  const from = state.work.things.indexOf(thing);
  if (from < 0 || !isUntouched(thing)) return;
  const others = state.work.things.toSpliced(from, 1);
  amend({ things: others.toSpliced(frontmostPlace(thing, others, from), 0, thing) });
}

/** Left and right swap on the screen, so a turned thing leans the other way. @param {Thing} thing */
export function flip(thing) {
  const { pose } = thing;
  setPose(thing, { ...pose, rotate: -pose.rotate, flip: pose.flip ? undefined : "x" });
}

/** @param {Thing} thing */
export function duplicate(thing) {
  const { id, select, copy_of = select, steps } = thing;
  const { plate, sample, ...options } = thing.options; // The panel couldn't drop a copy's.
  const pose = allowed(thing, shifted(thing.pose, [ASIDE / state.zoom, ASIDE / state.zoom]));
  const shadow = options.shadow === "keep" ? "auto" : options.shadow; // A copy has none to keep.
  const [, stem, number = 1] = id.match(/^(.*?)(?: (\d{1,9}))?$/s) ?? [];
  const name = nameFor(stem, Number(number) + 1);
  place(newThing(name, { copy_of, steps, pose, options: { ...options, shadow } }));
}

/** @param {Thing} thing @param {Options} options */
export const setOptions = (thing, options) =>
  put({ ...thing, options: { ...thing.options, ...options } });

/** @param {Thing} thing */
export function remove(thing) {
  if (thing.select) return put({ ...thing, removed: true });
  const { things, retouches } = state.work;
  const rest = {
    things: withoutThing(things, thing),
    retouches: afterRenaming(retouches, thing.id),
  };
  commit({ ...rest, chosenId: null });
}

/** Forget its edits, and leave it selected. @param {Thing} thing */
export function putBack(thing) {
  const [{ id, select, pick }, { work }] = [thing, state];
  const [draft, things] = [
    newThing(id, { select, pick }),
    work.things.filter((one) => one !== thing),
  ];
  const isPosed = !thing.removed && !thing.steps.length;
  const retouches = afterRenaming(
    isPosed ? afterMoving(work.retouches, thing, draft) : work.retouches,
    id,
  );
  commit({ things, retouches, draft, draftPlace: frontmostPlace(draft, things), chosenId: id });
}

/** @param {Thing} thing @param {1 | -1} step Towards the front, or the back. */
export function restack(thing, step) {
  const from = allThings().indexOf(thing);
  const things = allThings()
    .toSpliced(from, 1)
    .toSpliced(Math.max(from + step, 0), 0, thing);
  commit({ things, draft: null });
}

/** @param {Thing} thing @param {Thing} front It may be a new selection. */
export function putBehind(thing, front) {
  const all = allThings();
  const [from, to] = [thing, front].map((one) => all.indexOf(one));
  if (to > from) return note(`“${thing.id}” is behind “${front.id}” already`);
  const things =
    to < 0 ? all.toSpliced(from + 1, 0, front) : all.toSpliced(from, 1).toSpliced(to, 0, thing);
  commit({ things, draft: null });
}

/** The chosen element's own fill, or else every fill. @param {Thing} [thing] */
export function tryAnotherFill(thing) {
  const { things, seed } = state.work;
  if (thing) return setOptions(thing, { seed: (thing.options.seed ?? seed) + 1 });
  /** @param {Thing} one */
  const reseeded = (one) =>
    one.options.seed === undefined
      ? one
      : { ...one, options: { ...one.options, seed: one.options.seed + 1 } };
  commit({ seed: seed + 1, things: things.map(reseeded) });
}

/**
 * It replaces the element that `old` gives in its turn, or else is added at a point. It is then
 * chosen, unless the user has gone on to something else.
 * @param {File} file @param {() => Thing | undefined} old @param {Point} [to]
 */
export function bringPicture(file, old, to) {
  const isAwaited = undisturbed();
  update({ tool: "select" });
  return bringIn("elements", file, async (imported) => {
    const known = old();
    const thing = known ? await replaced(known, imported.file) : to && added(file, imported, to);
    if (!thing) return;
    await fetchSprite(thing);
    place(thing, isAwaited());
  });
}

/** @typedef {{file: string, width: number, height: number}} Imported */

/** @param {File} file @param {Imported} imported @param {Point} to */
function added({ name }, { file: element, width, height }, to) {
  const room = ADDED_SIZE * Math.min(state.project.width, state.project.height);
  const scale = round(clamp(room / Math.max(width, height), 0.001, 1), 3);
  const id = nameFor(name.replace(/\.\w+$/, "").trim() || "Picture");
  return newThing(id, { steps: [{ op: "add", element, to, scale }] });
}

/**
 * It stands upright where the old one is. A replacement takes the last one's place among the steps,
 * so that each has the first thing's size.
 * @param {Thing} old @param {string} element @returns {Promise<Thing>}
 */
async function replaced(old, element) {
  const [last, { by, scale }] = [old.steps.at(-1), old.pose];
  const isAgain = last && "op" in last && last.op === "replace";
  const earlier = isAgain ? old.steps.slice(0, -1) : old.steps;
  const posed = isAgain || isAtRest(old.pose) ? [] : [old.pose];
  const steps = [...earlier, ...posed, { op: "replace", element, rotate: 0 }];
  const pose = isAgain ? { by, scale, rotate: 0 } : AT_REST;
  const thing = { ...old, steps, pose, removed: false };
  await fetchSprite(thing);
  return insidePhoto(thing);
}

/** @param {Thing} thing @returns {Thing} */
function insidePhoto(thing) {
  const size = [state.project.width, state.project.height];
  const [x0, y0, x1, y1] = boxOf(thing) ?? [0, 0, 1, 1];
  const factor = Math.min(size[0] / (x1 - x0), size[1] / (y1 - y0), 1);
  const [across, down] = thing.pose.scale.map((one) => one * factor);
  /** @type {Pose} */
  const pose = { ...thing.pose, scale: [across, down] };
  const box = boxOf({ ...thing, pose }) ?? [0, 0, 1, 1];
  const [dx, dy] = [0, 1].map((axis) => clamp(0, -box[axis], size[axis] - box[axis + 2]));
  return { ...thing, pose: allowed(thing, shifted(pose, [dx, dy])) };
}

/** @param {Thing} thing */
export const askForReplacement = (thing) =>
  askForFile((file) => bringPicture(file, () => latest(thing)));

/** @param {Thing} thing */
export function askForPlate(thing) {
  askForFile((file) =>
    bringIn("plates", file, ({ file: plate }) => setOptions(latest(thing) ?? thing, { plate })),
  );
}

/** @param {"elements" | "plates"} kind @param {File} file @param {(imported: Imported) => unknown} use */
function bringIn(kind, file, use) {
  const name = file.name || "the picture";
  return askInTurn(`Bringing in ${name}`, "Could not bring it in", async () => {
    const imported = await call("POST", `/${state.project.id}/${kind}`, file).catch((error) => {
      throw new Error(`“${name}”: ${error.message}`);
    });
    note(...imported.notes);
    await use(imported);
  });
}
