// @ts-check
// The text round a picture: its type, what is not finite, its scale and the key to its lines.
import { LINES, MARKS, paletteOf } from "./colours.js";
import { keepChildren, make, partOf, setText } from "./dom.js";
import { spellEnds } from "./scale.js";

/** @param {Element} parent @param {{text: string, colour: string}[]} chips */
function showChips(parent, chips) {
  keepChildren(parent, chips.length, () => make("span")).forEach((chip, i) => {
    setText(chip, chips[i].text);
    chip.style.setProperty("--colour", chips[i].colour);
  });
}

/** @param {HTMLElement} card @param {import("./picture.js").Picture} picture one that has been measured */
export function showCaption(card, picture) {
  const { label, note, kind, channel, labels } = picture.format, empty = picture.values.length === 0;
  const nameOf = (/** @type {number} */ c) => labels?.[c] ?? `channel ${c}`;
  setText(partOf(card, "label"), channel < 0 ? label : `${label} · ${nameOf(channel)}`);
  setText(partOf(card, "note"), note || (empty ? "no elements" : ""));
  for (const button of ["pick", "save-png", "save-npy"]) partOf(card, button).hidden = empty;

  const counts = /** @type {[keyof typeof MARKS, number][]} */ (Object.entries(picture.counts)).filter(([, count]) => count > 0);
  showChips(partOf(card, "flags"), counts.map(([mark, count]) => ({ text: `${count} ${MARKS[mark].name}`, colour: `rgb(${MARKS[mark].colour})` })));

  const lines = kind === "plot" && (picture.drawn.length > 1 || labels) ? picture.drawn : [];
  const axes = kind === "scatter" && labels ? [{ text: `${labels[1]} against ${labels[0]}`, colour: LINES[0] }] : [];
  showChips(partOf(card, "key"), [...lines.map((c) => ({ text: nameOf(c), colour: LINES[c] })), ...axes]);

  partOf(card, "legend").hidden = empty || (kind === "scatter" ? channel < 0 : kind === "plot" || picture.inColour);
  const [low, high] = spellEnds(picture.range.map((end) => end / picture.one));
  setText(partOf(card, "low"), low);
  setText(partOf(card, "high"), high);
  const ramp = new ImageData(new Uint8ClampedArray(paletteOf(picture.format).buffer), 256);
  /** @type {HTMLCanvasElement} */ (partOf(card, "ramp")).getContext("2d")?.putImageData(ramp, 0, 0);
}
