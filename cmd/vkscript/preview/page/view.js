// @ts-check
// One card on the page: its picture, zoom and pointer.
import { showCaption } from "./caption.js";
import { ask } from "./connection.js";
import { fromTemplate, partOf, setText } from "./dom.js";
import { followGestures } from "./gestures.js";
import { plot } from "./plot.js";
import { newRaster } from "./raster.js";
import { saveNPY, savePNG } from "./save.js";
import { scatter } from "./scatter.js";
import { Slices } from "./slices.js";

/** @typedef {import("./picture.js").Picture} Picture */
/** @typedef {import("./scale.js").Size} Size */
/** @typedef {{x: number, y: number}} Place */
/** Where a painter's origin lies on the canvas, and how much it is enlarged. @typedef {{x: number, y: number, scale: number}} Camera */
/** @typedef {{picture: Picture, size: Size, camera: Camera}} Scene */
/**
 * One way to draw a picture. A point is a position in the picture's flat list.
 * @typedef {object} Painter
 * @property {(picture: Picture, size: Size) => Camera} fit shows all of it
 * @property {(picture: Picture) => number} closest the greatest scale
 * @property {(context: CanvasRenderingContext2D, scene: Scene) => void} draw
 * @property {(scene: Scene, place: Place) => Place} locate from the canvas to the picture's own units
 * @property {(scene: Scene, place: Place) => number} pick the point at a place on the canvas, or -1
 * @property {(context: CanvasRenderingContext2D, scene: Scene, point: number) => void} highlight
 */

export class View {
  element = fromTemplate("view");
  canvas = /** @type {HTMLCanvasElement} */ (partOf(this.element, "canvas"));
  painter = plot;
  size = { width: 0, height: 0 };
  /** @type {Picture | null} */ picture = null;
  /** Null while the whole picture is fitted. @type {Camera | null} */ camera = null;
  /** @type {Place | null} */ pointer = null;
  /** The script reads this picture's pointer. */
  steered = false;
  /** The next press chooses a point to trace. */
  picking = false;
  /** The point whose trace is on show, or -1. */
  traced = -1;
  /** The picture has not been drawn yet. */
  fresh = false;
  needsDrawing = false;

  /** @param {string} name */
  constructor(name) {
    this.name = partOf(this.element, "name").textContent = this.canvas.ariaLabel = name;
    this.slices = new Slices(partOf(this.element, "axes"), name);
    this.resizes = new ResizeObserver(([{ contentRect: { width, height } }]) => this.change({ size: { width, height } }));
    this.resizes.observe(this.canvas);
    followGestures(this);
    partOf(this.element, "zoom").onclick = () => this.change({ camera: null });
    partOf(this.element, "pick").onclick = () => this.setPicking(!this.picking);
    partOf(this.element, "save-png").onclick = () => this.picture && savePNG(this.picture, this.canvas);
    partOf(this.element, "save-npy").onclick = () => this.picture && saveNPY(this.picture);
  }

  remove() {
    this.resizes.disconnect();
    this.element.remove();
  }

  /** @param {Partial<View>} fields */
  change(fields) {
    Object.assign(this, fields, { needsDrawing: true });
  }

  /** @param {boolean} live the program answers @param {boolean} steered */
  setLive(live, steered) {
    this.steered = this.element.classList.toggle("steered", steered);
    this.slices.list.toggleAttribute("disabled", !live);
    partOf(this.element, "pick").toggleAttribute("disabled", !live);
  }

  /** @param {boolean} picking */
  setPicking(picking) {
    this.picking = this.element.classList.toggle("picking", picking);
    setText(partOf(this.element, "pick"), picking ? "pick a point" : "trace");
  }

  /** @param {Place} place */
  traceAt(place) {
    const scene = this.scene(), point = scene ? this.painter.pick(scene, place) : -1;
    if (point < 0) return;
    ask({ do: "trace", name: this.name, point });
    this.setPicking(false);
  }

  /** @param {Picture} picture */
  show(picture) {
    const before = this.picture?.format, { kind, width, height } = picture.format;
    if (before?.kind !== kind) this.painter = kind === "plot" ? plot : kind === "scatter" ? scatter : newRaster();
    if (before?.kind !== kind || (kind !== "scatter" && (before.width !== width || before.height !== height))) this.camera = null;
    this.change({ picture, fresh: true });
  }

  /** @returns {Scene | null} */
  scene() {
    const { picture, size } = this;
    if (!picture?.values.length || !size.width || !size.height) return null;
    picture.measure();
    return { picture, size, camera: this.camera ?? this.painter.fit(picture, size) };
  }

  /** Brings what was at one place of the canvas to another, enlarged. @param {Place} from @param {Place} to @param {number} factor */
  moveCamera(from, to, factor) {
    const scene = this.scene();
    if (!scene) return;
    const { picture, size, camera } = scene;
    const scale = Math.min(camera.scale * factor, this.painter.closest(picture)), gain = scale / camera.scale;
    const moved = { scale, x: to.x - (from.x - camera.x) * gain, y: to.y - (from.y - camera.y) * gain };
    this.change({ camera: scale > this.painter.fit(picture, size).scale ? moved : null });
  }

  /** Whether a place is on the picture, and not beside it. @param {Place} place */
  covers(place) {
    const scene = this.scene();
    return !!scene && (scene.picture.isChart || this.painter.pick(scene, place) >= 0);
  }

  /** Gives the script the pointer. @param {Place} place @param {boolean} down */
  steer(place, down) {
    const scene = this.scene();
    ask({ do: "point", name: this.name, down, ...(scene && this.painter.locate(scene, place)) });
  }

  /** Draws if anything changed, and tells whether that was a new picture. */
  draw() {
    const { picture, fresh } = this;
    if (!this.needsDrawing || !picture) return false;
    this.needsDrawing = this.fresh = false;
    const scene = this.scene(), context = this.clearCanvas();
    if (fresh) {
      picture.measure();
      showCaption(this.element, picture);
      this.slices.show(picture.format);
    }
    if (scene) {
      this.painter.draw(context, scene);
      context.strokeStyle = "#6fdc9b";
      if (this.traced >= 0) this.painter.highlight(context, scene, this.traced);
      this.showPointer(context, scene);
      this.showZoom(scene);
    }
    return fresh;
  }

  clearCanvas() {
    const { canvas, size: { width, height } } = this;
    const pixels = { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) };
    if (canvas.width !== pixels.width || canvas.height !== pixels.height) Object.assign(canvas, pixels);
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, width, height);
    return Object.assign(context, { font: "11px ui-monospace, monospace", textBaseline: "middle" });
  }

  /** @param {CanvasRenderingContext2D} context @param {Scene} scene */
  showPointer(context, scene) {
    const point = this.pointer ? this.painter.pick(scene, this.pointer) : -1, readout = partOf(this.element, "readout");
    setText(readout, point < 0 ? "" : scene.picture.describe(point));
    if (!this.pointer || point < 0) return;
    readout.classList.toggle("lowered", this.pointer.y < 56); // out of the pointer's way
    context.strokeStyle = "#fff";
    this.painter.highlight(context, scene, point);
  }

  /** @param {Scene} scene */
  showZoom({ picture, size, camera }) {
    const button = partOf(this.element, "zoom");
    button.hidden = !this.element.classList.toggle("zoomed", this.camera !== null);
    setText(button, `×${(camera.scale / this.painter.fit(picture, size).scale).toFixed(1)} · fit`);
  }
}
