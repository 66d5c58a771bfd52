// Starts the editor on one project. Opening another loads the page afresh.

import { startAdvice } from "./advice.js";
import { startCanvas } from "./canvas.js";
import { startCard } from "./card.js";
import { startControls } from "./controls.js";
import { startDropping } from "./dropping.js";
import { startExporting } from "./exporting.js";
import { startFills } from "./fills.js";
import { startHints } from "./hints.js";
import { startList } from "./list.js";
import { startMarking } from "./marking.js";
import { startPanel } from "./panel.js";
import { startPointers } from "./pointers.js";
import { startPreviews } from "./previews.js";
import { restore, startSaving } from "./saving.js";
import { embed } from "./selecting.js";
import { startSprites } from "./sprites.js";
import { note } from "./status.js";
import { startViewport } from "./viewport.js";
import { startWords } from "./words.js";

/** @param {import("./types.js").Project} project */
export function startEditor(project) {
  if (!project.revision) project.notes.forEach(note);
  restore(project);
  embed();

  startSaving();
  startSprites();
  startPreviews();
  startViewport();
  startCanvas();
  startPointers();
  startDropping();
  startControls();
  startList();
  startPanel();
  startWords();
  startMarking();
  startFills();
  startAdvice();
  startCard();
  startHints();
  startExporting();
}
