"""The sweep's fused chains of calls. A function draws its case's inputs, and returns the chain's result."""

import math

import sweep_calls
import sweep_code as spell
from sweep_code import Code, only_torch
from sweep_draft import FLOATS, Draft, Shape


def _narrowed(x: Code, type_: str) -> Code:
    """Sums of 16-bit floats are wider, so a chain's result needs a cast to have its inputs' type."""
    return spell.cast(x, type_) if "16" in type_ else x


def _expression(d: Draft, type_: str, shape: Shape) -> Code:
    """Returns three to eight elementwise steps on up to four inputs."""
    inputs = [d.array(type_, shape)] + [d.partner(type_, shape) for _ in range(d.pick([0, 1, 1, 2, 3]))]
    x, unused = inputs[0], inputs[1:]
    steps = d.random.randint(max(3, len(unused)), 8)
    d.say(f"{steps} steps")
    for left in reversed(range(steps)):
        if len(unused) > left or d.chance(0.45):
            x = spell.binary(x, d.pick("++*"), unused.pop() if unused else d.pick(inputs))
        elif d.chance(0.5):
            x = spell.binary(x, d.pick("+*/"), d.pick([0.75, 1.5, 2.0]))
        else:
            x = spell.function(d.pick(["tanh", "sin", "abs", "relu", "sigmoid"]), x, type_)
    return x


def elementwise(d: Draft) -> Code:
    d.is_elementwise = True
    return _expression(d, d.pick(FLOATS), d.shape())


def reduced(d: Draft) -> Code:
    type_, shape, operation = d.pick(FLOATS), d.shape(), d.say(d.pick(["sum", "sum", "mean", "max"]))
    return spell.reduce(_expression(d, type_, shape), type_, operation, d.axis_or_flat(shape))


def scanned(d: Draft) -> Code:
    type_, shape = d.pick(FLOATS), d.shape()
    return spell.scan(_expression(d, type_, shape), type_, d.axis_or_flat(shape))


def counted(d: Draft) -> Code:
    shape = d.shape()
    x, y = d.array("f32", shape), d.array("f32", shape)
    return sweep_calls.counted(d, spell.function("sqrt", x * x + y * y), "f32", 0, 2)


def taken(d: Draft) -> Code:
    type_, (rows, columns) = d.pick(FLOATS), d.shape(["tall", "square"])
    x, indices = d.plain(type_, (rows, columns)), d.plain("i32", (rows,), (0, rows))
    return spell.take(x, indices, 0) * math.sqrt(2) + d.partner(type_, (rows, columns))


def dot(d: Draft) -> Code:
    type_, shape = d.pick(FLOATS), d.shape(["flat"])
    x, y = d.array(type_, shape), d.array(type_, shape)
    d.native = None if type_ == "f16" else only_torch("torch.dot($0, $1)", x, y)  # a sum in f16 would overflow
    return spell.reduce(x * y, type_, "sum")


def distances(d: Draft) -> Code:
    type_, shape = d.pick(FLOATS), d.grid()
    x, y, axis = d.array(type_, shape), d.partner(type_, shape), d.axis(shape)
    d.native, apart = only_torch(f"torch.linalg.vector_norm($0 - $1, dim={axis})", x, y), d.let(x - y)
    return spell.function("sqrt", spell.reduce(apart * apart, type_, "sum", axis))


def softmax(d: Draft) -> Code:
    type_, shape = d.pick(["f32", "f32", "f32", "bf16", "f64"]), d.grid()  # long rows' shares are too small for f16
    x, axis = d.array(type_, shape), d.axis(shape)
    d.native = only_torch(f"$0.softmax({axis})", x)
    odds = d.let(spell.function("exp", x - spell.reduce(x, type_, "max", axis, keepdims=True)))
    return _narrowed(odds / spell.reduce(odds, type_, "sum", axis, keepdims=True), type_)


