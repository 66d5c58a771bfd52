// Selecting by a word. If it fits several things, the user picks among them on the photo.

import { choose } from "./actions.js";
import { call } from "./api.js";
import { find } from "./dom.js";
import { isUntouched } from "./elements.js";
import { selecting, selectNew } from "./selection.js";
import { covers, originOf, shareWithin, traced } from "./sprites.js";
import { note, wordingOf } from "./status.js";
import { state, update, watch } from "./store.js";
import { undisturbed } from "./turns.js";
import { surface } from "./viewport.js";

/** @import { Finding, Match, Point } from "./types.js" */

const input = find("#find input", HTMLInputElement);
const bar = find("#matches");
let matchesInOriginal = 0;

/** The edited element that a match is, or is a part of. @param {Match} match */
function elementOf(match) {
  return state.work.things.find((thing) => {
    const origin = !isUntouched(thing) && originOf(thing);
    return origin && shareWithin(match, origin) > 0.5;
  });
}

/** The original still shows what has left its place, and that is no match. @param {string} word @param {() => boolean} isAwaited */
async function search(word, isAwaited) {
  choose();
  const route = `/${state.project.id}/matches?find=${encodeURIComponent(word)}`;
  /** @type {{matches: {at: Point, outline: string}[], findings: Finding[]}} */
  const found = await call("GET", route).catch((error) => {
    input.value ||= word; // It may only be misspelt.
    throw error;
  });
  note(...found.findings.map(wordingOf));
  const all = found.matches.map(({ at, outline }) => ({ at, ...traced({ outline }) }));
  const matches = all.filter((one) => !elementOf(one));
  matchesInOriginal = all.length;
  update({ word, matches, taken: [] });
  if (matches.length === 1) await selectMatches(matches);
  else if (matches.length && isAwaited()) update({ tool: "match" });
  else if (!matches.length && !choose(all.map(elementOf).find((one) => !one?.removed)))
    note(`all that “${word}” fits has been removed`);
}

/** Several stay a word in the recipe, so that each keeps a shadow of its own. @param {Match[]} taken */
function selectMatches(taken) {
  const which =
    taken.length === matchesInOriginal ? { all: true } : { at: taken.map(({ at }) => at) };
  const select = { find: state.word, ...which };
  return selectNew({ select }, taken.length > 1 ? select : undefined);
}

/** Those that were clicked, or else all. */
export function takeMatches(taken = state.taken.length ? state.taken : state.matches) {
  update({ tool: "select" });
  surface.focus();
  selecting(() => selectMatches(taken));
}

/** @param {Point} point */
export function toggleMatchAt(point) {
  const { matches, taken } = state;
  const match = matches.find((one) => covers(one, point));
  if (!match) return;
  update({
    taken: taken.includes(match) ? taken.filter((one) => one !== match) : [...taken, match],
  });
}

export function startWords() {
  find("#find").addEventListener("submit", (event) => {
    event.preventDefault();
    const [word, isAwaited] = [input.value.trim(), undisturbed()];
    if (!word) return;
    input.value = "";
    surface.focus();
    update({ tool: "select" });
    selecting(() => search(word, isAwaited));
  });
  const [some, all] = bar.querySelectorAll("button");
  some.onclick = () => takeMatches(state.taken);
  all.onclick = () => takeMatches(state.matches);
  watch(
    () => {
      some.disabled = !state.taken.length;
      some.textContent = `Select ${state.taken.length}`;
      all.textContent = `Select all ${state.matches.length}`;
    },
    () => [state.taken],
  );
}
