// Selecting, and correcting a selection. A correction starts from the mask as it is, however that
// was made, so it changes only what it touches.

import { choose, nameFor, putCorrected } from "./actions.js";
import { call, job } from "./api.js";
import { isUntouched, newThing } from "./elements.js";
import { boxOverlap, recentred, rounded } from "./geometry.js";
import { correctMark } from "./masks.js";
import {
  boxOf,
  hasAllOutlines,
  originOf,
  rememberOrigin,
  shareWithin,
  thingAt,
  thingFrom,
} from "./sprites.js";
import { dismiss, during, fail, note } from "./status.js";
import { amend, chosen, latest, state, until } from "./store.js";
import { inTurn } from "./turns.js";
import { isOnPhoto } from "./viewport.js";

/** @import { Box, Correction, Pick, Picked, Point, Select, Thing } from "./types.js" */

const SAME = 0.5; // The overlap at which a new selection is an element that is there already.

/** @template T @param {() => Promise<T>} request */
export const selecting = (request) =>
  inTurn("Selecting", "Nothing was selected", () => until(hasAllOutlines).then(request));

/** @param {Pick} pick @returns {Promise<Picked>} */
const ask = (pick) => call("POST", `/${state.project.id}/selections`, pick);

/** Masks are of the original, which still shows what has left. @param {Picked} picked */
function ownerOf({ file, outline }) {
  return state.work.things.find((thing) => {
    const origin = !isUntouched(thing) && originOf(thing);
    return thing.select?.mask === file || (origin && shareWithin(outline, origin) > SAME);
  });
}

/**
 * Nothing stays chosen meanwhile, so that after a failure no key acts on the wrong thing.
 * @param {Pick} pick @param {Select} [select] For the recipe, instead of the mask.
 */
export async function selectNew(pick, select) {
  if (!state.livePose) choose();
  const picked = await ask(pick);
  if (state.livePose) return undefined; // Something else has been taken hold of meanwhile.
  const known = ownerOf(picked);
  if (known) return choose(known);
  const thing = newThing(nameFor(select?.find ?? picked.name ?? ""), {
    select: select ?? { mask: picked.file },
    pick,
    findings: picked.findings,
  });
  rememberOrigin(thing, picked);
  if (pick.corrections) putCorrected(thing);
  else amend({ draft: thing, chosenId: thing.id });
  return thing;
}

/** @param {Thing} before @param {Pick} request @param {Pick} pick How the mask then came about. */
async function reselect(before, request, pick) {
  const picked = await ask(request);
  const now = latest(before);
  if (!now || now.select !== before.select) return; // It was dropped meanwhile.
  const known = state.work.things.find((one) => one !== now && one.select?.mask === picked.file);
  if (known) throw new Error(`that is the element “${known.id}” already`);
  const old = !now.steps.length && originOf(now);
  const thing = {
    ...now,
    select: { mask: picked.file },
    pick: pick === request ? { ...pick, alternative: picked.alternative } : pick,
    pose: old ? recentred(now.pose, old.blob, picked.blob) : now.pose,
    findings: picked.findings,
  };
  rememberOrigin(thing, picked);
  putCorrected(thing);
}

/** @param {Point} point */
export function selectAt(point) {
  return selecting(async () => {
    const known = thingAt(point) ?? thingFrom(point);
    if (!known && isOnPhoto(point)) return selectNew({ select: { at: [rounded(point)] } });
    return choose(known);
  });
}

/** @param {Box} box */
export function selectInBox(box) {
  return selecting(async () => {
    const moved = state.work.things.findLast((thing) => {
      const place = !thing.removed && !isUntouched(thing) && boxOf(thing);
      return place && boxOverlap(place, box) > SAME / 2;
    });
    return moved ? choose(moved) : selectNew({ select: { box } });
  });
}

/** @param {Correction} correction */
export const selectDrawn = (correction) =>
  selecting(() => selectNew({ corrections: [correction] }));

/** It goes to the mask that the hint names. @param {Correction} correction */
export function correct(correction) {
  const { target } = state;
  return selecting(async () => {
    const thing = chosen();
    if (thing?.select && target !== "element") {
      await correctMark(thing, target, correction);
    } else if (thing?.select) {
      const { select, pick = {} } = thing;
      const corrections = [...(pick.corrections ?? []), correction];
      const request = { select, corrections: [correction], kept: clicksOf(pick, false) };
      await reselect(thing, request, { ...pick, corrections });
    } else if (!correction.erase) {
      const isClick = "at" in correction;
      await selectNew(
        isClick ? { select: { at: [correction.at] } } : { corrections: [correction] },
      );
    }
  });
}

/** @param {Pick} pick @param {boolean} erase */
export function clicksOf({ select, corrections = [] }, erase) {
  const later = corrections.flatMap((one) => ("at" in one && one.erase === erase ? [one.at] : []));
  return erase ? later : [...(select?.at ?? []), ...later];
}

/** Selects it afresh, and then repeats its corrections. @param {Thing} thing @param {Pick} changes */
export function selectAgain(thing, changes) {
  const pick = { ...thing.pick, ...changes };
  return selecting(() => reselect(thing, pick, pick));
}

/** @param {Thing} thing */
export async function nextAlternative(thing) {
  await selectAgain(thing, { alternative: (thing.pick?.alternative ?? 0) + 1 });
  if (chosen()?.select?.mask === thing.select?.mask) note("there is no other outline to offer");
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
