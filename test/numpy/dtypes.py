"""The twelve number types, and the rules that give a result its type.

The rules are stated here because NumPy 1 has other ones. `check_against_numpy_2` holds them to NumPy 2's.
"""

import itertools
import operator

import numpy as np

INTEGERS = ("i8", "u8", "i16", "u16", "i32", "u32", "i64", "u64")
FLOATS = ("f16", "bf16", "f32", "f64")
TYPES = INTEGERS + FLOATS
DIGITS = {"f16": 11, "bf16": 8, "f32": 24, "f64": 53}


def bits(type_: str) -> int:
    return int(type_.lstrip("biuf"))


def stored(type_: str) -> np.dtype:
    """NumPy's type for the same bytes. It has no bf16."""
    return np.dtype("u2" if type_ == "bf16" else f"{type_[0]}{bits(type_) // 8}")


def encode(values: np.ndarray, type_: str) -> bytes:
    if type_ == "bf16":
        values = values.astype(np.float32).view(np.uint32) >> 16
    return values.astype(stored(type_)).tobytes()


def decode(data: bytes, type_: str) -> np.ndarray:
    """Returns integers in their own type, and floats as float64."""
    values = np.frombuffer(data, stored(type_))
    if type_ == "bf16":
        values = (values.astype(np.uint32) << 16).view(np.float32)
    return values.astype(np.float64) if type_ in FLOATS else values


def rounded(values: np.ndarray, type_: str) -> np.ndarray:
    """Returns the nearest values of a float type, as float64."""
    if type_ == "bf16":
        mantissa, exponent = np.frexp(values)
        return np.ldexp(np.rint(mantissa * 256), exponent - 8).astype(np.float32).astype(np.float64)
    return values.astype(stored(type_)).astype(np.float64)


def widened(type_: str) -> str:
    """The type of an element in an expression."""
    if bits(type_) >= 32:
        return type_
    return "f32" if type_ in FLOATS else "i32"


def of_sum(type_: str) -> str:
    return widened(type_) if type_ in FLOATS else type_[0] + "64"


def of_mean(type_: str) -> str:
    return widened(type_) if type_ in FLOATS else "f64"


def _default_float(*types: str) -> str:
    return "f64" if max(map(bits, types)) == 64 else "f32"


def promoted(a: str, b: str) -> str:
    if a == b:
        return a
    if a in INTEGERS and b in INTEGERS:
        signed, unsigned = sorted((a, b))
        if signed[0] == unsigned[0]:
            return max(a, b, key=bits)
        return "f64" if unsigned == "u64" else f"i{max(bits(signed), 2 * bits(unsigned))}"
    narrow, wide = sorted((a, b), key=bits)
    return wide if bits(narrow) == 8 and wide in FLOATS else _default_float(a, b)


def of_operator(symbol: str, a: str, b: str | float) -> str:
    """The type of `a SYMBOL b`, where b is a type or a Lua number."""
    if isinstance(b, str):
        result, operands = promoted(a, b), [a, b]
    else:
        result, operands = a if a in FLOATS or b == int(b) else _default_float(a), [a]
    return _default_float(*operands) if symbol == "/" and result in INTEGERS else result


def check_against_numpy_2() -> None:
    """Raises an error where a rule differs from NumPy 2's in more than our preference for f32."""
    native = [type_ for type_ in TYPES if type_ != "bf16"]
    others: list[str | float] = [*native, 2, 0.5]
    functions = {"+": operator.add, "/": operator.truediv, "%": operator.mod, "^": operator.pow}
    for (symbol, function), a, b in itertools.product(functions.items(), native, others):
        want = function(np.ones(1, stored(a)), np.ones(1, stored(b)) if isinstance(b, str) else b).dtype
        if want == np.float64 and not any(str(operand).endswith("64") for operand in (a, b)):
            want = np.dtype(np.float32)
        if stored(of_operator(symbol, a, b)) != want:
            raise AssertionError(f"{a} {symbol} {b} is {want} in NumPy, and {of_operator(symbol, a, b)} here")
