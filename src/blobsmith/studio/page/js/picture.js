// The picture on the stage. Until the server's render of the present document has come, it is
// sketched: the nearest render there is, with the elements that differ drawn over it.

import { draftFill } from "./draft.js";
import { AT_REST, isAtRest } from "./elements.js";
import { matrixOf } from "./geometry.js";
import { nearestPreviewOf, previewOf } from "./previews.js";
import { originOf, pathOf, spriteOf } from "./sprites.js";
import { allThings, chosen, showsOriginal, state } from "./store.js";

/** @import { Preview } from "./previews.js" */
/** @import { Thing } from "./types.js" */

const VEIL = "rgb(10 12 16 / 62%)";

/** @type {Preview | undefined} */
let lastShown;

const sceneAtRest = () => (state.livePose ? undefined : previewOf("scene"));

/** The server's render of what is to be shown, if it has come. */
export function finishedPicture() {
  return showsOriginal() ? previewOf("original") : sceneAtRest();
}

/** @param {CanvasRenderingContext2D} context */
export function paintPicture(context) {
  const [scene, finished] = [sceneAtRest(), finishedPicture()];
  const akin = state.livePose ? undefined : nearestPreviewOf("scene");
  const whole = finished ?? (showsOriginal() ? undefined : akin);
  const base = whole ?? previewOf("plate") ?? previewOf("scene") ?? lastShown;
  if (!base) return;
  const { width, height } = state.project;
  context.beginPath();
  context.rect(-0.5, -0.5, width, height);
  context.clip();
  context.imageSmoothingEnabled = state.zoom < 4;
  const detail = whole && nearestPreviewOf("detail");
  for (const { image, box } of detail ? [base, detail] : [base]) {
    const [x0, y0, x1, y1] = box;
    context.clearRect(x0 - 0.5, y0 - 0.5, x1 - x0, y1 - y0); // The photo may be transparent.
    context.drawImage(image, x0 - 0.5, y0 - 0.5, x1 - x0, y1 - y0);
  }
  if (!whole) sketchOver(context, base);
  if (scene?.changes && state.showingChanges) veilUnchanged(context, scene.changes);
  if (base === scene) lastShown = scene;
}

/** @param {CanvasRenderingContext2D} context @param {Preview} base */
function sketchOver(context, base) {
  const [held, pose] = [chosen(), state.livePose];
  const things = allThings().map((thing) => (pose && thing === held ? { ...thing, pose } : thing));
  const untouched = things
    .filter((thing) => thing.select && !base.things.some((shown) => shown.id === thing.id))
    .map((thing) => ({ ...thing, steps: [], pose: AT_REST, removed: false }));
  const shown = [...base.things, ...untouched].filter((thing) => !thing.removed);

  for (const gone of shown.filter((one) => !things.some((thing) => looksAlike(one, thing)))) {
    const hole = pathOf(gone);
    if (hole) cover(context, draftFill(base.image, lookOf(gone), hole));
  }
  // Whatever lies in front of a sketched element must be drawn again too.
  const first = things.findIndex((one) => !one.removed && !shown.some((s) => looksAlike(s, one)));
  for (const thing of first < 0 ? [] : things.slice(first)) {
    if (!thing.removed) paintThing(context, thing);
  }
}

/** @param {Thing} thing */
const lookOf = ({ id, select, copy_of, steps, pose, removed }) =>
  JSON.stringify([id, select, copy_of, steps, pose, removed]);

/** @param {Thing} first @param {Thing} second */
const looksAlike = (first, second) => lookOf(first) === lookOf(second);

/** @param {CanvasRenderingContext2D} context @param {Thing} thing */
function paintThing(context, thing) {
  const [sprite, original] = [spriteOf(thing), previewOf("original")];
  if (!sprite) return;
  /** @param {DOMMatrix} matrix */
  const transform = ({ a, b, c, d, e, f }) => context.transform(a, b, c, d, e, f);
  context.save();
  transform(matrixOf(thing.pose, sprite.blob));
  if (sprite.image && sprite.matrix) {
    if (state.livePose && !isAtRest(thing.pose) && thing.id === state.work.chosenId) {
      Object.assign(context, { shadowColor: "#0008", shadowBlur: 24, shadowOffsetY: 6 });
    }
    transform(sprite.matrix);
    context.drawImage(sprite.image, 0, 0);
  } else if (original && sprite === originOf(thing)) {
    context.clip(sprite.path, "evenodd");
    cover(context, original.image);
  }
  context.restore();
}

/** @param {CanvasRenderingContext2D} context @param {CanvasImageSource} image Of the whole photo. */
const cover = (context, image) =>
  context.drawImage(image, -0.5, -0.5, state.project.width, state.project.height);

/** @param {CanvasRenderingContext2D} context @param {Path2D} changes */
function veilUnchanged(context, changes) {
  const unchanged = new Path2D(changes);
  unchanged.rect(-1, -1, state.project.width + 1, state.project.height + 1);
  context.fillStyle = VEIL;
  context.fill(unchanged, "evenodd");
  Object.assign(context, { strokeStyle: "#ffc94d", lineWidth: 1.5 / state.zoom });
  context.stroke(changes);
}
