"""Steps that work element by element: operators, casts, and vk.map's expressions."""

import numpy as np

import bounds
import dtypes
from bounds import Bounds
from builder import Builder, require
from dtypes import FLOATS, INTEGERS, TYPES
from program import Value, lua

# An expression's text and its value.
Term = tuple[str, Bounds]
GLSL_NAMES = {"f32": "float", "f64": "double", "i32": "int", "u32": "uint", "i64": "int64_t", "u64": "uint64_t"}


def operator(b: Builder) -> None:
    x, symbol = b.operand(), b.pick("++--***//%^")
    if b.chance(0.4):
        number = b.pick([2, 3, 7, 0.5, 0.1, -1.25] + ([] if x.type[0] == "u" else [-3]))
        type_ = dtypes.of_operator(symbol, x.type, number)
        uses, other = [x], (f"({number})" if number < 0 else str(number), bounds.exact(type_, number))
    else:
        y = b.partner(x, [x.type] if b.chance(0.5) else TYPES, may_grow=True)
        type_ = dtypes.of_operator(symbol, x.type, y.type)
        if type_ in INTEGERS and symbol in "%^":
            y = b.fresh(y.type, y.shape, lambda count: b.data.integers(1, 6, count))
        uses, other = [x, y], (y.name, bounds.operand(y.bounds, type_))
    first = (x.name, bounds.operand(x.bounds, type_))
    (left_text, left), (right_text, right) = (other, first) if b.chance(0.3) else (first, other)
    if type_ in INTEGERS and symbol in "%^":  # a divisor of 0 and a negative power are errors
        require(not right.inexact.any() and (right.low != 0 if symbol == "%" else right.low >= 0).all())
    b.result(f"{left_text} {symbol} {right_text}", uses, bounds.apply("pow" if symbol == "^" else symbol, left, right))


def negate(b: Builder) -> None:
    x = b.operand()
    b.result(f"-{x.name}", [x], bounds.apply("negate", x.bounds))


def cast(b: Builder) -> None:
    x = b.operand()
    type_ = b.type([type_ for type_ in TYPES if type_ != x.type])
    b.result(f"{x.name}:cast {lua(type_)}", [x], bounds.cast(x.bounds, type_))


