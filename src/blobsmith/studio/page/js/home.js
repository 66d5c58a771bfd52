// The first screen: open a photo, or continue a project.

import { call, localCopy } from "./api.js";
import { find, iconButton, make } from "./dom.js";
import { askForPhoto, onFilesArriving, open } from "./files.js";
import { dismiss, fail, offer } from "./status.js";

/** @import { Listing } from "./types.js" */

const DATES = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** It is fetched when it scrolls into view. @param {string} id */
function thumbnail(id) {
  const image = make("img", { alt: "", onload: () => URL.revokeObjectURL(image.src) });
  const observer = new IntersectionObserver(async (sightings) => {
    if (!sightings.some((one) => one.isIntersecting)) return;
    observer.disconnect();
    image.src = await localCopy(`/api/projects/${id}/thumbnail`).catch(() => "logo.svg");
  });
  observer.observe(image);
  return image;
}

/** @param {Listing} project */
const dateOf = ({ changed }) =>
  make("small", {}, make("time", { dateTime: changed }, DATES.format(new Date(changed))));

/**
 * The lists close up after a change, so the second half of a double click would hit a neighbour.
 * @param {string} failure @param {() => Promise<unknown>} change
 * @returns {(click?: MouseEvent) => Promise<void>}
 */
const changing = (failure, change) => async (click) => {
  if (click && click.detail > 1) return;
  await change().catch((error) => fail(failure, error));
  showProjects();
};

/** @param {string} id */
const restoring = (id) =>
  changing("It could not be restored", async () => {
    await call("POST", `/${id}/restoration`);
    dismiss("deleted");
  });

/** @param {Listing} project */
function card(project) {
  const { id, name, width, height } = project;
  const link = make(
    "a",
    { href: `?project=${id}` },
    thumbnail(id),
    make("strong", {}, name),
    make("small", {}, `${width} × ${height}`),
    dateOf(project),
  );
  const discard = changing("It could not be deleted", async () => {
    await call("DELETE", `/${id}`);
    offer("deleted", `“${name}” is in the bin`, { remedy: ["Undo", restoring(id)] });
  });
  return make("li", {}, link, iconButton("remove", `Delete ${name}`, discard));
}

/** @param {Listing} project */
function binned(project) {
  const erase = changing("It could not be erased", async () => {
    if (!confirm(`Erase “${project.name}” for good?`)) return;
    await call("DELETE", `/deleted/${project.id}`);
    dismiss("deleted");
  });
  return make(
    "li",
    { className: "row" },
    make("strong", {}, project.name),
    dateOf(project),
    make("button", { onclick: restoring(project.id) }, "Restore"),
    make("button", { onclick: erase }, "Erase now"),
  );
}

async function showProjects() {
  try {
    const [recent, deleted] = await Promise.all([call("GET", ""), call("GET", "/deleted")]);
    find("#recent").hidden = !recent.length;
    find("#recent ul").replaceChildren(...recent.map(card));
    find("#bin").hidden = !deleted.length;
    find("#bin ul").replaceChildren(...deleted.map(binned));
  } catch (error) {
    fail("Your projects could not be listed", error);
  }
}

export function startHome() {
  find("#open").onclick = askForPhoto;
  find("#example").onclick = () => open();
  onFilesArriving(
    async (files) => (await open(files)) && showProjects(),
    (hover) => find("#welcome").classList.toggle("inviting", Boolean(hover)),
  );
  showProjects();
}
