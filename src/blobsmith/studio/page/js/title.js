// The project's name.

import { call } from "./api.js";
import { fill, find, onFieldChange } from "./dom.js";
import { state, update, watch } from "./store.js";
import { askInTurn } from "./turns.js";

const form = find("#title", HTMLFormElement);

function show() {
  document.title = `${state.project.name} – Blobsmith`;
  fill(form, { name: state.project.name });
}

/** @param {string} _ @param {string} wish */
function rename(_, wish) {
  return askInTurn("Renaming", "The project could not be renamed", async () => {
    const { name } = await call("PATCH", `/${state.project.id}`, { name: wish });
    update({ project: { ...state.project, name } });
  });
}

export function startTitle() {
  onFieldChange(form, rename, show);
  watch(show, () => [state.project]);
}
