// Saving. Four rules keep every edit:
// - A gesture that waits for its turn is unsaved work.
// - Work counts as saved only once the server has said so. Until then the tab keeps it.
// - Each save has a stamp. So if its answer is lost, the server still knows it for this tab's own.
// - A tab never writes over what it hasn't seen. It catches up, or else continues in a copy.

import { ApiError, call } from "./api.js";
import { find, isTypingIn } from "./dom.js";
import { toDocument, toWork } from "./elements.js";
import { guardLeaving } from "./leaving.js";
import { retryPreviews } from "./previews.js";
import { forget, keep, recall } from "./session.js";
import { dismiss, fail, note, RANKS } from "./status.js";
import { state, update, watch } from "./store.js";
import { inTurn } from "./turns.js";

/** @import { Project, Work } from "./types.js" */

const UNSAVED = "Not saved yet; keep this tab open";
const DELETED = "This project was deleted";
const [PATIENCE_MILLISECONDS, RETRY_MILLISECONDS] = [5000, 1000];

let [saved, isSending, trouble] = ["", false, ""];
/** The stamps of the saves that may or may not have arrived. @type {string[]} */
let unanswered = [];
let [lastSent, copyToken] = ["", crypto.randomUUID()];

/** @type {WeakMap<Work, string>} */
const texts = new WeakMap();

/** @param {Work} work */
function textOf(work) {
  const text = texts.get(work) ?? JSON.stringify(toDocument(work));
  texts.set(work, text);
  return text;
}

const isStored = () => textOf(state.work) === saved && !unanswered.length;

export const isSaved = () => isStored() && !state.turns;

/** @param {string} method @param {string} route @param {object} [body] */
function ask(method, route, body) {
  const signal = AbortSignal.timeout(PATIENCE_MILLISECONDS);
  return call(method, `/${state.project.id}${route}`, body, signal);
}

/** @param {Project} project */
export function restore(project) {
  const [kept, work] = [recall(project.id), toWork(project.work)];
  saved = textOf(work);
  update({ project, work });
  if (!kept) return;
  const isOwn = kept.revision === project.revision || kept.unanswered.includes(project.stamp ?? "");
  if (!isOwn && kept.isSaved) return adopt(project);
  unanswered = kept.unanswered;
  update({ work: kept.work, past: kept.past, future: kept.future });
  if (!isOwn) update({ project: { ...project, revision: kept.revision } });
}

/** This tab's history goes, because undoing would take another's edits back. @param {Project} project */
function adopt(project) {
  const work = toWork(project.work);
  saved = textOf(work);
  update({ project, work, past: [], future: [], livePose: null });
  note("this project was changed in another tab, and now shows that work");
}

async function catchUp() {
  try {
    const project = await ask("GET", "");
    if (project.id !== state.project.id) return;
    if (project.revision > state.project.revision && isSaved()) adopt(project);
    else update({ project: { ...state.project, name: project.name } });
    if (isSaved()) setTrouble("");
  } catch (error) {
    if (statusOf(error) === 404) complain(error);
  }
}

function keepInTab() {
  const { project, work, past, future } = state;
  const { id, revision } = project;
  keep(id, { revision, isSaved: isStored(), unanswered, work, past, future });
}

async function save() {
  if (isSending || isStored()) return;
  isSending = true;
  try {
    await send();
    setTrouble("");
  } catch (error) {
    if (statusOf(error) === 409) await inTurn(continueInACopy).catch(pause);
    else await pause(error);
  }
  isSending = false;
  save();
}

async function send() {
  const text = textOf(state.work);
  if (text !== lastSent || !unanswered.length) unanswered.push(crypto.randomUUID());
  lastSent = text;
  keepInTab();
  const answer = await ask("PUT", "/document", {
    revision: state.project.revision,
    document: JSON.parse(text),
    stamp: unanswered.at(-1),
    unanswered: unanswered.slice(0, -1),
  });
  [saved, unanswered] = [text, []];
  update({ project: { ...state.project, ...answer } });
}

/** In a turn, so that no file is on its way to the project that is left. */
async function continueInACopy() {
  const copy = await ask("POST", `/copies?token=${copyToken}`);
  forget(state.project.id);
  [saved, unanswered, copyToken] = ["", [], crypto.randomUUID()];
  history.replaceState(null, "", `?project=${copy.id}`);
  note(`another tab has changed this project, so this one continues as “${copy.name}”`);
  update({ project: copy });
}

/** @param {unknown} error */
function pause(error) {
  complain(error);
  return new Promise((resume) => setTimeout(resume, RETRY_MILLISECONDS));
}

/** @param {unknown} error */
function complain(error) {
  const title = statusOf(error) === 404 ? DELETED : UNSAVED;
  if (title === trouble) return;
  setTrouble(title);
  const loss = "nothing in this tab is saved until you restore it";
  if (title === UNSAVED) fail(title, error, undefined, "", RANKS.danger);
  else fail(title, loss, undelete, "Restore it", RANKS.danger);
}

async function undelete() {
  await ask("POST", "/restoration").then(catchUp, (error) => fail(DELETED, error, undelete));
}

/** @param {string} title */
function setTrouble(title) {
  if (trouble && !title) retryPreviews();
  dismiss(trouble);
  trouble = title;
  update();
}

/** @param {unknown} error */
const statusOf = (error) => (error instanceof ApiError ? error.status : undefined);

export function startAutosave() {
  watch(keepInTab, () => [state.work, state.project]);
  watch(save, () => [state.work]);
  const label = () => (trouble ? "Not saved" : isSaved() ? "Saved" : "Saving…");
  watch(
    () => find("#saved").replaceChildren(label()),
    () => [label()],
  );
  addEventListener("focus", catchUp);
  guardLeaving(() => isSaved() && !isTypingIn(document));
}
