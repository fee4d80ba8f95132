"""The sweep's cases of one library call each. A function draws its case's inputs, and returns the call."""

import math

import sweep_code as spell
from sweep_code import MISSING, Code, code, table
from sweep_draft import FLOATS, NUMBERS, Draft, Shape, next_prime


def operator(d: Draft) -> Code:
    type_, shape = d.pick(NUMBERS), d.shape()
    symbol = d.say(d.pick("+-*" if "f" in type_ else "+-*%"))
    x = d.array(type_, shape)
    if d.chance(0.25):
        return spell.binary(x, d.pick([symbol, "/"]) if "f" in type_ else symbol, d.say(3))
    return spell.binary(x, symbol, d.partner("f32" if type_ in ("f16", "u8") and symbol != "%" and d.chance(0.3) else type_, shape))


def map_(d: Draft) -> Code:
    type_, shape, name = (
        d.pick(FLOATS),
        d.shape(),
        d.say(d.pick(["exp", "tanh", "sin", "sqrt", "log", "relu", "below one", "where"])),
    )
    if name == "where":
        inputs = d.given(spell.function("below one", d.numbers("f32", shape))), d.array(type_, shape), d.partner(type_, shape)
        lua = 'vk.map("mask != 0 ? a : b", {mask = $0, a = $1, b = $2}, {type = $3})'
        return code(lua, "torch.where($0, $1, $2)", "cupy.where($0, $1, $2)", *inputs, spell.dtype(type_))
    return spell.function(name, d.array(type_, shape, (0.25, 2.25)), None if name == "below one" else type_)


def cast(d: Draft) -> Code:
    type_ = d.pick(NUMBERS)
    x = d.array(type_, d.shape(), (0, 100))
    return spell.cast(x, d.say(d.pick([other for other in NUMBERS if other != type_])))


def copy(d: Draft) -> Code:
    type_, shape = d.pick(NUMBERS), d.shape()
    target = d.array(type_, shape)
    return code("$0:copy($1)", "$0.copy_($1)", "(cupy.copyto($0, $1), $0)[1]", target, d.array(type_, shape))


def fill(d: Draft) -> Code:
    return code("$0:fill(3)", "$0.fill_(3)", "($0.fill(3), $0)[1]", d.array(d.pick(NUMBERS), d.shape()))


def transpose(d: Draft) -> Code:
    type_, shape = d.pick(NUMBERS), d.grid()
    if len(shape) == 2:
        return code("vk.transpose($0)", "$0.T.contiguous()", "cupy.ascontiguousarray($0.T)", d.plain(type_, shape))
    return code("$0:clone()", "$0.contiguous()", "cupy.ascontiguousarray($0)", d.array(type_, shape, view="permuted"))


def reduce(d: Draft) -> Code:
    operation = d.say(
        d.pick(["sum"] * 5 + ["mean", "mean", "max", "max", "min", "argmax", "argmax", "argmin", "var", "prod", "any", "all"])
    )
    type_ = d.pick({"mean": FLOATS, "var": FLOATS, "prod": ["f64"], "any": ["u8"], "all": ["u8"]}.get(operation, NUMBERS))
    shape = d.shape()
    x = d.array(type_, shape, {"prod": (0.9999, 1.0001), "any": (0, 1.01), "all": (0.99, 2)}.get(operation))
    if len(shape) > 2 and operation in ("sum", "mean", "max", "min", "var") and d.chance(0.4):
        axes = tuple(sorted(d.random.sample(range(len(shape)), len(shape) - 1)))
        d.say(f"axes {list(axes)}")
        return spell.reduce(x, type_, operation, axes)
    return spell.reduce(x, type_, operation, d.axis_or_flat(shape))


def scan(d: Draft) -> Code:
    type_, shape = d.pick(NUMBERS), d.shape()
    return spell.scan(d.array(type_, shape), type_, d.axis_or_flat(shape))


def _keys(d: Draft, shape: Shape) -> Code:
    type_ = d.pick(NUMBERS)
    return d.array(type_, shape, {"u8": (0, 2**8), "i16": (-(2**15), 2**15), "i32": (-(2**31), 2**31), "i64": (0, 2**52)}.get(type_))


