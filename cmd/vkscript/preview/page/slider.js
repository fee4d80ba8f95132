// @ts-check
// A slider whose value also comes from the server.

export class Slider {
  /** While it is, the server's echo of an earlier value must not move it. */
  held = false;
  value = 0;

  /** @param {HTMLInputElement} input @param {(value: number) => void} onMove */
  constructor(input, onMove) {
    this.input = input;
    input.oninput = () => {
      this.value = input.valueAsNumber;
      this.paint();
      onMove(this.value);
    };
    input.onpointerdown = () => (this.held = true);
    input.onpointerup = input.onpointercancel = () => (this.held = false);
  }

  /** @param {number} value @param {number} min @param {number} max @param {number} step */
  show(value, min, max, step) {
    for (const [name, limit] of Object.entries({ min, max, step })) {
      if (this.input.getAttribute(name) !== String(limit)) this.input.setAttribute(name, String(limit));
    }
    if (!this.held) this.input.valueAsNumber = this.value = value;
    this.paint();
  }

  paint() {
    const { min, max, style } = this.input;
    style.setProperty("--filled", `${(100 * (this.value - +min)) / (+max - +min) || 0}%`);
  }
}
