// The forms beside the picture: the chosen element, and the engine.

import { rename, setOptions, setPose } from "./actions.js";
import { fill, find, make, onFieldChange } from "./dom.js";
import { OLDEST_FILL } from "./elements.js";
import { round } from "./geometry.js";
import { spriteOf } from "./sprites.js";
import { chosen, commit, state, watch } from "./store.js";

const DEFAULTS = { shadow: "auto", harmonize: 1, exposure: 0, warmth: 0, prompt: "" };

/** The server says which fills there are. @type {Record<string, [label: string, tip: string]>} */
const FILLS = {
  auto: ["Auto", "A network guides the patches where that helps"],
  patch: ["Patch", "Patches of the photo alone. It needs no download"],
  mae: ["MAE", "MAE guides the patches. It is downloaded once, and a note gives its terms"],
  lama: ["LaMa", "LaMa guides the patches. It is downloaded once, and a note gives its terms"],
};

const thingForm = find("#chosen", HTMLFormElement);
const engineForm = find("#engine", HTMLFormElement);

function showChosen() {
  const thing = chosen();
  thingForm.hidden = !thing;
  if (!thing) return;
  const sprite = spriteOf(thing);
  const [x, y] = sprite?.blob ?? [0, 0];
  const { by, scale, rotate } = state.livePose ?? thing.pose;
  const place = { x: round(x) + round(by[0]), y: round(y) + round(by[1]), angle: round(rotate, 1) };
  const given = Object.entries(thing.options).filter(([, value]) => value !== undefined);
  const size = round(100 * Math.sqrt(scale[0] * scale[1]), 1);
  fill(thingForm, { ...DEFAULTS, ...Object.fromEntries(given), ...place, size, id: thing.id });
  for (const axis of ["x", "y"]) find(`[name=${axis}]`, HTMLInputElement).disabled = !sprite;
  find("#pose").hidden = thing.removed;
  find("#colour").hidden = thing.removed;
}

/** @param {string} name @param {any} value */
function changeChosen(name, value) {
  const thing = chosen();
  if (!thing) return;
  const [x, y] = spriteOf(thing)?.blob ?? [0, 0];
  const { by, scale } = thing.pose;
  const factor = value / 100 / Math.sqrt(scale[0] * scale[1]);
  /** @type {Record<string, Partial<typeof thing.pose>>} */
  const poses = {
    x: { by: [value - round(x), by[1]] },
    y: { by: [by[0], value - round(y)] },
    size: { scale: [scale[0] * factor, scale[1] * factor] },
    angle: { rotate: value },
  };
  if (name === "id") rename(thing, value);
  else if (name in poses) setPose(thing, { ...thing.pose, ...poses[name] });
  else if (name === "shadow") setOptions(thing, { shadow: value, light: undefined });
  else setOptions(thing, { [name]: value === "" ? undefined : value });
}

function showEngine() {
  const { engine, controls } = state.work;
  const [start, end] = /** @type {number[]} */ (controls.control_interval);
  fill(engineForm, { ...controls, engine, start, end, fill: state.work.fill ?? OLDEST_FILL });
  for (const part of document.querySelectorAll(/** @type {"div"} */ ("[data-engine]"))) {
    part.hidden = part.dataset.engine !== engine;
  }
}

/** @param {string} name @param {any} value */
function changeEngine(name, value) {
  const { controls } = state.work;
  if (name === "engine") {
    commit({ engine: value });
  } else if (name === "fill") {
    commit({ fill: value });
  } else if (name === "start" || name === "end") {
    const interval = /** @type {number[]} */ (controls.control_interval);
    const [start, end] = interval.with(Number(name === "end"), value);
    if (start < end) commit({ controls: { ...controls, control_interval: [start, end] } });
  } else {
    commit({ controls: { ...controls, [name]: value } });
  }
}

/** @param {string} value */
function fillChoice(value) {
  const [label, title] = FILLS[value] ?? [value, ""];
  const radio = make("input", { type: "radio", name: "fill", value });
  return make("label", { title }, radio, label);
}

export function startPanel() {
  find("#fills").append(...state.project.fills.map(fillChoice));
  onFieldChange(thingForm, changeChosen, showChosen);
  onFieldChange(engineForm, changeEngine, showEngine);
  watch(showChosen, () => [state.work, state.livePose, ...[chosen() ?? []].flat().map(spriteOf)]);
  watch(showEngine, () => [state.work]);
}
