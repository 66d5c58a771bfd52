// In the editor, a picture dropped on an element replaces it, and is otherwise added.

import { add, replace } from "./actions.js";
import { find } from "./dom.js";
import { isProject, onFilesArriving, open } from "./files.js";
import { rounded } from "./geometry.js";
import { graspedAt } from "./gestures.js";
import { inPhoto, keptOnPhoto, middle, onScreen } from "./viewport.js";

const APART = 40; // On the screen.

/** @param {DragEvent} event */
const target = (event) => (event.shiftKey ? undefined : graspedAt(inPhoto(onScreen(event))));

/** Further pictures are added beside the first. @param {File[]} files @param {DragEvent} [drop] */
export function bringIn(files, drop) {
  if (files.some(isProject)) return open(files);
  const [old, [x, y]] = [drop && target(drop), drop ? onScreen(drop) : middle()];
  for (const [index, file] of files.entries()) {
    if (old && !index) replace(file, old);
    else add(file, rounded(keptOnPhoto(inPhoto([x + APART * index, y + APART * index]))));
  }
}

export function startDrops() {
  onFilesArriving(bringIn, (hover) => {
    const old = hover && target(hover);
    find("#drop").hidden = !hover;
    find("#drop p").textContent = old ? `Drop to replace “${old.id}”` : "Drop to add it here";
  });
}
