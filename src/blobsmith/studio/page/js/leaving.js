// Leaving the page, which never loses work without asking.

let isSafe = () => true;

/** @param {() => boolean} isSaved */
export function guardLeaving(isSaved) {
  isSafe = isSaved;
  addEventListener("beforeunload", (event) => isSafe() || event.preventDefault());
}

/** It asks by itself, since the browser never tells that its user chose to stay. @param {string} address */
export function leaveFor(address) {
  if (!isSafe() && !confirm("Your last changes aren’t saved yet. Leave them?")) return false;
  isSafe = () => true;
  location.assign(address);
  return true;
}
