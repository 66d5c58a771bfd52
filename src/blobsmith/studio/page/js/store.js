// The page's state and its history. Views watch it; nothing else talks to them.

/** @import { Box, Engine, Mark, Match, Point, Pose, Project, Stroke, Thing, Tool, Work } from "./types.js" */
/** @typedef {{kind?: string, continues?: boolean}} Step */

const HISTORY = 200;

export const state = {
  project: /** @type {Project} */ ({}),
  engines: /** @type {Engine[]} */ ([]),
  work: /** @type {Work} */ ({}),
  past: /** @type {Work[]} */ ([]),
  future: /** @type {Work[]} */ ([]),
  lastStep: "", // Its kind, where that matters to the next one.

  tool: /** @type {Tool} */ ("select"),
  target: /** @type {"element" | Mark} */ ("element"), // The mask that a correction goes to.
  brushRadius: 16, // On the screen.
  softness: 0.3, // The share of a retouching brush's radius in which it fades.
  source: /** @type {{at: Point, offset?: Point} | null} */ (null), // Of a clone or a heal.
  pickingSource: false,
  otherFill: /** @type {{seed: number, fill_of: string} | null} */ (null), // To paint in.
  pointedNeighbour: /** @type {number | null} */ (null),
  comparing: false,
  showingChanges: false,
  showingFills: false,
  panning: false,
  horizon: /** @type {number | null} */ (null), // While drags follow perspective.

  // The last word that was looked for.
  word: "",
  matches: /** @type {Match[]} */ ([]),
  taken: /** @type {Match[]} */ ([]),

  // A gesture that is under way, or whose answer is.
  livePose: /** @type {Pose | null} */ (null),
  liveLight: /** @type {Point | null} */ (null),
  liveArea: /** @type {Point[] | null} */ (null),
  liveStrokes: /** @type {Stroke[]} */ ([]),
  pointer: /** @type {Point | null} */ (null),
  turns: 0, // That are waiting or under way.

  zoom: 1,
  visible: /** @type {Box | null} */ (null), // The part of the photo in view, once it has settled.
};

/** @type {Set<() => void>} */
const watchers = new Set();
let isNotifying = false;

/** @param {Partial<typeof state>} [changes] */
export function update(changes) {
  Object.assign(state, changes);
  if (isNotifying) return;
  isNotifying = true;
  queueMicrotask(() => {
    isNotifying = false;
    for (const watcher of watchers) watcher();
  });
}

/**
 * Run `effect` after each update, or only when one of its `inputs` is another value than before.
 * @param {() => void} effect @param {() => unknown[]} [inputs]
 */
export function watch(effect, inputs) {
  /** @type {unknown[] | undefined} */
  let before;
  watchers.add(() => {
    const now = inputs?.();
    if (now && now.length === before?.length && now.every((one, at) => one === before?.[at]))
      return;
    before = now;
    effect();
  });
  update();
}

/** @param {() => boolean} condition @returns {Promise<void>} */
export function until(condition) {
  return new Promise((resolve) => {
    const check = () => condition() && watchers.delete(check) && resolve();
    watchers.add(check);
    check();
  });
}

/** Change the work in a way that isn't worth an undo step. @param {Partial<Work>} changes */
export function amend(changes) {
  update({ work: { ...state.work, ...changes } });
}

/**
 * One step of the history. One that `continues` joins the last step, if that is of its `kind`.
 * @param {Partial<Work>} changes @param {Step} [step]
 */
export function commit(changes, { kind = "", continues = false } = {}) {
  if (!(continues && kind === state.lastStep))
    update({ past: [...state.past, state.work].slice(-HISTORY), future: [], lastStep: kind });
  amend(changes);
}

export function undo() {
  const [work, past, future] = [state.past.at(-1), state.past.slice(0, -1), state.future];
  if (work) update({ work, past, future: [...future, state.work], lastStep: "" });
}

export function redo() {
  const [work, past, future] = [state.future.at(-1), state.past, state.future.slice(0, -1)];
  if (work) update({ work, past: [...past, state.work], future, lastStep: "" });
}

/** Back to front, with the draft. @returns {Thing[]} */
export function allThings() {
  const { things, draft, draftPlace = things.length } = state.work;
  return draft ? things.toSpliced(draftPlace, 0, draft) : things;
}

/** The element of that name, as it is by now. @param {{id: string | null}} thing */
export const latest = ({ id }) => allThings().find((thing) => thing.id === id);

export const chosen = () => latest({ id: state.work.chosenId });

export const engine = () =>
  state.engines.find(({ value }) => value === state.work.engine) ?? state.engines[0];

/** Masks belong to the original photo, so the tools that correct them show that. */
export function isCorrecting() {
  return ["lasso", "rectangle", "include", "exclude", "brush", "erase"].includes(state.tool);
}

export const showsOriginal = () => state.comparing || isCorrecting() || state.tool === "match";

export const isRetouching = () => ["heal", "clone", "restore", "refill"].includes(state.tool);

export const hasBrush = () => isRetouching() || state.tool === "brush" || state.tool === "erase";
