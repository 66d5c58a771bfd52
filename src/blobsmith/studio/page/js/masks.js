// The other masks that an element has: its shadow, what to protect, and what to sample.

import { putCorrected } from "./actions.js";
import { call } from "./api.js";
import { Cache } from "./cache.js";
import { previewOf } from "./previews.js";
import { covers, originOf } from "./sprites.js";
import { note } from "./status.js";
import { chosen, isCorrecting, state, update, watch } from "./store.js";

/** @import { Correction, Mark, Thing } from "./types.js" */

const OPTIONS = /** @type {const} */ ({
  shadow: "shadow_mask",
  protect: "protect",
  sample: "sample",
});

const CLICKS = /** @type {const} */ (["shadow_at", "front_at", "back_at", "along_at"]);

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
  const options = { ...before.options, [OPTIONS[mark]]: marked.file ?? undefined };
  if (mark === "shadow") {
    delete options.shadow_at;
    if (!marked.file) options.shadow = "keep";
    else if (options.shadow === "keep") options.shadow = "auto";
  }
  const thing = { ...before, options };
  outlines.set(JSON.stringify(requestFor(thing, mark)), new Path2D(marked.outline));
  putCorrected(thing);
}

/** Without the corrections that its mask has grown over. @param {Thing} thing */
export async function optionsAfter(thing) {
  const [options, origin] = [{ ...thing.options }, originOf(thing)];
  for (const name of CLICKS) {
    const beside = options[name]?.filter((click) => !(origin && covers(origin, click)));
    options[name] = beside?.length ? beside : undefined;
  }
  if (options.shadow_mask && !(await ask(requestFor(thing, "shadow"))).file)
    delete options.shadow_mask;
  return options;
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
    const mayHaveMarks = isCorrecting() && (state.turns || chosen()?.select);
    if (state.target !== "element" && !mayHaveMarks) update({ target: "element" });
  });
}
