// Everything that a button or a key can do.

import * as actions from "./actions.js";
import { find } from "./dom.js";
import { bringIn } from "./drops.js";
import { isUntouched } from "./elements.js";
import { askWhatToExport } from "./exports.js";
import { askForFile, askForPhoto } from "./files.js";
import { clamp, shifted } from "./geometry.js";
import { cancelHandles } from "./handles.js";
import { cancelAiming } from "./light.js";
import { togglePerspective } from "./perspective.js";
import { cancelGesture } from "./pointers.js";
import { canHealAgain, healAgain } from "./retouching.js";
import { nextAlternative } from "./selection.js";
import { allThings, chosen, engine, isCorrecting, redo, state, undo, update } from "./store.js";
import { inTurn } from "./turns.js";
import { fit, zoomBy } from "./viewport.js";
import { takeMatches } from "./words.js";

/** @import { Mark, Point, Thing, Tool } from "./types.js" */
/**
 * @typedef {object} Command
 * @property {string} label
 * @property {string[]} keys As `KeyboardEvent.key` names them. Mod is Ctrl, or ⌘ on a Mac.
 * @property {(event: KeyboardEvent | MouseEvent) => void} run
 * @property {() => void} [release] Makes it last for as long as it is held.
 * @property {() => unknown} [isEnabled] For its button. A key runs it regardless.
 * @property {() => boolean} [isOn]
 */

/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @param {Tool} tool @param {string} label @param {string} key @returns {Command} */
function forTool(tool, label, key) {
  return { label, keys: [key], run: () => update({ tool }), isOn: () => state.tool === tool };
}

/**
 * It acts in its turn, if it `can` by then.
 * @param {string} label @param {string[]} keys @param {(event: any) => unknown} act
 * @param {() => unknown} can @returns {Command}
 */
function forWork(label, keys, act, can) {
  return { label, keys, run: (event) => inTurn(() => can() && act(event)), isEnabled: can };
}

/**
 * The tools for masks show the original, where an edit would seem to fail. So it leaves them.
 * @param {string} label @param {string[]} keys
 * @param {(thing: Thing, event: any) => void} act @param {(thing: Thing) => unknown} [suits]
 * @returns {Command}
 */
function forChosen(label, keys, act, suits = isShown) {
  const suitable = () => [chosen()].find((thing) => thing && suits(thing));
  const edit = forWork(
    label,
    keys,
    (event) => act(/** @type {Thing} */ (suitable()), event),
    suitable,
  );
  return {
    ...edit,
    run: (event) => [isCorrecting() && update({ tool: "select" }), edit.run(event)],
  };
}

/**
 * It takes up a tool at once, also for a thing whose selection is still to come.
 * @param {string} label @param {string[]} keys @param {Partial<typeof state>} changes
 * @param {(thing: Thing) => unknown} suits @returns {Command}
 */
function forToolOnChosen(label, keys, changes, suits) {
  const isEnabled = () => [chosen()].some((thing) => thing && suits(thing));
  return { label, keys, isEnabled, run: () => (state.turns || isEnabled()) && update(changes) };
}

/** @param {Thing} thing */
const isShown = (thing) => !thing.removed;

/** @param {Thing} thing */
const isLifted = (thing) => thing.select;

/** @param {Mark} target @param {string} label @param {string[]} keys */
const forMark = (target, label, ...keys) =>
  forToolOnChosen(label, keys, { tool: "brush", target }, isLifted);

/** An engine that draws elements anew has another try for any of them. */
function hasOtherFills() {
  const thing = chosen();
  const things = thing ? [thing] : state.work.things;
  return things.some((one) => !isUntouched(one) && (one.select || !engine().fills));
}

const retry = forWork("Heal the last stroke another way", [], healAgain, canHealAgain);
const refill = forWork(
  "Try another fill",
  ["R"],
  () => actions.tryAnotherFill(chosen()),
  hasOtherFills,
);

/** @param {Thing} thing @param {KeyboardEvent} event */
function nudge(thing, { key, shiftKey, repeat }) {
  const [dx, dy] = ARROWS[key];
  const pose = shifted(thing.pose, shiftKey ? [10 * dx, 10 * dy] : [dx, dy]);
  actions.setPose(thing, pose, { kind: "nudge", continues: repeat });
}

/** @param {number} factor */
const scaleBrush = (factor) => update({ brushRadius: clamp(factor * state.brushRadius, 2, 100) });

function stepBack() {
  if (cancelGesture() || cancelHandles() || cancelAiming()) return;
  if (state.tool === "select") inTurn(() => actions.choose());
  else update({ tool: "select" });
}

/** @param {Thing} thing */
const placeOf = (thing) => allThings().indexOf(thing);

