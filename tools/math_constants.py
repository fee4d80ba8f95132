"""Prints the polynomials and split constants of shaders/vkscript/math_f32.glsl and math_f64.glsl. Needs mpmath."""

from collections.abc import Callable
from typing import Any

import mpmath as mp

Function = Callable[[Any], Any]
mp.mp.prec = 300


def rounded(x: Any, bits: int) -> Any:
    with mp.workprec(bits):
        return +x


def show(name: str, values: list[Any], bits: int) -> None:
    print(f"{name}:", ", ".join(f"{float(v):.9g}" if bits == 24 else f"{float(v)!r}LF" for v in values))


def fit(name: str, f: Function, weight: Function, low: float, high: float, terms: int, bits: int) -> None:
    """Weighted least squares on Chebyshev's nodes. Each coefficient is rounded, and the later ones are fitted again."""
    count = 4 * terms
    nodes = [low + (high - low) * (1 + mp.cos(mp.pi * (i + 0.5) / count)) / 2 for i in range(count)]
    rest = [f(x) for x in nodes]
    found = []
    for first in range(terms):
        rows = mp.matrix([[weight(x) * x**k for k in range(first, terms)] for x in nodes])
        wanted = mp.matrix([weight(x) * y for x, y in zip(nodes, rest)])
        found.append(rounded(mp.lu_solve(rows.T * rows, rows.T * wanted)[0], bits))
        rest = [y - found[-1] * x**first for x, y in zip(nodes, rest)]
    error = max(abs(weight(x) * y) for x, y in zip(nodes, rest)) * 2**bits
    show(f"{name} (off by {float(error):.3f} ulp)", found, bits)


def split(name: str, x: Any, widths: list[int], bits: int) -> None:
    """Writes x as a sum of numbers with so many bits each."""
    parts: list[Any] = []
    for width in [*widths, bits]:
        parts.append(rounded(x - sum(parts), width))
    show(name, parts, bits)


def odd(f: Function) -> Function:
    """The function P for which f(x) = x + x^3 P(x^2)."""
    return lambda z: (f(mp.sqrt(z)) / mp.sqrt(z) - 1) / z


def constants(bits: int) -> None:
    single = bits == 24
    fit("expm1", lambda x: (mp.expm1(x) - x) / x**2, abs, -0.348, 0.348, 6 if single else 11, bits)
    fit("sin", odd(mp.sin), abs, 0, 0.625, 3 if single else 6, bits)
    fit("cos", lambda z: (mp.cos(mp.sqrt(z)) - 1) / z, abs, 0, 0.625, 4 if single else 7, bits)
    fit("atan", odd(mp.atan), abs, 0, 1, 8 if single else 20, bits)
    fit("erf", lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1, lambda z: 1, 0, 1, 7 if single else 12, bits)
    fit("atanh", lambda z: (3 * odd(mp.atanh)(z) - 1) / z, lambda z: 256 * z * z, 0, 0.0295, 3 if single else 7, bits)
    if single:
        fit("log1p", lambda x: (mp.log1p(x) - x) / x**2, abs, -0.293, 0.4143, 8, bits)
        fit("tanh", odd(mp.tanh), abs, 0, 0.5625, 5, bits)
        fit("erfc", lambda x: mp.log(mp.erfc(x + 1), 2), lambda x: mp.erfc(x + 1), 0, 3, 7, bits)
    else:

        def scaled_erfc(t: Any) -> Any:
            return mp.erfc(3 * (1 + t) / (1 - t)) * mp.exp((3 * (1 + t) / (1 - t)) ** 2)

        fit("erfc", scaled_erfc, lambda t: mp.exp(-((3 * (1 + t) / (1 - t)) ** 2)), -0.5, 1 / 3, 14, bits)
    split("ln 2", mp.log(2), [bits // 2], bits)
    split("log10 2", mp.log10(2), [bits // 2], bits)
    split("2 / (3 ln 2)", 2 / (3 * mp.log(2)), [bits // 2], bits)
    split("pi / 2", mp.pi / 2, [9] * 5 if single else [31] * 3, bits)


constants(24)
constants(53)
with mp.workprec(1400):
    print("2 / pi:", ", ".join(f"0x{int(2 / mp.pi * 2 ** (32 * i)) % 2**32:08x}u" for i in range(38)))
