// The stage's two layers: the picture, and what is drawn over it.

import { find } from "./dom.js";
import { handles, startHandles } from "./handles.js";
import { lightHandle, startLight } from "./light.js";
import { paintMarks } from "./overlay.js";
import { finishedPicture, paintPicture } from "./picture.js";
import { isRendering, previewOf } from "./previews.js";
import { hasAllOutlines, spriteOf } from "./sprites.js";
import { allThings, state, watch } from "./store.js";
import { paintBrushes } from "./strokes.js";
import { stage, surface } from "./viewport.js";

/**
 * Konva sets up the transform; outlines need the canvas's own paths and fill rules.
 * @param {((context: CanvasRenderingContext2D) => void)[]} painters
 */
function layerPaintedBy(...painters) {
  const layer = new Konva.Layer();
  const context = layer.getNativeCanvasElement().getContext("2d");
  const sceneFunc = () => painters.map((paint) => context && paint(context));
  return layer.add(new Konva.Shape({ sceneFunc, listening: false }));
}

export function startCanvas() {
  const [picture, marks] = [layerPaintedBy(paintPicture), layerPaintedBy(paintMarks, paintBrushes)];
  stage.add(picture.listening(false), marks.add(handles, lightHandle));
  startHandles();
  startLight();
  watch(
    () => picture.batchDraw(),
    () => [
      ...[state.work, state.livePose, state.tool, state.comparing, state.showingChanges],
      ...[previewOf("original"), previewOf("scene"), previewOf("plate"), previewOf("detail")],
      ...allThings().map(spriteOf),
    ],
  );
  watch(() => {
    marks.batchDraw();
    find("#draft").hidden = Boolean(finishedPicture()) || !previewOf("original");
    surface.ariaBusy = String(state.turns > 0 || isRendering() || !hasAllOutlines());
  });
}