def sort(d: Draft) -> Code:
    shape = d.shape()
    x, axis = _keys(d, shape), d.axis_or_flat(shape)
    torch = "$0.reshape(-1).sort(0)" if axis is None else f"$0.sort({axis})"
    return code(f"vk.sort($0, {table(axis=axis)})", f"{torch}.values", f"cupy.sort($0, {axis})", x)


def argsort(d: Draft) -> Code:
    (count,) = d.shape(["flat"])
    x, positions = _keys(d, (count,)), d.given(Code(f'vk.range("u32", {count})', "None", "None"))
    return code("(select(2, vk.sort($0, {values = $1})))", "$0.argsort(stable=True)", "cupy.argsort($0)", x, positions)


def topk(d: Draft) -> Code:
    shape = d.shape(["flat", "wide", "square", "square", "3 axes"])
    x, k = _keys(d, shape), d.between(1, min(shape[-1], 256))
    d.say(f"k {k}")
    return code(f"(vk.topk($0, {k}))", f"$0.topk({k}).values", MISSING, x)


def filter_(d: Draft) -> Code:
    x, limit = d.array(d.pick(NUMBERS), d.shape(), (0, 100)), d.pick([10, 50, 50, 90, 98])
    d.say(f"over {limit}")
    return code(f'vk.filter($0, "x > {limit}")', f"$0[$0 > {limit}]", f"$0[$0 > {limit}]", x)


def counted(d: Draft, x: Code, type_: str, low: float, high: float) -> Code:
    """Returns a histogram of drawn bins."""
    bins = d.pick([10, 64, 100, 256, 1000, 4096, 50_000])
    d.say(f"{bins} bins")
    d.tolerance = 0.005 + math.sqrt(bins) / 1000  # libraries put an element beside an edge on either side
    edges = d.given(code("false", "None", f"cupy.linspace({low}, {high}, {bins + 1}, dtype=$0)", spell.dtype(type_)))
    return spell.histogram(x, bins, low, high, edges)


def histogram(d: Draft) -> Code:
    type_ = d.pick(["f32", "f32", "f64"])
    return counted(d, d.array(type_, d.shape()), type_, -0.5, 1.5)


def take(d: Draft) -> Code:
    shape = d.shape()
    x, axis = d.array(d.pick(NUMBERS), shape), d.axis(shape)
    count = min(d.between(shape[axis] / 10, shape[axis] * 2), int(d.largest * shape[axis] / math.prod(shape)) + 1)
    return spell.take(x, d.plain(d.pick(["i32", "i64"]), (count,), (0, shape[axis])), axis)


def put(d: Draft) -> Code:
    adds, shape = d.say(d.pick(["set", "add"])) == "add", d.shape(["flat", "flat", "tall", "square", "3 axes"])
    type_, count = d.pick(["f32", "f32", "f64", "i32"] if adds else NUMBERS), shape[0]
    # The peers' "set" keeps any one of the values for a position, so it gets each position once.
    length = d.between(min(16, count), count) if adds else count
    x = d.plain(type_, (length, *shape[1:]))
    indices = d.given(d.numbers("i64", (count,), (0, length)) if adds else spell.alike(f"data.scattered({count}, {length})"))
    lua = f'(vk.put($0, $1, $2, {{axis = 0, op = "{"add" if adds else "set"}"}}) or $0)'
    torch, cupy = ("index_add_", "cupy.add.at($0, $1, $2)") if adds else ("index_copy_", "$0.__setitem__($1, $2)")
    return code(lua, f"$0.{torch}(0, $1, $2)", f"({cupy}, $0)[1]", x, indices, d.array(type_, shape))


def concat(d: Draft) -> Code:
    type_, shape, parts = d.pick(NUMBERS), d.shape(), d.pick([2, 2, 3, 4])
    axis = d.axis(shape)
    arrays = [d.array(type_, (*shape[:axis], d.between(shape[axis] / 8, shape[axis] / 2), *shape[axis + 1 :])) for _ in range(parts)]
    names = ", ".join(f"${k}" for k in range(parts))
    return code(
        f"vk.concat({{{names}}}, {table(axis=axis)})",
        f"torch.cat([{names}], {axis})",
        f"cupy.concatenate([{names}], {axis})",
        *arrays,
    )


