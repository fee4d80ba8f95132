// @ts-check
// The colours of lines, of heat maps and of values that are not finite.

export const LINES = ["#ffb454", "#62b8ff", "#6fdc9b", "#c792ea", "#ff7b7b", "#e4e7ee", "#d4d65a", "#b08968"];

/** The values that have no place on a scale. No palette holds their colours. */
export const MARKS = {
  nan: { name: "NaN", colour: [255, 0, 255] },
  above: { name: "+∞", colour: [0, 255, 255] },
  below: { name: "−∞", colour: [0, 255, 0] },
};

/** @param {number} value one that is not finite */
export const markOf = (value) => (value > 0 ? MARKS.above : value < 0 ? MARKS.below : MARKS.nan).colour;

/** An opaque colour as the four bytes of a canvas's pixel. @param {ArrayLike<number>} colour */
export const pack = (colour) => (255 << 24) | (colour[2] << 16) | (colour[1] << 8) | colour[0];

/** 256 colours through evenly spaced stops. @param {number[][]} stops */
function ramp(stops) {
  return Int32Array.from({ length: 256 }, (_, i) => {
    const place = (i / 255) * (stops.length - 1), below = Math.min(Math.floor(place), stops.length - 2);
    return pack(stops[below].map((from, c) => Math.round(from + (stops[below + 1][c] - from) * (place - below))));
  });
}

const HEAT_STOPS = [[8, 8, 28], [56, 22, 104], [132, 38, 112], [208, 68, 78], [248, 142, 44], [250, 208, 92], [255, 250, 214]];
const HEAT = ramp(HEAT_STOPS);
/** Without the darkest, which would vanish into the page. */
const DOTS = ramp(HEAT_STOPS.slice(2));
const GREY = ramp([[0, 0, 0], [255, 255, 255]]);

/** A normalized image stays grey. @param {import("./picture.js").Format} format */
export const paletteOf = ({ kind, unit }) => (kind === "scatter" ? DOTS : kind === "image" && unit ? GREY : HEAT);

/** From a value to its packed colour. @param {import("./picture.js").Picture} picture @returns {(value: number) => number} */
export function colourScale({ format, range: [low, high] }) {
  const palette = paletteOf(format), gain = high === low ? 0 : 255 / (high / 2 - low / 2);
  return (value) => {
    const level = (value / 2 - low / 2) * gain + 0.5;
    return value - value === 0 ? palette[level < 0 ? 0 : level > 255 ? 255 : level | 0] : pack(markOf(value));
  };
}

/** Pixels that are filled in by hand, and then drawn as an image. */
export class Sheet {
  context = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext("2d"));
  pixels = new ImageData(1, 1);

  /** Clears the sheet, and returns its packed pixels. @param {number} width @param {number} height */
  start(width, height) {
    if (this.pixels.width !== width || this.pixels.height !== height) {
      this.pixels = new ImageData(width, height);
      Object.assign(this.context.canvas, { width, height });
    }
    return new Int32Array(this.pixels.data.buffer).fill(0);
  }

  finish() {
    this.context.putImageData(this.pixels, 0, 0);
    return this.context.canvas;
  }
}
