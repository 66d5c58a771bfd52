// A project from another version looks as it was left, until its user has it drawn again.

import { find } from "./dom.js";
import { dismiss, offer, RANKS } from "./status.js";
import { commit, state, watch } from "./store.js";
import { inTurn } from "./turns.js";

const TEXT = "another version drew this project, and it looks as you left it";

const isHeld = () => Boolean(state.project.held) && state.project.held !== state.work.redrawn;

const drawAgain = () => inTurn(() => commit({ redrawn: state.project.held }));

function show() {
  find("#draw-again").hidden = !isHeld();
  if (isHeld()) offer("upgrade", TEXT, { remedy: ["Draw again", drawAgain], rank: RANKS.advice });
  else dismiss("upgrade");
}

export function startUpgrade() {
  find("#draw-again").onclick = drawAgain;
  watch(show, () => [isHeld()]);
}
