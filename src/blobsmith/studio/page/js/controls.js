// Form fields for the controls that the server describes. No option is named here.

import { make } from "./dom.js";

/** @import { Choice, Control, Described } from "./types.js" */

/** @type {WeakMap<Element, string[] | undefined>} */
const actsOn = new WeakMap();

/** @param {Described} described @param {string} className @param {(Node | string)[]} children */
function labelled({ help, acts_on }, className, ...children) {
  const label = make("label", { title: help, className }, ...children);
  actsOn.set(label, acts_on);
  return label;
}

/** @param {Control} control @param {string} type */
function numeric({ name, min, max, step, default: usual }, type) {
  const limits = { min: String(min ?? ""), max: String(max ?? ""), step: String(step ?? "any") };
  const placeholder = usual === undefined ? "auto" : "";
  return make("input", { name, type, ...limits, placeholder, required: !placeholder });
}

/** @param {string} name @param {Choice[]} choices */
export const radios = (name, choices) =>
  choices.map((one) =>
    labelled(one, "", make("input", { type: "radio", name, value: one.value }), one.label),
  );

/** @type {Record<Control["kind"], (control: Control) => HTMLElement[]>} */
const FIELDS = {
  choice({ name, label, choices, acts_on }) {
    const parts = [make("legend", {}, label), ...radios(name, choices)];
    const bar = make("fieldset", { className: "choice captioned" }, ...parts);
    actsOn.set(bar, acts_on);
    return [bar];
  },
  slider: (one) => [
    labelled(
      one,
      "inline",
      one.label,
      numeric(one, "range"),
      make("output", { ariaHidden: "true" }),
    ),
  ],
  number: (one) => [labelled(one, "number", one.label, numeric(one, "number"))],
  interval: (one) =>
    ["from", "to"].flatMap((word, end) =>
      FIELDS.number({ ...one, name: `${one.name}.${end}`, label: `${one.label} ${word}` }),
    ),
  switch: (one) => [
    labelled(one, "check", make("input", { name: one.name, type: "checkbox" }), one.label),
  ],
  text(one) {
    const [placeholder] = one.help.split(/[.,]/);
    const input = make("input", { name: one.name, maxLength: 2000, placeholder });
    return [labelled(one, "", one.label, input)];
  },
};

/** @param {Control[]} controls */
export const fieldsOf = (controls) => controls.flatMap((one) => FIELDS[one.kind](one));

/** @type {(actsOn: string[] | undefined, subjects: unknown[]) => boolean} */
const isIdle = (actsOn, subjects) => actsOn?.every((one) => !subjects.includes(one)) ?? false;

/** Hides the fields that act on none of the `subjects`. @type {(p: Element, s: unknown[]) => void} */
export function showThoseFor(parent, subjects) {
  for (const part of parent.querySelectorAll(/** @type {"label"} */ ("label, fieldset"))) {
    part.hidden = isIdle(actsOn.get(part), subjects);
  }
}

/**
 * By the fields' names. A choice that acts on none of the `subjects` shows as the default.
 * @param {Control[]} controls @param {Record<string, any>} given @param {unknown[]} [subjects]
 */
export function valuesOf(controls, given, subjects = []) {
  const entries = controls.flatMap(({ name, kind, choices, default: usual }) => {
    const choice = choices.find((one) => one.value === given[name]);
    const value = (isIdle(choice?.acts_on, subjects) ? usual : given[name]) ?? usual ?? "";
    return kind === "interval"
      ? [0, 1].map((end) => [`${name}.${end}`, value[end] ?? ""])
      : [[name, value]];
  });
  return Object.fromEntries(entries);
}

/**
 * What a field's new value changes. An interval that would run backwards stays as it is.
 * An empty field, or end, leaves it to the engine. Filling one end makes the other 0 or 1.
 * @param {string} field @param {unknown} value @param {Record<string, any>} shown From `valuesOf`.
 */
export function changeOf(field, value, shown) {
  const [name, end] = field.split(".");
  if (value === "") return { [name]: undefined };
  if (!end) return { [name]: value };
  const [start, stop] = [0, 1].map((at) =>
    at === Number(end) ? value : shown[`${name}.${at}`] || at,
  );
  return start < stop ? { [name]: [start, stop] } : undefined;
}
