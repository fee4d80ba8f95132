// @ts-check
// Saves a picture from the page's own copy, so it works after the program has ended too.
import { Sheet } from "./colours.js";
import { make } from "./dom.js";
import { colourPart } from "./raster.js";

/** @typedef {import("./picture.js").Picture} Picture */

/** @param {Picture} picture @param {string} extension @param {Blob} contents */
function download({ format }, extension, contents) {
  const name = [format.name, ...(format.axes ?? []).map((axis) => axis.position)].join("_");
  const href = URL.createObjectURL(contents);
  make("a", { href, download: name + extension }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** An image or a heat map has one pixel for each point. A chart is saved as it is drawn. @param {Picture} picture @param {HTMLCanvasElement} drawn */
export async function savePNG(picture, drawn) {
  const { width: columns, height: rows } = picture.format;
  const canvas = picture.isChart ? onBackground(drawn) : colourPart(picture, { left: 0, top: 0, step: 1, columns, rows }, new Sheet());
  download(picture, ".png", await canvas.convertToBlob());
}

/** @param {HTMLCanvasElement} drawn */
function onBackground(drawn) {
  const context = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(drawn.width, drawn.height).getContext("2d"));
  context.fillStyle = getComputedStyle(drawn).getPropertyValue("--well");
  context.fillRect(0, 0, drawn.width, drawn.height);
  context.drawImage(drawn, 0, 0);
  return context.canvas;
}

/** Saves the stored numbers as vk.save does: without padding, and with bf16 widened. @param {Picture} picture */
export function saveNPY(picture) {
  const { scalar, width, height, channels, padding } = picture.format, kept = channels - padding;
  const all = /** @type {Float32Array<ArrayBuffer>} */ (scalar === "bf16" ? picture.values : picture.stored);
  const numbers = padding ? all.filter((_, i) => i % channels < kept) : all;
  const shape = [...(picture.isChart ? [width] : [height, width]), ...(kept > 1 ? [kept] : [])];
  const type = `<${scalar === "bf16" ? "f" : scalar[0]}${numbers.BYTES_PER_ELEMENT}`;
  const start = Uint8Array.of(0x93, ...new TextEncoder().encode("NUMPY"), 1, 0, 118, 0); // version 1.0, and the header's length
  const header = `{'descr': '${type}', 'fortran_order': False, 'shape': (${shape.join(", ")},), }`.padEnd(117) + "\n";
  download(picture, ".npy", new Blob([start, header, numbers]));
}
