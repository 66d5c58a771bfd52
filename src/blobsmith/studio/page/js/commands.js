// Everything that a button or a key can do.

import * as actions from "./actions.js";
import { find } from "./dom.js";
import { bringIn } from "./drops.js";
import { askWhatToExport } from "./exports.js";
import { askForFile, askForPhoto } from "./files.js";
import { shifted } from "./geometry.js";
import { cancelHandles } from "./handles.js";
import { cancelAiming } from "./light.js";
import { togglePerspective } from "./perspective.js";
import { cancelGesture } from "./pointers.js";
import { nextAlternative } from "./selection.js";
import { chosen, redo, state, undo, update } from "./store.js";
import { afterTurns } from "./turns.js";
import { fit, zoomBy } from "./viewport.js";

/** @import { Mark, Point, Thing, Tool } from "./types.js" */
/**
 * @typedef {object} Command
 * @property {string} label
 * @property {string[]} keys As `KeyboardEvent.key` names them. Mod is Ctrl, or ⌘ on a Mac.
 * @property {(event: KeyboardEvent | MouseEvent) => void} run
 * @property {() => void} [release] Makes it last for as long as it is held.
 * @property {() => unknown} [isEnabled]
 * @property {() => boolean} [isOn]
 */

/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @param {Tool} tool @param {string} label @param {string} key @returns {Command} */
function forTool(tool, label, key) {
  return { label, keys: [key], run: () => update({ tool }), isOn: () => state.tool === tool };
}

/**
 * @param {string} label @param {string[]} keys
 * @param {(thing: Thing, event: any) => void} act @param {(thing: Thing) => unknown} [suits]
 * @returns {Command}
 */
function forChosen(label, keys, act, suits = (thing) => !thing.removed) {
  const suitable = () => [chosen()].find((thing) => thing && suits(thing));
  /** @type {Command["run"]} */
  const run = (event) => {
    const thing = suitable();
    if (thing) act(thing, event);
  };
  return { label, keys, run, isEnabled: suitable };
}

/** @param {Thing} thing */
const isLifted = (thing) => thing.select;

/** @param {Mark} target @param {string} label @param {string[]} keys */
function forMark(target, label, ...keys) {
  return forChosen(label, keys, () => update({ tool: "brush", target }), isLifted);
}

/** @param {Thing} thing @param {KeyboardEvent} event */
function nudge(thing, { key, shiftKey, repeat }) {
  const [dx, dy] = ARROWS[key];
  const pose = shifted(thing.pose, shiftKey ? [10 * dx, 10 * dy] : [dx, dy]);
  actions.setPose(thing, pose, { kind: "nudge", continues: repeat });
}

function stepBack() {
  if (cancelGesture() || cancelHandles() || cancelAiming()) return;
  if (state.tool === "select") afterTurns(() => actions.choose());
  else update({ tool: "select" });
}

/** @param {Thing} thing */
const placeOf = (thing) => state.work.things.indexOf(thing);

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
    alternative: forChosen("Next outline", ["A"], nextAlternative, (thing) => thing.pick?.select),
    shadow: forMark("shadow", "Correct its shadow", "S"),
    protect: forMark("protect", "Paint what must not change"),
    sample: forMark("sample", "Paint what its fill may copy from"),
    back: { label: "Leave the tool, or deselect", keys: ["Escape"], run: stepBack },
  },
  Edit: {
    nudge: forChosen("Nudge; by ten with Shift", Object.keys(ARROWS), nudge),
    remove: forChosen("Remove", ["Delete", "Backspace"], actions.remove),
    heal: forTool("heal", "Healing brush", "J"),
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
    replace: forChosen(
      "Replace with a picture",
      ["P"],
      (thing) => askForFile((file) => actions.replace(file, thing)),
      () => true,
    ),
    restore: forChosen(
      "Put back",
      ["U"],
      actions.putBack,
      (one) => one.select && placeOf(one) >= 0,
    ),
    refill: {
      label: "Try another fill",
      keys: ["R"],
      run: () => actions.tryAnotherFill(chosen()),
      isEnabled: () => state.work.things.length,
    },
    forward: forChosen(
      "Bring forward",
      ["]"],
      (thing) => actions.restack(thing, 1),
      (thing) => !thing.removed && placeOf(thing) < state.work.things.length - 1,
    ),
    backward: forChosen(
      "Send backward",
      ["["],
      (thing) => actions.restack(thing, -1),
      (thing) => !thing.removed && placeOf(thing) > 0,
    ),
    undo: { label: "Undo", keys: ["Mod+Z"], run: undo, isEnabled: () => state.past.length },
    redo: {
      label: "Redo",
      keys: ["Mod+Shift+Z", "Mod+Y"],
      run: redo,
      isEnabled: () => state.future.length,
    },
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

/** The commands that have a button beside the chosen element, and its text. */
export const ACTIONS = {
  alternative: "Next outline",
  shadow: "Its shadow…",
  forward: "Bring forward",
  backward: "Send backward",
  duplicate: "Duplicate",
  flip: "Flip",
  replace: "Replace…",
  restore: "Put back",
  remove: "Remove",
};

/** @type {Record<string, Command>} */
export const COMMANDS = Object.assign({}, ...Object.values(GROUPS));
