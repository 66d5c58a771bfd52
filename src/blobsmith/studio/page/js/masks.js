// The other masks that an element has: its shadow, what to protect, and what to sample.

import { putCorrected } from "./actions.js";
import { call } from "./api.js";
import { Cache } from "./cache.js";
import { previewOf } from "./previews.js";
import { note } from "./status.js";
import { chosen, isCorrecting, latest, state, update, watch } from "./store.js";

/** @import { Correction, Mark, Thing } from "./types.js" */

const OPTIONS = /** @type {const} */ ({
  shadow: "shadow_mask",
  protect: "protect",
  sample: "sample",
});

/** Empty while it is asked for. @type {Cache<Path2D>} */
const outlines = new Cache(() => 24);

/** @param {Thing} thing @param {Mark} mark */
function requestFor({ select, options }, mark) {
  const mask = options[OPTIONS[mark]];
  if (mark !== "shadow") return { mask, corrections: [] };
  const corrections = (options.shadow_at ?? []).map((at) => ({ at }));
  const is_blank = options.shadow === "keep" || corrections.length > 0;
  return { mask, shadow_of: select, is_blank, corrections };
}

/** @param {object} request */
const ask = (request) => call("POST", `/${state.project.id}/markings`, request);

/** @param {Thing} thing @param {Mark} mark */
export const outlineOf = (thing, mark) => outlines.get(JSON.stringify(requestFor(thing, mark)));

/** @param {Thing} before @param {Mark} mark @param {Correction} correction */
export async function correctMark(before, mark, correction) {
  const request = requestFor(before, mark);
  const marked = await ask({ ...request, corrections: [...request.corrections, correction] });
  const now = latest(before);
  if (!now) return;
  const options = { ...now.options, [OPTIONS[mark]]: marked.file ?? undefined };
  if (mark === "shadow") {
    delete options.shadow_at;
    if (!marked.file) options.shadow = "keep";
    else if (options.shadow === "keep") options.shadow = "auto";
  }
  const thing = { ...now, options };
  outlines.set(JSON.stringify(requestFor(thing, mark)), new Path2D(marked.outline));
  putCorrected(thing);
}

/** Unasked, the shadow waits for the plate, whose render finds it anyway. */
async function fetchWanted() {
  const [thing, { target }] = [chosen(), state];
  const mark = isCorrecting() ? target : previewOf("plate") && "shadow";
  if (!thing?.select || !mark || mark === "element" || outlineOf(thing, mark)) return;
  const request = requestFor(thing, mark);
  outlines.set(JSON.stringify(request), new Path2D());
  try {
    outlines.set(JSON.stringify(request), new Path2D((await ask(request)).outline));
  } catch (error) {
    if (isCorrecting() && error instanceof Error) note(`the mask can't be shown: ${error.message}`);
  }
  update();
}

export function startMasks() {
  watch(fetchWanted);
  watch(() => {
    if (state.target !== "element" && !(isCorrecting() && chosen()?.select))
      update({ target: "element" });
  });
}
