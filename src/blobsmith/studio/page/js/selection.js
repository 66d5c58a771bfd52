// Selecting, and correcting a selection. A correction starts from the mask as it is, however that
// was made, so it changes only what it touches.

import { choose, frontmostPlace, nameFor, putBehind, putCorrected } from "./actions.js";
import { call, job } from "./api.js";
import { isUntouched, newThing } from "./elements.js";
import { boxOverlap, recentred, rounded } from "./geometry.js";
import { correctMark, optionsAfter } from "./masks.js";
import {
  boxOf,
  isVast,
  originOf,
  rememberOrigin,
  shareWithin,
  thingAt,
  thingFrom,
  traced,
} from "./sprites.js";
import { dismiss, during, fail, failToo, note } from "./status.js";
import { amend, chosen, state } from "./store.js";
import { askInTurn } from "./turns.js";
import { isOnPhoto } from "./viewport.js";

/** @import { Box, Correction, Pick, Picked, Point, Select, Thing } from "./types.js" */

const FAILURE = "Nothing was selected";
const SAME = 0.75; // Two outlines of one thing have this share of each other.
const BOXED = 0.25; // The overlap of an element's box with one that means it.

/** @template T @param {() => Promise<T>} request */
export const selecting = (request) => askInTurn("Selecting", FAILURE, request);

/** @param {Pick} pick @returns {Promise<Picked>} */
const ask = (pick) => call("POST", `/${state.project.id}/selections`, pick);

/** The original still shows what has left, so a model may find it again. What is drawn is new. @param {Picked} picked @param {Pick} pick */
function elementOf(picked, pick) {
  const found = traced(picked);
  return state.work.things.find((thing) => {
    const origin = pick.select && originOf(thing);
    const isAlike =
      origin && shareWithin(found, origin) > SAME && shareWithin(origin, found) > SAME;
    return isAlike || thing.select?.mask === picked.file;
  });
}

/** An element that is there already, or a new one. @param {Pick} pick @param {Select} [select] For the recipe, instead of the mask. */
async function thingOf(pick, select) {
  const picked = await ask(pick);
  const thing = newThing(nameFor(select?.find ?? picked.name ?? ""), {
    select: select ?? { mask: picked.file },
    pick,
    findings: picked.findings,
  });
  rememberOrigin(thing, picked);
  return elementOf(picked, pick) ?? thing;
}

/**
 * Nothing stays chosen meanwhile, so that after a failure no key acts on the wrong thing.
 * @param {Pick} pick @param {Select} [select]
 */
export async function selectNew(pick, select) {
  choose();
  const thing = await thingOf(pick, select);
  if (state.work.things.includes(thing)) choose(thing);
  else if (pick.corrections) putCorrected(thing);
  else amend({ draft: thing, draftPlace: frontmostPlace(thing), chosenId: thing.id });
  return thing;
}

/** @param {Thing} before @param {Pick} request @param {Pick} pick How the mask then came about. */
async function reselect(before, request, pick) {
  const picked = await ask(request);
  const known = state.work.things.find((one) => one !== before && one.select?.mask === picked.file);
  if (known) throw new Error(`that is the element “${known.id}” already`);
  const old = !before.steps.length && originOf(before);
  const thing = {
    ...before,
    select: { mask: picked.file, not_mask: picked.excluded ?? undefined },
    pick: pick === request ? { ...pick, alternative: picked.alternative } : pick,
    pose: old ? recentred(before.pose, old.blob, picked.blob) : before.pose,
    findings: picked.findings,
  };
  rememberOrigin(thing, picked);
  putCorrected({ ...thing, options: await optionsAfter(thing) });
}

/** @param {Point} point */
const clickOn = (point) => ({ select: { at: [rounded(point)] } });

/** @param {Point} point */
export function selectAt(point) {
  return selecting(async () => {
    const known = thingAt(point) ?? thingFrom(point);
    return known || !isOnPhoto(point) ? choose(known) : selectNew(clickOn(point));
  });
}

/** For a drag that starts on no element. It never takes the ground along. @param {Point} point */
export async function selectToDrag(point) {
  if (!isOnPhoto(point) || thingFrom(point)) return undefined;
  const { draft, draftPlace, chosenId } = state.work;
  dismiss(FAILURE);
  try {
    const thing = await during("Selecting", () => selectNew(clickOn(point)));
    if (!isVast(thing)) return thing;
    amend({ draft, draftPlace, chosenId });
    note("nothing was moved, since that is most of the photo. To move it, click it first");
  } catch (error) {
    failToo(FAILURE, error);
  }
}

/** @param {Box} box */
export function selectInBox(box) {
  return selecting(async () => {
    const moved = state.work.things.findLast((thing) => {
      const place = !thing.removed && !isUntouched(thing) && boxOf(thing);
      return place && boxOverlap(place, box) > BOXED;
    });
    return moved ? choose(moved) : selectNew({ select: { box } });
  });
}

/** @param {Correction} correction */
export const selectDrawn = (correction) =>
  selecting(() => selectNew({ corrections: [correction] }));

/** The chosen element goes behind the thing at a point. @param {Point} point */
export function selectWhatHides(point) {
  return selecting(async () => {
    const thing = chosen();
    if (!thing || thing.removed || !isOnPhoto(point)) return;
    const front = thingAt(point, thing) ?? (await thingOf(clickOn(point)));
    const isItself = front === thing || front.select?.mask === thing.select?.mask;
    if ((isItself && thing.select) || front.removed) note("click another thing that shows");
    else putBehind(thing, front);
  });
}

/** It goes to the mask that the hint names. @param {() => Correction} make Called in its turn. */
export function correct(make) {
  const { target } = state;
  return selecting(async () => {
    const [thing, correction] = [chosen(), make()];
    if (target !== "element") {
      if (thing?.select) await correctMark(thing, target, correction);
    } else if (thing?.select) {
      const { select, pick = {} } = thing;
      const clicks = { kept: pick.select?.at, included: clicksOf(pick, false) };
      const corrections = [...(pick.corrections ?? []), correction];
      const request = { select, corrections: [correction], ...clicks };
      await reselect(thing, request, { ...pick, corrections });
    } else if (!correction.erase) {
      await selectNew("at" in correction ? clickOn(correction.at) : { corrections: [correction] });
    }
  });
}

/** Those that corrected it. @param {Pick} pick @param {boolean} erase */
export const clicksOf = ({ corrections = [] }, erase) =>
  corrections.flatMap((one) => ("at" in one && one.erase === erase ? [one.at] : []));

/** Selects the chosen thing afresh, and then repeats its corrections. @param {(pick: Pick) => Pick} changesTo */
export function selectAgain(changesTo) {
  return selecting(async () => {
    const thing = chosen();
    if (!thing?.pick?.select) return;
    const pick = { ...thing.pick, ...changesTo(thing.pick), kept: thing.pick.select.at };
    await reselect(thing, pick, pick);
    if (chosen()?.select?.mask === thing.select?.mask) note("there is no other outline to offer");
  });
}

export const nextAlternative = () =>
  selectAgain(({ alternative = 0 }) => ({ alternative: alternative + 1 }));

/** The slow half of selecting starts before the first click. */
export async function embed() {
  const title = "Selecting by click isn't available";
  dismiss(title);
  try {
    const { notes } = await during("Looking at the photo", (report) =>
      job(`/${state.project.id}/embedding`, {}, report),
    );
    note(...notes);
  } catch (error) {
    fail(title, error, embed);
  }
}
