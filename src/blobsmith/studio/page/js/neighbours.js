// What the server made of the things that touch the chosen element, and a button to change each.

import { setOptions } from "./actions.js";
import { find, make } from "./dom.js";
import { isUntouched } from "./elements.js";
import { nearestPreviewOf } from "./previews.js";
import { covers, traced } from "./sprites.js";
import { chosen, state, update, watch } from "./store.js";
import { inTurn } from "./turns.js";

/** @import { Neighbour, Role } from "./types.js" */

/** A click leads to the `next`. @type {Record<Role, {label: string, colour: string, next: Role}>} */
export const ROLES = {
  along_at: { label: "Goes along", colour: "#ffb224", next: "front_at" },
  front_at: { label: "Stays in front", colour: "#2ecf8e", next: "back_at" },
  back_at: { label: "Is background", colour: "#b9bfcc", next: "along_at" },
};

const list = find("#neighbours");
/** They stay listed while their change is being drawn. @type {Neighbour[]} */
let known = [];

/** From left to right. For a thing that hasn't left yet, the plate tells what will happen. */
export function neighboursOfChosen() {
  const thing = chosen();
  if (!thing?.select) return [];
  known = nearestPreviewOf(isUntouched(thing) ? "plate" : "scene")?.neighbours ?? known;
  return known.filter(({ of }) => of === thing.id).sort((a, b) => a.at[0] - b.at[0]);
}

/** @param {Neighbour} neighbour */
function change({ of, at, role, outline }) {
  const [thing, shape] = [chosen(), traced({ outline })];
  if (thing?.id !== of) return;
  const lists = Object.keys(ROLES).map((name) => {
    const clicks = thing.options[/** @type {Role} */ (name)] ?? [];
    const others = clicks.filter((one) => `${one}` !== `${at}` && !covers(shape, one));
    const all = name === ROLES[role].next ? [...others, at] : others;
    return [name, all.length ? all : undefined];
  });
  setOptions(thing, Object.fromEntries(lists));
}

/** Buttons are reused, because replacing one would lose its focus. */
function show() {
  const neighbours = neighboursOfChosen();
  find("#around").hidden = !neighbours.length;
  while (list.children.length > neighbours.length) list.lastChild?.remove();
  while (list.children.length < neighbours.length) list.append(make("button", { type: "button" }));
  for (const [index, button] of list.querySelectorAll("button").entries()) {
    const { label, colour, next } = ROLES[neighbours[index].role];
    const number = make("b", {}, String(index + 1));
    number.style.background = colour;
    button.replaceChildren(number, label);
    button.title = `Change to “${ROLES[next].label}”`;
    button.onclick = () => inTurn(() => change(neighbours[index]));
    button.onpointerenter = () => update({ pointedNeighbour: index });
    button.onpointerleave = () => update({ pointedNeighbour: null });
  }
}

export function startNeighbours() {
  watch(show, () => [state.work.chosenId, ...neighboursOfChosen()]);
}
