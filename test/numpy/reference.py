"""The library's calls other than elementwise ones, in NumPy and on bounds."""

from collections.abc import Callable
from typing import Any

import numpy as np

import bounds
import dtypes
from bounds import Array, Bounds, Shape
from dtypes import FLOATS


def _finite_magnitude(x: Bounds) -> Array:
    return np.nan_to_num(bounds.magnitude(x), posinf=0)


def _middle_and_radius(x: Bounds) -> tuple[Array, Array]:
    return x.low / 2 + x.high / 2, np.where(x.inexact, x.high / 2 - x.low / 2, 0)


def _summing_slack(type_: str, terms: int, total_magnitude: Array, *factors: Bounds) -> Array:
    """The error of a sum in any order. It is none where every partial sum is a small multiple of 1/16."""
    unit = bounds.epsilon(type_)
    slack = (4 + min(terms, 4096) / 4) * unit * total_magnitude
    if all(np.array_equal(x.low, x.high) and not (x.low * 16 % 1).any() for x in factors):
        slack = np.where(total_magnitude * 16 ** len(factors) * unit < 1, 0, slack)
    may_overflow = total_magnitude > np.finfo(dtypes.stored(dtypes.widened(type_))).max / 2
    return np.where(may_overflow, np.inf, slack)


def _add_up(x: Bounds, type_: str, terms: int, add: Callable[[Array], Array]) -> Bounds:
    """Applies a function each of whose results is a sum of some elements."""
    if type_ not in FLOATS:
        return bounds.exact(type_, add(x.low.astype(np.uint64))).unless(add(x.inexact.astype(np.int64)) > 0)
    slack = _summing_slack(type_, terms, add(_finite_magnitude(x)), x)
    return bounds.floats(type_, add(x.low), add(x.high), slack).unless((add(x.unknown * 1.0) > 0) | np.isinf(slack))


def _sum(x: Bounds, type_: str) -> Bounds:
    return _add_up(x, type_, x.shape[-1], lambda a: a.sum(-1))


def _mean(x: Bounds, type_: str) -> Bounds:
    return bounds.monotone(lambda total: total / x.shape[-1], _sum(bounds.cast(x, type_), type_), ulps=3)


def _variance(x: Bounds, type_: str) -> Bounds:
    """Moving the elements moves their standard deviation by no more than the moves' root mean square."""
    x = bounds.cast(x, type_)
    middle, radius = _middle_and_radius(x)
    unit, size = bounds.epsilon(type_), bounds.magnitude(x)
    deviation = middle.std(-1)
    moves = np.sqrt(((radius + (4 + np.sqrt(x.shape[-1])) * unit * size) ** 2).mean(-1))
    low, high = np.maximum(deviation - moves, 0) ** 2, (deviation + moves) ** 2
    result = bounds.floats(type_, low, high, (8 + min(x.shape[-1], 4096) / 4) * unit * high)
    return result.unless((size > 1e15).any(-1))


def _product(x: Bounds, type_: str) -> Bounds:
    if type_ not in FLOATS:
        return bounds.exact(type_, x.low.astype(np.uint64).prod(-1)).unless(x.inexact.any(-1))
    middle, radius = _middle_and_radius(x)
    product, size = middle.prod(-1), abs(middle)
    slack = (size + radius).prod(-1) - size.prod(-1) + x.shape[-1] * bounds.epsilon(type_) * (size + radius).prod(-1)
    # In some order the partial products would leave the type's range.
    extreme = abs(np.log2(np.where(size + radius == 0, 1, size + radius))).sum(-1) > 120
    return bounds.floats(type_, product, product, slack).unless(extreme | x.unknown.any(-1))


def _position(x: Bounds, greatest: bool) -> Bounds:
    rivals = x.high >= x.low.max(-1, keepdims=True) if greatest else x.low <= x.high.min(-1, keepdims=True)
    unsettled = ((rivals & x.inexact).any(-1) & (rivals.sum(-1) > 1)) | (x.unknown & x.inexact).any(-1)
    return bounds.exact("u32", x.low.argmax(-1) if greatest else x.low.argmin(-1)).unless(unsettled)


def _is_true(x: Bounds) -> Bounds:
    return bounds.compare("!=", x, bounds.exact(x.type, 0))


