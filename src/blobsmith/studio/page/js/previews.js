// Renders from the server. Each is filed under the document that it shows and looked up by the
// present one, so an answer that comes late can't take a newer one's place. If a render differs
// from an earlier one by its retouches alone, only the part that they reach is fetched.

import { job } from "./api.js";
import { Cache } from "./cache.js";
import { loadImage, shrunk } from "./dom.js";
import { isUntouched, toDocument, withoutThing } from "./elements.js";
import { boxAround, cornersOf, grown } from "./geometry.js";
import { reachOf } from "./retouches.js";
import { isLikelyAMiss, originOf, retrySprites } from "./sprites.js";
import { dismiss, during, fail } from "./status.js";
import { allThings, chosen, engine, showsOriginal, state, update, watch } from "./store.js";

/** @import { Box, Doc, Finding, Neighbour, Progress, Retouch, Thing } from "./types.js" */
/**
 * Its `ground` names all of it but the retouches.
 * @typedef {{key: string, ground: string, things: Thing[], retouches: Retouch[], document: Doc, box?: Box}} Wish
 */
/**
 * @typedef {Pick<Wish, "ground" | "things" | "retouches"> & {
 *   image: HTMLImageElement | HTMLCanvasElement, box: Box, changes?: Path2D, findings: Finding[],
 *   neighbours: Neighbour[]
 * }} Preview
 */

const FAILURE = "The edit could not be rendered";
const POOL = 3; // The server ranks the fills of so many seeds.

/** @type {Cache<Preview>} */
const previews = new Cache(() => 16);
/** @type {Map<string, AbortController>} */
const running = new Map();
/** @type {Map<string, unknown>} */
const failures = new Map();
/** A key must stay short, however many strokes there are. @type {WeakMap<Retouch[], number>} */
const numbers = new WeakMap();
let listsNumbered = 0;

/** @param {Retouch[]} retouches */
function numberOf(retouches) {
  if (retouches.length && !numbers.has(retouches)) numbers.set(retouches, ++listsNumbered);
  return numbers.get(retouches) ?? 0;
}

/** @param {Thing[]} things @param {Retouch[]} retouches @param {Box} [box] @returns {Wish} */
function wish(things, retouches, box, { value: name, fills } = engine()) {
  const { seed, controls, fill, redrawn } = state.work;
  const settings = { engine: name, seed, fill, ...(!fills && { controls }) };
  const layers = toDocument({ things, redrawn, ...(things.length && settings) });
  const ground = JSON.stringify([layers, box]);
  const document = { ...layers, ...(retouches.length && { ...settings, retouches }) };
  return { key: ground + numberOf(retouches), ground, things, retouches, document, box };
}

/** What is in view, once the whole picture is too coarse for the zoom. */
function boxOfDetail() {
  const { project, visible, zoom } = state;
  const coarseness = project.width / (previewOf("original")?.image.width ?? project.width);
  return coarseness >= 1.1 && coarseness * zoom * devicePixelRatio >= 1.3 ? visible : null;
}

const wishes = {
  original: () => wish([], []),
  scene: () => wish(state.work.things, state.work.retouches),
  /** The scene without the chosen element, to drag it over. It also warms that fill. */
  plate() {
    const [thing, quickEngine] = [chosen(), state.engines[0]];
    return (
      thing && wish(withoutThing(allThings(), thing), state.work.retouches, undefined, quickEngine)
    );
  },
  detail() {
    const [box, { things, retouches }] = [boxOfDetail(), state.work];
    return box ? (showsOriginal() ? wish([], [], box) : wish(things, retouches, box)) : undefined;
  },
};

/** @param {keyof typeof wishes} kind @returns {Preview | undefined} */
export function previewOf(kind) {
  const wanted = wishes[kind]();
  return wanted && previews.get(wanted.key);
}

/** The last one used that differs at most by its retouches. @param {Wish} [wanted] */
const akinTo = (wanted) => wanted && previews.findLast(({ ground }) => ground === wanted.ground);

/** @param {keyof typeof wishes} kind */
export const nearestPreviewOf = (kind) => previewOf(kind) ?? akinTo(wishes[kind]());

