// @ts-check
// The sliders that choose a slice of a volume.
import { ask } from "./connection.js";
import { fromTemplate, partOf, setChildren, setText } from "./dom.js";
import { Slider } from "./slider.js";

export class Slices {
  /** @type {{row: HTMLElement, slider: Slider}[]} */
  axes = [];

  /** @param {HTMLElement} list @param {string} name the picture's */
  constructor(list, name) {
    this.list = list;
    this.name = name;
  }

  /** @param {import("./picture.js").Format} format */
  show(format) {
    const wanted = format.axes ?? [];
    this.axes = wanted.map((_, i) => this.axes[i] ?? this.newAxis());
    setChildren(this.list, this.axes.map(({ row }) => row));
    wanted.forEach(({ name, count, position }, i) => {
      setText(partOf(this.axes[i].row, "position"), `${name}: ${String(position).padStart(String(count - 1).length)} (0 to ${count - 1})`);
      this.axes[i].slider.show(position, 0, count - 1, 1);
    });
  }

  newAxis() {
    const row = fromTemplate("axis");
    const choose = () => ask({ do: "choose", name: this.name, positions: this.axes.map(({ slider }) => slider.value) });
    return { row, slider: new Slider(/** @type {HTMLInputElement} */ (partOf(row, "slider")), choose) };
  }
}
