// @ts-check
// The keyboard: the keys that vk.key asks for, and otherwise Space to pause and the right arrow to step.
import { ask } from "./connection.js";
import { byId, takesText } from "./dom.js";

/** The script's names for the keys that are down, by their place on the keyboard. @type {Map<string, string>} */
const held = new Map();

/** The name on the key, then that of its place, which Shift and other alphabets do not change. @param {KeyboardEvent} event */
const namesOf = ({ key, code }) => [key, code].map((name) => name.replace(/^(Arrow|Key|Digit)/, "").toLowerCase());

/** @param {string} code */
function release(code) {
  if (held.has(code)) ask({ do: "key", name: held.get(code), down: false });
  held.delete(code);
}

/** The button that a key stands for, unless the control with the focus needs that key. @param {KeyboardEvent} event */
function shortcut({ key, target }) {
  const goesTo = (/** @type {string} */ selector) => target instanceof Element && target.matches(selector);
  if (key === " " && !goesTo("button, [type=checkbox]")) return byId("pause");
  if (key === "ArrowRight" && !goesTo("[type=range]")) return byId("step");
  return null;
}

/** @param {() => string[]} wanted the keys that the script takes just now */
export function followKeys(wanted) {
  document.onkeydown = (event) => {
    const browsersOwn = event.metaKey || (event.ctrlKey && event.key !== "Control") || (event.altKey && event.key !== "Alt");
    if (takesText(event.target) || browsersOwn) return;
    const name = held.get(event.code) ?? namesOf(event).find((name) => wanted().includes(name));
    const button = shortcut(event);
    if (name || button) event.preventDefault();
    if (!name) return button?.click();
    if (!held.has(event.code)) ask({ do: "key", name, down: true });
    held.set(event.code, name);
  };
  document.onkeyup = ({ code }) => release(code);
  window.onblur = () => [...held.keys()].forEach(release);
  // Space works a button that has the focus. That suits one reached by Tab, but not one that was clicked.
  document.onclick = ({ detail: clicks, target }) => {
    if (clicks > 0 && target instanceof HTMLElement && target.matches("button, [type=checkbox]")) target.blur();
  };
}
