// The studio's token. It comes once in the address, and this origin's storage then keeps it for
// reloads and other tabs. A cookie would also go to whoever listens on another port.

import { find } from "./dom.js";

const KEY = "blobsmith-token";

/** Read afresh, so that a tab recovers once another has been given a new token. */
export const authorization = (token = localStorage.getItem(KEY)) => ({
  Authorization: `Bearer ${token}`,
});

/** A stale link must not displace a token that works. @param {string | null} token */
async function accept(token) {
  if (!token || !/^[!-~]+$/.test(token)) return false;
  const response = await fetch("/api/access", { headers: authorization(token) }).catch(() => null);
  if (response?.ok) localStorage.setItem(KEY, token);
  return Boolean(response?.ok);
}

function askForToken() {
  document.body.dataset.screen = "locked";
  const field = find("#locked input", HTMLInputElement);
  field.focus();
  field.oninput = () => field.setCustomValidity("");
  return new Promise((admitted) => {
    addEventListener("storage", ({ key }) => key === KEY && admitted(true));
    find("#locked form").onsubmit = async (event) => {
      event.preventDefault();
      const text = field.value.trim();
      const inAddress = new URLSearchParams(text.split("?")[1]).get("token");
      if (await accept(inAddress ?? text)) return admitted(true);
      if (field.value.trim() !== text) return; // The answer is to what was there before.
      field.setCustomValidity("The studio doesn’t accept this.");
      field.reportValidity();
    };
  });
}

/** Resolves once the page has a token that the studio accepts. */
export async function gainAccess() {
  const address = new URL(location.href);
  const given = address.searchParams.get("token");
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
  if (!((await accept(given)) || (await accept(localStorage.getItem(KEY))))) await askForToken();
}
