"""Expressions that are spelled in Lua, PyTorch and CuPy at once, so that one description of a case drives all three."""

import re
from dataclasses import dataclass

# What NumPy, CuPy and PyTorch call our types.
TYPE_NAMES = {
    "u8": "uint8", "i16": "int16", "i32": "int32", "i64": "int64",
    "f16": "float16", "bf16": "bfloat16", "f32": "float32", "f64": "float64",
}  # fmt: skip
# The spelling of what a library cannot do. It then stays out of the case.
MISSING = "MISSING"


@dataclass(frozen=True)
class Code:
    lua: str
    torch: str
    cupy: str
    shader: str = MISSING  # for one element, in what WGSL and Slang share

    def __add__(self, other: "Code | float") -> "Code":
        return binary(self, "+", other)

    def __sub__(self, other: "Code | float") -> "Code":
        return binary(self, "-", other)

    def __mul__(self, other: "Code | float") -> "Code":
        return binary(self, "*", other)

    def __truediv__(self, other: "Code | float") -> "Code":
        return binary(self, "/", other)


def code(lua: str, torch: str, cupy: str, *operands: Code | float, shader: str = MISSING) -> Code:
    """Puts the operands in place of $0, $1 and so on."""

    def spell(template: str, language: str) -> str:
        return re.sub(r"\$(\d)", lambda found: str(getattr(operands[int(found[1])], language, operands[int(found[1])])), template)

    return Code(spell(lua, "lua"), spell(torch, "torch"), spell(cupy, "cupy"), spell(shader, "shader"))


def alike(text: str, *operands: Code | float) -> Code:
    return code(text, text, text, *operands, shader=text)


def only_torch(text: str, *operands: Code | float) -> Code:
    return code(MISSING, text, MISSING, *operands)


def table(*items: object, **named: object) -> str:
    """Writes a Lua table, without the entries that are None or False."""
    entries = [f"{key} = {'true' if value is True else value}" for key, value in named.items() if value is not None and value is not False]
    return "{" + ", ".join([*map(str, items), *entries]) + "}"


def dtype(type_: str) -> Code:
    return Code(f'"{type_}"', f"torch.{TYPE_NAMES[type_]}", MISSING if type_ == "bf16" else f"cupy.{TYPE_NAMES[type_]}")


def uniform(type_: str, shape: tuple[int, ...], seed: int, low: float, high: float) -> Code:
    python = f'data.uniform("{type_}", {list(shape)}, {seed}, {low}, {high})'
    return Code(f'data.uniform("{type_}", {table(*shape)}, {seed}, {low}, {high})', python, MISSING if type_ == "bf16" else python)


def reshape(x: Code, shape: tuple[int, ...]) -> Code:
    return code(f"$0:reshape{table(*shape)}", f"$0.reshape({shape})", f"$0.reshape({shape})", x)


def permute(x: Code, order: tuple[int, ...]) -> Code:
    return code(f"$0:permute{table(*order)}", f"$0.permute({order})", f"$0.transpose({order})", x)


def narrow(x: Code, axis: int, start: int, count: int, step: int = 1) -> Code:
    python = f"$0[{':, ' * axis}{start}:{start + count * step}:{step}]"
    return code(f"$0:narrow({axis}, {start}, {count}, {step})", python, python, x)


def binary(a: Code | float, symbol: str, b: Code | float) -> Code:
    return alike(f"($0 {symbol} $1)", a, b)


def cast(x: Code, type_: str) -> Code:
    return code("$0:cast($1)", "$0.to($1)", "$0.astype($1)", x, dtype(type_))