/** By the headings of the help dialog. @type {Record<string, Record<string, Command>>} */
export const GROUPS = {
  Select: {
    select: forTool("select", "Select and move", "V"),
    box: forTool("box", "Select by box", "M"),
    lasso: forTool("lasso", "Lasso", "L"),
    rectangle: forTool("rectangle", "Rectangle", "T"),
    include: forTool("include", "Click to include", "I"),
    exclude: forTool("exclude", "Click to exclude", "X"),
    brush: forTool("brush", "Paint the mask", "B"),
    erase: forTool("erase", "Erase the mask", "E"),
    find: { label: "Select by word", keys: ["F"], run: () => find("#find input").focus() },
    alternative: {
      label: "Next outline",
      keys: ["A"],
      run: nextAlternative,
      isEnabled: () => chosen()?.pick?.select,
    },
    take: {
      label: "Take a word’s matches",
      keys: ["Enter"],
      run: () => state.tool === "match" && takeMatches(),
    },
    shadow: forMark("shadow", "Correct its shadow", "S"),
    protect: forMark("protect", "Paint what must not change"),
    sample: forMark("sample", "Paint what its fill may copy from"),
    back: { label: "Leave the tool, or deselect", keys: ["Escape"], run: stepBack },
  },
  Edit: {
    nudge: forChosen("Nudge; by ten with Shift", Object.keys(ARROWS), nudge),
    remove: forChosen("Remove", ["Delete", "Backspace"], actions.remove),
    duplicate: forChosen("Duplicate", ["Mod+D"], actions.duplicate),
    flip: forChosen("Flip", ["W"], actions.flip),
    perspective: {
      label: "Drags follow perspective",
      keys: ["G"],
      run: togglePerspective,
      isOn: () => state.horizon !== null,
    },
    plate: forChosen("Fill from a second shot", [], actions.askForPlate, isLifted),
    add: { label: "Add a picture", keys: ["N"], run: () => askForFile((file) => bringIn([file])) },
    replace: forChosen("Replace with a picture", ["P"], actions.askForReplacement, () => true),
    "put-back": forChosen(
      "Put back",
      ["U"],
      actions.putBack,
      (one) => one.select && one !== state.work.draft,
    ),
    behind: forToolOnChosen("Put it behind a thing", [], { tool: "behind" }, isShown),
    forward: forChosen(
      "Bring forward",
      ["]"],
      (thing) => actions.restack(thing, 1),
      (thing) => !thing.removed && placeOf(thing) < allThings().length - 1,
    ),
    backward: forChosen(
      "Send backward",
      ["["],
      (thing) => actions.restack(thing, -1),
      (thing) => !thing.removed && placeOf(thing) > 0,
    ),
    undo: forWork("Undo", ["Mod+Z"], undo, () => state.past.length || state.turns),
    redo: forWork("Redo", ["Mod+Shift+Z", "Mod+Y"], redo, () => state.future.length),
  },
  Mend: {
    heal: forTool("heal", "Healing brush", "J"),
    clone: forTool("clone", "Clone stamp", "K"),
    restore: forTool("restore", "Paint the original back", "Y"),
    refill: {
      ...refill,
      run: (event) => (state.tool === "heal" && "key" in event ? retry : refill).run(event),
    },
    retry,
    smaller: { label: "Smaller brush", keys: [","], run: () => scaleBrush(0.8) },
    larger: { label: "Larger brush", keys: ["."], run: () => scaleBrush(1.25) },
  },
  View: {
    compare: {
      label: "Hold to see the original",
      keys: ["C"],
      run: () => update({ comparing: true }),
      release: () => update({ comparing: false }),
      isOn: () => state.comparing,
    },
    changes: {
      label: "Show what changed",
      keys: ["D"],
      run: () => update({ showingChanges: !state.showingChanges }),
      isOn: () => state.showingChanges,
    },
    pan: forTool("pan", "Pan", "H"),
    grab: {
      label: "Hold to pan",
      keys: [" "],
      run: () => update({ panning: true }),
      release: () => update({ panning: false }),
    },
    "zoom-in": { label: "Zoom in", keys: ["+", "="], run: () => zoomBy(1.5) },
    "zoom-out": { label: "Zoom out", keys: ["-"], run: () => zoomBy(1 / 1.5) },
    fit: { label: "Fit the window", keys: ["0"], run: fit },
    actual: { label: "Actual size", keys: ["1"], run: () => zoomBy(1 / state.zoom) },
  },
  Project: {
    open: { label: "Open a photo or a project", keys: ["Mod+O"], run: askForPhoto },
    export: { label: "Export", keys: ["Mod+S"], run: askWhatToExport },
    help: {
      label: "Keyboard shortcuts",
      keys: ["?"],
      run: () => find("#help", HTMLDialogElement).showModal(),
    },
  },
};

/** The commands that have a button for the chosen element while they can act, and its text. */
export const ACTIONS = {
  remove: "Remove",
  "put-back": "Put back",
  refill: "Try another fill",
  replace: "Replace…",
  duplicate: "Duplicate",
  flip: "Flip",
  behind: "Put behind…",
  forward: "Bring forward",
  backward: "Send backward",
  alternative: "Next outline",
  shadow: "Its shadow…",
};

/** @type {Record<string, Command>} */
export const COMMANDS = Object.assign({}, ...Object.values(GROUPS));
