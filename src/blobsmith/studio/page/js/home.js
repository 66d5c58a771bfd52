// The first screen: open a photo, or continue a project.

import { call, localCopy } from "./api.js";
import { find, iconButton, make } from "./dom.js";
import { askForPhoto, onFilesArriving, open } from "./files.js";
import { fail, offer } from "./status.js";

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
function card({ id, name, width, height, changed }) {
  const link = make(
    "a",
    { href: `?project=${id}` },
    thumbnail(id),
    make("strong", {}, name),
    make("small", {}, `${width} × ${height}`),
    make("small", {}, make("time", { dateTime: changed }, DATES.format(new Date(changed)))),
  );
  function undo() {
    call("POST", `/${id}/restoration`).then(showRecent, (error) =>
      fail("It could not be restored", error, undo),
    );
  }
  async function discard() {
    try {
      await call("DELETE", `/${id}`);
      offer(`“${name}” was deleted`, "Undo", undo);
    } catch (error) {
      fail("It could not be deleted", error);
    }
    showRecent();
  }
  return make("li", {}, link, iconButton("remove", `Delete ${name}`, discard));
}

async function showRecent() {
  try {
    const projects = await call("GET", "");
    find("#recent").hidden = !projects.length;
    find("#recent ul").replaceChildren(...projects.map(card));
  } catch (error) {
    fail("Your projects could not be listed", error);
  }
}

export function startHome() {
  find("#open").onclick = askForPhoto;
  find("#example").onclick = () => open();
  onFilesArriving(
    async (files) => (await open(files)) && showRecent(),
    (hover) => find("#welcome").classList.toggle("inviting", Boolean(hover)),
  );
  showRecent();
}
