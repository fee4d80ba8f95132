// @ts-check
// The page's status, its buttons, and the list of views.
import { acknowledgeRound, ask, connect } from "./connection.js";
import { byId, setText } from "./dom.js";
import { followKeys } from "./keys.js";
import { showParams } from "./params.js";
import { showProfile } from "./profile.js";
import { showTrace } from "./trace.js";
import { View } from "./view.js";

/** @typedef {import("./connection.js").Status} Status */

/** @type {Map<string, View>} */
const views = new Map();
/** @type {Status | undefined} */
let status;
let connected = false;
let roundsDrawn = 0;

/** @param {string} name */
function viewNamed(name) {
  let view = views.get(name);
  if (!view) {
    view = new View(name);
    views.set(name, view);
    byId("views").append(view.element);
    showStatus();
  }
  return view;
}

/** Lays the views out in a grid, where the first takes up the cells left over. */
function arrange() {
  const columns = Math.min(3, Math.ceil(Math.sqrt(views.size)) || 1);
  const rows = Math.ceil(views.size / columns);
  byId("views").style.setProperty("--columns", String(columns));
  byId("views").style.setProperty("--lead-rows", String(Math.min(rows, 1 + rows * columns - views.size)));
}

/** @param {Status} status */
function stateOf({ ended, error, looping, paused, halted }) {
  if (ended) return error ? "failed" : "ended";
  if (!connected) return "disconnected";
  if (error) return "error";
  if (!looping) return "idle";
  return halted ? "paused" : paused ? "pausing" : "running";
}

/** @param {Status} status */
function noticeOf({ ended, error, looping, paused, outdated, pointers, views }) {
  if (ended) return error ? "The program has ended with this error." : "The program has ended. These are its last pictures.";
  if (!connected) return "The program has been killed, or cannot be reached. The page goes on if it answers again.";
  if (looping && paused && outdated) return "The pictures are from before this change. Step or resume to see it.";
  const unknown = views && pointers?.find((name) => !views.includes(name));
  return unknown ? `vk.pointer asks for '${unknown}', but no picture has that name.` : "";
}

/** @param {Status} status */
function hintOf({ pointers, keys }) {
  const moving = matchMedia("(pointer: coarse)").matches
    ? "pinch to zoom and move · tap for a value"
    : `scroll to zoom · ${pointers ? "drag to steer · right-drag or Shift-drag to move" : "drag to move · double-click to fit"}`;
  return keys && keys.length <= 12 ? `${moving} · keys: ${keys.join(" ")}` : moving;
}

/** @param {number} nanoseconds */
function duration(nanoseconds) {
  if (nanoseconds === 0) return "–";
  const [scale, unit] = nanoseconds < 999_500 ? [1e3, "µs"] : nanoseconds < 999_500_000 ? [1e6, "ms"] : [1e9, "s"];
  return `${(nanoseconds / scale).toPrecision(3)} ${unit}`;
}

function showStatus() {
  if (!status) return;
  const live = connected && !status.ended, notice = noticeOf(status);
  const texts = {
    title: status.title || "vkscript", state: stateOf(status), pause: status.paused ? "Resume" : "Pause",
    notice, error: status.error, reload: live ? status.reload : "", hint: hintOf(status),
    "frame-time": duration(status.timing.frame), "device-time": duration(status.timing.device),
  };
  for (const [id, text] of Object.entries(texts)) setText(byId(id), text);
  document.title = `${status.title} · vkscript`;
  byId("state").className = texts.state;
  byId("notice").hidden = !notice;
  byId("error").hidden = !status.error;
  byId("controls").hidden = !status.params;
  for (const id of ["pause", "step"]) byId(id).toggleAttribute("disabled", !live || !status.looping);
  byId("params").toggleAttribute("disabled", !live);
  showParams(byId("params"), status.params ?? []);
  showProfile(byId("profile"), status.profile);
  for (const [name, view] of views) view.setLive(live, live && !!status.pointers?.includes(name));
  arrange();
}

/** @param {Status} latest */
function takeStatus(latest) {
  [status, connected] = [latest, true];
  for (const [name, view] of views) {
    if (latest.views?.includes(name)) continue;
    view.remove();
    views.delete(name);
  }
  showStatus();
}

/** @param {import("./trace.js").Trace | null} trace null closes it */
function takeTrace(trace) {
  for (const [name, view] of views) view.change({ traced: name === trace?.picture ? trace.point : -1 });
  byId("trace").hidden = !trace;
  if (!trace) return;
  const place = views.get(trace.picture)?.picture?.placeOf(trace.point);
  showTrace(place ? `${trace.picture} at ${place}` : trace.picture, trace.summary, trace.rows);
  byId("trace").scrollIntoView({ block: "nearest" });
}

/** Takes one round of pictures for each screen refresh at most, and none while the tab is hidden. */
function refresh() {
  requestAnimationFrame(refresh);
  acknowledgeRound();
  let fresh = false;
  for (const view of views.values()) fresh = view.draw() || fresh;
  if (fresh) roundsDrawn++;
}

byId("pause").onclick = () => ask({ do: status?.paused ? "resume" : "pause" });
byId("close-trace").onclick = () => takeTrace(null);
byId("step").onclick = () => ask({ do: "step" });
followKeys(() => ([...views.values()].some((view) => view.pointer) && status?.keys) || []);

window.onresize = showStatus; // text boxes find their new height

let countedFrom = performance.now();
setInterval(() => {
  const now = performance.now();
  setText(byId("shown"), `${Math.round((1000 * roundsDrawn) / (now - countedFrom))} fps`);
  [roundsDrawn, countedFrom] = [0, now];
}, 1000);

connect({
  status: takeStatus,
  trace: takeTrace,
  round(pictures) {
    for (const picture of pictures) viewNamed(picture.format.name).show(picture);
  },
  frames(count) {
    byId("timing").hidden = false;
    setText(byId("frames"), String(count - 1));
  },
  lost() {
    connected = false;
    showStatus();
  },
});
refresh();
