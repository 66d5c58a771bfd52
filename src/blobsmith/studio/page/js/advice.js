// Notes on an element appear beside it, with the action that helps instead of a command's flag.

import { askForPlate, putBack, setOptions } from "./actions.js";
import { find, iconButton, make } from "./dom.js";
import { USUAL_LIGHT } from "./light.js";
import { previewOf } from "./previews.js";
import { selectAgain } from "./selection.js";
import { boxOf, originOf } from "./sprites.js";
import { note, sentence } from "./status.js";
import { allThings, chosen, isCorrecting, state, update, watch } from "./store.js";
import { surface, toScreen } from "./viewport.js";

/** @import { Thing } from "./types.js" */

/** @type {[RegExp, label: string, act: (thing: Thing) => unknown][]} */
const REMEDIES = [
  [/found no shadow/, "Point at it", () => update({ tool: "include", target: "shadow" })],
  [
    /shows a direction|can't turn/,
    "Aim the light",
    (one) => setOptions(one, { light: USUAL_LIGHT, shadow: "cast" }),
  ],
  [/fill is doubtful/, "Show other fills", () => update({ showingFills: true })],
  [/cut the element off|hid some of/, "Put it back", putBack],
  [/^the plate/, "Take another", askForPlate],
  [/wholly protected/, "Unprotect it", () => update({ tool: "erase", target: "protect" })],
  [
    /^attached things/,
    "Leave them",
    (one) => selectAgain(one, { select: { ...one.pick?.select, attached: "none" } }),
  ],
  [/^the click|^the selection is/, "Draw a box", () => update({ tool: "box" })],
  [/nothing stands out/, "Draw a rectangle", () => update({ tool: "rectangle" })],
];

const bubble = find("#advice");
/** The id of the element that each render's note is about, if any. @type {Map<string, string?>} */
const concerns = new Map();
/** @type {Set<string>} */
const dismissed = new Set();

/** @param {string} text */
const remedyFor = (text) => REMEDIES.find(([pattern]) => pattern.test(text));

/** The one at the place that it names. Otherwise, a new note is due to the latest edit. @param {string} text */
function subjectOf(text) {
  const [, x, y] = (text.match(/element at (\d+),(\d+)/) ?? []).map(Number);
  if (x === undefined) return chosen();
  /** @param {Thing} thing */
  function distance(thing) {
    const [x0, y0, x1, y1] = originOf(thing)?.box ?? [Infinity, 0, 0, 0];
    return Math.hypot((x0 + x1) / 2 - x, (y0 + y1) / 2 - y);
  }
  return allThings().toSorted((first, second) => distance(first) - distance(second))[0];
}

/** Every render repeats its notes, and each is told once. */
function notesOfRenders() {
  const notes = [...(previewOf("scene")?.notes ?? []), ...(previewOf("plate")?.notes ?? [])];
  for (const text of notes.filter((one) => !concerns.has(one))) {
    concerns.set(text, (remedyFor(text) && subjectOf(text)?.id) ?? null);
    if (!concerns.get(text)) note(text.replace("--fill patch", "the fill Patch"));
  }
  return notes;
}

function notesOnChosen() {
  const [thing, rendered] = [chosen(), notesOfRenders()];
  const own = [
    ...(thing?.notes ?? []),
    ...rendered.filter((one) => concerns.get(one) === thing?.id),
  ];
  return [...new Set(own)].filter((text) => !dismissed.has(`${thing?.id} ${text}`));
}

/** @param {string} text */
function row(text) {
  const [, label, act] = remedyFor(text) ?? [];
  const onclick = () => [chosen()].map((thing) => thing && act?.(thing));
  const close = iconButton("close", "Dismiss", () => {
    dismissed.add(`${chosen()?.id} ${text}`);
    update();
  });
  const action = label ? make("button", { onclick }, label) : "";
  return make("div", { className: "notice" }, sentence(text.split("; ")[0]), action, close);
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
  watch(() => bubble.replaceChildren(...notesOnChosen().map(row)), notesOnChosen);
  watch(place);
}
