// A drag that follows perspective: a thing's size goes with its foot's distance below the horizon.

import { call } from "./api.js";
import { shifted } from "./geometry.js";
import { spriteOf, standOf } from "./sprites.js";
import { note } from "./status.js";
import { state, update } from "./store.js";
import { askInTurn } from "./turns.js";

/** @import { Point, Pose, Thing } from "./types.js" */

const SMALLEST = 0.2; // Of its first size. A drag towards the horizon stops there.

export function togglePerspective() {
  askInTurn("Finding the horizon", "The horizon could not be found", async () => {
    if (state.horizon !== null) return update({ horizon: null });
    const { y } = await call("GET", `/${state.project.id}/horizon`);
    if (y === null)
      note("nothing in the photo shows where its horizon is, so sizes stay as they are");
    update({ horizon: y });
  });
}

/** Its foot goes by `offset`. @param {Thing} thing @param {Point} offset @returns {Pose} */
export function dragged(thing, offset) {
  const [{ horizon }, { pose }] = [state, thing];
  const [stand, sprite] = [standOf(thing), spriteOf(thing)];
  if (horizon === null || !stand || !sprite || stand.foot[1] <= horizon)
    return shifted(pose, offset);
  const depth = stand.foot[1] - horizon;
  const factor = Math.max(1 + offset[1] / depth, Math.min(SMALLEST / pose.scale[1], 1));
  const travel = [offset[0], (factor - 1) * depth];
  const [x, y] = [0, 1].map(
    (axis) => travel[axis] + (1 - factor) * (stand.foot[axis] - sprite.blob[axis] - pose.by[axis]),
  );
  return { ...shifted(pose, [x, y]), scale: [factor * pose.scale[0], factor * pose.scale[1]] };
}
