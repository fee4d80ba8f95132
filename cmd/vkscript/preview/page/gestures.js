// @ts-check
// What a mouse, a pen or fingers do on a picture: point, steer the script, move and zoom.

/** @typedef {import("./view.js").Place} Place */

/** @param {Place[]} places @returns {Place} */
const middleOf = ([a, b = a]) => ({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 });

/** @param {Place[]} places */
const spreadOf = ([a, b]) => (b ? Math.max(1, Math.hypot(a.x - b.x, a.y - b.y)) : 1);

/** @param {import("./view.js").View} view */
export function followGestures(view) {
  const { canvas } = view;
  /** The pointers that are down. @type {Map<number, Place>} */
  const pressed = new Map();
  let steering = false;

  /** @param {MouseEvent} event @returns {Place} */
  const placeOf = ({ clientX, clientY }) => {
    const box = canvas.getBoundingClientRect();
    return { x: clientX - box.x, y: clientY - box.y };
  };
  const stopSteering = (/** @type {Place} */ place) => {
    if (steering) view.steer(place, false);
    steering = false;
  };

  canvas.onpointerdown = (event) => {
    const place = placeOf(event);
    canvas.setPointerCapture(event.pointerId);
    pressed.forEach(stopSteering); // a second finger begins a pinch
    pressed.set(event.pointerId, place);
    view.change({ pointer: place });
    if (view.picking) return view.traceAt(place);
    steering = view.steered && pressed.size === 1 && event.button === 0 && !event.shiftKey && view.covers(place);
    if (steering) view.steer(place, true);
  };

  canvas.onpointermove = (event) => {
    const place = placeOf(event), before = [...pressed.values()];
    if (pressed.has(event.pointerId)) pressed.set(event.pointerId, place);
    const after = [...pressed.values()];
    if (steering || (view.steered && after.length === 0 && view.covers(place))) view.steer(place, steering);
    else if (after.length > 0) view.moveCamera(middleOf(before), middleOf(after), spreadOf(after) / spreadOf(before));
    view.change({ pointer: place });
  };

  canvas.onpointerup = canvas.onpointercancel = (event) => {
    stopSteering(pressed.get(event.pointerId) ?? placeOf(event));
    pressed.delete(event.pointerId);
  };

  // A finger leaves as soon as it is lifted, and the value that it tapped should stay.
  canvas.onpointerleave = ({ pointerType }) => {
    if (pointerType !== "touch") view.change({ pointer: null });
  };

  canvas.onwheel = (event) => {
    event.preventDefault();
    const place = placeOf(event);
    view.moveCamera(place, place, 2 ** (-event.deltaY / (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 240 : 6)));
  };

  canvas.ondblclick = () => {
    if (!view.steered) view.change({ camera: null });
  };
  canvas.oncontextmenu = (event) => {
    if (view.steered) event.preventDefault(); // the right button moves the picture
  };
  // The style sheet lets a finger scroll the page. Two are a pinch.
  canvas.addEventListener("touchmove", (event) => event.touches.length > 1 && event.preventDefault(), { passive: false });
}
