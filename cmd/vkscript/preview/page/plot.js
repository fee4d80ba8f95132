// @ts-check
// Draws line plots. Where many points share a column of the screen, the column spans them all, so no spike is lost.
import { LINES, markOf } from "./colours.js";
import { Chart, ring } from "./scale.js";

/** @typedef {import("./view.js").Scene} Scene */
/** @typedef {import("./view.js").Place} Place */

/** @param {Scene} scene */
const chartOf = ({ picture, size, camera }) => new Chart(size, [0, Math.max(1, picture.format.width - 1)], picture.range, camera, { finestX: 1 });

/** @param {CanvasRenderingContext2D} context @param {Scene} scene @param {Chart} chart @param {number} channel */
function drawLine(context, { picture: { values, format }, size }, chart, channel) {
  const first = Math.max(0, Math.floor(chart.x.value(chart.left))), last = Math.min(format.width - 1, Math.ceil(chart.x.value(chart.right)));
  const spacing = chart.x.place(1) - chart.x.place(0), perColumn = Math.max(1, Math.floor(1 / spacing));
  const level = (/** @type {number} */ value) => Math.max(-1e5, Math.min(1e5, chart.y.place(value))); // a canvas drops huge paths
  const path = new Path2D();
  let joined = false;
  for (let start = first; start <= last; start += perColumn) {
    const across = chart.x.place(start), end = Math.min(last + 1, start + perColumn);
    let least = Infinity, most = -Infinity, notFinite = 0;
    for (let i = start; i < end; i++) {
      const value = values[i * format.channels + channel];
      if (value - value !== 0) notFinite = value;
      else {
        if (value < least) least = value;
        if (value > most) most = value;
      }
    }
    if (notFinite !== 0) {
      context.fillStyle = `rgb(${markOf(notFinite)})`;
      context.fillRect(across - 1, 0, 2, size.height);
    }
    if (least <= most) {
      if (!joined) path.moveTo(across, level(least));
      path.lineTo(across, level(least));
      path.lineTo(across, level(most));
      context.fillStyle = LINES[channel];
      if (spacing > 12) context.fillRect(across - 2, level(least) - 2, 4, 4);
    }
    joined = least <= most;
  }
  Object.assign(context, { strokeStyle: LINES[channel], lineWidth: 1.5, lineJoin: "round", lineCap: "round" });
  context.stroke(path);
}

/** @type {import("./view.js").Painter} */
export const plot = {
  fit: () => ({ x: 0, y: 0, scale: 1 }),
  closest: ({ format }) => Math.max(1, format.width / 4),

  draw(context, scene) {
    const chart = chartOf(scene);
    chart.draw(context, () => scene.picture.drawn.forEach((channel) => drawLine(context, scene, chart, channel)));
  },

  locate(scene, { x, y }) {
    const chart = chartOf(scene);
    return { x: Math.max(0, Math.min(scene.picture.format.width - 1, Math.round(chart.x.value(x)))), y: chart.y.value(y) };
  },

  pick: (scene, place) => plot.locate(scene, place).x,

  highlight(context, scene, point) {
    const chart = chartOf(scene), { values, drawn, format } = scene.picture;
    for (const channel of drawn) ring(context, chart.x.place(point), chart.y.place(values[point * format.channels + channel]), 4);
  },
};
