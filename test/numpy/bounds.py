"""What a right result may be: for each element, the least and the greatest value.

A device's exp, or its order of summing, may differ from NumPy's, and a later comparison or sort can turn that into
any difference at all. So no one tolerance is both tight and safe. Each step instead carries bounds forward: they
coincide where there is one right answer, and cover the whole type where any answer is right.
"""

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import dtypes
from dtypes import FLOATS

Array = np.ndarray
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Bounds:
    """Floats are held as float64. NaN in both means NaN, and -inf to inf means anything, NaN too."""

    type: str
    low: Array
    high: Array

    @property
    def shape(self) -> Shape:
        return self.low.shape

    @property
    def inexact(self) -> Array:
        return self.low < self.high

    @property
    def unknown(self) -> Array:
        least, greatest = _limits(self.type)
        return (self.low == least) & (self.high == greatest)

    def moved(self, function: Callable[[Array], Array]) -> "Bounds":
        """Applies a function that only rearranges elements, or that never falls as they rise."""
        return Bounds(self.type, function(self.low), function(self.high))

    def copy(self) -> "Bounds":
        """Returns them as a new buffer has them: row-major, with one axis at least."""
        return self.moved(lambda x: np.array(x, order="C", ndmin=1))

    def assign(self, source: "Bounds") -> None:
        self.low[...], self.high[...] = source.low, source.high

    def unless(self, unknown: Any) -> "Bounds":
        least, greatest = _limits(self.type)
        return Bounds(self.type, np.where(unknown, least, self.low), np.where(unknown, greatest, self.high))

    def admits(self, got: Array) -> Array:
        return (self.low <= got) & (got <= self.high) | np.isnan(got) & (np.isnan(self.low) | self.unknown)


def _limits(type_: str) -> Array:
    if type_ in FLOATS:
        return np.array([-np.inf, np.inf])
    info = np.iinfo(dtypes.stored(type_))
    return np.array([info.min, info.max], info.dtype)


def exact(type_: str, values: Any) -> Bounds:
    if type_ in FLOATS:
        held = dtypes.rounded(np.array(values, np.float64, ndmin=1), type_)
    else:
        held = np.array(values, ndmin=1).astype(dtypes.stored(type_))
    return Bounds(type_, held, held.copy())


def epsilon(type_: str) -> float:
    """A unit in the last place of 1, in the type that a device computes this one in."""
    return 2.0 ** (1 - dtypes.DIGITS[dtypes.widened(type_)])


def floats(type_: str, low: Array, high: Array, slack: Any = 0.0) -> Bounds:
    """Rounds real bounds to a type, after widening them by the error that the step may have."""
    low, high = np.where(np.isfinite(low), low - slack, low), np.where(np.isfinite(high), high + slack, high)
    tiny = np.finfo(dtypes.stored(dtypes.widened(type_))).tiny  # below it, a device may give zero
    low, high = np.where((low > 0) & (low < tiny), 0, low), np.where((-tiny < high) & (high < 0), 0, high)
    if dtypes.bits(type_) == 16:  # it may be rounded to f32 on the way
        low, high = np.minimum(low, dtypes.rounded(low, "f32")), np.maximum(high, dtypes.rounded(high, "f32"))
    low, high = dtypes.rounded(low, type_), dtypes.rounded(high, type_)
    settled = np.isfinite(low) & np.isfinite(high) | (low == high) | np.isnan(low) & np.isnan(high)
    return Bounds(type_, low, high).unless(~settled)


def cast(x: Bounds, type_: str) -> Bounds:
    if x.type == type_:
        return x
    if type_ in FLOATS:
        low, high = x.low.astype(np.float64), x.high.astype(np.float64)
        if x.type in FLOATS:
            return floats(type_, low, high)
        size = np.maximum(abs(low), abs(high))
        return floats(type_, low, high, np.where(size > 2.0**53, size * 2.0**-52, 0)).unless(x.unknown)
    if x.type not in FLOATS:
        return exact(type_, x.low).unless(x.inexact)
    least, greatest = map(float, _limits(type_))
    fits = (x.low >= least) & (x.high < greatest)
    return Bounds(type_, *(np.where(fits, end, 0).astype(dtypes.stored(type_)) for end in (x.low, x.high))).unless(~fits)


def operand(x: Bounds, type_: str) -> Bounds:
    """Converts an operand. An integer that the float cannot hold may be rounded first, or only with the result."""
    if x.type in FLOATS or type_ not in FLOATS:
        return cast(x, type_)
    return hull(cast(x, type_), cast(x, "f64"))


def hull(a: Bounds, b: Bounds) -> Bounds:
    either = Bounds(a.type, np.minimum(a.low, b.low), np.maximum(a.high, b.high))
    return either.unless(a.unknown | b.unknown | (np.isnan(a.low) != np.isnan(b.low)))


def _any(masks: list[Array]) -> Array:
    return functools.reduce(np.logical_or, masks)


def monotone(function: Callable[..., Array], *operands: Bounds, ulps: Any = 0.0, absolute: Any = 0.0) -> Bounds:
    """Applies a float function whose extremes lie where each operand is at one of its bounds."""
    type_ = operands[0].type
    ends = [(x.low, x.high) if x.inexact.any() else (x.low,) for x in operands]
    results = [function(*corner) for corner in itertools.product(*ends)]
    low, high = functools.reduce(np.minimum, results), functools.reduce(np.maximum, results)
    slack = np.nan_to_num((ulps * np.maximum(abs(low), abs(high)) + absolute) * epsilon(type_))
    maybe_nan = np.isnan(low) & _any([~np.isnan(result) for result in results])
    return floats(type_, low, high, slack).unless(maybe_nan | _any([x.unknown for x in operands]))


