"""Draws the parts of a program: shapes, inputs, views, operands and the places that results go to."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

import bounds
import dtypes
from bounds import Array, Bounds, Shape
from dtypes import FLOATS, TYPES
from program import Program, Statement, Value, lua

T = TypeVar("T")

# Each program runs once at each scale, which is about the most elements that an input has.
SCALES = (24, 200, 1500, 12_000, 200_000)
MOST_ELEMENTS = 600_000
# Primes, and the neighbours of the sizes of subgroups, workgroups and tiles.
LENGTHS = (1, 2, 3, 4, 5, 7, 8, 13, 16, 17, 31, 32, 33, 61, 64, 65, 127, 128, 255, 256, 257, 509, 1024, 1025, 2048, 4099)


class UnfitError(Exception):
    """The step that was drawn does not suit its operands, as a mean does not suit no elements."""


def require(condition: object) -> None:
    if not condition:
        raise UnfitError


def values_in(item: object) -> Iterator[Value]:
    if isinstance(item, Value):
        yield item
    elif isinstance(item, dict | list | tuple):
        for each in item.values() if isinstance(item, dict) else item:
            yield from values_in(each)


class Builder:
    """`form` decides all but lengths, so that a program's runs at other scales need few new kernels."""

    def __init__(self, seed: str, scale: int, has_f64: bool) -> None:
        self.program = Program()
        self.scale, self.has_f64 = scale, has_f64
        self.form = random.Random(seed)
        self.sizes = random.Random(f"{seed} at {scale}")
        self.data = np.random.default_rng(self.sizes.getrandbits(64))
        self.operands: list[Value] = []
        self._names = 0

    def pick(self, choices: Sequence[T]) -> T:
        return self.form.choice(choices)

    def chance(self, probability: float) -> bool:
        return self.form.random() < probability

    def axis(self, rank: int) -> tuple[int, int]:
        """Returns an axis, and the number that the program names it by."""
        axis = self.form.randrange(rank)
        return axis, axis - rank if self.chance(0.4) else axis

    def length(self, most: float) -> int:
        if most > LENGTHS[-1] and self.sizes.random() < 0.5:
            return self.sizes.randint(LENGTHS[-1], int(most))
        fitting = [length for length in LENGTHS if length <= most] or [1]
        return self.sizes.choice(fitting[-4:] if self.sizes.random() < 0.4 else fitting)

    def shape(self, rank: int) -> Shape:
        lengths: list[int] = []
        for later in reversed(range(rank)):
            lengths.append(self.length(self.scale / math.prod(lengths) / 1.5**later))
        if self.scale == SCALES[0] and self.sizes.random() < 0.15:
            lengths[0] = 0
        self.sizes.shuffle(lengths)
        return tuple(lengths)

    def _numbers(self, type_: str, count: int) -> Array:
        kind = self.pick(["small", "small", "any", "any", "special"])
        if type_ not in FLOATS:
            if kind == "small":
                return self.data.integers(-8 if type_[0] == "i" else 0, 9, count)
            info = np.iinfo(dtypes.stored(type_))
            numbers = self.data.integers(info.min, info.max, count, info.dtype, endpoint=True)
            special = np.array([info.min, info.max, 0], info.dtype)
        else:
            if kind == "small":  # their sums are exact in any order
                return self.data.integers(-12, 13, count) / 4
            numbers = self.data.normal(self.pick([0, 0, 3]), self.pick([0.1, 1, 1, 20]), count)
            special = np.array([np.nan, np.inf, -np.inf, -0.0])
        if kind == "special" and count:
            numbers[self.data.integers(0, count, 3)] = self.data.choice(special, 3)
        return numbers

    def _allow(self, type_: str, count: int) -> None:
        require(count <= MOST_ELEMENTS and (self.has_f64 or type_ != "f64"))

    def _name(self, prefix: str) -> str:
        self._names += 1
        return f"{prefix}{self._names}"

    def _layout(self, shape: Shape) -> tuple[int, Callable[[Value], Value]]:
        """Draws a way to lay a shape out in a flat buffer. Returns the elements it needs, and what makes the view."""
        offset, order, steps = self.pick([0, 0, 1, 2, 3, 4]), list(range(len(shape))), [1] * len(shape)
        if self.chance(0.2):
            self.form.shuffle(order)
        padded = list(shape)
        if self.chance(0.3):
            axis = self.form.randrange(len(shape))
            steps[axis] = self.pick([1, 1, 2, -1, -2, 3])
            padded[axis] = shape[axis] * abs(steps[axis]) + self.pick([0, 1, 4])
        stored = [padded[axis] for axis in order]
        count = math.prod(stored)

        def carve(flat: Value) -> Value:
            text, view = f"{flat.name}:slice({offset}, {count})", flat.bounds.moved(lambda a: a.ravel()[offset : offset + count])
            if len(shape) > 1:
                text, view = f"{text}:reshape{lua(stored)}", view.moved(lambda a: a.reshape(stored))
            if order != sorted(order):
                back = np.argsort(order).tolist()
                text, view = f"{text}:permute{lua(back)}", view.moved(lambda a: a.transpose(back))
            for axis, step in enumerate(steps):
                if step != 1 or padded[axis] != shape[axis]:
                    suffix, view = narrowed(view, axis, max(padded[axis] - 1, 0) if step < 0 else 0, shape[axis], step)
                    text += suffix
            return self.define(text, [flat], view, viewed=flat)

        return offset + count, carve

    def fresh(self, type_: str, shape: Shape, numbers: Callable[[int], Array] | None = None) -> Value:
        """Returns a view of a new input, which has other elements around it."""
        self._allow(type_, math.prod(shape))
        needed, carve = self._layout(shape)
        count = needed + self.pick([0, 3, 5])
        flat = Value(self._name("input"), bounds.exact(type_, numbers(count) if numbers else self._numbers(type_, count)))
        self.program.inputs[flat] = dtypes.encode(flat.bounds.low, type_)
        return carve(flat)

    def operand(self, types: Sequence[str] = TYPES, ranks: Sequence[int] = (1, 1, 2, 2, 2, 3, 3, 4, 5)) -> Value:
        """Returns a value for the next step, most often the last one, so that steps form chains."""
        fitting = [value for value in self.operands if value.type in types and value.rank in ranks]
        if fitting and self.chance(0.93):
            return fitting[-1] if self.chance(0.7) else self.pick(fitting)
        self.operands.append(self.fresh(self.type(types), self.shape(self.pick(ranks))))
        return self.operands[-1]

    def type(self, types: Sequence[str] = TYPES) -> str:
        return "f32" if "f32" in types and self.chance(0.3) else self.pick(types)

    def like(self, shape: Shape, types: Sequence[str]) -> Value:
        """Returns an old or a new value of this shape."""
        fitting = [value for value in self.operands if value.type in types and value.shape == shape]
        return self.pick(fitting) if self.chance(0.6) and fitting else self.fresh(self.type(types), shape)

    def partner(self, x: Value, types: Sequence[str], may_grow: bool = False) -> Value:
        """Returns a value that broadcasts with x. The result has x's shape, unless it may grow."""
        fitting = [value for value in self.operands if value.type in types and _broadcast(x, value, may_grow)]
        if self.chance(0.5) and fitting:
            return self.pick(fitting)
        shape = x.shape
        if self.chance(0.5):
            shape = tuple(1 if self.chance(0.3) else length for length in shape[self.form.randrange(x.rank) :])
        if may_grow and x.rank < 5 and self.chance(0.1):
            require(3 * x.size <= MOST_ELEMENTS)
            shape = (3,) + (1,) * (x.rank - len(shape)) + shape
        return self.fresh(self.type(types), shape)

    def destination(self, type_: str, shape: Shape, sources: list[Value]) -> Value:
        """Returns a place to write to, which often shares memory with a source."""
        alike = [value for value in sources if value.type == type_]
        how = self.pick(["overlapping", "overlapping", "same", "any"])
        if alike and how == "overlapping":
            needed, carve = self._layout(shape)
            owner = self.pick(alike).owner
            if needed <= owner.size:
                return carve(owner)
        same = [value for value in alike if value.shape == shape]
        return self.pick(same) if same and how != "any" else self.like(shape, [type_])

    def define(self, text: str, uses: list[Value], result: Bounds, viewed: Value | None = None) -> Value:
        self._allow(result.type, result.low.size)
        value = Value(self._name("v"), result if viewed else result.copy(), viewed)
        self.program.statements.append(Statement(f"local {value.name} = {text}", uses, [value]))
        return value

    def result(self, text: str, uses: list[Value], result: Bounds, viewed: Value | None = None) -> None:
        self.operands.append(self.define(text, uses, result, viewed))

    def write(self, text: str, uses: list[Value], target: Value, contents: Bounds) -> None:
        target.bounds.assign(contents.copy())
        self.program.statements.append(Statement(text, [*uses, target], writes=[target]))
        self.operands.append(target)

    def call(self, name: str, arguments: list[Any], options: dict[str, Any], *results: Bounds, takes_out: bool = True) -> None:
        """Adds a library call. Its first result may go to `out`."""
        results = tuple(result.copy() for result in results)
        self._allow(results[0].type, results[0].low.size)
        values = [Value(self._name("v"), result) for result in results]
        writes = [options["count"]] if "count" in options else []
        if takes_out and self.chance(0.25):
            out = self.destination(results[0].type, results[0].shape, list(values_in(arguments)))
            out.bounds.assign(results[0])
            values[0] = Value(values[0].name, out.bounds, viewed=out)
            options, writes = {**options, "out": out}, [*writes, out]
        texts = [lua(argument) for argument in arguments] + ([lua(options)] if lua(options) != "{}" else [])
        text = f"local {', '.join(value.name for value in values)} = vk.{name}({', '.join(texts)})"
        self.program.statements.append(Statement(text, list(values_in([arguments, options])), values, writes))
        self.operands += self.form.sample(values, len(values))

    def finish(self) -> Program:
        """Has the fused forms return what no step uses, and now and then something that one does."""
        used = {value for each in self.program.statements for value in each.uses}
        written = {value for each in self.program.statements for value in each.writes}
        for value in self.program.returned("unfused"):
            if value not in used or value in written or self.chance(0.1):
                self.program.results.append(value)
        return self.program


def _broadcast(x: Value, other: Value, may_grow: bool) -> bool:
    try:
        shape = np.broadcast_shapes(x.shape, other.shape)
    except ValueError:
        return False
    return shape == x.shape or (may_grow and math.prod(shape) <= MOST_ELEMENTS)


def narrowed(x: Bounds, axis: int, start: int, count: int, step: int) -> tuple[str, Bounds]:
    """Returns a call of `narrow`, and its view."""
    before = (slice(None),) * (axis % len(x.shape))
    view = x.moved(lambda a: a[(*before, slice(start, None, step))][(*before, slice(count))])
    return f":narrow({axis}, {start}, {count}{f', {step}' if step != 1 else ''})", view