# Each function's GLSL, and its calls in the peers.
FUNCTIONS = {
    "exp": ("exp(x)", "$0.exp()", "cupy.exp($0)"),
    "tanh": ("tanh(x)", "$0.tanh()", "cupy.tanh($0)"),
    "sin": ("sin(x)", "$0.sin()", "cupy.sin($0)"),
    "abs": ("abs(x)", "$0.abs()", "cupy.abs($0)"),
    "relu": ("max(x, 0.0)", "$0.relu()", "cupy.maximum($0, 0)"),
    "sigmoid": ("1.0 / (1.0 + exp(-x))", "$0.sigmoid()", "(1 / (1 + cupy.exp(-$0)))"),
    "sqrt": ("sqrt(x)", "$0.sqrt()", "cupy.sqrt($0)"),
    "log": ("log(x)", "$0.log()", "cupy.log($0)"),
    "rsqrt": ("inversesqrt(x)", "$0.rsqrt()", "(1 / cupy.sqrt($0))"),
    "below one": ("x < 1.0", "($0 < 1)", "($0 < 1)"),
}


def function(name: str, x: Code, type_: str | None = None) -> Code:
    """type_ is the result's. Without it, ours widens 16-bit floats and the peers' does not."""
    glsl, torch, cupy = FUNCTIONS[name]
    options = f', {{type = "{type_}"}}' if type_ in ("f16", "bf16") else ""
    shader = MISSING if name in ("rsqrt", "below one") else "(" + re.sub(r"\bx\b", "$0", glsl) + ")"
    return code(f'vk.map("{glsl}", {{x = $0}}{options})', torch, cupy, x, shader=shader)


def _sum_type(type_: str) -> Code:
    """The peers' argument that makes their sums as wide as ours."""
    return code("", ", dtype=$0", ", dtype=$0", dtype("f32")) if type_ in ("f16", "bf16") else alike("")


def reduce(x: Code, type_: str, operation: str, axis: int | tuple[int, ...] | None = None, keepdims: bool = False) -> Code:
    options = table(axis=table(*axis) if isinstance(axis, tuple) else axis, keepdims=keepdims)
    torch_name = {"min": "amin", "max": "amax"}.get(operation, operation)
    torch_arguments = "" if axis is None else f", dim={axis}, keepdim={keepdims}"
    wide = "$1" if operation in ("sum", "mean") else ""
    return code(
        f'vk.reduce($0, "{operation}"{"" if options == "{}" else ", " + options})',
        f"torch.{torch_name}($0{torch_arguments}{', correction=0' if operation == 'var' else wide})",
        f"$0.{operation}(axis={axis}, keepdims={keepdims}{'$1' if operation == 'var' else wide})",
        x,
        _sum_type(type_),
    )


def scan(x: Code, type_: str, axis: int | None) -> Code:
    torch = "$0.reshape(-1).cumsum(0$1)" if axis is None else f"$0.cumsum({axis}$1)"
    return code(f"vk.scan($0, {table(axis=axis)})", torch, f"$0.cumsum({axis}$1)", x, _sum_type(type_))


def histogram(x: Code, bins: int, low: float, high: float, edges: Code) -> Code:
    """CuPy is quickest with edges that were made before."""
    return code(
        f"vk.histogram($0, {bins}, {low}, {high})",
        f"torch.histc($0, {bins}, {low}, {high})",
        "cupy.histogram($0, $1)[0]",
        x,
        edges,
    )


def take(x: Code, indices: Code, axis: int) -> Code:
    return code(f"vk.take($0, $1, {table(axis=axis)})", f"$0.index_select({axis}, $1)", f"$0.take($1, {axis})", x, indices)


def matmul(a: Code, b: Code) -> Code:
    return code("vk.matmul($0, $1)", "($0 @ $1)", "($0 @ $1)", a, b)


def random(type_: str, shape: tuple[int, ...], normal: bool) -> Code:
    return code(
        f"vk.random($0, {table(*shape)}, {table(dist=repr('normal') if normal else None)})",
        f"torch.{'randn' if normal else 'rand'}({shape}, dtype=$0, device=data.place)",
        f"data.generator.{'standard_normal' if normal else 'random'}({shape}, $0)" if type_ in ("f32", "f64") else MISSING,
        dtype(type_),
    )