_REDUCTIONS: dict[str, Callable[[Bounds, str], Bounds]] = {
    "sum": _sum,
    "prod": _product,
    "mean": _mean,
    "var": _variance,
    "min": lambda x, _: x.moved(lambda a: a.min(-1)).unless(x.unknown.any(-1)),
    "max": lambda x, _: x.moved(lambda a: a.max(-1)).unless(x.unknown.any(-1)),
    "argmin": lambda x, _: _position(x, greatest=False),
    "argmax": lambda x, _: _position(x, greatest=True),
    "any": lambda x, _: _is_true(x).moved(lambda a: a.max(-1, initial=0)),
    "all": lambda x, _: _is_true(x).moved(lambda a: a.min(-1, initial=1)),
    "xor": lambda x, type_: bounds.exact(type_, np.bitwise_xor.reduce(x.low, -1)).unless(x.inexact.any(-1)),
}


def reduce(x: Bounds, operation: str, axes: list[int], keepdims: bool, type_: str) -> Bounds:
    """type_ is the result's, for the operations that have a choice."""
    kept = [axis for axis in range(len(x.shape)) if axis not in axes]
    lines, length = (int(np.prod([x.shape[axis] for axis in some])) for some in (kept, axes))
    result = _REDUCTIONS[operation](x.moved(lambda a: a.transpose(kept + sorted(axes)).reshape(lines, length)), type_)
    shape = [1 if axis in axes else size for axis, size in enumerate(x.shape) if keepdims or axis in kept]
    return result.moved(lambda a: a.reshape(shape))


def scan(x: Bounds, axis: int, exclusive: bool, type_: str) -> Bounds:
    def running_sums(a: Array) -> Array:
        sums = a.cumsum(axis)
        if exclusive and a.size:
            sums = np.roll(sums, 1, axis)
            np.moveaxis(sums, axis, 0)[0] = 0
        return sums

    return _add_up(x, type_, x.shape[axis], running_sums)


def sort(keys: Bounds, axis: int, descending: bool) -> tuple[Bounds, Array, Array]:
    """Returns the sorted keys, their positions, and which of those the bounds leave open."""

    def order_of(a: Array) -> Array:
        return np.argsort((-a if keys.type in FLOATS else ~a) if descending else a, axis, kind="stable")

    order = order_of(keys.low)
    line = keys.moved(lambda a: np.moveaxis(np.take_along_axis(a, order, axis), axis, -1))
    before, after = line.moved(lambda a: a[..., :-1]), line.moved(lambda a: a[..., 1:])
    may_swap = (before.inexact | after.inexact) & (before.low <= after.high) & (after.low <= before.high)
    unknown = keys.unknown.any(axis, keepdims=True)
    ordered = keys.moved(lambda a: np.take_along_axis(a, order_of(a), axis)).unless(unknown)
    return ordered, order, np.broadcast_to(np.expand_dims(may_swap.any(-1), axis) | unknown, order.shape)


def compact(x: Bounds, passes: Bounds) -> tuple[Bounds, Bounds]:
    """Returns vk.filter's result when it is given `count`, and the count."""
    mask, unsettled = passes.low.ravel() > 0, passes.inexact.ravel()
    order = np.argsort(~mask, kind="stable")
    settled = (mask & (unsettled.cumsum() == 0)).sum()
    count = Bounds("u32", passes.low.sum(dtype=np.uint32)[None], passes.high.sum(dtype=np.uint32)[None])
    return x.moved(lambda a: a.ravel()[order]).unless(np.arange(mask.size) >= settled), count


def histogram(x: Bounds, bins: int, lo: float, hi: float) -> Bounds:
    edges = np.linspace(lo, hi, bins + 1)
    low, high = x.low.astype(np.float64), x.high.astype(np.float64)
    unsettled = x.inexact & (np.searchsorted(edges, low, "left") != np.searchsorted(edges, high, "right"))
    counts = np.histogram(low[~unsettled & np.isfinite(low)], edges)[0]
    return Bounds("u32", counts.astype(np.uint32), (counts + unsettled.sum()).astype(np.uint32))


def matmul(a: Bounds, b: Bounds, type_: str) -> Bounds:
    def touches(mask_a: Array, mask_b: Array) -> Array:
        return mask_a * 1.0 @ np.ones(b.shape) + np.ones(a.shape) @ (mask_b * 1.0) > 0

    if type_ not in FLOATS:
        return bounds.exact(type_, a.low.astype(np.uint64) @ b.low.astype(np.uint64)).unless(touches(a.inexact, b.inexact))
    (middle_a, radius_a), (middle_b, radius_b) = _middle_and_radius(a), _middle_and_radius(b)
    size_a, size_b, product = _finite_magnitude(a), _finite_magnitude(b), middle_a @ middle_b
    slack = _summing_slack(type_, a.shape[-1], size_a @ size_b, a, b) + size_a @ radius_b + radius_a @ size_b
    tiny = np.finfo(dtypes.stored(dtypes.widened(type_))).tiny  # a term below it may be lost
    slack = np.where(slack > 0, slack + a.shape[-1] * float(tiny), slack)
    return bounds.floats(type_, product, product, slack).unless(touches(np.isinf(a.low), np.isinf(b.low)) | np.isinf(slack))


