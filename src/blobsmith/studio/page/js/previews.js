// Renders from the server. Each is filed under the document that it shows and looked up by the
// present one, so an answer that comes late can't take a newer one's place.

import { job } from "./api.js";
import { Cache } from "./cache.js";
import { loadImage } from "./dom.js";
import { isUntouched, toDocument, withoutThing } from "./elements.js";
import { isLikelyAMiss, originOf, retrySprites } from "./sprites.js";
import { dismiss, during, fail } from "./status.js";
import { chosen, engine, isCorrecting, showsOriginal, state, update, watch } from "./store.js";

/** @import { Box, Doc, Engine, Finding, Progress, Thing } from "./types.js" */
/** @typedef {{key: string, things: Thing[], look: {document: Doc, box?: Box}}} Wish */
/** @typedef {{image: HTMLImageElement, box: Box, changes: Path2D, things: Thing[], findings: Finding[]}} Preview */

const FAILURE = "The edit could not be rendered";
const POOL = 3; // The server ranks the fills of so many seeds.

/** @type {Cache<Preview>} */
const previews = new Cache(() => 16);
/** @type {Map<string, AbortController>} */
const running = new Map();
/** @type {Map<string, unknown>} */
const failures = new Map();

/** @param {Thing[]} things @param {Engine} engine @param {Box} [box] @returns {Wish} */
function wish(things, { value: engine, fills }, box) {
  const { seed, controls, fill } = state.work;
  const settings = { engine, seed, ...(fills ? { fill } : { controls }) };
  const look = { document: toDocument({ things, ...(things.length && settings) }), box };
  return { key: JSON.stringify(look), things, look };
}

const quickEngine = () => state.engines[0];

const wishes = {
  original: () => wish([], quickEngine()),
  scene: () => wish(state.work.things, engine()),
  /** The scene without the chosen element, to drag it over. It also warms that fill. */
  plate() {
    const thing = chosen();
    return thing && wish(withoutThing(state.work.things, thing), quickEngine());
  },
  /** What is in view, once the whole picture is too coarse for the zoom. */
  detail() {
    const { project, visible, zoom, work } = state;
    const coarseness = project.width / (previewOf("original")?.image.width ?? project.width);
    if (!visible || coarseness < 1.1 || coarseness * zoom * devicePixelRatio < 1.3) return;
    return wish(showsOriginal() ? [] : work.things, engine(), visible);
  },
};

/** @param {keyof typeof wishes} kind @returns {Preview | undefined} */
export function previewOf(kind) {
  const wanted = wishes[kind]();
  return wanted && previews.get(wanted.key);
}

/** The old place of the chosen element, under each seed of one pool. The best fill has the first. */
function candidateWishes() {
  const [thing, { things, seed }] = [chosen(), state.work];
  const isWanted = thing && state.showingFills && engine().fills && !isUntouched(thing);
  const origin = isWanted && originOf(thing);
  if (!origin) return [];
  const [x0, y0, x1, y1] = origin.box;
  const margin = Math.ceil(Math.max(x1 - x0, y1 - y0) / 4);
  const first = POOL * Math.floor((thing.options.seed ?? seed) / POOL);
  return Array.from({ length: POOL }, (_, rank) => {
    const seeded = withoutThing(things, {
      ...thing,
      options: { ...thing.options, seed: first + rank },
    });
    return {
      ...wish(seeded, engine(), [x0 - margin, y0 - margin, x1 + margin, y1 + margin]),
      seed: first + rank,
    };
  });
}

export const candidates = () =>
  candidateWishes().map(({ key, seed }) => ({ seed, preview: previews.get(key) }));

export function isRendering() {
  return !previewOf("scene") && !failures.has(wishes.scene().key);
}

/** Cancel what is no longer wanted, and start what is, the most urgent first. */
function reconcile() {
  const [original, scene] = [wishes.original(), wishes.scene()];
  const wanted = [
    original,
    scene,
    isWorthAPlate() && wishes.plate(),
    wishes.detail(),
    ...candidateWishes(),
  ];
  for (const [key, controller] of running) {
    if (!wanted.some((one) => one && one.key === key)) controller.abort();
  }
  const next = wanted.find((one) => one && !previews.get(one.key) && !failures.has(one.key));
  if (next && !running.has(next.key)) render(next, next === original || next === scene);
}

function isWorthAPlate() {
  const thing = chosen();
  return thing && !thing.removed && !isCorrecting() && !isLikelyAMiss(thing);
}

/** @param {Wish} wanted @param {boolean} isAwaited Whether the user is waiting for it. */
async function render({ key, things, look }, isAwaited) {
  const controller = new AbortController();
  const { signal } = controller;
  running.set(key, controller);
  /** @param {(progress: Progress) => void} report */
  const request = (report) => job(`/${state.project.id}/previews`, look, report, signal);
  const cancel = () => {
    failures.set(key, "you cancelled it, so the picture is only a sketch");
    controller.abort();
  };
  try {
    const { result, findings } = await (isAwaited
      ? during("Rendering", request, cancel)
      : request(() => {}));
    const [image, changes] = [await loadImage(result.picture), new Path2D(result.changes)];
    previews.set(key, { image, box: result.box, changes, things, findings });
  } catch (error) {
    if (!signal.aborted) failures.set(key, error);
  }
  running.delete(key);
  update();
}

export function retryPreviews() {
  failures.clear();
  retrySprites();
}

export function startPreviews() {
  const failure = () => failures.get(wishes.scene().key);
  watch(
    () => failures.clear(),
    () => [wishes.scene().key],
  );
  watch(reconcile);
  watch(
    () => (failure() ? fail(FAILURE, failure(), retryPreviews) : dismiss(FAILURE)),
    () => [failure()],
  );
}