/** A retouch acts on those before it, so all count from the first that differs. @param {Preview} old @param {Wish} wanted */
function partThatDiffers(old, wanted) {
  const first = old.retouches.findIndex((one, at) => one !== wanted.retouches[at]);
  const same = first < 0 ? old.retouches.length : first;
  const boxes = [old, wanted].flatMap((one) => one.retouches.slice(same)).map(reachOf);
  if (!boxes.every((box) => box !== undefined)) return undefined;
  return boxAround(boxes.flatMap(cornersOf));
}

/** The old place of the chosen element, under each seed of one pool. The best fill has the first. */
function candidateWishes() {
  const [thing, { things, seed }] = [chosen(), state.work];
  const isWanted = thing && state.showingFills && engine().fills && !isUntouched(thing);
  const origin = isWanted && originOf(thing);
  if (!origin) return [];
  const [x0, y0, x1, y1] = origin.box;
  const box = grown(origin.box, Math.ceil(Math.max(x1 - x0, y1 - y0) / 4));
  const first = POOL * Math.floor((thing.options.seed ?? seed) / POOL);
  return Array.from({ length: POOL }, (_, rank) => {
    const options = { ...thing.options, seed: first + rank };
    const seeded = withoutThing(things, { ...thing, options });
    return { ...wish(seeded, [], box), seed: first + rank };
  });
}

export const candidates = () =>
  candidateWishes().map(({ key, seed }) => ({ seed, preview: previews.get(key) }));

/** A part comes without the outline of all changes. @param {Wish} wanted */
function isDue({ key }) {
  const preview = previews.get(key);
  const lacksChanges = state.showingChanges && key === wishes.scene().key && !preview?.changes;
  return (!preview || lacksChanges) && !failures.has(key);
}

export const isRendering = () => [wishes.scene(), wishes.detail()].some((one) => one && isDue(one));

/** Cancel what is no longer wanted, and start what is, the most urgent first. */
function reconcile() {
  const [original, scene] = [wishes.original(), wishes.scene()];
  const plate = isWorthAPlate() && wishes.plate();
  const wanted = [original, scene, wishes.detail(), plate, ...candidateWishes()];
  for (const [key, controller] of running) {
    if (!wanted.some((one) => one && one.key === key)) controller.abort();
  }
  const next = wanted.find((one) => one && isDue(one));
  if (next && !running.has(next.key)) render(next, next === original || next === scene);
}

function isWorthAPlate() {
  const thing = chosen();
  return thing && !thing.removed && state.tool === "select" && !isLikelyAMiss(thing);
}

/** @param {Wish} wanted @param {boolean} isAwaited Whether the user is waiting for it. */
async function render(wanted, isAwaited) {
  const controller = new AbortController();
  const [{ key }, { signal }] = [wanted, controller];
  running.set(key, controller);
  const cancel = () => {
    failures.set(key, "you cancelled it, so the picture is only a sketch");
    controller.abort();
  };
  /** @param {(progress: Progress) => void} report */
  const request = (report) => fetchPreview(wanted, report, signal);
  try {
    previews.set(key, await (isAwaited ? during("Rendering", request, cancel) : request(() => {})));
  } catch (error) {
    if (!signal.aborted) failures.set(key, error);
  }
  running.delete(key);
  update();
}

/** @type {(wanted: Wish, report: (progress: Progress) => void, signal: AbortSignal) => Promise<Preview>} */
async function fetchPreview(wanted, report, signal) {
  const { ground, things, retouches, document, box } = wanted;
  const old = state.showingChanges ? undefined : akinTo(wanted);
  const part = old && partThatDiffers(old, wanted);
  const path = `/${state.project.id}/previews`;
  const { result, findings } = await job(path, { document, box, part }, report, signal);
  const image = await loadImage(result.picture);
  const common = { ground, things, retouches, findings, box: result.box };
  if (!old || !part) {
    /** @type {Neighbour[]} */
    const neighbours = result.neighbours;
    return { ...common, image, neighbours, changes: new Path2D(result.changes) };
  }
  const [context, [x, y]] = [shrunk(old.image, 1), result.offset];
  context.clearRect(x, y, image.width, image.height); // The photo may be transparent.
  context.drawImage(image, x, y);
  return { ...common, image: context.canvas, neighbours: old.neighbours };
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
