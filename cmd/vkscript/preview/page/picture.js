// @ts-check
// A picture's numbers: decoding them, finding their range and spelling them out.

/**
 * @typedef {object} Format as panel.Format
 * @property {string} name
 * @property {string} label
 * @property {"image" | "heatmap" | "plot" | "scatter"} kind
 * @property {keyof typeof ARRAYS} scalar
 * @property {number} unit
 * @property {boolean} srgb
 * @property {{name: string, count: number, position: number}[] | null} axes
 * @property {number} width
 * @property {number} height
 * @property {number} channels
 * @property {number} padding
 * @property {number} channel
 * @property {[number, number] | null} range
 * @property {string[] | null} labels
 * @property {string} note
 */

const ARRAYS = {
  i8: Int8Array, u8: Uint8Array, i16: Int16Array, u16: Uint16Array, i32: Int32Array, u32: Uint32Array,
  i64: BigInt64Array, u64: BigUint64Array, f16: Uint16Array, bf16: Uint16Array, f32: Float32Array, f64: Float64Array,
};

const HALVES = Float32Array.from({ length: 1 << 16 }, (_, bits) => {
  const exponent = (bits >> 10) & 31, fraction = (bits & 1023) / 1024, sign = bits >> 15 ? -1 : 1;
  if (exponent === 31) return fraction ? NaN : sign * Infinity;
  return sign * (exponent ? 1 + fraction : fraction) * 2 ** (Math.max(exponent, 1) - 15);
});

/** @param {Format["scalar"]} scalar @param {ArrayLike<number> | ArrayLike<bigint>} stored @returns {ArrayLike<number>} */
function decode(scalar, stored) {
  const numbers = /** @type {ArrayLike<number>} */ (stored);
  if (scalar === "i64" || scalar === "u64") return Float64Array.from(numbers, Number);
  if (scalar !== "f16" && scalar !== "bf16") return numbers;
  const floats = new Float32Array(stored.length), bits = new Uint32Array(floats.buffer);
  if (scalar === "f16") for (let i = 0; i < floats.length; i++) floats[i] = HALVES[numbers[i]];
  else for (let i = 0; i < bits.length; i++) bits[i] = numbers[i] << 16;
  return floats;
}

/** From a normalized format's stored number to the script's. @param {number} stored @param {number} unit */
const normalize = (stored, unit) => Math.max(stored / unit, -1);

/** @param {number} level of sRGB, from 0 to 1 */
const withoutGamma = (level) => (level <= 0.04045 ? level / 12.92 : ((level + 0.055) / 1.055) ** 2.4);

export class Picture {
  measured = false;
  /** The values at the two ends of the scale. */
  range = [0, 1];
  /** The ranges of a scatter plot's x and y. @type {number[][]} */
  extent = [];
  /** As far as they have been measured. */
  allFinite = true;
  counts = { nan: 0, above: 0, below: 0 };
  /** The indices of the drawn values that are counted there. */
  notFinite = new Uint32Array();

  /** @param {Format} format @param {ArrayBuffer} bytes */
  constructor(format, bytes) {
    const { kind, scalar, unit, channel, channels, padding } = format;
    this.format = format;
    this.isChart = kind === "plot" || kind === "scatter";
    this.stored = new ARRAYS[scalar](bytes);
    const decoded = decode(scalar, this.stored);
    this.values = unit && this.isChart ? Float64Array.from(decoded, (stored) => normalize(stored, unit)) : decoded;
    /** What stands for 1 in values. Images keep their stored numbers, which are quicker to colour. */
    this.one = unit && !this.isChart ? unit : 1;
    /** The channels that hold something, and those of them that are drawn. */
    this.held = Array.from({ length: channels - padding }, (_, c) => c);
    this.drawn = channel < 0 ? this.held : [channel];
    this.inColour = kind === "image" && this.drawn.length > 1;
  }

  /** The range that a format has of itself, or null. */
  usualRange() {
    const { unit, scalar, kind } = this.format;
    if (unit && kind === "image") return [scalar.startsWith("i") ? -1 : 0, 1];
    if (this.inColour && scalar.includes("f")) return [0, 1];
    return this.inColour && scalar === "u8" ? [0, 255] : null;
  }

  /** Finds the ranges, and what is not finite. Only pictures that get drawn pay for it. */
  measure() {
    if (this.measured) return;
    this.measured = true;
    const { range, scalar, kind } = this.format;
    const fixed = kind === "scatter" ? null : range ?? this.usualRange();
    const found = fixed && !scalar.includes("f") ? [] : this.extremes(this.drawn);
    this.range = fixed ? fixed.map((end) => end * this.one) : found;
    if (kind === "scatter") this.extent = [0, 1].map((channel) => range ?? this.extremes([channel]));
    if (!this.allFinite) this.findNotFinite(kind === "scatter" ? [...new Set([0, 1, ...this.drawn])] : this.drawn);
  }

  /** The least and the greatest finite value. @param {number[]} channels */
  extremes(channels) {
    const { values, format } = this;
    const [starts, stride] = channels.length === format.channels ? [[0], 1] : [channels, format.channels];
    let low = Infinity, high = -Infinity;
    for (const first of starts) for (let i = first; i < values.length; i += stride) {
      const value = values[i];
      if (value - value !== 0) this.allFinite = false;
      else {
        if (value < low) low = value;
        if (value > high) high = value;
      }
    }
    return low <= high ? [low, high] : [0, 1];
  }

  /** @param {number[]} channels */
  findNotFinite(channels) {
    const { values, format, counts } = this, found = new Uint32Array(values.length);
    let total = 0;
    for (const first of channels) for (let i = first; i < values.length; i += format.channels) {
      const value = values[i];
      if (value - value === 0) continue;
      counts[value > 0 ? "above" : value < 0 ? "below" : "nan"]++;
      found[total++] = i;
    }
    this.notFinite = found.subarray(0, total);
  }

  /** The number that the script reads, in enough digits to tell it from any other. @param {number} index */
  exact(index) {
    const value = this.values[index], { unit, srgb } = this.format;
    if (srgb && index % 4 < 3) return String(Number(withoutGamma(Number(this.stored[index]) / unit).toPrecision(3)));
    if (unit) return String(Number(normalize(Number(this.stored[index]), unit).toFixed(unit > 255 ? 5 : 3)));
    if (Object.is(value, -0)) return "-0";
    if (!(this.values instanceof Float32Array)) return String(this.stored[index]);
    for (let digits = 1; digits <= 9; digits++) {
      const short = Number(value.toPrecision(digits));
      if (Math.fround(short) === value) return String(short);
    }
    return String(value);
  }

  /** @param {number} point */
  placeOf(point) {
    const { kind, width } = this.format, column = point % width, row = Math.floor(point / width);
    return this.isChart ? `position ${point}` : kind === "image" ? `x ${column}, y ${row}` : `row ${row}, column ${column}`;
  }

  /** Where a point is, and every channel of it. @param {number} point */
  describe(point) {
    const { channels, labels } = this.format;
    const values = this.held.map((c) => (labels ? `${labels[c]} ` : "") + this.exact(point * channels + c));
    return `${this.placeOf(point)}: ${values.join(", ")}`;
  }
}
