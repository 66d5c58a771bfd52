// The export dialog, and the download that follows it.

import { job, localCopy } from "./api.js";
import { find, make } from "./dom.js";
import { toDocument } from "./elements.js";
import { dismiss, during, fail, note, wordingOf } from "./status.js";
import { state } from "./store.js";
import { inTurn } from "./turns.js";
import { surface } from "./viewport.js";

const FAILURE = "The export failed";
const DOWNLOAD_MILLISECONDS = 60_000;

const dialog = find("#export", HTMLDialogElement);
const form = find("#export form", HTMLFormElement);
const format = find("#export [name=suffix]", HTMLSelectElement);
const metadata = find("#export [name=metadata]", HTMLSelectElement);

export const askWhatToExport = () => {
  surface.focus(); // A field gives up what is being typed in it.
  dialog.showModal();
};

/** @param {Record<string, unknown>} choice */
async function download(choice) {
  dismiss(FAILURE);
  const document = await during("Exporting", () => inTurn(() => toDocument(state.work)));
  const request = { ...choice, document };
  const controller = new AbortController();
  const { signal } = controller;
  const cancel = () => controller.abort();
  try {
    const path = `/${state.project.id}/exports`;
    const exported = during("Exporting", (report) => job(path, request, report, signal), cancel);
    const { result, findings } = await exported;
    const href = await during("Downloading", () => localCopy(result.url, signal), cancel);
    make("a", { href, download: result.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MILLISECONDS);
    note(...findings.map(wordingOf));
  } catch (error) {
    if (!signal.aborted) fail(FAILURE, error, () => download(choice));
  }
}

export function startExports() {
  const { width, height, bits, suffix } = state.project;
  find("#export-size").textContent = `${width} × ${height}, with its colour profile`;
  const same = `As the original: ${suffix.slice(1).toUpperCase()}, ${bits} bits`;
  format.prepend(make("option", { value: suffix, selected: true }, same));
  form.addEventListener("change", () => {
    const kind = new FormData(form).get("kind");
    format.disabled = kind !== "photo";
    metadata.disabled = kind === "layers" || kind === "project";
  });
  form.addEventListener("submit", () => download(Object.fromEntries(new FormData(form))));
}
