// @ts-check
// Draws images and heat maps. Only the points on screen are coloured, so the cost follows the window's size.
import { colourScale, markOf, pack, Sheet } from "./colours.js";
import { ring } from "./scale.js";

/** @typedef {import("./picture.js").Picture} Picture */
/** @typedef {import("./view.js").Scene} Scene */
/** So many columns and rows of points: every step-th from left and top. @typedef {{left: number, top: number, step: number, columns: number, rows: number}} Part */

/** A point this many pixels wide has room for its value. */
const LABELLED_FROM = 84;
/** Points that are not finite are drawn at least this many pixels wide, and get rings while there are few. */
const LEAST_MARK = 3, MOST_RINGS = 100;

/** @param {Picture} picture @param {Part} part @param {Int32Array} out */
function colourOneChannel(picture, { left, top, step, columns, rows }, out) {
  const { values, format } = picture, colour = colourScale(picture);
  for (let y = 0, o = 0; y < rows; y++) {
    let i = ((top + y * step) * format.width + left) * format.channels + picture.drawn[0];
    for (let x = 0; x < columns; x++, i += step * format.channels) out[o++] = colour(values[i]);
  }
}

/** Alpha is left out, since compute shaders often store anything there. @param {Picture} picture @param {Part} part @param {Int32Array} out */
function colourChannels(picture, { left, top, step, columns, rows }, out) {
  const { values, drawn, format: { channels, width }, range: [low, high] } = picture;
  const bytes = new Uint8ClampedArray(out.buffer), gain = 255 / (high - low);
  const packed = values instanceof Uint8Array && channels === 4 && low === 0 && high === 255 && new Int32Array(values.buffer);
  for (let y = 0, o = 0; y < rows; y++) {
    let point = (top + y * step) * width + left;
    if (packed) {
      for (let x = 0; x < columns; x++, point += step) out[o++] = packed[point] | (255 << 24);
      continue;
    }
    for (let x = 0; x < columns; x++, point += step, o++) {
      const i = point * channels, red = values[i], green = values[i + 1];
      const blue = drawn.length > 2 ? values[i + 2] : low, sum = red + green + blue + (drawn.length > 3 ? values[i + 3] : 0);
      if (sum - sum !== 0) {
        out[o] = pack(markOf(sum));
        continue;
      }
      bytes[4 * o] = (red - low) * gain;
      bytes[4 * o + 1] = (green - low) * gain;
      bytes[4 * o + 2] = (blue - low) * gain;
      bytes[4 * o + 3] = 255;
    }
  }
}

/** Colours a part of a picture, one pixel for each point. @param {Picture} picture @param {Part} part @param {Sheet} sheet */
export function colourPart(picture, part, sheet) {
  (picture.inColour ? colourChannels : colourOneChannel)(picture, part, sheet.start(part.columns, part.rows));
  return sheet.finish();
}

/** Draws the points that are not finite over a picture that is too small to show each point.
 * @param {CanvasRenderingContext2D} context @param {Scene} scene @param {Sheet} sheet */
function drawMarks(context, { picture: { notFinite, values, format }, camera, size }, sheet) {
  const columns = Math.ceil(size.width / LEAST_MARK), rows = Math.ceil(size.height / LEAST_MARK), out = sheet.start(columns, rows);
  for (const index of notFinite) {
    const point = Math.floor(index / format.channels), colour = markOf(values[index]);
    const x = camera.x + ((point % format.width) + 0.5) * camera.scale, y = camera.y + (Math.floor(point / format.width) + 0.5) * camera.scale;
    if (x < 0 || y < 0 || x >= size.width || y >= size.height) continue;
    out[Math.floor(y / LEAST_MARK) * columns + Math.floor(x / LEAST_MARK)] = pack(colour);
    if (notFinite.length > MOST_RINGS) continue;
    context.strokeStyle = `rgb(${colour})`;
    ring(context, x, y, 8);
  }
  context.imageSmoothingEnabled = false;
  context.drawImage(sheet.finish(), 0, 0, columns * LEAST_MARK, rows * LEAST_MARK);
}

/** @param {CanvasRenderingContext2D} context @param {Scene} scene @param {Part} part @param {Sheet} sheet */
function drawValues(context, { picture, camera: { x, y, scale } }, { left, top, columns, rows }, { pixels }) {
  context.textAlign = "center";
  for (let o = 0; o < columns * rows; o++) {
    const column = left + (o % columns), row = top + Math.floor(o / columns);
    const first = (row * picture.format.width + column) * picture.format.channels;
    context.fillStyle = pixels.data[4 * o] + 2 * pixels.data[4 * o + 1] > 380 ? "#000" : "#fff";
    picture.drawn.forEach((channel, line) => context.fillText(picture.exact(first + channel), x + (column + 0.5) * scale,
      y + (row + 0.5) * scale + 14 * (line - (picture.drawn.length - 1) / 2), scale - 6));
  }
}

/** Each view has one of its own, so that the sheets keep their size. @returns {import("./view.js").Painter} */
export function newRaster() {
  const sheet = new Sheet(), marks = new Sheet();
  /** @type {import("./view.js").Painter["locate"]} */
  const locate = ({ camera }, { x, y }) => ({ x: Math.floor((x - camera.x) / camera.scale), y: Math.floor((y - camera.y) / camera.scale) });
  return {
    locate,
    closest: () => 160,

    fit({ format }, { width, height }) {
      const scale = Math.min(width / format.width, height / format.height);
      return { scale, x: (width - format.width * scale) / 2, y: (height - format.height * scale) / 2 };
    },

    draw(context, scene) {
      const { picture, camera: { x, y, scale }, size } = scene;
      const left = Math.max(0, Math.floor(-x / scale)), right = Math.min(picture.format.width, Math.ceil((size.width - x) / scale));
      const top = Math.max(0, Math.floor(-y / scale)), bottom = Math.min(picture.format.height, Math.ceil((size.height - y) / scale));
      if (left >= right || top >= bottom) return;
      const step = Math.max(1, Math.floor(1 / (scale * devicePixelRatio)));
      const part = { left, top, step, columns: Math.ceil((right - left) / step), rows: Math.ceil((bottom - top) / step) };
      context.imageSmoothingEnabled = scale < 3;
      context.drawImage(colourPart(picture, part, sheet), x + left * scale, y + top * scale,
        Math.max(1, (right - left) * scale), Math.max(1, (bottom - top) * scale));
      if (scale < LEAST_MARK && picture.notFinite.length > 0) drawMarks(context, scene, marks);
      if (scale >= LABELLED_FROM) drawValues(context, scene, part, sheet);
    },

    pick(scene, place) {
      const { x, y } = locate(scene, place), { width, height } = scene.picture.format;
      return x < 0 || y < 0 || x >= width || y >= height ? -1 : y * width + x;
    },

    highlight(context, { picture: { format: { width } }, camera: { x, y, scale } }, point) {
      const side = Math.max(scale, 6), inset = (scale - side) / 2;
      context.strokeRect(x + (point % width) * scale + inset, y + Math.floor(point / width) * scale + inset, side, side);
    },
  };
}
