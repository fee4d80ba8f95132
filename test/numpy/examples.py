"""Checks the examples that are written with the library against the same methods in NumPy."""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import dtypes
import reference
from bounds import Array
from server import DEFAULT_COMMAND

EXAMPLES = Path(__file__).resolve().parent.parent.parent / "examples"
random = np.random.default_rng(1)


def conjugate_gradients(run: list[str]) -> None:
    charges = random.normal(size=(19, 30)).astype(np.float32)
    np.save("charges.npy", charges)
    subprocess.run([*run, EXAMPLES / "conjugate_gradients/main.lua", "charges.npy", "potential.npy"], check=True)
    down, across = (2 * np.eye(n) - np.eye(n, k=1) - np.eye(n, k=-1) for n in charges.shape)
    laplacian = np.kron(down, np.eye(len(across))) + np.kron(np.eye(len(down)), across)
    np.testing.assert_allclose(np.load("potential.npy").ravel(), np.linalg.solve(laplacian, charges.ravel()), atol=1e-3)


def kmeans(run: list[str]) -> None:
    k = 7
    points = (random.normal(size=(1001, 3)) + 3 * random.normal(size=(5, 3))[random.integers(0, 5, 1001)]).astype(np.float32)
    np.save("points.npy", points)
    subprocess.run([*run, EXAMPLES / "kmeans/main.lua", "points.npy", str(k), "clusters.npz"], check=True)

    def distances(centres: Array) -> Array:
        return ((points[:, None] - centres) ** 2).sum(-1)

    centres = points[:1].astype(np.float64)
    while len(centres) < k:
        centres = np.vstack([centres, points[distances(centres).min(1).argmax()]])
    for _ in range(100):
        labels = distances(centres).argmin(1)
        centres = np.array([points[labels == label].mean(0) for label in range(k)])
    got = np.load("clusters.npz")
    np.testing.assert_array_equal(got["labels"], labels)
    np.testing.assert_allclose(got["centres"], centres, atol=1e-4)


CONFIG: dict[str, Any] = {
    "vocab_size": 101, "hidden_size": 48, "intermediate_size": 72, "num_hidden_layers": 2,
    "num_attention_heads": 6, "num_key_value_heads": 2, "rms_norm_eps": 1e-5, "rope_theta": 500.0,
}  # fmt: skip
PROMPT, CONTEXT, TOP_K, TEMPERATURE, SEED = [5, 100, 0], 12, 5, 0.8, 3
DECODE = f"""
package.path = {json.dumps(str(EXAMPLES / "llama/?.lua"))}
local config = vk.load "config.json"
vk.save("model.safetensors", require "untrained"(config, function(shape, low, high)
  return (2 * (low + (high - low) * vk.random("f32", shape))):cast(arg[1])
end))
local decoder = require "llama".decoder(config, vk.load "model.safetensors",
  {{context = {CONTEXT}, top_k = {TOP_K}, temperature = {TEMPERATURE}, seed = {SEED}}})
decoder.start(vk.array("i32", {{{str(PROMPT)[1:-1]}}}))
local latest, logits = nil, {{}}
local recorded = arg[2] == "recorded" and vk.command_buffer():record(function() latest = vk.fuse(decoder.step)() end)
for i = 1, {CONTEXT} do
  if recorded then recorded:submit() else latest = decoder.step() end
  logits[i] = latest:read()
end
vk.save("decoded.npz", {{tokens = decoder.tokens, logits = vk.array("f32", logits)}})
"""


def read_safetensors(path: Path) -> dict[str, Array]:
    data = path.read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    entries = {name: entry for name, entry in json.loads(data[8:start]).items() if name != "__metadata__"}
    return {
        name: dtypes.decode(data[start:][slice(*entry["data_offsets"])], entry["dtype"].lower()).reshape(entry["shape"])
        for name, entry in entries.items()
    }


def softmax(x: Array) -> Array:
    odds = np.exp(x - x.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)


def llama_logits(weights: dict[str, Array], tokens: Array) -> Array:
    """Reads all the tokens at once, with no cache."""
    heads, count = CONFIG["num_attention_heads"], len(tokens)
    size = CONFIG["hidden_size"] // heads
    turns = np.exp(1j * np.arange(count)[:, None] * CONFIG["rope_theta"] ** (-np.arange(0, size, 2) / size))

    def normalize(x: Array, name: str) -> Array:
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + CONFIG["rms_norm_eps"]) * weights[f"{name}.weight"]

    def linear(x: Array, name: str) -> Array:
        return x @ weights[f"{name}.weight"].T

    def by_head(x: Array) -> Array:
        split = x.reshape(count, -1, size).transpose(1, 0, 2)
        return split.repeat(heads // len(split), 0)

    def rotate(x: Array) -> Array:
        return (x[..., : size // 2] + 1j * x[..., size // 2 :]) * turns

    x = weights["model.embed_tokens.weight"][tokens]
    for layer in (f"model.layers.{layer}" for layer in range(CONFIG["num_hidden_layers"])):
        q, k, v = (by_head(linear(normalize(x, f"{layer}.input_layernorm"), f"{layer}.self_attn.{n}_proj")) for n in "qkv")
        scores = (rotate(q) @ rotate(k).conj().transpose(0, 2, 1)).real / np.sqrt(size)
        mixed = softmax(np.where(np.tri(count), scores, -np.inf)) @ v
        x = x + linear(mixed.transpose(1, 0, 2).reshape(count, -1), f"{layer}.self_attn.o_proj")
        gate, up = (linear(normalize(x, f"{layer}.post_attention_layernorm"), f"{layer}.mlp.{n}_proj") for n in ("gate", "up"))
        x = x + linear(gate / (1 + np.exp(-gate)) * up, f"{layer}.mlp.down_proj")
    return linear(normalize(x, "model.norm"), "model.embed_tokens")


def llama(run: list[str]) -> None:
    Path("config.json").write_text(json.dumps(CONFIG), encoding="utf-8")
    Path("decode.lua").write_text(DECODE, encoding="utf-8")
    draws = reference.uniform("f32", (CONTEXT,), SEED, 0).low
    for type_, form, tolerance in ("f32", "plain", 2e-3), ("f32", "recorded", 2e-3), ("bf16", "recorded", 0.25):
        subprocess.run([*run, "decode.lua", type_, form], check=True)
        tokens, logits = (np.load("decoded.npz")[name] for name in ("tokens", "logits"))
        np.testing.assert_allclose(logits, llama_logits(read_safetensors(Path("model.safetensors")), tokens[:-1]), atol=tolerance)
        best = np.argsort(-logits, kind="stable")[:, :TOP_K]
        chosen = (softmax(np.take_along_axis(logits, best, 1) / TEMPERATURE).cumsum(1) <= draws[:, None]).sum(1)
        np.testing.assert_array_equal(tokens, PROMPT + best[np.arange(CONTEXT), chosen].tolist()[len(PROMPT) - 1 :])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vkscript", default=DEFAULT_COMMAND, type=Path, metavar="PATH")
    run = [str(parser.parse_args().vkscript.resolve()), "run"]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for check in conjugate_gradients, kmeans, llama:
            check(run)
    print("The examples agree with NumPy.")


if __name__ == "__main__":
    main()
