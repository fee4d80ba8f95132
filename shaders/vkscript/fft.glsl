// What the generated kernels of a Fourier transform share: complex numbers, roots of unity and the two ends of a pass.
// runtime/internal/fft sets the FFT_ macros, and runtime/array/fft_passes.go the rest:
//
//   source, result, spectrum   ports; the last is a convolution's filter
//   line_count, inner_count    of lines in the whole pass, and of columns
//   point_count                the length of the complex transform, even where a convolution stands in for it
//   in_count, out_count        the lengths of the axis that is read, and of that which is written
//   half_step                  pi / (4 point_count)
//   in_sign, out_sign          factors of the imaginary parts: an inverse transform conjugates twice
//   out_scale                  a factor of the result

#if FFT_DOUBLE
#include <vkscript/math_f64.glsl>
#define Complex dvec2
#else
#include <vkscript/math_f32.glsl>
#define Complex vec2
#endif

#define READ_COMPLEX 0
#define READ_REAL 1
#define READ_PAIRS 2
#define READ_HALF_MIRRORED 3
#define READ_HALF_TO_PAIRS 4
#define READ_PAIRS_TO_HALF 5
#define READ_CHIRP 6
#define WRITE_REAL 1
#define WRITE_PAIRS 2

Complex times(Complex a, Complex b) { return Complex(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }
Complex squared(Complex a) { return Complex(a.x * a.x - a.y * a.y, 2.0 * a.x * a.y); }
Complex times_minus_i(Complex a) { return Complex(a.y, -a.x); }
Complex conjugate(Complex a) { return Complex(a.x, -a.y); }

// exp(-i angle), up to an eighth of a turn.
Complex small_root(Real angle) { return conjugate(vk_sin_cos_near_zero(angle).yx); }

// exp(-2 pi i k / n), where quarter_step is pi / (2 n). Whole quarter turns are taken out in integers, with no rounding.
Complex root(int k, int n, Real quarter_step) {
    // Adding 1.5 * 2^23 rounds to a whole number, and leaves it in the low bits.
    int quarters = floatBitsToInt(float(k) * (float(quarter_step) * 2.54647899) + 12582912.0) - 0x4b400000;
    Complex w = small_root(Real(4 * k - quarters * n) * quarter_step);
    w = (quarters & 1) == 0 ? w : times_minus_i(w);
    return (quarters & 2) == 0 ? w : -w;
}

// exp(-pi i k / point_count)
Complex half_root(uint k) { return root(int(k), int(2 * point_count), half_step); }

// A number near zero that equals a b modulo 2 point_count, for b up to 2^15. The integer products may wrap.
int reduced_product(int a, int b) {
    int turns = floatBitsToInt(float(a) * float(b) * (float(half_step) * 0.636619747) + 12582912.0) - 0x4b400000;
    return a * b - turns * int(2 * point_count);
}

// exp(-pi i k^2 / point_count)
Complex chirp(uint position) {
    int k = int(position);
#if FFT_LENGTH <= 65536
    return half_root(reduced_product(k, k));
#else
    return half_root(reduced_product(reduced_product(k, k >> 15), 32768) + reduced_product(k, k & 32767));
#endif
}

// From points k and point_count - k of the spectrum of pairs of reals, twice point k of that of the reals.
// On conjugates it is its own inverse. The turn is half_root(k).
Complex untangled(Complex own, Complex partner, Complex turn) {
    return own + conjugate(partner) + times_minus_i(times(own - conjugate(partner), turn));
}

// Lines past the last read the last again, so that loads need no branch, and write nothing.
struct Line {
    uint outer, number, inner;
    bool exists;
};

Line locate(uint line_in_group) {
    uint line = gl_WorkGroupID.x * FFT_GROUP_LINES + line_in_group, inner = 0;
    bool exists = line < line_count;
    line = min(line, line_count - 1);
#if FFT_COLUMNS
    inner = line % inner_count;
    line /= inner_count;
#endif
    uint per_transform = FFT_READ == READ_PAIRS_TO_HALF ? out_count : FFT_LENGTH / FFT_LINE;
    return Line(line / per_transform, line % per_transform, inner, exists);
}

Complex complex_of(Real parts[2]) { return Complex(parts[0], parts[1]); }

// A point past those that were given is zero. The last is read in its stead, so that loads need no branch.
bool is_given(uint point) { return FFT_PADDED == 0 || point < in_count; }
uint readable(uint point) { return FFT_PADDED == 1 ? min(point, in_count - 1) : point; }

#if FFT_READ == READ_REAL || FFT_READ == READ_PAIRS
Real given_real(Line line, uint point) {
    Real value = source_get(Place(line.outer, readable(point), line.inner));
    return is_given(point) ? value : Real(0);
}
#elif FFT_READ != READ_CHIRP
Complex given_complex(Line line, uint point) {
    Complex value = complex_of(source_get2(Place(line.outer, readable(point), 2 * line.inner)));
    return is_given(point) ? value : Complex(0);
}
#endif

// The turn is half_root(point) for the modes that untangle.
Complex load(Line line, uint point, Complex turn) {
#if FFT_READ == READ_COMPLEX
    return given_complex(line, point) * Complex(1, in_sign);
#elif FFT_READ == READ_REAL
    return Complex(given_real(line, point), 0);
#elif FFT_READ == READ_PAIRS && (FFT_PADDED || FFT_COLUMNS)
    return Complex(given_real(line, 2 * point), given_real(line, 2 * point + 1));
#elif FFT_READ == READ_PAIRS
    return complex_of(source_get2(AT2(line.outer, 2 * point)));
#elif FFT_READ == READ_HALF_MIRRORED
    Complex value = given_complex(line, min(point, point_count - point));
    return Complex(value.x, point == 0 ? Real(0) : 2 * point < point_count ? -value.y : value.y);
#elif FFT_READ == READ_HALF_TO_PAIRS
    // The two ends of the spectrum of reals are real, whatever was given.
    Complex own = given_complex(line, point), partner = given_complex(line, point_count - point);
    return untangled(Complex(own.x, point == 0 ? Real(0) : -own.y), Complex(partner.x, point == 0 ? Real(0) : -partner.y), turn);
#elif FFT_READ == READ_PAIRS_TO_HALF
    uint own = point == point_count ? 0 : point, partner = point == 0 ? 0 : point_count - point;
    return untangled(given_complex(line, own), given_complex(line, partner), turn);
#else
    uint away = min(point, FFT_LENGTH - point);
    return away < point_count ? conjugate(chirp(away)) : Complex(0);
#endif
}

#if FFT_CHIRP_IN
Complex load_chirped(Line line, uint point) {
    uint inside = min(point, point_count - 1);
    Complex value = times(load(line, inside, half_root(inside)), chirp(inside));
    return point < point_count ? value : Complex(0);
}
#endif

#if FFT_CONVOLVES
// The conjugate makes the forward stages that follow an inverse transform.
Complex filtered(Complex value, uint point) { return conjugate(times(value, complex_of(spectrum_get2(AT1(2 * point))))); }
#endif

void store(Line line, uint point, Complex value) {
    uint first = FFT_WRITE == WRITE_PAIRS ? 2 * point : point;
    if (FFT_CROPPED == 1 && first >= out_count) return;
#if FFT_CHIRP_OUT
    value = times(conjugate(value), chirp(point));
#endif
    value *= Complex(out_scale, FFT_WRITE == WRITE_PAIRS ? -out_scale : out_scale * out_sign);
    Index columns = FFT_COLUMNS == 1 ? inner_count : 1, at = (Index(line.outer) * out_count + first) * columns + line.inner;
#if FFT_WRITE == WRITE_REAL
    result_put(AT1(at), value.x);
#elif FFT_WRITE == WRITE_PAIRS && FFT_COLUMNS
    result_put(AT1(at), value.x);
    result_put(AT1(at + columns), value.y);
#else
    result_put2(AT1(FFT_WRITE == WRITE_PAIRS ? at : 2 * at), value.x, value.y);
#endif
}
