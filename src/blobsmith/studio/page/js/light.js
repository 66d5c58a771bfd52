// The handle at the tip of a cast shadow, which aims the light.

import { setOptions } from "./actions.js";
import { clamp, round } from "./geometry.js";
import { standOf } from "./sprites.js";
import { chosen, engine, state, update, watch } from "./store.js";
import { inPhoto, stage } from "./viewport.js";

/** @import { Point } from "./types.js" */

/** Where the handle waits until the light is given. @type {Point} */
export const USUAL_LIGHT = [30, 50];
const [RADIAN, LOWEST, SUN] = [180 / Math.PI, 5, "#ffc94d"];
const INSET = 16;

const line = { strokeScaleEnabled: false, stroke: SUN, strokeWidth: 2 };
const ray = new Konva.Line({ ...line, dash: [5, 5], listening: false });
const tip = new Konva.Circle({ ...line, name: "light", draggable: true, hitStrokeWidth: 14 });
export const lightHandle = new Konva.Group().add(ray, tip);

function follow() {
  const thing = chosen();
  const casts = thing && !thing.removed && (thing.options.shadow === "cast" || thing.options.light);
  const stand = casts && state.tool === "select" && !state.livePose && standOf(thing);
  lightHandle.visible(Boolean(stand) && engine().fills && !state.comparing);
  if (!stand) return;
  const given = state.liveLight ?? thing.options.light;
  const [direction, elevation] = (given ?? USUAL_LIGHT).map((degrees) => degrees / RADIAN);
  const length = stand.height / Math.tan(elevation);
  const x = stand.foot[0] + length * Math.cos(direction);
  const y = stand.foot[1] + length * Math.sin(direction);
  ray.points([...stand.foot, x, y]);
  tip.setAttrs({ radius: 8 / state.zoom, fill: given ? SUN : "#0006" });
  // A long shadow may end out of view, where the handle couldn't be reached.
  const [x0, y0] = inPhoto([INSET, INSET]);
  const [x1, y1] = inPhoto([stage.width() - INSET, stage.height() - INSET]);
  if (!tip.isDragging()) tip.position({ x: clamp(x, x0, x1), y: clamp(y, y0, y1) });
}

function aim() {
  const thing = chosen();
  const stand = thing && standOf(thing);
  if (!stand) return;
  const [across, down] = [tip.x() - stand.foot[0], tip.y() - stand.foot[1]];
  const elevation = RADIAN * Math.atan2(stand.height, Math.hypot(across, down));
  const direction = (RADIAN * Math.atan2(down, across) + 360) % 360;
  update({ liveLight: [round(direction, 1), round(clamp(elevation, LOWEST, 90), 1)] });
}

/** Returns whether the handle was held. */
export function cancelAiming() {
  const wasHeld = tip.isDragging();
  update({ liveLight: null });
  tip.stopDrag();
  return wasHeld;
}

export function startLight() {
  tip.on("dragmove", aim);
  tip.on("dragend", () => {
    const [thing, light] = [chosen(), state.liveLight];
    if (thing && light) setOptions(thing, { light, shadow: "cast" });
    update({ liveLight: null });
  });
  watch(follow);
}
