// The chosen element's own fill: its candidates, and a second shot to take it from.

import { setOptions } from "./actions.js";
import { find, make } from "./dom.js";
import { isUntouched } from "./elements.js";
import { candidates } from "./previews.js";
import { chosen, engine, state, update, watch } from "./store.js";

const section = find("#its-fill", HTMLDetailsElement);
const noPlate = find("#no-plate");

function show() {
  const [thing, offered] = [chosen(), candidates()];
  section.hidden = !thing?.select || !engine().fills;
  section.open = state.showingFills;
  noPlate.hidden = !thing?.options.plate;
  find("#its-fill p").hidden = !thing || !isUntouched(thing);
  if (!thing) return;
  noPlate.onclick = () => setOptions(thing, { plate: undefined });
  const buttons = offered.map(({ seed, preview }) => {
    const ariaPressed = String(seed === (thing.options.seed ?? state.work.seed));
    const onclick = () => setOptions(thing, { seed });
    const picture = preview?.image.cloneNode() ?? make("progress");
    return make(
      "button",
      { type: "button", ariaLabel: `Fill ${seed + 1}`, ariaPressed, onclick },
      picture,
    );
  });
  find("#candidates").replaceChildren(...buttons);
}

export function startFills() {
  section.ontoggle = () => update({ showingFills: section.open });
  watch(show, () => [state.work, state.showingFills, ...candidates().map((one) => one.preview)]);
}
