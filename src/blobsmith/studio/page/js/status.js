// What is under way, and what the user should know. One notice shows at a time, beside the photo.

import { find, iconButton, make } from "./dom.js";

/** @import { Finding, Progress } from "./types.js" */
/** @typedef {[label: string, act: () => unknown]} Remedy */

const NOTE_MILLISECONDS = 9000;
/** Of those that rank highest, the newest shows. The others wait until it has gone. */
export const RANKS = { advice: 0, news: 1, danger: 2 };

/** @type {Map<object, {progress: Progress, cancel?: () => void}>} */
const activities = new Map();
/** @type {Map<string, {node: HTMLElement, rank: number}>} */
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

/** It takes the last note's place, and goes by itself. @param {string[]} texts */
export function note(...texts) {
  if (!texts.length) return;
  const node = show("note", texts.map(sentence));
  const expire = () => notices.get("note")?.node === node && dismiss("note");
  setTimeout(expire, NOTE_MILLISECONDS * texts.length);
}

/** A remedy for a selection names options that the page has tools for. @param {Finding} finding */
export const wordingOf = ({ kind, note, summary }) => (kind === "selection" ? summary : note);

/**
 * It stays until it is taken or dismissed, or another of the same `key` takes its place.
 * @param {string} key @param {string} text
 * @param {{remedy?: Remedy, rank?: number, onDismiss?: () => void}} options
 */
export function offer(key, text, { remedy, ...options }) {
  /** @type {Remedy | undefined} */
  const once = remedy && [remedy[0], () => [dismiss(key), remedy[1]()]];
  show(key, [sentence(text)], { ...options, remedy: once });
}

/**
 * It stays until it is dismissed, or another of the same `title` takes its place.
 * @param {string} title @param {unknown} error @param {() => unknown} [retry]
 */
export function fail(title, error, retry, label = "Try again", rank = RANKS.news) {
  const remedy = retry && /** @type {Remedy} */ ([label, retry]);
  const node = show(title, [make("strong", {}, title), cause(error)], { remedy, rank });
  Object.assign(node, { role: "alert" }).classList.add("failure");
}

/** Like `fail`, but earlier causes stay. @param {string} title @param {unknown} error */
export function failToo(title, error) {
  const earlier = [...(notices.get(title)?.node.querySelectorAll("p") ?? [])];
  fail(title, error);
  notices
    .get(title)
    ?.node.querySelector("p")
    ?.before(...earlier);
}

/** @param {string} key */
export function dismiss(key) {
  notices.delete(key);
  showFirst();
}

/**
 * @param {string} key @param {HTMLElement[]} lines
 * @param {{remedy?: Remedy, rank?: number, onDismiss?: () => void}} [options]
 */
function show(key, lines, { remedy, rank = RANKS.news, onDismiss } = {}) {
  const node = make(
    "div",
    { className: "notice", role: "status" },
    make("div", {}, ...lines),
    iconButton("close", "Dismiss", () => [dismiss(key), onDismiss?.()]),
    remedy ? make("button", { onclick: remedy[1] }, remedy[0]) : "",
  );
  notices.delete(key);
  notices.set(key, { node, rank });
  showFirst();
  return node;
}

function showFirst() {
  const [place, first] = [find("#notice"), [...notices.values()].sort((a, b) => a.rank - b.rank)];
  const node = first.at(-1)?.node;
  if (place.firstChild !== node) place.replaceChildren(...(node ? [node] : []));
}

/** @param {unknown} error */
const cause = (error) => sentence(error instanceof Error ? error.message : String(error));

/** @param {string} text */
function sentence(text) {
  return make("p", {}, text.charAt(0).toUpperCase() + text.slice(1).replace(/[^.?!]$/, "$&."));
}
