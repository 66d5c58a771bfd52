// Building the page. Strings only ever become text nodes, so a file's name can't become markup.

const SVG = "http://www.w3.org/2000/svg";
// Fetched once, because a notice that the server is away needs its icon too.
const icons = new DOMParser().parseFromString(
  await (await fetch("icons.svg")).text(),
  "image/svg+xml",
);

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} selector @param {new () => T} [kind] @returns {T}
 */
export function find(selector, kind) {
  const found = document.querySelector(selector);
  if (!(found instanceof (kind ?? HTMLElement))) throw new Error(`the page lacks ${selector}`);
  return /** @type {T} */ (found);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children @returns {HTMLElementTagNameMap[Tag]}
 */
export function make(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** @param {string} name */
export const hasIcon = (name) => Boolean(icons.getElementById(name));

/** @param {string} name */
export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("aria-hidden", "true");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.append(icons.querySelector(`#${name} path`)?.cloneNode() ?? "");
  return svg;
}

/** @param {string} name @param {string} label @param {(click: MouseEvent) => unknown} onclick */
export function iconButton(name, label, onclick) {
  return make(
    "button",
    { type: "button", className: "icon", ariaLabel: label, title: label, onclick },
    icon(name),
  );
}

/**
 * Show values in a form's fields of the same names, except in one that holds newer input.
 * @param {HTMLFormElement} form @param {Record<string, unknown>} values
 */
export function fill(form, values) {
  for (const [name, value] of Object.entries(values)) {
    const field = form.elements.namedItem(name);
    if (field instanceof HTMLInputElement && field.type === "checkbox") {
      field.checked = Boolean(value);
    } else if (
      field &&
      "value" in field &&
      !(field instanceof HTMLElement && field.dataset.typing)
    ) {
      field.value = String(value);
      showValue(field);
    }
  }
}

/** A slider's is written beside it. @param {object} field */
function showValue(field) {
  if (field instanceof HTMLInputElement && field.type === "range")
    field.nextElementSibling?.replaceChildren(field.value);
}

/** Whether a field holds input that nothing has been told of. @param {ParentNode} parent */
export const isTypingIn = (parent) => Boolean(parent.querySelector("[data-typing=yes]"));

/**
 * Listen for new values in a form's fields. Afterwards, `show` makes them agree with the state.
 * Esc gives up what is being typed.
 * @param {HTMLFormElement} form @param {(name: string, value: any) => unknown} listener
 * @param {() => void} show
 */
export function onFieldChange(form, listener, show) {
  /** @param {HTMLInputElement} field @param {string} stage */
  function leave(field, stage) {
    if (field.dataset.typing !== stage) return;
    field.dataset.typing = "";
    show();
  }
  /** @type {Record<string, (field: HTMLInputElement, event: any) => unknown>} */
  const reactions = {
    submit: (_, event) => event.preventDefault(),
    input(field) {
      field.dataset.typing = "yes";
      showValue(field);
    },
    async change(field) {
      if (field.dataset.typing !== "yes") return;
      field.dataset.typing = "told";
      if (field.value.trim() || !field.required)
        await listener(field.name, field.type === "checkbox" ? field.checked : nearestValid(field));
      leave(field, "told");
    },
    keydown: (field, { key }) => key === "Escape" && leave(field, "yes"),
    focusout: (field) => leave(field, "yes"),
  };
  for (const [type, react] of Object.entries(reactions)) {
    form.addEventListener(type, (event) => react(/** @type {any} */ (event.target), event));
  }
}

/** @param {HTMLInputElement} field */
function nearestValid({ value, valueAsNumber, min, max, step }) {
  if (Number.isNaN(valueAsNumber ?? NaN)) return value;
  const number = Number(step || 1) === 1 ? Math.round(valueAsNumber) : valueAsNumber;
  return Math.min(Math.max(number, Number(min || -Infinity)), Number(max || Infinity));
}

/** @param {string} url */
export async function loadImage(url) {
  const image = make("img", { src: url, alt: "" });
  await image.decode();
  return image;
}

/** @param {HTMLImageElement | HTMLCanvasElement} picture @param {number} scale */
export function shrunk(picture, scale) {
  const [width, height] = [picture.width, picture.height].map((side) => Math.ceil(scale * side));
  const canvas = make("canvas", { width, height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.drawImage(picture, 0, 0, width, height);
  return context;
}
