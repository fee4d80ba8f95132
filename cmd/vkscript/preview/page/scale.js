// @ts-check
// Scales: from values to places on the screen, and the numbers that label them.

/** @typedef {import("./view.js").Camera} Camera */
/** @typedef {{width: number, height: number}} Size */

const MARGIN = { leastLeft: 44, right: 18, top: 14, bottom: 26 };
/** Of a chart's font, in pixels. */
const CHARACTER_WIDTH = 6.7;

/** The shortest text that is exactly this number. @param {number} value */
function spell(value) {
  const [plain, scientific] = [String(value), value.toExponential()];
  return plain.length > Math.max(7, scientific.length) ? scientific : plain;
}

/** Texts for the ends of a scale, with enough digits to show the distance between them. @param {number[]} range */
export function spellEnds([low, high]) {
  const lost = Math.floor(Math.log10(Math.max(Math.abs(low), Math.abs(high)) / Math.abs(high - low)));
  const digits = low === high ? 7 : Math.min(17, Math.max(4, 3 + lost));
  return [low, high].map((end) => spell(Number(end.toPrecision(digits))));
}

/** Round values between two ends. Each is parsed from decimal digits, so its label is short and exact.
 * @param {number[]} ends @param {number} most @param {number} finest @returns {number[]} */
function ticks(ends, most, finest) {
  const low = Math.min(...ends), high = Math.max(...ends), count = Math.max(most, 2);
  const rough = Math.max(high / count - low / count, finest, 1e-15 * Math.max(-low, high), 1e-320);
  const exponent = Math.floor(Math.log10(rough));
  const factor = [1, 2, 5].find((factor) => factor * 10 ** exponent >= rough) ?? 10;
  const first = Math.floor(low / (factor * 10 ** exponent));
  const values = Array.from({ length: Math.ceil(count) + 2 }, (_, i) => Number(`${(first + i) * factor}e${exponent}`));
  const within = [...new Set(values)].filter((value) => value >= low && value <= high);
  return within.length < 2 && count < 5 ? ticks(ends, 5, finest) : within; // one alone gives no sense of size
}

/** @param {number[]} values */
const widestLabel = (values) => CHARACTER_WIDTH * Math.max(0, ...values.map((value) => spell(value).length));

/** One axis. Values are halved before they are subtracted, so that the largest do not overflow. */
class Scale {
  /** @param {number[]} range @param {number} from where the range starts on the screen @param {number} to */
  constructor([low, high], from, to) {
    const room = low === high ? Math.abs(low) / 2 || 1 : 0;
    this.low = low - room;
    this.halfSpan = high / 2 - low / 2 + room;
    this.from = from;
    this.length = to - from;
  }

  /** @param {number} value */
  place(value) {
    return this.from + ((value / 2 - this.low / 2) / this.halfSpan) * this.length;
  }

  /** @param {number} place */
  value(place) {
    return 2 * (this.low / 2 + ((place - this.from) / this.length) * this.halfSpan);
  }
}

/** The two axes of a plot, with their grid and labels. */
export class Chart {
  /**
   * @param {Size} size @param {number[]} xRange @param {number[]} yRange
   * @param {Camera} camera enlarges the fitted chart
   * @param {{zoomsY?: boolean, square?: boolean, finestX?: number}} options
   */
  constructor({ width, height }, xRange, yRange, camera, { zoomsY = false, square = false, finestX = 0 }) {
    const zoom = (/** @type {"x" | "y"} */ axis, /** @type {number} */ place) =>
      axis === "y" && !zoomsY ? place : camera[axis] + place * camera.scale;
    this.top = MARGIN.top;
    this.bottom = Math.max(this.top + 1, height - MARGIN.bottom);
    if (square) this.bottom = Math.min(this.bottom, this.top + width - MARGIN.leastLeft - MARGIN.right);
    this.y = new Scale(yRange, zoom("y", this.bottom), zoom("y", this.top));
    this.yTicks = ticks([this.y.value(this.bottom), this.y.value(this.top)], (this.bottom - this.top) / 36, 0);

    this.left = Math.max(MARGIN.leastLeft, 12 * Math.ceil(widestLabel(this.yTicks) / 12) + 12);
    this.right = Math.max(this.left + 1, width - MARGIN.right);
    const spare = square ? Math.max(0, this.right - this.left - (this.bottom - this.top)) / 2 : 0;
    [this.left, this.right] = [this.left + spare, this.right - spare];
    this.x = new Scale(xRange, zoom("x", this.left), zoom("x", this.right));
    const xEnds = [this.x.value(this.left), this.x.value(this.right)], room = this.right - this.left;
    this.xTicks = ticks(xEnds, room / Math.max(60, widestLabel(ticks(xEnds, room / 60, finestX)) + 20), finestX);
    this.width = width;
  }

  /** Draws the grid and its labels, and then the data, which is clipped. @param {CanvasRenderingContext2D} context @param {() => void} drawData */
  draw(context, drawData) {
    const { left, right, top, bottom } = this;
    context.fillStyle = "#1c202b";
    for (const value of this.yTicks) context.fillRect(left, Math.round(this.y.place(value)), right - left, 1);
    for (const value of this.xTicks) context.fillRect(Math.round(this.x.place(value)), top, 1, bottom - top);
    Object.assign(context, { fillStyle: "#8d95a8", textAlign: "right" });
    for (const value of this.yTicks) context.fillText(spell(value), left - 8, this.y.place(value));
    context.textAlign = "center";
    for (const value of this.xTicks) {
      context.fillText(spell(value), Math.min(this.x.place(value), this.width - widestLabel([value]) / 2 - 2), bottom + 15);
    }
    context.save();
    context.beginPath();
    context.rect(left - 3, top - 3, right - left + 6, bottom - top + 6);
    context.clip();
    drawData();
    context.restore();
  }
}

/** @param {CanvasRenderingContext2D} context @param {number} x @param {number} y @param {number} radius */
export function ring(context, x, y, radius) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  context.stroke();
}
