// @ts-check
// The table of --profile.
import { keepChildren, make, setText } from "./dom.js";

/** @typedef {{columns: string[] | null, rows: string[][] | null}} Table */

/** @param {Element} group @param {"th" | "td"} tag @param {string[][]} rows @param {string[]} columns */
function fill(group, tag, rows, columns) {
  keepChildren(group, rows.length, () => make("tr")).forEach((line, row) => {
    keepChildren(line, rows[row].length, () => make(tag)).forEach((cell, column) => {
      setText(cell, rows[row][column]);
      cell.dataset.column = columns[column]; // a narrow screen shows it beside the value
    });
  });
}

/** The table stands still while some of it is selected. @param {HTMLElement} section @param {Table} table */
export function showProfile(section, { columns, rows }) {
  const selection = getSelection();
  if (selection && !selection.isCollapsed && selection.containsNode(section, true)) return;
  const [head, body] = section.querySelectorAll("thead, tbody");
  section.hidden = !rows?.length;
  fill(head, "th", [columns ?? []], columns ?? []);
  fill(body, "td", rows ?? [], columns ?? []);
}
