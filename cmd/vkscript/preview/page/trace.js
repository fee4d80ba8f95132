// @ts-check
// The trace of the thread that wrote a point, line by line beside its source.
import { byId, make, setText } from "./dom.js";

/**
 * @typedef {object} Trace as panel.Trace
 * @property {string} picture
 * @property {number} point
 * @property {string} summary who wrote the point, or why that is not known
 * @property {{file: string, line: number, text: string, steps: string}[] | null} rows
 */

/** @param {string} className @param {string} textContent */
const cell = (className, textContent) => make("span", { className, textContent });

/** @param {string} heading @param {Trace["summary"]} summary @param {Trace["rows"]} rows */
export function showTrace(heading, summary, rows) {
  setText(byId("traced"), heading);
  setText(byId("trace-summary"), summary);
  byId("trace-rows").replaceChildren(...(rows ?? []).flatMap(({ file, line, text, steps }, i, all) => [
    ...(file !== all[i - 1]?.file ? [cell("file", file)] : []),
    cell("line", String(line || "")), cell("source", text), cell("steps", steps),
  ]));
  byId("trace").hidden = false;
}
