// Some of what the user does needs the server's answer first. Everything after it waits its turn,
// so that a key always acts on what the click before it selected.

import { dismiss, during, fail } from "./status.js";
import { state, update } from "./store.js";

/** @type {Promise<unknown>} */
let queue = Promise.resolve();

/** @template T @param {() => T | Promise<T>} task @returns {Promise<T>} */
function enqueue(task) {
  update({ requests: state.requests + 1 });
  const done = queue.then(task).finally(() => update({ requests: state.requests - 1 }));
  queue = done.catch(() => {});
  return done;
}

/**
 * @template T @param {string} stage @param {string} failure The title of a notice, if it fails.
 * @param {() => Promise<T>} request @returns {Promise<T | undefined>}
 */
export function inTurn(stage, failure, request) {
  dismiss(failure);
  return enqueue(() => during(stage, request).catch((error) => void fail(failure, error)));
}

/** At once, unless something is under way. @template T @param {() => T} action */
export const afterTurns = (action) => (state.requests ? enqueue(action) : action());
