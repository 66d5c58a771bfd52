// What is under way, and what the user should know.

import { find, iconButton, make } from "./dom.js";

/** @import { Progress } from "./types.js" */

const NOTE_MILLISECONDS = 9000;

/** @type {Map<object, {progress: Progress, cancel?: () => void}>} */
const activities = new Map();
/** @type {Map<string, HTMLElement>} */
const notices = new Map();

/**
 * Show a progress bar for as long as `work` takes. Of several, the newest shows.
 * @template T
 * @param {string} stage @param {(report: (progress: Progress) => void) => Promise<T>} work
 * @param {() => void} [cancel]
 */
export async function during(stage, work, cancel) {
  const key = {};
  /** @param {Progress} progress */
  const report = (progress) => {
    activities.set(key, { progress, cancel });
    showActivity();
  };
  report({ stage });
  try {
    return await work(report);
  } finally {
    activities.delete(key);
    showActivity();
  }
}

function showActivity() {
  const newest = [...activities.values()].at(-1);
  find("#activity").hidden = !newest;
  if (!newest) return;
  const { stage, done } = newest.progress;
  const bar = find("#activity progress", HTMLProgressElement);
  if (done) bar.value = done;
  else bar.removeAttribute("value");
  find("#activity span").textContent = stage;
  Object.assign(find("#activity button"), { hidden: !newest.cancel, onclick: newest.cancel });
}

/** @param {string} text */
export function note(text) {
  const notice = show(
    text,
    make("div", { className: "notice floating row", role: "status" }, sentence(text)),
  );
  setTimeout(() => notices.get(text) === notice && dismiss(text), NOTE_MILLISECONDS);
}

/** It stays until it is taken or dismissed. @type {(text: string, label: string, act: () => void) => void} */
export function offer(text, label, act) {
  const key = crypto.randomUUID();
  const button = make("button", { onclick: () => [dismiss(key), act()] }, label);
  show(
    key,
    make("div", { className: "notice floating row", role: "status" }, sentence(text), button),
  );
}

/**
 * Stays until it is dismissed, or another of the same `title` takes its place.
 * @param {string} title @param {unknown} error @param {() => void} [retry]
 */
export function fail(title, error, retry, label = "Try again") {
  const cause = sentence(error instanceof Error ? error.message : String(error));
  const text = make("div", {}, make("strong", {}, title), cause);
  const notice = make("div", { className: "notice floating row failure", role: "alert" }, text);
  if (retry) notice.append(make("button", { onclick: retry }, label));
  show(title, notice);
}

/** @param {string} key */
export function dismiss(key) {
  notices.get(key)?.remove();
  notices.delete(key);
}

/** @param {string} key @param {HTMLElement} notice */
function show(key, notice) {
  dismiss(key);
  notice.append(iconButton("close", "Dismiss", () => dismiss(key)));
  notices.set(key, notice);
  return find("#notices").appendChild(notice);
}

/** @param {string} text */
export function sentence(text) {
  return make("p", {}, `${text.charAt(0).toUpperCase()}${text.slice(1)}.`);
}
