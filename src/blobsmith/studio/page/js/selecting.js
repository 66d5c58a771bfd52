// Selecting, and correcting a selection. Requests wait their turn, so each builds on the last.

import { call, job } from "./api.js";
import { choose, nameFor } from "./editing.js";
import { boxAround, rounded } from "./geometry.js";
import { newThing, withThing } from "./recipe.js";
import { originOf, rememberOrigin } from "./sprites.js";
import { dismiss, during, fail, note } from "./status.js";
import { allThings, amend, chosen, commit, state, update } from "./store.js";

/** @import { Pick, Picked, Point, Stroke, Thing } from "./types.js" */

const FAILURE = "Nothing was selected";

/** @type {Promise<unknown>} */
let queue = Promise.resolve();

/** @template T @param {() => Promise<T>} task @returns {Promise<T | undefined>} */
function inTurn(task) {
  dismiss(FAILURE);
  update({ requests: state.requests + 1 });
  const done = queue
    .then(() => during("Selecting", task))
    .catch((error) => void fail(FAILURE, error))
    .finally(() => update({ requests: state.requests - 1 }));
  queue = done;
  return done;
}

/** @param {Pick} pick @returns {Promise<Picked>} */
async function ask(pick) {
  const picked = await call("POST", `/${state.project.id}/selections`, pick);
  picked.notes.forEach(note);
  return picked;
}

/** @param {Picked} picked */
const owner = (picked) => state.work.things.find((thing) => thing.select?.mask === picked.file);

/** @param {Pick} pick */
async function selectNew(pick) {
  const picked = await ask(pick);
  if (state.livePose) return undefined; // Something else has been taken hold of meanwhile.
  const known = owner(picked);
  if (known) {
    choose(known);
    return known;
  }
  const draft = newThing(nameFor(picked.name ?? "Element"), {
    select: { mask: picked.file },
    pick,
  });
  rememberOrigin(draft, picked);
  amend({ draft, chosenId: draft.id });
  return draft;
}

/** @param {Thing} before @param {Pick} pick */
async function reselect(before, pick) {
  const picked = await ask(pick);
  const now = allThings().find((thing) => thing.id === before.id);
  if (now?.select !== before.select || !now) return; // It was undone or dropped meanwhile.
  const known = owner(picked);
  if (known && known !== now) throw new Error(`that is the element “${known.id}” already`);
  const { alternative } = picked;
  const thing = { ...now, select: { mask: picked.file }, pick: { ...pick, alternative } };
  rememberOrigin(thing, picked);
  const { draft, things } = state.work;
  commit(now === draft ? { draft: thing } : { things: withThing(things, thing) });
}

/** @param {Pick["select"]} select */
export const selectBy = (select) => inTurn(() => selectNew({ select }));

/** @param {Point} point @param {"at" | "not_at"} side */
export function correctAt(point, side) {
  return inTurn(async () => {
    const thing = chosen();
    if (thing?.select) {
      const select = promptOf(thing);
      select[side] = [...(select[side] ?? []), rounded(point)];
      await reselect(thing, { select, strokes: thing.pick?.strokes });
    } else if (side === "at") {
      await selectNew({ select: { at: [rounded(point)] } });
    }
  });
}

/** Clicks can't correct a mask or a word, so a box stands in for those. @param {Thing} thing */
function promptOf(thing) {
  const select = thing.pick?.select;
  if (select && !select.mask && !select.find) return { ...select };
  const origin = originOf(thing);
  if (!origin) throw new Error("the element isn't ready yet");
  return { box: boxAround(origin.outline) };
}

/** @param {Stroke} stroke */
export function paint(stroke) {
  return inTurn(async () => {
    const thing = chosen();
    if (thing?.select) {
      const pick = thing.pick ?? { select: thing.select };
      await reselect(thing, { ...pick, strokes: [...(pick.strokes ?? []), stroke] });
    } else if (!stroke.erase) {
      await selectNew({ strokes: [stroke] });
    }
  });
}

export function nextAlternative() {
  return inTurn(async () => {
    const thing = chosen();
    if (!thing?.select) return;
    const alternative = (thing.pick?.alternative ?? 0) + 1;
    const select = thing.pick?.select?.find ? thing.pick.select : promptOf(thing);
    await reselect(thing, { ...thing.pick, select, alternative });
    if (chosen()?.select?.mask === thing.select.mask) note("there is no other outline to offer");
  });
}

/** The slow half of selecting starts before the first click. */
export async function embed() {
  const title = "Selecting by click isn't available";
  dismiss(title);
  try {
    const { notes } = await during("Looking at the photo", (report) =>
      job(`/${state.project.id}/embedding`, {}, report),
    );
    notes.forEach(note);
  } catch (error) {
    fail(title, error, embed);
  }
}
