// Selecting by a word. If it fits several things, the user picks among them on the photo.

import { choose } from "./actions.js";
import { call } from "./api.js";
import { find } from "./dom.js";
import { selecting, selectNew } from "./selection.js";
import { covers } from "./sprites.js";
import { note } from "./status.js";
import { state, update, watch } from "./store.js";
import { surface } from "./viewport.js";

/** @import { Match, Point } from "./types.js" */

const input = find("#find input", HTMLInputElement);
const bar = find("#matches");

async function search() {
  const word = input.value.trim();
  choose();
  const route = `/${state.project.id}/matches?find=${encodeURIComponent(word)}`;
  /** @type {{matches: {at: Point, outline: string}[], notes: string[]}} */
  const found = await call("GET", route);
  for (const text of found.notes) note(text);
  const matches = found.matches.map(({ at, outline }) => ({ at, path: new Path2D(outline) }));
  input.value = "";
  surface.focus();
  update({ word, matches, taken: [], tool: "match" });
  if (matches.length === 1) await take(matches);
}

/** Several stay a word in the recipe, so that each keeps a shadow of its own. @param {Match[]} taken */
function take(taken) {
  const isAll = taken.length === state.matches.length;
  const select = {
    find: state.word,
    ...(isAll ? { all: true } : { at: taken.map(({ at }) => at) }),
  };
  update({ tool: "select" });
  return selectNew({ select }, taken.length > 1 ? select : undefined);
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
    if (input.value.trim()) selecting(search);
  });
  const [some, all] = bar.querySelectorAll("button");
  some.onclick = () => selecting(() => take(state.taken));
  all.onclick = () => selecting(() => take(state.matches));
  watch(
    () => {
      bar.hidden = state.tool !== "match";
      some.disabled = !state.taken.length;
      some.textContent = `Select ${state.taken.length}`;
      all.textContent = `Select all ${state.matches.length}`;
    },
    () => [state.tool, state.taken],
  );
}