def random(d: Draft) -> Code:
    type_, shape, normal = d.pick(FLOATS), d.shape(), d.say(d.pick(["uniform", "normal"])) == "normal"
    d.say(f"{type_}{list(shape)}")
    d.is_random, d.tolerance = True, 0.01 + 6 / math.sqrt(math.prod(shape))
    return spell.random(type_, shape, normal)


def range_(d: Draft) -> Code:
    type_, (count,) = d.pick(["i32", "i64", "f64"]), d.shape(["flat"])
    d.say(f"{type_}[{count}]")
    torch = f"torch.arange({count}, dtype=$0, device=data.place)"
    return code(f"vk.range($0, {count})", torch, f"cupy.arange({count}, dtype=$0)", spell.dtype(type_))


def matmul(d: Draft) -> Code:
    type_, kind = (
        d.pick(["f32", "f32", "f32", "f16", "bf16", "f64"]),
        d.pick(["vector", "thin", "tall", "any", "any", "any", "batch"]),
    )
    longest = math.sqrt(d.largest) / 2
    m, k, n = (d.length(d.between(min(64, longest), longest)) for _ in range(3))
    batch: Shape = ()
    if kind in ("vector", "thin"):
        long, few = d.length(d.between(longest / 16, 3 * longest)), 1 if kind == "vector" else d.between(2, 16)
        m, k, n = d.pick([(long, k, few), (few, k, long)] + ([] if kind == "vector" else [(long, few, n)]))
    elif kind == "tall":
        k, n = d.length(d.between(24, 256)), d.length(d.between(24, 256))
        m = d.length(d.between(1000, d.largest / max(k, n)))
    elif kind == "batch":
        m, k, n = (d.length(d.between(4, longest / 8)) for _ in range(3))
        batch = (d.between(2, min(4096, d.largest / 4 / max(m, k, n) ** 2)),)
    d.target = "matmul, a side of 16 or less" if min(m, k, n) <= 16 else f"matmul, {'16 bits' if '16' in type_ else type_}"

    def factor(rows: int, columns: int) -> Code:
        if 1 in (rows, columns) and not batch:
            return d.plain(type_, (rows * columns,))
        return d.array(
            type_, (*batch, rows, columns), view="plain" if batch else d.pick(["plain"] * 4 + ["permuted", "permuted", "offset"])
        )

    return spell.matmul(factor(m, k), factor(k, n))


def _fft_length(d: Draft, about: float, smooth: bool) -> int:
    if not smooth:
        factor = d.pick([1, 1, 2, 12])
        return factor * next_prime(max(int(about / factor), 11))
    length, factors = 2, d.pick([[2], [2, 2, 3, 5], [2, 3, 5, 7]])
    while length * 2 <= about:
        length *= d.pick(factors)
    return length


def fft(d: Draft) -> Code:
    type_, smooth, rank = d.pick(["f32", "f32", "f32", "f64"]), d.chance(0.7), d.pick([1, 1, 1, 2, 2, 3])
    points = min(d.elements, d.largest / 8)
    batch = d.between(1, points / 16**rank) if d.chance(0.6) else 1
    shape = (batch, *(_fft_length(d, (points / batch) ** (1 / rank), smooth) for _ in range(rank)))
    axes, name = tuple(range(1, rank + 1)), d.say(d.pick(["fftn", "fftn", "ifftn", "rfftn", "irfftn"]))
    d.target = "fft, factors up to 7" if smooth else "fft, other lengths"
    d.say(f"{type_}{list(shape)} axes {list(axes)}")

    def transform(x: Code, name: str) -> Code:
        options = table(axes=table(*axes), inverse="i" in name, real="r" in name, length=shape[-1] if name == "irfftn" else None)
        return code(f"vk.fft($0, {options})", f"torch.fft.{name}($0, {shape[1:]}, {axes})", f"cupy.fft.{name}($0, {shape[1:]}, {axes})", x)

    if "r" not in name:
        return transform(d.given(code("$0", "data.as_complex($0)", "data.as_complex($0)", d.numbers(type_, (*shape, 2), (-1, 1)))), name)
    x = d.numbers(type_, shape, (-1, 1))
    return transform(d.given(x if name == "rfftn" else transform(x, "rfftn")), name)
