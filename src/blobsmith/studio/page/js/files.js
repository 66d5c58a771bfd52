// Files come in by a dialog, a drop or a paste.

import { call } from "./api.js";
import { leaveFor } from "./leaving.js";
import { dismiss, during, fail, failToo } from "./status.js";

const PICTURES = "image/*,.tif,.tiff,.heic,.heif,.avif";
const FAILURE = "The file could not be opened";

let isOpening = false;

/** The server says what is wrong with a zip that is none. @param {File} file */
export const isProject = (file) => /\.(ora|zip)$/i.test(file.name);

/** @param {(file: File) => void} then @param {string} [accept] */
export function askForFile(then, accept = PICTURES) {
  const input = Object.assign(document.createElement("input"), { type: "file", accept });
  input.addEventListener("change", () => input.files?.[0] && then(input.files[0]));
  input.click();
}

export const askForPhoto = () => askForFile((file) => open([file]), `${PICTURES},.ora`);

/**
 * Each file becomes a project, and several are then listed. Without any, the example opens.
 * If one fails, the rest are still taken, and the page stays to say why.
 * Resolves to whether it stays.
 * @param {(File | undefined)[]} [files]
 */
export async function open(files = [undefined]) {
  if (isOpening) return false;
  isOpening = true;
  dismiss(FAILURE);
  const ids = [];
  for (const file of files) {
    const path = file ? `?name=${encodeURIComponent(file.name)}` : "/example";
    try {
      ids.push((await during("Opening", () => call("POST", path, file))).id);
    } catch (error) {
      failToo(FAILURE, error);
    }
  }
  const haveAll = ids.length === files.length;
  if (haveAll && leaveFor(ids.length > 1 ? "/" : `?project=${ids[0]}`)) return false;
  isOpening = false;
  if (haveAll) await Promise.allSettled(ids.map(erase)); // The user has chosen to stay.
  return true;
}

/** @param {string} id */
const erase = (id) => call("DELETE", `/${id}`).then(() => call("DELETE", `/deleted/${id}`));

/**
 * @param {(files: File[], drop?: DragEvent) => void} take
 * @param {(hover?: DragEvent) => void} foretell Shows what a drop there would do.
 */
export function onFilesArriving(take, foretell) {
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    foretell(event);
  });
  addEventListener("dragleave", (event) => event.relatedTarget || foretell());
  addEventListener("drop", (event) => {
    foretell();
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    const { items, files } = event.dataTransfer;
    if ([...items].some((item) => item.webkitGetAsEntry()?.isDirectory))
      fail(FAILURE, "that is a folder; open it, and drop the photos that are in it");
    else take([...files], event);
  });
  addEventListener("paste", ({ clipboardData }) => {
    if (clipboardData?.files.length) take([...clipboardData.files]);
  });
}