def put(x: Bounds, positions: Array, values: Bounds, operation: str) -> Bounds:
    """Returns x after the values have gone to its flat positions."""

    def scatter(function: Any, into: Array, these: Array) -> Array:
        flat = into.flatten()
        function(flat, positions.ravel(), these.ravel())
        return flat.reshape(x.shape)

    if operation == "set":
        return Bounds(x.type, scatter(np.put, x.low, values.low), scatter(np.put, x.high, values.high))
    combine = {"add": np.add, "min": np.minimum, "max": np.maximum}[operation].at
    low, high = scatter(combine, x.low, values.low), scatter(combine, x.high, values.high)
    if x.type not in FLOATS:
        return bounds.exact(x.type, low).unless(scatter(np.logical_or.at, x.inexact, values.inexact))
    unknown = scatter(np.logical_or.at, x.unknown, values.unknown)
    if operation != "add":
        return Bounds(x.type, low, high).unless(unknown)
    terms = scatter(np.add.at, np.zeros(x.shape), np.ones(values.shape))
    size = scatter(np.add.at, _finite_magnitude(x), _finite_magnitude(values))
    may_overflow = np.isinf(dtypes.rounded(2 * size, x.type))
    return bounds.floats(x.type, low, high, terms * size * 2.0 ** (1 - dtypes.DIGITS[x.type])).unless(unknown | may_overflow)


def fft(x: Bounds, axes: list[int], inverse: bool, real: bool, length: int) -> Bounds:
    """length is that of the last axis of a real result."""
    middle, radius = _middle_and_radius(x)
    if inverse or not real:
        middle, radius = middle[..., 0] + 1j * middle[..., 1], radius.sum(-1)
    lengths = [middle.shape[axis] for axis in axes]
    if inverse and real:
        lengths[-1] = length
    transforms: list[list[Any]] = [[np.fft.fftn, np.fft.rfftn], [np.fft.ifftn, np.fft.irfftn]]
    result = transforms[inverse][real](middle, lengths, axes)
    points, over = np.prod(lengths), tuple(axes)
    norm = np.sqrt((abs(middle) ** 2).sum(over, keepdims=True))
    error = (4 + np.log2(points)) * bounds.epsilon(x.type) * (4 * norm + abs(middle).sum(over, keepdims=True))
    slack = (error + 2 * radius.sum(over, keepdims=True)) / (points if inverse else 1) + 1e-30
    unknown = ~(norm < 1e15)
    if not (inverse and real):
        result, slack, unknown = np.stack([result.real, result.imag], -1), slack[..., None], unknown[..., None]
    return bounds.floats(x.type, result, result, slack).unless(unknown)


def _philox_words(seed: int, stream: int, count: int) -> Array:
    """Philox4x32-10's first words, each in a uint64."""
    word, half = np.uint64(0xFFFFFFFF), np.uint64(32)
    block = np.arange((count + 3) // 4, dtype=np.uint64)
    a, b, c, d = block, np.zeros_like(block), np.full_like(block, stream), np.zeros_like(block)
    for turn in range(10):
        low, high = np.uint64((seed + turn * 0x9E3779B9) % 2**32), np.uint64(((seed >> 32) + turn * 0xBB67AE85) % 2**32)
        first, second = a * np.uint64(0xD2511F53), c * np.uint64(0xCD9E8D57)
        a, b, c, d = (second >> half) ^ b ^ low, second & word, (first >> half) ^ d ^ high, first & word
    return np.stack([a, b, c, d], -1).ravel()[:count]


def uniform(type_: str, shape: Shape, seed: int, stream: int) -> Bounds:
    count, width = int(np.prod(shape)), max(dtypes.bits(type_), 32)
    words = _philox_words(seed, stream, count * width // 32)
    if width == 64:
        words = words[0::2] | words[1::2] << np.uint64(32)
    if type_ not in FLOATS:
        return bounds.exact(type_, words.reshape(shape))
    digits = dtypes.DIGITS[type_]
    return bounds.exact(type_, (words >> np.uint64(width - digits)).reshape(shape) / 2.0**digits)