def log_sum_exp(d: Draft) -> Code:
    type_, shape = d.pick(FLOATS), d.grid()
    x, axis = d.array(type_, shape), d.axis(shape)
    d.native = None if type_ == "f16" else only_torch(f"$0.logsumexp({axis})", x)
    top = d.let(spell.reduce(x, type_, "max", axis, keepdims=True))
    return spell.function("log", spell.reduce(spell.function("exp", x - top), type_, "sum", axis, keepdims=True)) + top


def _over_root_mean_square(x: Code, type_: str, axis: int) -> Code:
    return x * spell.function("rsqrt", spell.reduce(x * x, type_, "mean", axis, keepdims=True) + 0.001)


def layer_norm(d: Draft) -> Code:
    type_, shape = d.pick(FLOATS), d.grid()
    x, gain, bias = d.array(type_, shape), d.given(d.numbers(type_, shape[-1:])), d.given(d.numbers(type_, shape[-1:]))
    d.native = only_torch(f"torch.nn.functional.layer_norm($0, {shape[-1:]}, $1, $2, 0.001)", x, gain, bias)
    centred = d.let(x - spell.reduce(x, type_, "mean", -1, keepdims=True))
    return _narrowed(_over_root_mean_square(centred, type_, -1) * gain + bias, type_)


def rms_norm(d: Draft) -> Code:
    type_, shape = d.pick(FLOATS), d.grid()
    x, gain = d.array(type_, shape), d.given(d.numbers(type_, shape[-1:]))
    d.native = only_torch(f"torch.nn.functional.rms_norm($0, {shape[-1:]}, $1, 0.001)", x, gain)
    return _narrowed(_over_root_mean_square(x, type_, -1) * gain, type_)


def standardize(d: Draft) -> Code:
    type_, shape = d.pick(FLOATS), d.grid()
    x, axis = d.array(type_, shape), d.axis(shape)
    centred = d.let(x - spell.reduce(x, type_, "mean", axis, keepdims=True))
    return _narrowed(_over_root_mean_square(centred, type_, axis), type_)


def stencil(d: Draft) -> Code:
    inside = d.shape(["flat", "square", "square", "3 axes"])
    x = d.plain(d.pick(FLOATS), tuple(length + 2 for length in inside))

    def moved(along: int, by: int) -> Code:
        view = x
        for axis, length in enumerate(inside):
            view = spell.narrow(view, axis, 1 + by * (axis == along), length)
        return view

    neighbours = [moved(axis, by) for axis in range(len(inside)) for by in (-1, 1)]
    return moved(0, 0) * 0.5 + sum(neighbours[1:], neighbours[0]) * 0.125


def dense_layer(d: Draft) -> Code:
    type_, (outputs, inputs) = d.pick(["f32", "f32", "f16", "bf16"]), d.shape(["square"])
    batch = d.pick([(), (), (d.between(2, 16),)])
    x, weights = d.plain(type_, (*batch, inputs)), d.plain(type_, (outputs, inputs), (-(inputs**-0.5), inputs**-0.5))
    bias, name = d.given(d.numbers(type_, (outputs,))), d.say(d.pick(["relu", "tanh", "sigmoid"]))
    d.native = spell.function(name, only_torch("torch.nn.functional.linear($0, $1, $2)", x, weights, bias))
    return spell.function(name, spell.matmul(x, spell.permute(weights, (1, 0))) + bias, type_)


def monte_carlo(d: Draft) -> Code:
    type_, shape, normal = d.pick(["f32", "f32", "f64"]), d.shape(["flat"]), d.say(d.pick(["uniform", "normal"])) == "normal"
    d.say(f"{type_}{list(shape)}")
    d.is_random, d.tolerance = True, 1e-3 + 8 / math.sqrt(shape[0])
    x, y = (d.let(spell.random(type_, shape, normal)) for _ in range(2))
    return spell.reduce(spell.function("sqrt", x * x + y * y), type_, "mean")
