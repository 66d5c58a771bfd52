// Buttons, keys and the help dialog, all from the one table of commands.

import { ACTIONS, COMMANDS, GROUPS } from "./commands.js";
import { find, hasIcon, icon, make } from "./dom.js";
import { isCorrecting, watch } from "./store.js";

/** @import { Command } from "./commands.js" */

const isMac = navigator.userAgent.includes("Mac");
/** @type {Record<string, string>} */
const SPELLINGS = {
  " ": "Space",
  Escape: "Esc",
  ArrowLeft: "Arrows",
};

/** @param {Command} command */
function shortcut({ keys: [key] }) {
  return SPELLINGS[key] ?? key.replace("Mod+", isMac ? "⌘" : "Ctrl+");
}

/** @param {Command} command */
const isEnabled = (command) => !command.isEnabled || Boolean(command.isEnabled());

/** @param {KeyboardEvent} event */
function commandFor({ key, ctrlKey, metaKey, altKey, shiftKey }) {
  const hasMod = (ctrlKey && !altKey) || metaKey; // Ctrl with Alt is how Windows types brackets.
  const prefix = hasMod ? `Mod+${shiftKey ? "Shift+" : ""}` : "";
  const name = prefix + (key.length === 1 ? key.toUpperCase() : key);
  return Object.values(COMMANDS).find((command) => command.keys.includes(name));
}

/** Whether the focused control has its own use for the key. @param {KeyboardEvent} event */
function belongsToControl(event) {
  const [{ target, key }, command] = [event, commandFor(event)];
  if (!(target instanceof HTMLElement)) return false;
  if (target.closest("dialog")) return command !== COMMANDS.export;
  if (command === COMMANDS.export || command === COMMANDS.open) return false;
  if (command === COMMANDS.undo || command === COMMANDS.redo)
    return target.dataset.typing === "yes" || target.matches("[type=search]");
  if (target.matches("[type=radio], [type=range], select")) return /^(Arrow| )/.test(key);
  return (
    target.matches("input, textarea") ||
    (/^( |Enter)$/.test(key) && target.matches("a, button, summary"))
  );
}

function bindKeys() {
  addEventListener("keydown", (event) => {
    const command = commandFor(event);
    if (!command) return;
    if (!belongsToControl(event)) {
      event.preventDefault();
      command.run(event);
    } else if (command === COMMANDS.back && !document.querySelector("dialog[open]")) {
      find("#stage").focus();
    }
  });
  addEventListener("keyup", (event) => commandFor(event)?.release?.());
  addEventListener("blur", () => {
    for (const command of Object.values(COMMANDS)) command.release?.();
  });
}

/** @param {HTMLButtonElement} button */
function bindButton(button) {
  const name = button.dataset.command ?? "";
  const command = COMMANDS[name];
  const { release } = command;
  if (!button.textContent) button.ariaLabel = command.label;
  if (hasIcon(name) && !button.classList.contains("plain")) button.prepend(icon(name));
  const tip = command.keys.length ? `${command.label} (${shortcut(command)})` : command.label;
  button.title = tip;
  if (release) {
    button.onpointerdown = command.run;
    button.addEventListener(
      "keydown",
      (event) => [" ", "Enter"].includes(event.key) && command.run(event),
    );
    button.onpointerup = button.onpointerleave = button.onkeyup = button.onblur = release;
  } else {
    button.onclick = command.run;
  }
  watch(() => {
    button.disabled = !isEnabled(command);
    if (command.isOn)
      button.ariaPressed = String(
        button.id === "mask" ? isCorrecting() && !COMMANDS.lasso.isOn?.() : command.isOn(),
      );
  });
}

function writeHelp() {
  /** @param {Command} command */
  const row = (command) => make("li", {}, command.label, make("kbd", {}, shortcut(command)));
  for (const [heading, commands] of Object.entries(GROUPS)) {
    const withKeys = Object.values(commands).filter(({ keys }) => keys.length);
    const list = make("ul", {}, ...withKeys.map(row));
    find("#shortcuts").append(make("section", {}, make("h3", {}, heading), list));
  }
}

export function startBindings() {
  bindKeys();
  for (const [name, text] of Object.entries(ACTIONS)) {
    find("#actions").appendChild(make("button", { type: "button" }, text)).dataset.command = name;
  }
  for (const button of document.querySelectorAll("button")) {
    if (button.dataset.command) bindButton(button);
    if (button.value === "close") button.onclick = () => button.closest("dialog")?.close();
  }
  writeHelp();
}
