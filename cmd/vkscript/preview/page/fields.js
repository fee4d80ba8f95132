// @ts-check
// The inputs that a parameter's control is made of. Each has its elements, and shows the parameter when told.
import { make } from "./dom.js";
import { Slider } from "./slider.js";

/** @typedef {import("./params.js").Param} Param */
/** @typedef {import("./params.js").Control} Control */
/** @typedef {{elements: HTMLElement[], show: (param: Param) => void}} Field */

/**
 * A box that leaves what is being typed alone, and otherwise always holds the script's value.
 * @param {HTMLInputElement | HTMLTextAreaElement} box @param {Control} control @param {(text: string) => void} take
 */
function typedInto(box, control, take) {
  let typing = false;
  /** @param {boolean} keep */
  const finish = (keep) => {
    if (!typing) return;
    typing = false;
    if (keep) take(box.value);
    control.display();
  };
  box.oninput = () => (typing = true);
  box.onblur = () => finish(true);
  box.onkeydown = (event) => {
    if (event.isComposing || event.shiftKey || (event.key !== "Enter" && event.key !== "Escape")) return;
    event.preventDefault();
    finish(event.key === "Enter");
  };
  return (/** @type {string} */ text) => {
    if (!typing && box.value !== text) box.value = text;
  };
}

/** Why a parameter cannot take a number, or "". @param {number} number @param {Param} param @param {number} initial */
function refusalOf(number, { min, max, step }, initial) {
  const isStepFrom = (/** @type {number} */ start) => {
    const steps = (number - start) / step.value;
    return Math.abs(steps - Math.round(steps)) < 1e-6;
  };
  if (!Number.isFinite(number)) return "is not a number";
  if (min.given && number < min.value) return `is below the minimum of ${min.value}`;
  if (max.given && number > max.value) return `is above the maximum of ${max.value}`;
  if (step.given && !isStepFrom(min.value) && !isStepFrom(initial)) return `is not on a step of ${step.value}`;
  return "";
}

/** A round step that gives a slider a few hundred stops. @param {number} span */
const fineStep = (span) => Number(`1e${Math.floor(Math.log10(span / 200 || 1))}`);

/** A number, or one component of a vector. @param {Control} control @param {number} index @param {string} label @returns {Field} */
export function numberField(control, index, label) {
  const own = (/** @type {Param["value"]} */ value) => Number(Array.isArray(value) ? value[index] : value);
  const set = (/** @type {number} */ number) => {
    const { value } = control.param;
    control.set(Array.isArray(value) ? value.map((old, i) => (i === index ? number : old)) : number);
  };
  const box = make("input", { className: "entry", type: "text", ariaLabel: label });
  const slider = new Slider(make("input", { className: "slider", type: "range", ariaLabel: label }), set);
  const showText = typedInto(box, control, (text) => {
    const number = text.trim() ? Number(text) : NaN, refusal = refusalOf(number, control.param, own(control.param.default));
    if (refusal) control.refuse(`'${text}' ${refusal}`);
    else set(number);
  });
  return {
    elements: [box, slider.input],
    show({ value, min, max, step }) {
      slider.input.hidden = !min.given || !max.given;
      slider.show(own(value), min.value, max.value, step.given ? step.value : fineStep(Math.abs(max.value - min.value)));
      showText(String(slider.value));
      box.style.setProperty("--characters", String(box.value.length));
    },
  };
}

/** @param {Control} control @returns {Field} */
export function textField(control) {
  const box = make("textarea", { className: "entry", rows: 1, ariaLabel: control.param.name, spellcheck: false });
  const showText = typedInto(box, control, (text) => control.set(text));
  return {
    elements: [box],
    show({ value }) {
      showText(String(value));
      box.style.height = "auto";
      box.style.height = `${box.scrollHeight + box.offsetHeight - box.clientHeight}px`;
    },
  };
}

/** @param {Control} control @returns {Field} */
export function checkField(control) {
  const box = make("input", { type: "checkbox", ariaLabel: control.param.name, onchange: () => control.set(box.checked) });
  return { elements: [box], show: ({ value }) => (box.checked = value === true) };
}

/** @param {Control} control @param {(number | string | boolean)[]} choices @returns {Field} */
export function choiceField(control, choices) {
  const list = make("select", { className: "entry", ariaLabel: control.param.name });
  list.append(...choices.map((choice) => make("option", { textContent: String(choice) })));
  list.onchange = () => control.set(choices[list.selectedIndex]);
  return {
    elements: [list],
    show({ value }) {
      const chosen = choices.findIndex((choice) => choice === value);
      if (list.selectedIndex !== chosen) list.selectedIndex = chosen;
    },
  };
}

/** Red, green and blue. An alpha keeps its value. @param {Control} control @returns {Field} */
export function colourField(control) {
  const channels = () => /** @type {number[]} */ (control.param.value);
  const well = make("input", { type: "color", ariaLabel: control.param.name });
  well.oninput = () => {
    const picked = [1, 3, 5].map((at) => Number((parseInt(well.value.slice(at, at + 2), 16) / 255).toFixed(3)));
    const { min, max } = control.param;
    const within = picked.map((level) => Math.min(Math.max(level, min.given ? min.value : 0), max.given ? max.value : Infinity));
    control.set([...within, ...channels().slice(3)]);
  };
  const hex = (/** @type {number} */ level) => Math.round(255 * Math.max(0, Math.min(1, level))).toString(16).padStart(2, "0");
  return { elements: [well], show: () => (well.value = `#${channels().slice(0, 3).map(hex).join("")}`) };
}
