// @ts-check
// Draws scatter plots, dot by dot into pixels, which is quick for millions of them.
import { colourScale, pack, Sheet } from "./colours.js";
import { Chart, ring } from "./scale.js";

/** @typedef {import("./view.js").Scene} Scene */

const DOT = pack([255, 180, 84]);
/** How near the pointer a dot must be to be picked, in pixels. */
const REACH = 16;
const sheet = new Sheet();

/** One range for both axes makes the chart square, so that distances look true. @param {Scene} scene */
function chartOf({ picture, size, camera }) {
  const [xRange, yRange] = picture.extent;
  return new Chart(size, xRange, yRange, camera, { zoomsY: true, square: picture.format.range !== null });
}

/** @param {CanvasRenderingContext2D} context @param {Scene} scene @param {Chart} chart */
function drawDots(context, { picture, size, camera }, chart) {
  const { values, format: { width: count, channels, channel } } = picture, density = devicePixelRatio;
  const width = Math.ceil(size.width * density), height = Math.ceil(size.height * density), out = sheet.start(width, height);
  const crowding = count / camera.scale ** 2, colour = colourScale(picture);
  const side = Math.round(density * (crowding > 50_000 ? 1 : crowding > 2000 ? 2 : 4));
  for (let i = 0; i < values.length; i += channels) {
    const left = Math.round(chart.x.place(values[i]) * density - side / 2), top = Math.round(chart.y.place(values[i + 1]) * density - side / 2);
    if (!(left >= 0 && top >= 0 && left + side <= width && top + side <= height)) continue;
    const packed = channel < 0 ? DOT : colour(values[i + channel]);
    for (let y = top; y < top + side; y++) for (let x = left; x < left + side; x++) out[y * width + x] = packed;
  }
  context.drawImage(sheet.finish(), 0, 0, width / density, height / density);
}

/** @type {import("./view.js").Painter} */
export const scatter = {
  fit: () => ({ x: 0, y: 0, scale: 1 }),
  closest: () => 1e6,

  draw(context, scene) {
    const chart = chartOf(scene);
    chart.draw(context, () => drawDots(context, scene, chart));
  },

  locate(scene, { x, y }) {
    const chart = chartOf(scene);
    return { x: chart.x.value(x), y: chart.y.value(y) };
  },

  pick(scene, { x, y }) {
    const chart = chartOf(scene), { values, format: { channels } } = scene.picture;
    let nearest = -1, least = REACH ** 2;
    for (let i = 0; i < values.length; i += channels) {
      const distance = (chart.x.place(values[i]) - x) ** 2 + (chart.y.place(values[i + 1]) - y) ** 2;
      if (distance < least) [nearest, least] = [i / channels, distance];
    }
    return nearest;
  },

  highlight(context, scene, point) {
    const chart = chartOf(scene), { values, format: { channels } } = scene.picture;
    ring(context, chart.x.place(values[point * channels]), chart.y.place(values[point * channels + 1]), 5);
  },
};
