"""The whole programs in PyTorch. Each returns a function that starts it, and one that takes a step and returns the
result so far. `compile` is torch.compile, or does nothing. programs.lua is its twin.
"""

import itertools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from data import TorchData

Compile = Callable[[Any], Any]
Program = tuple[Callable[[], object], Callable[[], Tensor]]


def decoder(data: TorchData, compile: Compile, context: int, **config: int) -> Program:
    """Its products that share an input are joined into one, and it attends through PyTorch's fused kernel."""
    width, inner, groups = config["hidden_size"], config["intermediate_size"], config["num_key_value_heads"]
    size, seeds = width // config["num_attention_heads"], itertools.count(1)

    def matrix(columns: int, *heights: int) -> Tensor:
        return torch.cat([data.uniform("bf16", [rows, columns], next(seeds), -(columns**-0.5), columns**-0.5) for rows in heights])

    def gains() -> Tensor:
        return data.uniform("bf16", [width], next(seeds), 0.5, 1.5)

    def new_layer() -> list[Tensor]:
        attention = [gains(), matrix(width, width, groups * size, groups * size), matrix(width, width)]
        caches = [embeddings.new_zeros(1, groups, context, size) for _ in range(2)]
        return [*attention, gains(), matrix(width, inner, inner), matrix(inner, width), *caches]

    embeddings, last_gains = matrix(width, config["vocab_size"]), gains()
    layers = [new_layer() for _ in range(config["num_hidden_layers"])]
    prompt, times = data.uniform("i64", [context], 0, 0, config["vocab_size"]), data.positions(context)
    tokens, position, draws = prompt.clone(), times.new_zeros(1), data.uniform("f32", [context], 0, 0, 1)
    angles = times[:, None, None] * torch.tensor([[-1.0], [1.0]], device=data.place) * 10000 ** (data.positions(size // 2) * (-2 / size))
    cosines, sines = angles.cos().bfloat16(), angles.sin().bfloat16()

    @compile
    def embed() -> tuple[Tensor, ...]:
        mask = torch.where(times <= position, 0.0, -torch.inf).bfloat16().view(1, 1, 1, context)
        return embeddings[tokens[position]], cosines[position], sines[position], mask

    @compile
    def layer(x: Tensor, cos: Tensor, sin: Tensor, mask: Tensor, *tensors: Tensor) -> Tensor:
        first_gains, qkv, out, second_gains, gate_up, down, keys, values = tensors
        qk, v = functional.linear(functional.rms_norm(x, [width], first_gains, 1e-5), qkv).split([width + groups * size, groups * size], 1)
        halves = qk.view(-1, 2, size // 2)
        q, k = torch.addcmul(halves * cos, halves.flip(1), sin).split([width // size, groups])
        keys.index_copy_(2, position, k.view(1, groups, 1, size))
        values.index_copy_(2, position, v.view(1, groups, 1, size))
        mixed = functional.scaled_dot_product_attention(q.view(1, groups, -1, size), keys, values, mask)
        x = x + functional.linear(mixed.reshape(1, width), out)
        gate, up = functional.linear(functional.rms_norm(x, [width], second_gains, 1e-5), gate_up).chunk(2, 1)
        return x + functional.linear(functional.silu(gate) * up, down)

    @compile
    def sample(x: Tensor) -> Tensor:
        logits = functional.linear(functional.rms_norm(x, [width], last_gains, 1e-5), embeddings)[0]
        best, choices = logits.topk(50)
        guess = choices[((best.float() / 0.8).softmax(0).cumsum(0)[:-1] <= draws[position]).sum(0, keepdim=True)]
        position.add_(1)
        known = tokens[position]
        tokens.index_copy_(0, position, torch.where(known < 0, guess, known))
        return logits

    def step() -> Tensor:
        x, *shared = embed()
        for tensors in layers:
            x = layer(x, *shared, *tensors)
        return sample(x)

    return lambda: (position.zero_(), tokens.copy_(prompt)), step


def poisson(data: TorchData, compile: Compile, side: int) -> Program:
    sources = data.uniform("f32", [side, side], 1, -1, 1)
    solution, residual, misfit = torch.zeros_like(sources), torch.zeros_like(sources), sources.new_zeros(())
    direction = torch.zeros_like(sources)

    def dot(a: Tensor, b: Tensor) -> Tensor:
        return (a * b).sum() if torch.compiler.is_compiling() else torch.dot(a.view(-1), b.view(-1))

    def start() -> None:
        solution.zero_()
        residual.copy_(sources)
        direction.copy_(sources)
        misfit.copy_(dot(sources, sources))

    def step() -> Tensor:
        bordered = functional.pad(direction, [1, 1, 1, 1])
        applied = 4 * direction - bordered[:-2, 1:-1] - bordered[2:, 1:-1] - bordered[1:-1, :-2] - bordered[1:-1, 2:]
        stride = misfit / dot(direction, applied)
        solution.addcmul_(stride, direction)
        residual.addcmul_(stride, applied, value=-1)
        new = dot(residual, residual)
        direction.mul_(new / misfit).add_(residual)
        misfit.copy_(new)
        return solution

    return start, compile(step)


def kmeans(data: TorchData, compile: Compile, points: int, width: int, k: int) -> Program:
    x = data.uniform("f32", [points, width], 1, -1, 1)
    centres, ones = x[:k].clone(), x.new_ones(points, 1)

    def step() -> Tensor:
        labels = torch.addmm((centres * centres).sum(1) / 2, x, centres.T, alpha=-1).argmin(1)
        # Adding ones is quicker than bincount, which waits for the device.
        counts = x.new_zeros(k, 1).index_add_(0, labels, ones)
        return centres.copy_(torch.where(counts > 0, torch.zeros_like(centres).index_add_(0, labels, x) / counts, centres))

    return lambda: centres.copy_(x[:k]), compile(step)


def fluid(data: TorchData, compile: Compile, side: int) -> Program:
    dt, viscosity = 0.01, 1e-4
    kx = data.positions(side // 2 + 1).float()
    ky = ((data.positions(side) + side // 2) % side - side // 2).float()[:, None]
    squares = kx * kx + ky * ky
    kept = ((squares > 0) & (squares < (side / 3) ** 2)).float()
    decay, inverse = (kept * torch.exp(squares * (-viscosity * dt)))[..., None], kept / squares.clamp(min=1)
    factors = 1j * torch.stack([ky * inverse, -kx * inverse, kx * kept, ky * kept])
    first = torch.view_as_real(torch.fft.rfft2(data.uniform("f32", [side, side], 1, -10, 10)) * kept).contiguous()
    spectrum = first.clone()

    def step() -> Tensor:
        u, v, wx, wy = torch.fft.irfft2(factors * torch.view_as_complex(spectrum), (side, side))
        return spectrum.sub_(torch.view_as_real(torch.fft.rfft2(torch.addcmul(u * wx, v, wy))), alpha=dt).mul_(decay)

    return lambda: spectrum.copy_(first), compile(step)


def particles(data: TorchData, compile: Compile, side: int) -> Program:
    count, dt, most = side * side, 0.05, 12
    first = data.uniform("f32", [count, 2], 1, 1, side - 2.5)
    position, velocity = first.clone(), torch.zeros_like(first)
    run_starts = torch.tensor([[-side - 1], [-1], [side - 1]], dtype=torch.int32, device=data.place)
    places, all_cells = data.positions(most).int(), data.positions(count).int()

    def step() -> Tensor:
        cells = position[:, 1].int() * side + position[:, 0].int()
        ordered, order = cells.sort(stable=True)
        offsets = torch.searchsorted(ordered, all_cells, out_int32=True)
        runs = cells.view(count, 1, 1) + run_starts
        slots = offsets[runs] + places
        apart = position.view(count, 1, 1, 2) - position[order][slots % count]
        push = (1 - (apart * apart).sum(-1)).relu() * (slots < offsets[runs + 3])
        velocity.add_((apart * push[..., None]).sum((1, 2)), alpha=dt)
        position.add_(velocity, alpha=dt).clamp_(1, side - 2.5)
        return velocity

    return lambda: (position.copy_(first), velocity.zero_()), compile(step)


def photo(data: TorchData, compile: Compile, width: int, height: int) -> Program:
    picture = data.uniform("u8", [height, width, 3], 1, 0, 256)

    def filtered(x: Tensor, axis: int, *weights: float) -> Tensor:
        taps = [x.narrow(axis, k, x.shape[axis] - len(weights) + 1) for k in range(len(weights))]
        total = taps[0] * weights[0]
        for k in range(1, len(weights)):
            total = total.add_(taps[k], alpha=weights[k]) if weights[k] else total
        return total

    def step() -> Tensor:
        x = filtered(picture, 2, 0.299, 0.587, 0.114).view(height, width)
        for axis in 0, 1:
            x = filtered(x, axis, 1 / 16, 4 / 16, 6 / 16, 4 / 16, 1 / 16)
        a, b = (filtered(filtered(x, 1 - axis, 1, 2, 1), axis, -1, 0, 1) for axis in (0, 1))
        edges = torch.hypot(a, b).clamp_(max=255)
        levels = (torch.histc(edges, 256, 0, 256).cumsum(0) * (254 / edges.numel())).to(torch.uint8)
        return levels[edges.int()]

    return lambda: None, compile(step)


PROGRAMS: dict[str, Callable[..., Program]] = {each.__name__: each for each in (decoder, poisson, kmeans, fluid, particles, photo)}


def prepare(data: TorchData, name: str, size: dict[str, int], steps: int, form: str) -> Callable[[], Tensor]:
    """Returns the call for worker.py, which starts a program and takes its steps."""
    start, step = PROGRAMS[name](data, torch.compile(dynamic=False) if form == "graph" else lambda function: function, **size)

    def run() -> Tensor:
        start()
        for _ in range(steps):
            result = step()
        return result

    if form == "eager" or not data.has_gpu:
        return run
    # A capture must find everything compiled, and cuBLAS and cuFFT set up on its stream.
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    data.sync()
    with torch.cuda.stream(stream):
        run()
    with torch.cuda.graph(graph, stream=stream):
        captured = run()

    def replay(owner: object = run) -> Tensor:  # the graph does not keep the tensors that it uses alive
        graph.replay()
        return captured

    return replay
