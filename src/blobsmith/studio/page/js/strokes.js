// The brush, and the strokes whose result hasn't come. Both show what they will lay down.

import { shiftedBox } from "./geometry.js";
import { circle, ERASED, TINT, trace } from "./overlay.js";
import { candidates, nearestPreviewOf, previewOf } from "./previews.js";
import { strokeOf } from "./retouches.js";
import { awaitsSource, brushAt } from "./retouching.js";
import { hasBrush, isRetouching, showsOriginal, state } from "./store.js";

/** @import { Point, Retouch, Stroke } from "./types.js" */

const CROSS = 7; // On the screen.

/** @param {CanvasRenderingContext2D} context */
export function paintBrushes(context) {
  if (state.comparing) return;
  for (const stroke of [...strokesBeingDrawn(), ...state.liveStrokes]) {
    const paints = paintsOf(context, stroke.brush);
    paintStroke(context, stroke, paints.length ? paints : [stroke.erase ? ERASED : TINT]);
  }
  const { pointer, source, brushRadius, zoom } = state;
  const isAimed = pointer && hasBrush() && !awaitsSource();
  const brush = isAimed && isRetouching() && (state.liveStrokes.at(-1)?.brush ?? brushAt(pointer));
  if (isAimed) {
    const dab = { points: [pointer], radius: brushRadius / zoom };
    if (brush) paintStroke(context, dab, paintsOf(context, brush));
    trace(context, circle(pointer, brushRadius));
  }
  if (!source) return;
  const offset = brush ? brush.source : undefined;
  const [x, y] = pointer && offset ? [pointer[0] + offset[0], pointer[1] + offset[1]] : source.at;
  const arm = CROSS / zoom;
  trace(context, new Path2D(`M${x - arm} ${y}h${2 * arm}M${x} ${y - arm}v${2 * arm}`));
}

/** @returns {Stroke[]} */
function strokesBeingDrawn() {
  const shown = nearestPreviewOf("detail") ?? nearestPreviewOf("scene");
  if (!shown || showsOriginal() || shown.retouches === state.work.retouches) return [];
  const drawn = new Set(shown.retouches);
  return state.work.retouches.flatMap((brush) => {
    const stroke = !drawn.has(brush) && strokeOf(brush);
    return stroke ? { ...stroke, brush, erase: false } : [];
  });
}

/** The pictures that a brush takes its pixels from, the sharpest last. @param {Omit<Retouch, "select">} brush */
function sourcesOf({ op, source, seed }) {
  if (op === "restore") return [previewOf("original")];
  if (op === "refill") return [candidates().find((one) => one.seed === seed)?.preview];
  return source ? [nearestPreviewOf("scene"), nearestPreviewOf("detail")] : [];
}

/** @param {CanvasRenderingContext2D} context @param {Omit<Retouch, "select">} [brush] */
function paintsOf(context, brush) {
  const [dx, dy] = brush?.source ?? [0, 0];
  return (brush ? sourcesOf(brush) : []).flatMap((preview) => {
    const pattern = preview && context.createPattern(preview.image, "no-repeat");
    if (!pattern) return [];
    const [x0, y0, x1, y1] = shiftedBox(preview.box, [-dx - 0.5, -dy - 0.5]);
    const { width, height } = preview.image;
    pattern.setTransform({ a: (x1 - x0) / width, d: (y1 - y0) / height, e: x0, f: y0 });
    return pattern;
  });
}

/** @type {(c: CanvasRenderingContext2D, s: {points: Point[], radius: number}, paints: (string | CanvasPattern)[]) => void} */
function paintStroke(context, { points, radius }, paints) {
  for (const strokeStyle of paints) {
    Object.assign(context, { strokeStyle, lineWidth: 2 * radius });
    context.stroke(new Path2D(`M${points[0]} ${points.join(" ")}h0.01`));
  }
}
