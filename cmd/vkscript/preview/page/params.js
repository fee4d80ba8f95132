// @ts-check
// The controls for vk.param.
import { ask } from "./connection.js";
import { fromTemplate, make, partOf, setChildren, setText } from "./dom.js";
import { checkField, choiceField, colourField, numberField, textField } from "./fields.js";

/** @typedef {{value: number, given: boolean}} Limit */
/** @typedef {number | boolean | string | number[]} Value */
/**
 * @typedef {object} Param as panel.Param
 * @property {string} name
 * @property {Value} default
 * @property {Value} value
 * @property {boolean} moved
 * @property {Limit} min
 * @property {Limit} max
 * @property {Limit} step
 * @property {boolean} color
 * @property {string} [choices] a list, as JSON
 */

/** @type {Map<string, Control>} */
let controls = new Map();

/** What a control's fields depend on. Its limits and value change in place. @param {Param} param */
const identity = ({ name, default: initial, color, choices }) =>
  JSON.stringify([name, Array.isArray(initial) ? initial.length : typeof initial, color, choices]);

/** @param {HTMLElement} list @param {Param[]} params */
export function showParams(list, params) {
  controls = new Map(params.map((param) => [identity(param), controls.get(identity(param)) ?? new Control(param)]));
  setChildren(list, [...controls.values()].map((control) => control.row));
  for (const param of params) controls.get(identity(param))?.display(param);
}

export class Control {
  row = fromTemplate("param");
  /** @type {import("./fields.js").Field[]} */
  fields = [];

  /** @param {Param} param */
  constructor(param) {
    this.param = param;
    const { name, default: initial, choices, color } = param;
    partOf(this.row, "name").textContent = name;
    partOf(this.row, "reset").onclick = () => this.send({ value: null });
    if (choices) this.add(choiceField(this, JSON.parse(choices)));
    else if (typeof initial === "number") this.add(numberField(this, 0, name));
    else if (typeof initial === "string") this.add(textField(this));
    else if (typeof initial === "boolean") this.add(checkField(this));
    else this.addVector(initial.length, color);
  }

  /** @param {import("./fields.js").Field} field @param {HTMLElement} [parent] */
  add(field, parent = this.row) {
    this.fields.push(field);
    parent.append(...field.elements);
  }

  /** @param {number} length @param {boolean} isColour */
  addVector(length, isColour) {
    if (isColour) this.add(colourField(this));
    const lines = this.row.appendChild(make("div", { className: "components" }));
    [...(isColour ? "rgba" : "xyzw").slice(0, length)].forEach((letter, index) => {
      const line = lines.appendChild(make("div", { className: "component", textContent: letter }));
      this.add(numberField(this, index, `${this.param.name} ${letter}`), line);
    });
  }

  /** @param {Param} [param] */
  display(param = this.param) {
    this.param = param;
    this.row.classList.toggle("moved", param.moved);
    for (const field of this.fields) field.show(param);
  }

  /** @param {Value} value */
  set(value) {
    this.send(Array.isArray(value) ? { vector: value } : { value });
    this.display({ ...this.param, value });
  }

  /** @param {{value?: Value | null, vector?: number[]}} change */
  send(change) {
    this.refuse("");
    ask({ do: "set", name: this.param.name, ...change });
  }

  /** @param {string} reason */
  refuse(reason) {
    setText(partOf(this.row, "refusal"), reason);
  }
}
