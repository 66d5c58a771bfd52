// The export dialog, and the download that follows it.

import { job } from "./api.js";
import { find, make } from "./dom.js";
import { documentOf } from "./recipe.js";
import { dismiss, during, fail, note } from "./status.js";
import { state } from "./store.js";
import { afterTurns } from "./turns.js";
import { surface } from "./viewport.js";

const FAILURE = "The export failed";

const dialog = find("#export", HTMLDialogElement);
const form = find("#export form", HTMLFormElement);

export const askWhatToExport = () => {
  surface.focus(); // A field gives up what is being typed in it.
  dialog.showModal();
};

/** @param {Record<string, unknown>} choice */
async function download(choice) {
  dismiss(FAILURE);
  await during("Exporting", async () => afterTurns(() => {}));
  const request = { ...choice, document: documentOf(state.work) };
  const controller = new AbortController();
  try {
    const { result, notes } = await during(
      "Exporting",
      (report) => job(`/${state.project.id}/exports`, request, report, controller.signal),
      () => controller.abort(),
    );
    make("a", { href: result.url, download: result.name }).click();
    notes.forEach(note);
  } catch (error) {
    if (!controller.signal.aborted) fail(FAILURE, error, () => download(choice));
  }
}

export function startExporting() {
  const { width, height, bits, suffix } = state.project;
  find("#export-size").textContent = `${width} × ${height}, with its profile and metadata`;
  const same = `As the original: ${suffix.slice(1).toUpperCase()}, ${bits} bits`;
  find("#export select").prepend(make("option", { value: suffix, selected: true }, same));
  form.addEventListener("submit", () => download(Object.fromEntries(new FormData(form))));
}
