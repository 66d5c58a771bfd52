// The handle at the tip of a cast shadow, which aims the light.

import { setOptions } from "./actions.js";
import { call } from "./api.js";
import { Cache } from "./cache.js";
import { toDocument } from "./elements.js";
import { clamp, round } from "./geometry.js";
import { chosen, engine, latest, state, update, watch } from "./store.js";
import { holdTurn } from "./turns.js";
import { inPhoto, stage } from "./viewport.js";

/** @import { Point } from "./types.js" */
/** @typedef {{foot: Point, base: Point, height: number, light: Point | null}} Aim */

/** Where the handle waits if the photo shows no light. @type {Point} */
export const USUAL_LIGHT = [30, 50];
const [RADIAN, LOWEST, SUN] = [180 / Math.PI, 5, "#ffc94d"];
const INSET = 16;

const line = { strokeScaleEnabled: false, stroke: SUN, strokeWidth: 2 };
const ray = new Konva.Line({ ...line, dash: [5, 5], listening: false });
const tip = new Konva.Circle({ ...line, name: "light", draggable: true, hitStrokeWidth: 14 });
export const lightHandle = new Konva.Group().add(ray, tip);

/** @type {Cache<Aim | null>} */
const aims = new Cache(() => 16);

/** From the server, which draws the shadow. There is none while it is on its way. */
function aimOfChosen() {
  const thing = chosen();
  if (!thing || thing.removed || !(thing.options.shadow === "cast" || thing.options.light)) return;
  const { shadow_at, shadow_mask } = thing.options;
  const alone = toDocument({ things: [{ ...thing, options: { shadow_at, shadow_mask } }] });
  const key = JSON.stringify([state.project.id, alone]);
  if (aims.get(key) === undefined) {
    aims.set(key, null);
    call("POST", `/${state.project.id}/aims`, alone).then(
      (aim) => {
        aims.set(key, aim);
        update();
      },
      () => {}, // The preview fails for the same cause, and tells it.
    );
  }
  return aims.get(key);
}

function follow() {
  const isShown = state.tool === "select" && !state.livePose && engine().fills && !state.comparing;
  const aim = isShown && aimOfChosen();
  lightHandle.visible(Boolean(aim));
  if (!aim) return;
  const light = state.liveLight ?? chosen()?.options.light ?? aim.light;
  const [direction, elevation] = (light ?? USUAL_LIGHT).map((degrees) => degrees / RADIAN);
  const length = aim.height / Math.tan(elevation);
  const x = aim.base[0] + length * Math.cos(direction);
  const y = aim.base[1] + length * Math.sin(direction);
  ray.points(light ? [...aim.foot, x, y] : []);
  tip.setAttrs({ radius: 8 / state.zoom, fill: light ? SUN : "#0006" });
  // A long shadow may end out of view, where the handle couldn't be reached.
  const [x0, y0] = inPhoto([INSET, INSET]);
  const [x1, y1] = inPhoto([stage.width() - INSET, stage.height() - INSET]);
  if (!tip.isDragging()) tip.position({ x: clamp(x, x0, x1), y: clamp(y, y0, y1) });
}

function drag() {
  const aim = aimOfChosen();
  if (!aim) return;
  const [across, down] = [tip.x() - aim.base[0], tip.y() - aim.base[1]];
  const elevation = RADIAN * Math.atan2(aim.height, Math.hypot(across, down));
  const direction = (RADIAN * Math.atan2(down, across) + 360) % 360;
  update({ liveLight: [round(direction, 1), round(clamp(elevation, LOWEST, 90), 1)] });
}

/** @type {(light: Point | null) => void} */
let end = () => {};

/** Returns whether the handle was held. */
export function cancelAiming() {
  const wasHeld = tip.isDragging();
  end(null);
  tip.stopDrag();
  return wasHeld;
}

export function startLight() {
  tip.on("dragstart", () => {
    const id = state.work.chosenId;
    end = holdTurn(async (outcome) => {
      const [light, thing] = [await outcome, latest({ id })];
      if (thing && light) setOptions(thing, { light, shadow: "cast" });
      update({ liveLight: null });
    });
  });
  tip.on("dragmove", drag);
  tip.on("dragend", () => end(state.liveLight));
  watch(follow);
}
