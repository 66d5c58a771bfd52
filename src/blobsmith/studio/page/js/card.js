// What the first screen shows of this project: its name, and a thumbnail with the edits.

import { call } from "./api.js";
import { isSaved } from "./autosave.js";
import { fill, find, onFieldChange, shrunk } from "./dom.js";
import { previewOf } from "./previews.js";
import { fail } from "./status.js";
import { state, update, watch } from "./store.js";

const SIDE = 480;

const form = find("#title", HTMLFormElement);

function showName() {
  document.title = `${state.project.name} – Blobsmith`;
  fill(form, { name: state.project.name });
}

/** @param {string} _ @param {string} wish */
async function rename(_, wish) {
  try {
    const { name } = await call("PATCH", `/${state.project.id}`, { name: wish });
    update({ project: { ...state.project, name } });
  } catch (error) {
    fail("The project could not be renamed", error);
  }
}

const savedScene = () => (state.project.revision && isSaved() ? previewOf("scene") : undefined);

function sendThumbnail() {
  const image = savedScene()?.image;
  if (!image) return;
  const { canvas } = shrunk(image, Math.min(SIDE / Math.max(image.width, image.height), 1));
  const path = `/${state.project.id}/thumbnail`;
  // If it fails, so does saving, which says so.
  canvas.toBlob((file) => file && call("PUT", path, file).catch(() => {}));
}

export function startCard() {
  onFieldChange(form, rename, showName);
  watch(showName, () => [state.project]);
  watch(sendThumbnail, () => [savedScene()]);
}