class Expression:
    """Draws an expression on x whose steps all have x's widened type, and gathers its arguments."""

    def __init__(self, builder: Builder, x: Value, alone: bool = False) -> None:
        """One that is alone sees no other buffer, as in vk.filter."""
        self.b, self.x, self.alone = builder, x, alone
        self.type = dtypes.widened(x.type)
        self.arguments: dict[str, Value | float] = {"x": x}
        self._has_x = False

    def _argument(self, value: Value | float) -> str:
        name = "abcdefghjklmnopqrstuvw"[len(self.arguments)]
        self.arguments[name] = value
        return name

    def _leaf(self) -> Term:
        b, x = self.b, self.x
        kind = b.pick(["x", "buffer", "buffer", "converted", "position", "indexed"]) if self._has_x else "x"
        self._has_x = True
        positions = np.arange(x.size).reshape(x.shape)
        if kind == "position":
            return f"{GLSL_NAMES[self.type]}(i)", bounds.exact(self.type, positions)
        if kind == "x" or self.alone:
            return "x", bounds.cast(x.bounds, self.type)
        if kind == "indexed":
            text, at = b.pick([("i - 1", positions - 1), ("i + 2", positions + 2), ("i * 3", positions * 3), ("i // 2", positions // 2)])
            padded = bounds.cast(x.bounds, self.type).moved(lambda a: np.append(a.ravel(), np.zeros(1, a.dtype)))
            return f"x[{text}]", padded.moved(lambda a: a[np.where((at >= 0) & (at < x.size), at, x.size)])
        if kind == "converted":
            y = b.partner(x, ["i8", "u8", "i16", "u16", "i32", "u32"])
            return f"{GLSL_NAMES[self.type]}({self._argument(y)})", bounds.cast(y.bounds, self.type)
        y = b.partner(x, [type_ for type_ in TYPES if dtypes.widened(type_) == self.type])
        return self._argument(y), bounds.cast(y.bounds, self.type)

    def _constant(self) -> Term:
        """Returns a literal, or a Lua number. It is not 0."""
        if self.type in FLOATS:
            number = self.b.pick([0.5, 2.0, -1.25, 3.0])
            return self._argument(number) if self.b.chance(0.5) else str(number), bounds.exact(self.type, number)
        number = self.b.pick([1, 2, 3, 7] + ([-3] if self.type[0] == "i" else []))
        return f"{number}{'u' if self.type[0] == 'u' else ''}", bounds.exact(self.type, number)

    def _second(self, depth: int) -> Term:
        return self._constant() if self.b.chance(0.4) else self.number(depth)

    def number(self, depth: int) -> Term:
        b = self.b
        if depth == 0 or (self._has_x and b.chance(0.2)):
            return self._leaf()
        if b.chance(0.15):
            (test, holds), (first, a), (second, c) = self.condition(depth - 1), self.number(depth - 1), self._second(depth - 1)
            return f"({test} ? {first} : {second})", bounds.select(holds, a, c)
        text, a = self.number(depth - 1)
        if self.type in FLOATS:
            name = b.pick([*"++--**/%", "min", "max", "pow", "abs", "floor", "sqrt", "exp", "log", "tanh", "sin", "cos"])
        else:
            name = b.pick([*"++--**/%&|^", "//", "<<", ">>", "min", "max"] + (["abs"] if self.type[0] == "i" else []))
        if name in ("sqrt", "log"):
            return f"{name}(abs({text}))", bounds.apply(name, bounds.apply("abs", a))
        if name.isalpha() and name not in ("min", "max", "pow"):
            return f"{name}({text})", bounds.apply(name, a)
        if name in ("<<", ">>"):
            return f"({text} {name} 3)", bounds.apply(name, a, bounds.exact(self.type, 3))
        other, c = self._constant() if self.type in INTEGERS and name in ("/", "//", "%") else self._second(depth - 1)
        return f"{name}({text}, {other})" if name.isalpha() else f"({text} {name} {other})", bounds.apply(name, a, c)

    def condition(self, depth: int) -> Term:
        if depth > 0 and self.b.chance(0.3):
            (first, a), (second, c) = self.condition(depth - 1), self.condition(depth - 1)
            symbol, join = self.b.pick([("&&", np.minimum), ("||", np.maximum)])
            return f"({first} {symbol} {second})", Bounds("u8", join(a.low, c.low), join(a.high, c.high))
        (first, a), (second, c) = self.number(depth), self._second(depth)
        symbol = self.b.pick(list(bounds.COMPARISONS))
        return f"{first} {symbol} {second}", bounds.compare(symbol, a, c)


def map_expression(b: Builder) -> None:
    expression = Expression(b, b.operand())
    text, result = expression.condition(1) if b.chance(0.12) else expression.number(b.pick([1, 2, 2, 3]))
    narrower = None
    if result.type != "u8" and b.chance(0.2):
        narrower = b.pick(["f16", "bf16"] if result.type in FLOATS else ["i8", "u8", "i16", "u16"])
    b.call("map", [text, expression.arguments], {"type": narrower}, bounds.cast(result, narrower or result.type))


def map_signed_with_unsigned(b: Builder) -> None:
    x = b.operand(["u32"])
    y, symbol = b.partner(x, ["i32", "i64"]), b.pick(["+", "-", "*", "<", "=="])
    wide = bounds.cast(x.bounds, "i64"), bounds.cast(y.bounds, "i64")
    result = bounds.compare(symbol, *wide) if symbol in bounds.COMPARISONS else bounds.apply(symbol, *wide)
    b.call("map", [f"x {symbol} y", {"x": x, "y": y}], {}, result)