def integers(function: Callable[..., Array], *operands: Bounds) -> Bounds:
    return exact(operands[0].type, function(*(x.low for x in operands))).unless(_any([x.inexact for x in operands]))


def magnitude(x: Bounds) -> Array:
    return np.maximum(abs(x.low), abs(x.high))


def _has_zero(x: Bounds) -> Array:
    return (x.low <= 0) & (x.high >= 0)


def _multiply(a: Bounds, b: Bounds) -> Bounds:
    zero_or_not = a.inexact & _has_zero(a) & np.isinf(b.low) | b.inexact & _has_zero(b) & np.isinf(a.low)
    return monotone(np.multiply, a, b).unless(zero_or_not)


def _divide(a: Bounds, b: Bounds) -> Bounds:
    """Bounds do not keep the sign of a zero, and Vulkan promises nothing for the largest divisors."""
    return monotone(np.divide, a, b, ulps=3).unless(_has_zero(b) | np.isfinite(b.low) & (magnitude(b) > 2.0**126))


def _remainder(a: Bounds, b: Bounds) -> Bounds:
    quotient = _divide(cast(a, dtypes.widened(a.type)), cast(b, dtypes.widened(b.type)))
    near_a_jump = ~(np.floor(quotient.low) == np.floor(quotient.high)) | np.isinf(b.low)
    return monotone(np.mod, a, b, absolute=2 * (magnitude(a) + magnitude(b))).unless(near_a_jump)


def _c_power(a: Array, b: Array) -> Array:
    """NumPy takes a square root for an exponent of 0.5, which differs from C's pow at minus infinity."""
    return np.where(np.isneginf(a) & (b == 0.5), -a, np.power(a, b))


def _power(a: Bounds, b: Bounds) -> Bounds:
    logarithm = np.nan_to_num(np.maximum(abs(np.log2(abs(a.low))), abs(np.log2(abs(a.high)))), posinf=0)
    result = monotone(_c_power, a, b, ulps=8 + 4 * np.nan_to_num(magnitude(b), posinf=0) * (1 + logarithm))
    may_drop_nan = a.inexact & (a.low <= 1) & (a.high >= 1) & np.isnan(b.low) | b.inexact & _has_zero(b) & np.isnan(a.low)  # giving 1
    return result.unless(_has_zero(a) & (a.inexact | (b.low < 0)) | (a.low < 0) & b.inexact | may_drop_nan)


def _absolute(x: Bounds) -> Bounds:
    result = monotone(np.abs, x)
    return Bounds(x.type, np.where(_has_zero(x), 0, result.low), result.high).unless(x.unknown)


def _wave(function: Callable[[Array], Array], x: Bounds) -> Bounds:
    """Sine or cosine, whose slope is at most 1."""
    width = (x.high - x.low) / epsilon(x.type)
    return monotone(function, x, absolute=8 + 4 * magnitude(x) + width).unless(magnitude(x) > 1000)


# The errors are about those that Vulkan allows, in units in the last place.
_ON_FLOATS: dict[str, Callable[..., Bounds]] = {
    "*": _multiply,
    "/": _divide,
    "%": _remainder,
    "pow": _power,
    "abs": _absolute,
    "floor": lambda x: monotone(np.floor, x),
    "sqrt": lambda x: monotone(np.sqrt, x, ulps=3),
    "exp": lambda x: monotone(np.exp, x, ulps=4 + 2 * np.minimum(magnitude(x), 1000)),
    "log": lambda x: monotone(np.log, x, ulps=4, absolute=4),
    "tanh": lambda x: monotone(np.tanh, x, absolute=8),
    "sin": lambda x: _wave(np.sin, x),
    "cos": lambda x: _wave(np.cos, x),
}
_EXACT: dict[str, Callable[..., Array]] = {
    "+": np.add, "-": np.subtract, "*": np.multiply, "//": np.floor_divide, "%": np.mod, "pow": np.power,
    "negate": np.negative, "abs": np.abs, "min": np.minimum, "max": np.maximum,
    "&": np.bitwise_and, "|": np.bitwise_or, "^": np.bitwise_xor, "<<": np.left_shift, ">>": np.right_shift,
    "/": lambda a, b: (a - np.fmod(a, b)) // b,
}  # fmt: skip
COMPARISONS: dict[str, Callable[..., Array]] = {
    "<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal, "==": np.equal, "!=": np.not_equal,
}  # fmt: skip


def apply(name: str, *operands: Bounds) -> Bounds:
    """Applies an operator or a function of expressions to operands of one type."""
    if operands[0].type not in FLOATS:
        return integers(_EXACT[name], *operands)
    return _ON_FLOATS[name](*operands) if name in _ON_FLOATS else monotone(_EXACT[name], *operands)


def compare(symbol: str, a: Bounds, b: Bounds) -> Bounds:
    settled = ~(a.inexact | b.inexact) | (a.high < b.low) | (b.high < a.low)
    holds = COMPARISONS[symbol](a.low, b.low)
    return Bounds("u8", (holds & settled).astype(np.uint8), (holds | ~settled).astype(np.uint8))


def select(condition: Bounds, a: Bounds, b: Bounds) -> Bounds:
    def choose(mask: Array) -> Bounds:
        return Bounds(a.type, np.where(mask, a.low, b.low), np.where(mask, a.high, b.high))

    return hull(choose(condition.low), choose(condition.high))
