// In the editor, a picture dropped on an element replaces it, and is otherwise added.

import { bringPicture } from "./actions.js";
import { find } from "./dom.js";
import { isProject, onFilesArriving, open } from "./files.js";
import { rounded } from "./geometry.js";
import { graspedAt } from "./gestures.js";
import { inPhoto, keptOnPhoto, middle, onScreen } from "./viewport.js";

const APART = 40; // On the screen.

/** What a drop would replace, by the time that it is asked. @param {DragEvent} [drop] */
function targetOf(drop) {
  const point = drop && !drop.shiftKey && inPhoto(onScreen(drop));
  return () => (point ? graspedAt(point) : undefined);
}

/** Further pictures are added beside the first. @param {File[]} files @param {DragEvent} [drop] */
export function bringIn(files, drop) {
  if (files.some(isProject)) return open(files);
  const [x, y] = drop ? onScreen(drop) : middle();
  for (const [index, file] of files.entries()) {
    const to = rounded(keptOnPhoto(inPhoto([x + APART * index, y + APART * index])));
    bringPicture(file, targetOf(index ? undefined : drop), to);
  }
}

export function startDrops() {
  onFilesArriving(bringIn, (hover) => {
    const old = targetOf(hover)();
    find("#drop").hidden = !hover;
    find("#drop p").textContent = old ? `Drop to replace “${old.id}”` : "Drop to add it here";
  });
}
