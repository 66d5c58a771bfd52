// Starts the editor on one project. Opening another loads the page afresh.

import { startAdvice } from "./advice.js";
import { restore, startAutosave } from "./autosave.js";
import { startBindings } from "./bindings.js";
import { startCanvas } from "./canvas.js";
import { find } from "./dom.js";
import { startDrops } from "./drops.js";
import { startExports } from "./exports.js";
import { startFills } from "./fills.js";
import { startList } from "./list.js";
import { startMasks } from "./masks.js";
import { startNeighbours } from "./neighbours.js";
import { startPanel } from "./panel.js";
import { startPointers } from "./pointers.js";
import { startPreviews } from "./previews.js";
import { startRetouching } from "./retouching.js";
import { embed } from "./selection.js";
import { startSprites } from "./sprites.js";
import { note } from "./status.js";
import { update } from "./store.js";
import { startTitle } from "./title.js";
import { startTool } from "./tool.js";
import { startTurns } from "./turns.js";
import { startUpgrade } from "./upgrade.js";
import { startViewport } from "./viewport.js";
import { startWords } from "./words.js";

/** @import { Engine, Project } from "./types.js" */

/** @param {Project} project @param {Engine[]} engines */
export function startEditor(project, engines) {
  find("#side").append(find("#notices"));
  update({ engines });
  if (!project.revision) note(...project.notes);
  restore(project);
  embed();

  startTurns();
  startAutosave();
  startSprites();
  startPreviews();
  startViewport();
  startCanvas();
  startPointers();
  startDrops();
  startBindings();
  startList();
  startPanel();
  startWords();
  startMasks();
  startFills();
  startNeighbours();
  startRetouching();
  startUpgrade();
  startAdvice();
  startTitle();
  startTool();
  startExports();
}
