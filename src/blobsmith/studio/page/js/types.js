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
/** @typedef {{points: Point[], radius: number, erase: boolean, brush?: Omit<Retouch, "select">}} Stroke */
/** @typedef {Stroke | {corners: Point[], erase: boolean} | {at: Point, erase: boolean}} Correction */
/** @typedef {{select?: Select, alternative?: number, corrections?: Correction[], kept?: Point[], included?: Point[]}} Pick */
/** @typedef {"shadow" | "protect" | "sample"} Mark An element's other masks. */
/** @typedef {{at: Point, path: Path2D, box: Box}} Match */
/** @typedef {"front_at" | "back_at" | "along_at"} Role Named by the option that asks for it. */
/** @typedef {{of: string, role: Role, at: Point, outline: string}} Neighbour */
/** @typedef {{blob: Ellipse, outline: string}} Shape */
/** @typedef {{note: string, summary: string, kind: string, place?: Point | null}} Finding A typed note. */
/** @typedef {Shape & {file: string, excluded: string | null, name: string | null, alternative: number, findings: Finding[]}} Picked */

/** @typedef {{op: string, [key: string]: unknown}} Edit As in a recipe, but without its subject. */
/** @typedef {Record<string, unknown>} Controls */
/**
 * As in a recipe. The elements that it is `under` were put there later, and those that it
 * comes `after` had left their places.
 * @typedef {{op: "heal" | "restore" | "refill", select: Select, seed?: number, source?: Point,
 *   blend?: boolean, feather?: number, fill?: string, fill_of?: string, under?: string[],
 *   after?: string[]}} Retouch
 */
/**
 * @typedef {{elements: Thing[], retouches?: Retouch[], engine?: string, seed?: number,
 *   controls?: Controls, fill?: string, redrawn?: string}} Doc
 */
/** @typedef {{id: string, name: string, width: number, height: number, changed: string}} Listing */
/**
 * @typedef {Listing & {
 *   bits: number, suffix: string, notes: string[], revision: number, work: Required<Doc>,
 *   stamp?: string, held?: string
 * }} Project
 */

/** @typedef {{by: Point, scale: Point, rotate: number, flip?: "x"}} Pose About the blob's centre. */
/**
 * The page knows only those that it has a gesture for. The others come with the panel.
 * @typedef {{seed?: number, shadow?: string, shadow_at?: Point[], shadow_mask?: string,
 *   light?: Point, protect?: string, sample?: string, plate?: string,
 *   front_at?: Point[], back_at?: Point[], along_at?: Point[], [name: string]: unknown}} Options
 */
/** @typedef {"lifted" | "removed" | "copied" | "added"} State */
/**
 * An element. It can't be called that, because the browser has taken the name.
 * @typedef {object} Thing
 * @property {string} id Also its name in the list.
 * @property {Select} [select] Its place in the original photo, if it was lifted off that.
 * @property {Select} [copy_of] What it copies of the original photo.
 * @property {Pick} [pick] How that was selected, so that other outlines can be offered.
 * @property {Finding[]} [findings] On its selection.
 * @property {(Edit | Pose)[]} steps What comes before the pose, such as an add or a replace.
 * @property {Pose} pose
 * @property {boolean} removed
 * @property {Options} options
 */
/**
 * One step of the history.
 * @typedef {object} Work
 * @property {Thing[]} things Back to front.
 * @property {Retouch[]} retouches In order, on top of the things.
 * @property {Thing | null} draft Selected, but not yet edited, so not in the document.
 * @property {number} [draftPlace] How many things lie behind that.
 * @property {string | null} chosenId
 * @property {string} engine
 * @property {number} seed
 * @property {Controls} controls
 * @property {string} fill
 * @property {string} [redrawn] The project's held picture, if the user has given that up.
 */

/** @typedef {{label: string, help: string, acts_on?: string[]}} Described */
/** @typedef {Described & {value: string}} Choice */
/**
 * @typedef {Described & {
 *   name: string, kind: "choice" | "slider" | "number" | "interval" | "switch" | "text",
 *   default?: unknown, min?: number, max?: number, step?: number, choices: Choice[],
 *   idle_with?: string[]
 * }} Control
 */
/** @typedef {Choice & {fills: boolean, options: Control[], settings: Control[]}} Engine */

/**
 * @typedef {"select" | "box" | "lasso" | "rectangle" | "include" | "exclude" | "brush" | "erase"
 *   | "heal" | "clone" | "restore" | "refill" | "match" | "behind" | "pan"} Tool
 */
/** @typedef {{stage: string, done?: number}} Progress */

export {};
