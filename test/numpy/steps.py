"""The steps that a program is drawn from. Each adds its statements, and works out in NumPy what they give."""

import math
import random
from collections.abc import Callable

import numpy as np

import bounds
import dtypes
import elementwise
import reference
from bounds import Bounds
from builder import MOST_ELEMENTS, Builder, UnfitError, narrowed, require
from dtypes import FLOATS, INTEGERS, TYPES
from program import Program, Value, lua

SUBTRACT = (
    "layout(local_size_x = 64) in; layout(binding = 0) readonly buffer X { TYPE x[]; };"
    " layout(binding = 1) buffer Y { TYPE y[]; };"
    " void main() { uint i = gl_GlobalInvocationID.x; if (i < y.length()) y[i] -= x[i]; }"
)


def view(b: Builder) -> None:
    x, kind = b.operand(), b.pick(["permute", "narrow", "narrow", "reshape"])
    if kind == "permute":
        order = b.form.sample(range(x.rank), x.rank)
        text = ":permute()" if order == sorted(order, reverse=True) else f":permute{lua(order)}"
        result = x.bounds.moved(lambda a: a.transpose(order))
    elif kind == "narrow":
        (axis, named), step = b.axis(x.rank), b.pick([1, 1, 2, -1, -3])
        length = x.shape[axis]
        require(length > 0)
        skipped = b.sizes.randrange(min(length, 4))
        count = b.sizes.randint(length // 2 // abs(step), math.ceil((length - skipped) / abs(step))) if skipped <= length // 2 else 1
        text, result = narrowed(x.bounds, named, skipped if step > 0 else length - 1 - skipped, count, step)
    else:
        require(x.size > 0)
        factor = b.sizes.choice([factor for factor in (1, 2, 3, 4, 5, 8, 16, x.shape[0]) if x.size % factor == 0])
        shape = b.pick([[-1], [factor, -1], [-1, factor], [-1, 1, x.shape[-1]], [x.shape[0], -1]])
        text, result = f":reshape{lua(shape)}", x.bounds.moved(lambda a: a.reshape(shape))
    b.result(x.name + text, [x], result, viewed=x if result.low.size == 0 or np.shares_memory(result.low, x.bounds.low) else None)


def _sum_type(b: Builder, x: Value) -> str | None:
    """Now and then returns a `type` option for sums."""
    return b.pick(["f32", "f64"] if x.type in FLOATS[:3] else ["f64"] if x.type == "f64" else INTEGERS) if b.chance(0.15) else None


def reduce(b: Builder) -> None:
    x = b.operand()
    operation = b.pick(["sum"] * 4 + ["mean", "mean", "var", "prod", "min", "max", "max", "argmin", "argmax", "any", "all", "xor"])
    named: int | list[int] | None = None
    axes = list(range(x.rank))
    if b.chance(0.3):
        axes, named = [x.rank - 1], -1
    elif b.chance(0.5):
        axis, named = b.axis(x.rank)
        axes = [axis]
    elif b.chance(0.4) and not operation.startswith("arg"):
        axes = named = b.form.sample(axes, b.form.randint(1, x.rank))
    require(operation in ("sum", "prod", "any", "all", "xor") or all(x.shape[axis] for axis in axes))
    require(operation != "xor" or x.type in INTEGERS)
    keepdims, asked = b.chance(0.5), _sum_type(b, x) if operation == "sum" else None
    type_of = {"mean": dtypes.of_mean, "var": dtypes.of_mean, "xor": dtypes.widened}.get(operation, dtypes.of_sum)
    result = reference.reduce(x.bounds, operation, axes, keepdims, asked or type_of(x.type))
    written = {"op": "a ^ b", "identity": 0} if operation == "xor" else operation
    b.call("reduce", [x, written], {"axis": named, "keepdims": keepdims, "type": asked}, result)


def normalize(b: Builder) -> None:
    """A reduction along rows whose result meets its input again, which fuses in a way of its own."""
    x = b.operand(FLOATS)
    axis, named = (x.rank - 1, -1) if b.chance(0.7) else b.axis(x.rank)
    require(x.shape[axis] > 0)
    operation, symbol = b.pick([("max", "-"), ("mean", "-"), ("sum", "/"), ("var", "*")])
    options = {"axis": named, "keepdims": True}
    reduced = reference.reduce(x.bounds, operation, [axis], True, dtypes.of_sum(x.type))
    lines = b.define(f"vk.reduce({x.name}, {lua(operation)}, {lua(options)})", [x], reduced)
    b.result(f"{x.name} {symbol} {lines.name}", [x, lines], bounds.apply(symbol, bounds.cast(x.bounds, lines.type), lines.bounds))


def _along(b: Builder, x: Value) -> tuple[Bounds, int, int | None]:
    """Draws an axis or none. Returns the elements as the call takes them, their axis, and the option."""
    return (x.bounds, *b.axis(x.rank)) if b.chance(0.6) else (x.bounds.moved(np.ravel), 0, None)


def scan(b: Builder) -> None:
    x = b.operand()
    (elements, axis, named), exclusive, asked = _along(b, x), b.chance(0.3), _sum_type(b, x)
    result = reference.scan(elements, axis, exclusive, asked or dtypes.of_sum(x.type))
    b.call("scan", [x], {"axis": named, "exclusive": exclusive, "type": asked}, result)


def sort(b: Builder) -> None:
    x = b.operand()
    bits = b.pick([3, 8, 11]) if x.type in ("u16", "u32", "u64") and b.chance(0.4) else None
    if bits:
        x = b.fresh(x.type, x.shape, lambda count: b.data.integers(0, 2**bits, count))
    (keys, axis, named), descending = _along(b, x), b.chance(0.4)
    ordered, order, unsettled = reference.sort(keys, axis, descending)
    values = b.like(keys.shape, TYPES) if b.chance(0.5) else None
    moved = [values.bounds.moved(lambda a: np.take_along_axis(a, order, axis)).unless(unsettled)] if values else []
    b.call("sort", [x], {"axis": named, "descending": descending, "values": values, "bits": bits}, ordered, *moved)


def topk(b: Builder) -> None:
    x = b.operand()
    axis, named = b.axis(x.rank) if b.chance(0.5) else (x.rank - 1, None)
    require(x.shape[axis] > 0)
    k = b.length(min(x.shape[axis], 300))
    ordered, order, unsettled = reference.sort(x.bounds, axis, descending=True)
    results = [each.moved(lambda a: a.take(range(k), axis)) for each in (ordered, bounds.exact("u32", order).unless(unsettled))]
    b.call("topk", [x, k], {"axis": named}, *results, takes_out=False)


def filter_(b: Builder) -> None:
    x = b.operand()
    expression = elementwise.Expression(b, x, alone=True)
    text, passes = expression.condition(b.pick([0, 0, 1]))
    kept, counted = reference.compact(x.bounds, passes)
    count = b.fresh("u32", (1,))
    count.bounds.assign(counted)
    numbers = {name: value for name, value in expression.arguments.items() if name != "x"}
    b.call("filter", [x, text], {"args": numbers or None, "count": count}, kept)


def histogram(b: Builder) -> None:
    x, bins = b.operand(), b.length(b.scale / 10)
    lo = b.pick([-4, 0, -0.5])
    hi = lo + bins * b.pick([1, 0.25, 1 / 64])
    b.call("histogram", [x, bins, lo, hi], {}, reference.histogram(x.bounds, bins, lo, hi))


def transpose(b: Builder) -> None:
    x = b.operand(ranks=[2])
    b.call("transpose", [x], {}, x.bounds.moved(np.transpose))


def matmul(b: Builder) -> None:
    x = b.operand(FLOATS if b.chance(0.7) else TYPES, ranks=[1, 2, 2, 2, 3, 4])
    on_left, kind = b.chance(0.6), b.pick(["vector", "matrix", "matrix", "batch"])
    inner = x.shape[-1] if on_left or x.rank == 1 else x.shape[-2]
    other = b.length(min(300, 2e7 / max(x.size, 1), b.scale / max(inner, 1), MOST_ELEMENTS * max(inner, 1) / max(x.size, 1)))
    shape: tuple[int, ...] = (inner,) if kind == "vector" else (inner, other) if on_left else (other, inner)
    if kind == "batch":
        shape = (tuple(1 if b.chance(0.2) else length for length in x.shape[:-2]) or (2,)) + shape
    mixed = ["f16", "bf16"] if x.type == "f32" else ["f32"] if x.type in ("f16", "bf16") else []
    y = b.like(shape, mixed if b.chance(0.25) and mixed else [x.type])
    type_ = dtypes.promoted(x.type, y.type) if x.type in FLOATS else dtypes.of_sum(x.type)
    left, right = (x, y) if on_left else (y, x)
    b.call("matmul", [left, right], {}, reference.matmul(left.bounds, right.bounds, type_))


def _indices(b: Builder, length: int, most: float) -> Value:
    """Returns positions in an axis: an earlier result that is sure to be in range, or a new input."""
    require(length > 0)
    for value in reversed(b.operands if b.chance(0.5) else []):
        fits = value.type == "u32" and value.size <= most and value.rank <= 2
        if fits and not value.bounds.inexact.any() and (value.bounds.low < length).all():
            return value
    type_ = b.pick(["u32", "u32", "i32", "i32", "i64", "u64", "u8", "i16"])
    reach = min(length, np.iinfo(dtypes.stored(type_)).max)
    shape = (b.length(most),) if b.chance(0.8) else (2, b.length(most / 2))
    return b.fresh(type_, shape, lambda count: b.data.integers(-reach if type_[0] == "i" else 0, reach, count))


def _positions(b: Builder, x: Value) -> tuple[Value, int | None, np.ndarray]:
    """Draws the indices and the axis of a take or a put, and returns the flat positions that they name too."""
    elements, axis, named = _along(b, x)
    indices = _indices(b, elements.shape[axis], b.scale * elements.shape[axis] / max(x.size, 1))
    require(len(elements.shape) + indices.rank <= 6)
    return indices, named, np.arange(x.size).reshape(elements.shape).take(indices.bounds.low.astype(np.int64), axis)


def take(b: Builder) -> None:
    x = b.operand()
    indices, named, positions = _positions(b, x)
    b.call("take", [x, indices], {"axis": named}, x.bounds.moved(lambda a: a.ravel()[positions]))


def put(b: Builder) -> None:
    x = b.operand()
    (indices, named, positions), operation = _positions(b, x), b.pick(["set", "add", "add", "min", "max"])
    values = b.like(positions.shape, [x.type])
    text = f"vk.put({x.name}, {indices.name}, {values.name}, {lua({'axis': named, 'op': operation})})"
    b.write(text, [indices, values], x, reference.put(x.bounds, positions, values.bounds, operation))


def concat(b: Builder) -> None:
    x = b.operand()
    axis, named = b.axis(x.rank) if b.chance(0.7) else (0, None)
    lengths = [b.sizes.choice([0, 1, 3, x.shape[axis]]) for _ in range(b.pick([1, 1, 2, 4]))]
    parts = [x] + [b.like((*x.shape[:axis], length, *x.shape[axis + 1 :]), [x.type]) for length in lengths]
    b.form.shuffle(parts)
    low, high = np.concatenate([p.bounds.low for p in parts], axis), np.concatenate([p.bounds.high for p in parts], axis)
    b.call("concat", [parts], {"axis": named}, Bounds(x.type, low, high))


def fft(b: Builder) -> None:
    inverse, real = b.chance(0.4), b.chance(0.5)
    x = b.operand(["f32", "f64"], ranks=[1, 1, 2, 2, 3])
    rank = x.rank
    if inverse or not real:
        if x.rank > 1 and x.shape[-1] == 2:
            rank -= 1
        else:
            x = b.fresh(x.type, (*x.shape, 2))
    named = sorted(b.form.sample(range(rank), b.form.randint(1, rank))) if b.chance(0.5) else None
    axes = named or [rank - 1]
    length = 2 * x.shape[axes[-1]] - b.pick([1, 2])
    require(x.size > 0 and length > 0)
    options = {"axes": named, "inverse": inverse, "real": real, "length": length if inverse and real else None}
    b.call("fft", [x], options, reference.fft(x.bounds, axes, inverse, real, length))


def generate(b: Builder) -> None:
    type_, shape = b.type(), b.operand().shape
    if b.chance(0.4):
        count = min(shape[-1], 2 ** dtypes.DIGITS.get(type_, dtypes.bits(type_) - 1))
        b.call("range", [type_, count], {}, bounds.exact(type_, np.arange(count)))
    else:
        seed, stream = b.sizes.getrandbits(50), b.sizes.randrange(3)
        b.call("random", [type_, shape], {"seed": seed, "stream": stream}, reference.uniform(type_, shape, seed, stream))


def copy(b: Builder) -> None:
    x = b.operand()
    if b.chance(0.25):
        b.result(f"{x.name}:clone()", [x], x.bounds)
    else:
        target = b.destination(x.type, x.shape, [x])
        b.write(f"{target.name}:copy({x.name})", [x], target, x.bounds)


def fill(b: Builder) -> None:
    x = b.operand()
    part = b.destination(x.type, tuple((length + 1) // 2 for length in x.shape), [x])
    number = b.pick([0, 5, 1.5] if x.type in FLOATS else [0, 5])
    b.write(f"{part.name}:fill({number})", [], part, bounds.exact(x.type, number))
    b.operands.append(x)


def kernel(b: Builder) -> None:
    """A kernel of the user's, which reads one value and changes another."""
    x = b.operand(["f32", "i32", "u32"])
    y = b.like(x.shape, [x.type])
    require(x.size > 0 and x.owner is not y.owner)
    if b.chance(0.5):
        x, y = y, x
    text = f"vk.glsl({lua(SUBTRACT.replace('TYPE', elementwise.GLSL_NAMES[x.type]))})({x.size}, {lua({'x': x, 'y': y})})"
    b.write(text, [x], y, bounds.apply("-", y.bounds, x.bounds))


# How often each step is drawn.
WEIGHTS: dict[Callable[[Builder], None], int] = {
    elementwise.operator: 16, elementwise.negate: 1, elementwise.cast: 4, elementwise.map_expression: 12,
    elementwise.map_signed_with_unsigned: 1, view: 9, reduce: 10, normalize: 4, scan: 3, sort: 2, topk: 2, filter_: 2,
    histogram: 2, transpose: 1, matmul: 6, take: 3, put: 3, concat: 2, fft: 2, generate: 3, copy: 3, fill: 2, kernel: 2,
}  # fmt: skip
STEPS = {step.__name__.rstrip("_"): step for step in WEIGHTS}


def draw(seed: str, scale: int, names: list[str], has_f64: bool) -> Program:
    """Returns the seed's program at a scale, made of the named steps."""
    b, steps = Builder(seed, scale, has_f64), [STEPS[name] for name in names]
    for place in range(b.form.randint(2, 7)):
        b.form = random.Random(f"{seed} step {place}")  # so that a step that differs by scale does not change the rest
        try:
            b.form.choices(steps, [WEIGHTS[step] for step in steps])[0](b)
        except UnfitError:
            continue
    return b.finish()
