// The note on the chosen element, with a button for what helps.

import { askForPlate, putBack, setOptions } from "./actions.js";
import { USUAL_LIGHT } from "./light.js";
import { previewOf } from "./previews.js";
import { selectAgain } from "./selection.js";
import { boxOf, originOf } from "./sprites.js";
import { dismiss, note, offer, RANKS, wordingOf } from "./status.js";
import { allThings, chosen, state, update, watch } from "./store.js";
import { inTurn } from "./turns.js";

/** @import { Remedy } from "./status.js" */
/** @import { Finding, Thing } from "./types.js" */

/** @param {(thing: Thing) => unknown} act */
const onChosen = (act) => () => inTurn(() => [chosen()].map((thing) => thing && act(thing)));

/** By a note's kind. @type {Record<string, Remedy>} */
const REMEDIES = {
  light: [
    "Aim the light",
    onChosen((one) => setOptions(one, { light: USUAL_LIGHT, shadow: "cast" })),
  ],
  "missing part": ["Put it back", onChosen(putBack)],
  plate: ["Take another", onChosen(askForPlate)],
  protected: ["Unprotect it", () => update({ tool: "erase", target: "protect" })],
  attached: [
    "Leave them",
    () => selectAgain(({ select }) => ({ select: { ...select, attached: "none" } })),
  ],
  selection: ["Draw a box", () => update({ tool: "box" })],
  "bare box": ["Draw a rectangle", () => update({ tool: "rectangle" })],
};

/** The id of the element that each render's note is about, if any. @type {Map<string, string?>} */
const concerns = new Map();
/** @type {Set<string>} */
const dismissed = new Set();

/** The one that is or was at its place. Otherwise, a new note is due to the latest edit. @param {Finding} finding */
function subjectOf({ place }) {
  if (!place) return chosen();
  /** @param {Thing} thing */
  const distance = (thing) =>
    Math.min(
      ...[originOf(thing)?.box, boxOf(thing)].map((box) => {
        const [x0, y0, x1, y1] = box ?? [Infinity, 0, 0, 0];
        return Math.hypot((x0 + x1) / 2 - place[0], (y0 + y1) / 2 - place[1]);
      }),
    );
  return allThings().toSorted((first, second) => distance(first) - distance(second))[0];
}

/** Every render repeats its notes, and each is told once. */
function findingsOfRenders() {
  const all = [previewOf("scene"), previewOf("plate")].flatMap((one) => one?.findings ?? []);
  const news = [];
  for (const finding of all) {
    if (concerns.has(finding.note)) continue;
    concerns.set(finding.note, (REMEDIES[finding.kind] && subjectOf(finding)?.id) ?? null);
    if (!concerns.get(finding.note)) news.push(wordingOf(finding));
  }
  note(...news);
  return all;
}

/** @param {Finding} finding */
const keyOf = (finding) => `${state.work.chosenId} ${finding.note}`;

function firstOnChosen() {
  const thing = chosen();
  const rendered = findingsOfRenders().filter((one) => concerns.get(one.note) === thing?.id);
  return [...(thing?.findings ?? []), ...rendered].find((one) => !dismissed.has(keyOf(one)));
}

function show() {
  const finding = firstOnChosen();
  if (!finding) return dismiss("advice");
  const [remedy, key] = [REMEDIES[finding.kind], keyOf(finding)];
  const onDismiss = () => [dismissed.add(key), update()];
  const text = remedy ? finding.summary : finding.note;
  offer("advice", text, { remedy, rank: RANKS.advice, onDismiss });
}

export function startAdvice() {
  watch(show, () => [state.work.chosenId, firstOnChosen()?.note]);
}
