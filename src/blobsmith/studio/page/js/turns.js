// Whatever changes the work takes a turn, in the order in which the user did it. A turn starts from
// all that the turns before it did, so the server's speed never decides what a gesture acts on.
// What the user sees at once, such as the tool, changes at once and is never left to a turn.

import { hasAllOutlines } from "./sprites.js";
import { dismiss, during, failToo } from "./status.js";
import { state, until, update } from "./store.js";

/** @type {Promise<unknown>} */
let queue = Promise.resolve();
let inputs = 0;

/** @template T @param {() => T | Promise<T>} task @returns {Promise<T>} */
export function inTurn(task) {
  update({ turns: state.turns + 1 });
  const done = queue
    .then(() => until(hasAllOutlines))
    .then(task)
    .finally(() => update({ turns: state.turns - 1 }));
  queue = done.catch(() => {});
  return done;
}

/**
 * A turn that needs the server.
 * @template T @param {string} stage @param {string} failure The title of a notice, if it fails.
 * @param {() => Promise<T>} request @returns {Promise<T | undefined>}
 */
export function askInTurn(stage, failure, request) {
  dismiss(failure);
  return inTurn(() => during(stage, request).catch((error) => void failToo(failure, error)));
}

/**
 * The turn of a drag, which lasts until the returned function is given its outcome.
 * @template T @param {(outcome: Promise<T>) => Promise<unknown>} task @returns {(outcome: T) => void}
 */
export function holdTurn(task) {
  /** @type {(outcome: T) => void} */
  let end = () => {};
  /** @type {Promise<T>} */
  const outcome = new Promise((resolve) => {
    end = resolve;
  });
  inTurn(() => task(outcome));
  return end;
}

/** Returns a test of whether the user has done nothing since. An answer may then take the stage. */
export function undisturbed() {
  const before = inputs;
  return () => inputs === before;
}

export function startTurns() {
  /** @param {Event} event */
  function count(event) {
    if (!(event instanceof KeyboardEvent && event.getModifierState(event.key))) inputs += 1;
  }
  for (const type of ["pointerdown", "keydown", "input"]) addEventListener(type, count, true);
}
