// Adds `count` rows of `width` floats to the rows of `target` that `slots` names. The sums are kept as integers, which give
// the same bits in any order.
//
// Each element of the target has WINDOWS of 64 bits, one for every 16 exponents. Pass 0 adds a value to its window, where
// it takes up to 39 bits and so leaves room for 2^24 of them. One more window has a bit for each sign of infinity, and a
// NaN sets both. Pass 1 adds the windows to the target.

const uint WINDOWS = 16;

#define WINDOW(number, element) LONG_AT(windows_buffer, (number) * (slot_count * width) + (element))

void add(Index element, uint bits) {
    uint exponent = bits >> 23 & 0xffu, fraction = bits & 0x7fffffu;
    if (exponent == 0xffu) {
        atomicOr(WINDOW(WINDOWS, element), uint64_t(fraction != 0 ? 3u : 1u << (bits >> 31)));
    } else if (bits << 1 != 0) {
        // A subnormal number has no leading 1, and the scale of the next exponent.
        uint64_t size = uint64_t(exponent == 0 ? 2 * fraction : fraction | 0x800000u) << exponent % 16;
        atomicAdd(WINDOW(exponent / 16, element), int(bits) < 0 ? 0 - size : size);
    }
}

float power_of_two(int exponent) { return intBitsToFloat(exponent + 127 << 23); }

void finish(Index element, Place place) {
    uint64_t windows[WINDOWS + 1], any = 0;
    FOR(k, WINDOWS + 1) windows[k] = WINDOW(k, element), any |= windows[k];
    if (any == 0) return;
    // The scale comes in two steps, since the lowest are too small for a float.
    precise float sum = 0;
    FOR(k, WINDOWS) sum += float(int64_t(windows[k])) * power_of_two(8 * int(k) - 75) * power_of_two(8 * int(k) - 75);
    uint infinities = uint(windows[WINDOWS]);
    if (infinities != 0) sum = uintBitsToFloat(infinities == 3 ? 0x7fc00000u : 0x7f800000u | infinities >> 1 << 31);
    target_put(place, before_get(place) + sum);
}

void main() {
    Index at = Index(gl_WorkGroupID.x) * GROUP + THREAD, row = width == 1 ? at : at / width, column = at - row * width;
    if (pass == 1 && row < slot_count) finish(at, AT2(row, column));
    if (pass == 1 || row >= count) return;
    uint slot = slots_get(AT1(row));
    if (slot < slot_count) add(slot * width + column, floatBitsToUint(values_get(AT2(row, column))));
}
