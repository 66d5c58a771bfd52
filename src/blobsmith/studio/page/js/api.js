// Calls to the server. Every failure is thrown as an `ApiError` whose message is for the user.

import { authorization } from "./access.js";

/** @import { Finding, Progress } from "./types.js" */

const PROJECTS = "/api/projects";
const UPLOAD_BYTES = 1e9;

export class ApiError extends Error {
  /** @param {string} message @param {number} status 0 if the server didn't answer. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** @returns {never} */
function unreachable() {
  throw new ApiError("the studio isn't answering; is it still running?", 0);
}

/**
 * @param {string} method @param {string} path Within the projects, unless it is a whole one.
 * @param {object} [body] A file, or what is to be sent as JSON.
 * @param {AbortSignal} [signal]
 */
async function send(method, path, body, signal) {
  const isFile = body instanceof Blob;
  if (isFile && body.size > UPLOAD_BYTES) {
    throw new ApiError("the file is above the limit of 1 GB", 413);
  }
  const response = await fetch(path.startsWith("/api/") ? path : PROJECTS + path, {
    method,
    signal,
    headers: {
      ...authorization(),
      "Content-Type": isFile ? "application/octet-stream" : "application/json",
    },
    body: isFile ? body : JSON.stringify(body),
  }).catch(unreachable);
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({ detail: response.statusText }));
  throw new ApiError(detail, response.status);
}

/** @type {(...request: Parameters<typeof send>) => Promise<any>} */
export async function call(...request) {
  const response = await send(...request);
  return response.status === 204 ? null : response.json().catch(unreachable);
}

/**
 * An address for a link or an image, which can't send the token themselves. Revoke it after use.
 * @param {string} url @param {AbortSignal} [signal]
 */
export async function localCopy(url, signal) {
  const response = await send("GET", url, undefined, signal);
  return URL.createObjectURL(await response.blob().catch(unreachable));
}

/**
 * Run slow work on the server. Aborting `signal` cancels it there too.
 * @param {string} path @param {object} body
 * @param {(progress: Progress) => void} onProgress @param {AbortSignal} [signal]
 * @returns {Promise<{result: any, notes: string[], findings: Finding[]}>}
 */
export async function job(path, body, onProgress, signal) {
  const response = await send("POST", path, body, signal);
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  let event;
  while (reader) {
    const { value } = await reader.read().catch(unreachable);
    if (value === undefined) break;
    const lines = value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      event = JSON.parse(line);
      if (event.stage) onProgress(event);
    }
  }
  if (event?.error) throw new ApiError(event.error, 400);
  return event?.result ? event : unreachable();
}
