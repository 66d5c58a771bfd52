// The shapes that the modules share. Those of the server are in /openapi.json.

/** @typedef {[number, number]} Point In the photo's pixels, with integers at pixel centres. */
/** @typedef {[number, number, number, number]} Box x0, y0, x1, y1; half-open. */
/** @typedef {[number, number, number, number, number]} Ellipse cx, cy, a, b, degrees. */

/**
 * @typedef {{at?: Point[], not_at?: Point[], box?: Box, find?: string, all?: boolean,
 *   mask?: string, rect?: Box[], spot?: number[][], stroke?: number[][], polygon?: number[][],
 *   invert?: boolean, grow?: number, not_rect?: Box[], not_mask?: string,
 *   attached?: "auto" | "none", optional?: boolean}} Select
 */
/** @typedef {{points: Point[], radius: number, erase: boolean}} Stroke */
/** @typedef {Stroke | {corners: Point[], erase: boolean} | {at: Point, erase: boolean}} Correction */
/** @typedef {{select?: Select, alternative?: number, corrections?: Correction[], kept?: Point[]}} Pick */
/** @typedef {"shadow" | "protect" | "sample"} Mark An element's other masks. */
/** @typedef {{at: Point, path: Path2D}} Match */
/** @typedef {{blob: Ellipse, outline: string}} Shape */
/** @typedef {Shape & {file: string, name: string | null, alternative: number, notes: string[]}} Picked */

/** @typedef {{op: string, [key: string]: any}} Edit */
/** @typedef {{format: 1, engine: string, seed: number, edits: Edit[]}} Recipe */
/** @typedef {Record<string, string | number | boolean | number[]>} Controls */
/** @typedef {{recipe: Recipe, controls: Controls, fill?: string}} Doc */
/** @typedef {{id: string, name: string, width: number, height: number, changed: string}} Listing */
/**
 * @typedef {Listing & {
 *   bits: number, suffix: string, notes: string[], revision: number, document: Doc,
 *   fills: string[], stamp?: string
 * }} Project
 */

/** @typedef {{by: Point, scale: Point, rotate: number, flip?: "x"}} Pose About the blob's centre. */
/**
 * @typedef {{seed?: number, prompt?: string, shadow?: string, shadow_at?: Point[],
 *   shadow_mask?: string, light?: Point, harmonize?: number, exposure?: number, warmth?: number,
 *   fill?: string, protect?: string, sample?: string, plate?: string}} Options
 */
/**
 * An element. It can't be called that, because the browser has taken the name.
 * @typedef {object} Thing
 * @property {string} id Also its name in the list.
 * @property {Select} [select] Its place in the original photo, unless it was added.
 * @property {Pick} [pick] How that was selected, so that other outlines can be offered.
 * @property {string[]} [notes] On its selection.
 * @property {Edit[]} steps What comes before the pose, such as an add or a replace.
 * @property {Pose} pose
 * @property {boolean} removed
 * @property {Options} options
 */
/**
 * One step of the history.
 * @typedef {object} Work
 * @property {Thing[]} things Back to front.
 * @property {Thing | null} draft Selected, but not yet edited, so not in the recipe.
 * @property {string | null} chosenId
 * @property {string} engine
 * @property {number} seed
 * @property {Controls} controls
 * @property {string} [fill]
 */

/**
 * @typedef {"select" | "box" | "lasso" | "rectangle" | "include" | "exclude" | "brush" | "erase"
 *   | "heal" | "match" | "pan"} Tool
 */
/** @typedef {{stage: string, done?: number}} Progress */

export {};
