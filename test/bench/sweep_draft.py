"""A case of the sweep while it is drawn: its shapes, types, inputs and views, and then its source for each contender."""

import math
import random
from collections.abc import Sequence
from typing import TypeVar

import sweep_code as spell
from contest import Case
from sweep_code import MISSING, Code

T = TypeVar("T")
Shape = tuple[int, ...]

# A type stands once for each share of the draws that it gets.
FLOATS = ("f32",) * 5 + ("f16", "bf16", "f64")
NUMBERS = (*FLOATS, "i32", "i32", "i64", "i16", "u8")
# The relative error that a result may have, by its inputs' type.
TOLERANCES = {"bf16": 0.04, "f16": 0.006, "f32": 3e-4}
FEWEST_ELEMENTS = 1000


def next_prime(number: int) -> int:
    number = max(number, 2)
    while any(number % factor == 0 for factor in range(2, math.isqrt(number) + 1)):
        number += 1
    return number


class Draft:
    def __init__(self, seed: str, largest: float) -> None:
        self.random = random.Random(seed)
        self.largest = largest
        self.elements = self.between(FEWEST_ELEMENTS, largest)
        self.words: list[str] = []  # of the case's name
        self.tolerance = 1e-9
        self.is_random = False
        self.target = ""  # where the kind of case does not settle it
        self.native: Code | None = None  # the one call that PyTorch has for a whole chain
        self.is_elementwise = False  # then cupy.fuse can take it
        self._types: set[str] = set()
        self._inputs: list[Code] = []
        self._steps: list[Code] = []

    def pick(self, choices: Sequence[T]) -> T:
        return self.random.choice(choices)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def say(self, word: T) -> T:
        self.words.append(str(word))
        return word

    def between(self, low: float, high: float) -> int:
        """Draws evenly on a scale of logarithms."""
        return max(round(math.exp(self.random.uniform(math.log(low), math.log(max(high, low))))), 1)

    def length(self, about: float) -> int:
        """Returns a length near this one: a power of two, a prime, a multiple of 8 or any."""
        near = max(round(about), 2)
        return self.pick([2 ** int(math.log2(near)), next_prime(near), max(near // 8 * 8, 8), near])

    def shape(self, kinds: Sequence[str] = ("flat", "flat", "tall", "wide", "square", "square", "3 axes", "4 axes")) -> Shape:
        kind = self.pick(kinds)
        if kind in ("tall", "wide"):
            short = self.length(self.between(2, min(64, math.sqrt(self.elements))))
            long = self.length(self.elements / short)
            return (long, short) if kind == "tall" else (short, long)
        rank = {"flat": 1, "square": 2, "3 axes": 3, "4 axes": 4}[kind]
        lengths = [self.length(self.elements ** (1 / rank) * 4 ** self.random.uniform(-1, 1)) for _ in range(rank - 1)]
        lengths.append(self.length(self.elements / math.prod(lengths)))
        return tuple(self.random.sample(lengths, rank))

    def grid(self) -> Shape:
        """Returns a shape with two axes or more."""
        return self.shape(("tall", "wide", "square", "square", "3 axes", "4 axes"))

    def axis(self, shape: Shape) -> int:
        axis = self.pick([*range(len(shape)), len(shape) - 1])
        self.say(f"axis {axis}")
        return axis

    def axis_or_flat(self, shape: Shape) -> int | None:
        return self.axis(shape) if len(shape) > 1 and self.chance(0.8) else None

    def given(self, value: Code) -> Code:
        """Adds an input, which is made before the timing."""
        self._inputs.append(value)
        return spell.alike(f"x{len(self._inputs)}")

    def let(self, value: Code) -> Code:
        """Names a value that is used more than once."""
        self._steps.append(value)
        return spell.alike(f"t{len(self._steps)}")

    def numbers(self, type_: str, shape: Shape, span: tuple[float, float] | None = None) -> Code:
        self._types.add(type_)
        self.tolerance = max(self.tolerance, TOLERANCES.get(type_, 0))
        return spell.uniform(type_, shape, len(self._inputs) + 1, *(span or ((-0.5, 1.5) if "f" in type_ else (1, 100))))

    def plain(self, type_: str, shape: Shape, span: tuple[float, float] | None = None) -> Code:
        self.say(f"{type_}{list(shape)}")
        return self.given(self.numbers(type_, shape, span))

    def array(self, type_: str, shape: Shape, span: tuple[float, float] | None = None, view: str = "") -> Code:
        """Adds an input, which two times in five is a view of a larger or a permuted one."""
        view = view or self.pick(["plain"] * 6 + ["offset", "offset" if len(shape) == 1 else "permuted", "narrowed", "stepped"])
        if view == "plain":
            return self.plain(type_, shape, span)
        self.say(f"{type_}{list(shape)}")
        axis, count = self.random.randrange(len(shape)), math.prod(shape)
        if view == "offset":
            offset = self.pick([1, 1, 2, 3, 5, 7])
            self.say(f"at {offset}")
            return self.given(spell.reshape(spell.narrow(self.numbers(type_, (count + offset,), span), 0, offset, count), shape))
        if view == "permuted":
            order = tuple(range(len(shape)))
            while list(order) == sorted(order):
                order = tuple(self.random.sample(order, len(order)))
            self.say(f"permuted {list(order)}")
            return self.given(spell.permute(self.numbers(type_, tuple(shape[order.index(k)] for k in sorted(order)), span), order))
        step = 2 if view == "stepped" else 1
        self.say(f"{view} on {axis}")
        larger = (*shape[:axis], shape[axis] * step + 2, *shape[axis + 1 :])
        return self.given(spell.narrow(self.numbers(type_, larger, span), axis, 1, shape[axis], step))

    def partner(self, type_: str, shape: Shape) -> Code:
        """Adds an input that broadcasts to a shape."""
        if len(shape) > 1 and self.chance(0.5):
            axis = self.random.randrange(len(shape))
            return self.plain(type_, tuple(length if k == axis else 1 for k, length in enumerate(shape)))
        return self.array(type_, shape)

    def _python(self, library: str, result: Code, steps: list[Code], decorator: str = "") -> str:
        return "\n".join([
            f"def inputs():\n    return [{', '.join(getattr(each, library) for each in self._inputs)}]",
            f"{decorator}\ndef call({self._parameters()}):",
            *(f"    t{k} = {getattr(step, library)}" for k, step in enumerate(steps, 1)),
            f"    return {getattr(result, library)}\n",
        ])  # fmt: skip

    def _lua(self, result: Code, fused: bool) -> str:
        return "\n".join([
            f"local data = ...\nlocal function inputs() return {', '.join(each.lua for each in self._inputs)} end",
            f"local function call({self._parameters()})",
            *(f"  local t{k} = {step.lua}" for k, step in enumerate(self._steps, 1)),
            f"  return {result.lua}\nend",
            f"return {{inputs = inputs, call = {'vk.fuse(call)' if fused else 'call'}}}\n",
        ])  # fmt: skip

    def _parameters(self) -> str:
        return ", ".join(f"x{k + 1}" for k in range(len(self._inputs)))

    def case(self, name: str, result: Code, fused: bool) -> Case:
        sources = {library: self._python(library, result, self._steps) for library in ("torch", "cupy")}
        sources["vkscript"] = self._lua(result, fused)
        if self.native:
            sources["torch_native"] = self._python("torch", self.native, [])
        if fused:
            sources["torch_compile"] = self._python("torch", result, self._steps, "@torch.compile(dynamic=False, fullgraph=True)")
        if self.is_elementwise:
            sources["cupy_fuse"] = self._python("cupy", result, self._steps, "@cupy.fuse()")
        if self._types == {"f32"} and not self._steps:
            inputs = f'data.elementwise("{result.shader}", [{", ".join(each.cupy for each in self._inputs)}])'
            sources["wgpu"] = sources["slangpy"] = f"def inputs():\n    return [{inputs}]\n\ndef call(run):\n    return run()\n"
        able = {contender: source for contender, source in sources.items() if MISSING not in source}
        return Case(" ".join([name, *self.words]), able, self.tolerance, self.is_random)
