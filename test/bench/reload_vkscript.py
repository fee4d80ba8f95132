"""The reload and preview rows, timed from outside a running vkscript."""

import contextlib
import json
import os
import socket
import subprocess
import time
from collections.abc import Iterator
from io import BufferedReader
from typing import Any
from urllib.parse import urlsplit

import harness
import reload_workload as work

SHADER = """#version 450
layout(local_size_x = 256) in;
layout(binding = 0) buffer Y { float y[]; };
layout(push_constant) uniform Arguments { float add; };
void main() { y[gl_GlobalInvocationID.x] = VALUE.0 + add; }
"""
WGSL = """@group(0) @binding(0) var<storage, read_write> y: array<f32>;
@group(0) @binding(1) var<uniform> add: f32;
@compute @workgroup_size(256) fn main(@builtin(global_invocation_id) id: vec3u) { y[id.x] = VALUE.0 + add; }
"""
SHADERS = {"answer.comp": SHADER, "answer.hlsl": work.SLANG, "answer.slang": work.SLANG, "answer.wgsl": WGSL}
SET_UP = """local answer, y = vk.kernel "answer.comp", vk.keep("y", function() return vk.buffer("f32", 1024) end)
local last
local function report()
  answer(#y, {y = y, add = ADD})
  local value = y:get(1023)
  if value ~= last then print(value) io.stdout:flush() end
  last = value
end
"""
PICTURES = """local picture = vk.image("FORMAT", {1024, 1024})
vk.loop(function(frame)
  picture:fill(frame % 2)
  vk.show(picture)
end, {fps = 1000})
"""
PREVIEW_SECONDS = 3


@contextlib.contextmanager
def running(script: str, flag: str) -> Iterator[Any]:
    for name, text in SHADERS.items():
        work.scratch(name).write_text(text.replace("VALUE", "0"))
    work.scratch("main.lua").write_text(script)
    command = [os.environ["BENCH_VKSCRIPT"], "run", flag, str(work.scratch("main.lua"))]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


def edits(ending: str, file: str, template: str) -> float:
    set_up = SET_UP.replace("answer.comp", file) if file in SHADERS else SET_UP
    # Under --watch, a script whose compiler is missing would wait for ever.
    with running(set_up.replace("ADD", "0"), "--timeout=60s") as trial:
        if error := trial.stderr.read():
            raise ValueError(error.splitlines()[0])
    with running(set_up.replace("ADD", "0") + ending, "--watch") as process:
        float(process.stdout.readline())
        time.sleep(1)  # a person's first edit does not come sooner, and the compiler warms up meanwhile
        return work.milliseconds_per_edit(work.scratch(file), template, lambda: float(process.stdout.readline()))


def reload() -> float:
    return edits("vk.loop(report)", "answer.comp", SHADER)


def reload_hlsl() -> float:
    return edits("vk.loop(report)", "answer.hlsl", work.SLANG)


def reload_slang() -> float:
    return edits("vk.loop(report)", "answer.slang", work.SLANG)


def reload_slang_watched() -> float:
    return reload_slang()


def reload_wgsl() -> float:
    return edits("vk.loop(report)", "answer.wgsl", WGSL)


def reload_rerun() -> float:
    return edits("report()", "answer.comp", SHADER)


def reload_script() -> float:
    return edits("vk.loop(report)", "main.lua", SET_UP.replace("ADD", "VALUE") + "vk.loop(report)")


def read_message(stream: BufferedReader, into: memoryview) -> tuple[bool, memoryview]:
    """Reads one unfragmented WebSocket message, and tells whether it is binary."""
    first, length = stream.read(2)
    if length >= 126:
        length = int.from_bytes(stream.read(2 if length == 126 else 8), "big")
    stream.readinto(into[:length])
    return first & 15 == 2, into[:length]


def pictures_per_second(image_format: str, texel_bytes: int) -> float:
    """Speaks to the preview as its page does."""
    drawn = json.dumps({"do": "drawn"}).encode()
    space = memoryview(bytearray(1024 * 1024 * texel_bytes))
    with running(PICTURES.replace("FORMAT", image_format), "--preview") as process:
        address = urlsplit(next(word for line in process.stderr for word in line.split() if word.startswith("http://")))
        with socket.create_connection((address.hostname, address.port)) as link, link.makefile("rb") as stream:
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            link.sendall(
                f"GET {address.path}socket HTTP/1.1\r\nHost: {address.netloc}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
                f"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: {'A' * 22}==\r\n\r\n".encode()
            )
            while stream.readline().strip():
                pass
            times: list[float] = []
            shades = set()
            while not times or times[-1] - times[0] < PREVIEW_SECONDS:
                binary, message = read_message(stream, space)
                if binary:
                    if len(message) != len(space) or message[:texel_bytes] != message[-texel_bytes:]:
                        raise ValueError("a picture is short or torn")
                    times.append(time.perf_counter())
                    shades.add(bytes(message[:texel_bytes]))
                    link.sendall(bytes([0x81, 0x80 | len(drawn), 0, 0, 0, 0]) + drawn)
    if len(shades) != 2:
        raise ValueError(f"expected black and white pictures, got {shades}")
    return (len(times) - 1) / (times[-1] - times[0])


def preview() -> float:
    return pictures_per_second("rgba8", 4)


def preview_float() -> float:
    return pictures_per_second("rgba32f", 16)


harness.main([reload, reload_hlsl, reload_slang, reload_slang_watched, reload_wgsl, reload_rerun, reload_script, preview, preview_float])
