// @ts-check
// The WebSocket to vkscript.
import { Picture } from "./picture.js";

/**
 * @typedef {object} Status as panel.Status
 * @property {string} title
 * @property {string} error
 * @property {string} reload
 * @property {boolean} looping
 * @property {boolean} paused
 * @property {boolean} halted
 * @property {boolean} outdated
 * @property {boolean} ended
 * @property {{frame: number, device: number}} timing in nanoseconds
 * @property {import("./params.js").Param[] | null} params
 * @property {string[] | null} views
 * @property {string[] | null} pointers
 * @property {string[] | null} keys
 * @property {import("./profile.js").Table} profile
 */

/**
 * @typedef {object} Listener
 * @property {(status: Status) => void} status
 * @property {(trace: import("./trace.js").Trace) => void} trace
 * @property {(pictures: Picture[]) => void} round they are shown together
 * @property {(count: number) => void} frames
 * @property {() => void} lost the connection, with no word that the program has ended
 */

const RECONNECT_MS = 1000;

/** @type {WebSocket} */
let socket;
let roundsOwed = 0;

/** @param {{do: string, [field: string]: unknown}} request as preview.request */
export function ask(request) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(request));
}

/** Lets the server send another round of pictures, if it is waiting to. */
export function acknowledgeRound() {
  if (roundsOwed === 0) return;
  roundsOwed--;
  ask({ do: "drawn" });
}

/** @param {Listener} listener */
export function connect(listener) {
  /** @type {import("./picture.js").Format} */
  let format;
  /** @type {Picture[]} */
  const pictures = [];
  let ended = false;
  roundsOwed = 0;
  socket = new WebSocket(`ws://${location.host}${location.pathname}socket`);
  socket.binaryType = "arraybuffer";
  socket.onmessage = ({ data }) => {
    if (typeof data !== "string") return pictures.push(new Picture(format, data));
    const update = JSON.parse(data);
    if (update.picture) format = update.picture;
    if (update.trace) listener.trace(update.trace);
    if (update.status) {
      ended = update.status.ended;
      listener.status(update.status);
    }
    if (update.frames) listener.frames(update.frames);
    if (update.roundDone) {
      roundsOwed++;
      listener.round(pictures.splice(0));
    }
  };
  socket.onclose = () => {
    if (ended) return;
    listener.lost();
    setTimeout(connect, RECONNECT_MS, listener);
  };
}
