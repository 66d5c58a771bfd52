// The forms beside the picture: the chosen element, and the engine.

import { rename, setOptions, setPose } from "./actions.js";
import { changeOf, fieldsOf, radios, showThoseFor, valuesOf } from "./controls.js";
import { fill, find, onFieldChange } from "./dom.js";
import { stateOf } from "./elements.js";
import { round } from "./geometry.js";
import { spriteOf } from "./sprites.js";
import { chosen, commit, engine, state, watch } from "./store.js";
import { inTurn } from "./turns.js";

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
  const size = round(100 * Math.sqrt(scale[0] * scale[1]), 1);
  const kinds = thing.removed ? [] : thing.steps.map((step) => "op" in step && step.op);
  const subjects = [stateOf(thing), ...kinds];
  const options = valuesOf(engine().options, thing.options, subjects);
  fill(thingForm, { ...options, ...place, size, id: thing.id });
  for (const { name, idle_with } of engine().options.filter((one) => one.idle_with?.length)) {
    find(`[name=${name}]`, HTMLInputElement).disabled = Boolean(
      idle_with?.includes(options.shadow),
    );
  }
  for (const axis of ["x", "y"]) find(`[name=${axis}]`, HTMLInputElement).disabled = !sprite;
  find("#pose").hidden = thing.removed;
  showThoseFor(find("#options"), subjects);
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
  else {
    const shown = valuesOf(engine().options, thing.options);
    const change = changeOf(name, value, shown);
    if (change) setOptions(thing, change);
  }
}

function layOut() {
  const { help, options, settings } = engine();
  find("#engine p").textContent = help;
  find("#options").replaceChildren(...fieldsOf(options));
  find("#settings").replaceChildren(...fieldsOf(settings));
}

const settingsShown = () =>
  valuesOf(engine().settings, { ...state.work.controls, fill: state.work.fill });

const showEngine = () => fill(engineForm, { ...settingsShown(), engine: state.work.engine });

/** @param {string} name @param {any} value */
function changeEngine(name, value) {
  const change = changeOf(name, value, settingsShown());
  if (name === "engine" || name === "fill") commit({ [name]: value });
  else if (change) commit({ controls: { ...state.work.controls, ...change } });
}

export function startPanel() {
  find("#engines").append(...radios("engine", state.engines));
  watch(layOut, () => [engine()]);
  onFieldChange(thingForm, (...change) => inTurn(() => changeChosen(...change)), showChosen);
  onFieldChange(engineForm, (...change) => inTurn(() => changeEngine(...change)), showEngine);
  watch(showChosen, () => [state.work, state.livePose, ...[chosen() ?? []].flat().map(spriteOf)]);
  watch(showEngine, () => [state.work]);
}
