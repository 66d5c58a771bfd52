// Notes on an element appear beside it, with a button for what helps.

import { askForPlate, putBack, setOptions } from "./actions.js";
import { find, iconButton, make } from "./dom.js";
import { USUAL_LIGHT } from "./light.js";
import { previewOf } from "./previews.js";
import { selectAgain } from "./selection.js";
import { boxOf, originOf } from "./sprites.js";
import { note, sentence } from "./status.js";
import { allThings, chosen, isCorrecting, state, update, watch } from "./store.js";
import { surface, toScreen } from "./viewport.js";

/** @import { Finding, Thing } from "./types.js" */

/** By a note's kind. @type {Record<string, [label: string, act: (thing: Thing) => unknown]>} */
const REMEDIES = {
  light: ["Aim the light", (one) => setOptions(one, { light: USUAL_LIGHT, shadow: "cast" })],
  fill: ["Show other fills", () => update({ showingFills: true })],
  "missing part": ["Put it back", putBack],
  plate: ["Take another", askForPlate],
  protected: ["Unprotect it", () => update({ tool: "erase", target: "protect" })],
  attached: [
    "Leave them",
    (one) => selectAgain(one, { select: { ...one.pick?.select, attached: "none" } }),
  ],
  selection: ["Draw a box", () => update({ tool: "box" })],
  "bare box": ["Draw a rectangle", () => update({ tool: "rectangle" })],
};

const bubble = find("#advice");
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
  for (const finding of all.filter((one) => !concerns.has(one.note))) {
    concerns.set(finding.note, (REMEDIES[finding.kind] && subjectOf(finding)?.id) ?? null);
    if (!concerns.get(finding.note)) note(finding.note);
  }
  return all;
}

function findingsOnChosen() {
  const thing = chosen();
  const rendered = findingsOfRenders().filter((one) => concerns.get(one.note) === thing?.id);
  const own = new Map([...(thing?.findings ?? []), ...rendered].map((one) => [one.note, one]));
  return [...own.values()].filter((one) => !dismissed.has(`${thing?.id} ${one.note}`));
}

/** @param {Finding} finding */
function row(finding) {
  const [label, act] = REMEDIES[finding.kind] ?? [];
  const onclick = () => [chosen()].map((thing) => thing && act?.(thing));
  const close = iconButton("close", "Dismiss", () => {
    dismissed.add(`${chosen()?.id} ${finding.note}`);
    update();
  });
  const action = label ? make("button", { onclick }, label) : "";
  const text = sentence(label ? finding.summary : finding.note);
  return make("div", { className: "notice floating row" }, text, action, close);
}

function place() {
  const thing = chosen();
  const box = thing && (thing.removed ? originOf(thing)?.box : boxOf(thing));
  bubble.hidden = !box || Boolean(state.livePose) || state.comparing || isCorrecting();
  if (!box || bubble.hidden || !bubble.children.length) return;
  const [[x0, y0], [x1, y1]] = [toScreen([box[0], box[1]]), toScreen([box[2], box[3]])];
  const { offsetWidth: width, offsetHeight: height } = bubble;
  const [room, gap] = [surface.clientWidth - width, 44]; // The gap clears the handles.
  const top = y1 + gap + height < surface.clientHeight ? y1 + gap : Math.max(y0 - gap - height, 0);
  const left = Math.max(Math.min((x0 + x1 - width) / 2, room), 0);
  bubble.style.translate = `${left}px ${Math.min(top, surface.clientHeight - height)}px`;
}

export function startAdvice() {
  watch(
    () => bubble.replaceChildren(...findingsOnChosen().map(row)),
    () => findingsOnChosen().map((one) => one.note),
  );
  watch(place);
}
