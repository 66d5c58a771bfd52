// A drag that follows perspective: a thing's size goes with its foot's distance below the horizon.

import { call } from "./api.js";
import { shifted } from "./geometry.js";
import { spriteOf, standOf } from "./sprites.js";
import { note } from "./status.js";
import { state, update } from "./store.js";
import { inTurn } from "./turns.js";

/** @import { Point, Pose, Thing } from "./types.js" */

const SMALLEST = 0.05; // Of its size, for a foot that is dragged over the horizon.

export function togglePerspective() {
  if (state.horizon !== null) return update({ horizon: null });
  inTurn("Finding the horizon", "The horizon could not be found", async () => {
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
  const factor = Math.max(1 + offset[1] / (stand.foot[1] - horizon), SMALLEST);
  const [x, y] = [0, 1].map(
    (axis) => offset[axis] + (1 - factor) * (stand.foot[axis] - sprite.blob[axis] - pose.by[axis]),
  );
  return { ...shifted(pose, [x, y]), scale: [factor * pose.scale[0], factor * pose.scale[1]] };
}
