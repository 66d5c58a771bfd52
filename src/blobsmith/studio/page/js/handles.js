// The chosen element's blob, and the handles that resize and turn it.

import { setPose } from "./actions.js";
import { boxAround, cornersOf, mapped, matrixOf, reach } from "./geometry.js";
import { ACCENT } from "./overlay.js";
import { spriteOf } from "./sprites.js";
import { chosen, isCorrecting, isRetouching, state, update, watch } from "./store.js";
import { holdTurn } from "./turns.js";

/** @import { Pose } from "./types.js" */

const CORNERS = ["top-left", "top-right", "bottom-left", "bottom-right"];
const SIDES = ["middle-left", "middle-right", "top-center", "bottom-center"];
const isTouch = matchMedia("(pointer: coarse)").matches;
const ROOM_FOR_SIDES = isTouch ? 130 : 64; // With less, their handles would cover the element.
const SMALLEST = 4;

const frame = new Konva.Rect({ listening: false });
const ring = { radiusX: 1, radiusY: 1, strokeScaleEnabled: false, listening: false };
const blob = new Konva.Ellipse({ ...ring, stroke: ACCENT, strokeWidth: 2 });
const halo = new Konva.Ellipse({ ...ring, stroke: "#fffc", strokeWidth: 4 }); // For blue skies.
const posed = new Konva.Group().add(halo, blob);
const transformer = new Konva.Transformer({
  nodes: [frame],
  flipEnabled: false,
  padding: 6,
  borderStroke: "rgb(255 255 255 / 45%)",
  anchorSize: isTouch ? 15 : 11,
  anchorCornerRadius: 3,
  anchorStroke: ACCENT,
  anchorStrokeWidth: 1.5,
  anchorStyleFunc(anchor) {
    anchor.hitStrokeWidth(isTouch ? 20 : 8);
    if (anchor.hasName("rotater")) anchor.cornerRadius(10).fill(ACCENT).stroke("#fff");
  },
  rotateAnchorOffset: isTouch ? 32 : 24,
  rotateAnchorCursor: "grab",
  rotationSnaps: [0, 90, 180, 270],
  rotationSnapTolerance: 2,
  boundBoxFunc: (before, after) =>
    Math.min(after.width, after.height) < SMALLEST ? before : after,
});
export const handles = new Konva.Group().add(frame, posed, transformer);

/** @returns {Pose} */
function poseOfFrame() {
  const [x, y] = [blob.x(), blob.y()];
  return {
    by: [frame.x() - x, frame.y() - y],
    scale: [frame.scaleX(), frame.scaleY()],
    rotate: frame.rotation(),
    flip: chosen()?.pose.flip,
  };
}

function follow() {
  const thing = chosen();
  const sprite = thing && !thing.removed && spriteOf(thing);
  handles.visible(Boolean(sprite) && !state.comparing && !isCorrecting() && !isRetouching());
  if (!sprite) return;
  const [x, y, radiusX, radiusY, rotation] = sprite.blob;
  const { by, scale, rotate, flip } = state.livePose ?? thing.pose;
  const pose = { x: x + by[0], y: y + by[1], scaleX: scale[0], scaleY: scale[1], rotation: rotate };
  for (const line of [halo, blob]) line.setAttrs({ x, y, radiusX, radiusY, rotation });
  posed.setAttrs({ ...pose, scaleX: flip ? -scale[0] : scale[0], offsetX: x, offsetY: y });
  if (transformer.isTransforming()) return;

  // A blob may reach far beyond the photo, where its handles would be out of view.
  const [dx, dy] = reach(sprite.blob);
  const back = matrixOf({ by, scale, rotate, flip: undefined }, sprite.blob).inverse();
  const photo = cornersOf([0, 0, state.project.width, state.project.height]);
  const [left, top, right, bottom] = boxAround(photo.map((corner) => mapped(corner, back)));
  const [x0, y0] = [Math.max(x - dx, left), Math.max(y - dy, top)];
  const [x1, y1] = [Math.min(x + dx, right), Math.min(y + dy, bottom)];
  frame.setAttrs({ ...pose, offsetX: x - x0, offsetY: y - y0, width: x1 - x0, height: y1 - y0 });
  const narrowest = state.zoom * Math.min(frame.width() * scale[0], frame.height() * scale[1]);
  transformer.enabledAnchors(narrowest < ROOM_FOR_SIDES ? CORNERS : [...CORNERS, ...SIDES]);
  // While a turn is to come, they might belong to a thing or a pose that is about to change.
  const areUsable = state.tool === "select" && !state.panning && !state.turns;
  transformer.visible(areUsable).listening(areUsable);
}

/** @type {(pose: Pose | null) => void} */
let end = () => {};

/** Returns whether a handle was held. */
export function cancelHandles() {
  if (!transformer.isTransforming()) return false;
  end(null);
  transformer.stopTransform();
  return true;
}

export function startHandles() {
  transformer.on("transformstart", () => {
    const thing = chosen();
    end = holdTurn(async (outcome) => {
      const pose = await outcome;
      if (thing && pose) setPose(thing, pose);
      update({ livePose: null });
    });
  });
  transformer.on("transform", () => update({ livePose: poseOfFrame() }));
  transformer.on("transformend", () => end(state.livePose));
  watch(follow);
}
