import gc
import json
import os
import signal
import threading
import time

import numpy as np
import pytest

import vkscript


def script(tmp_path, text):
    path = tmp_path / "script.lua"
    path.write_text(text)
    return path


def test_keywords_find_their_places(vk):
    x = vk.buffer("f32", count=3, name="x").fill(2)
    assert (x.name, len(x), x.shape, x.read(count=1)) == ("x", 3, [3], [2])
    assert vk.map("a + b", a=x, b=1, out=x) == x and x.read() == [3, 3, 3]
    assert vk.reduce(x, "sum", axis=0).get(0) == 9 == float(vk.reduce(x, "sum", {"axis": 0}))
    with pytest.raises(vkscript.Error, match="did you mean 'name'"):
        vk.buffer("f32", 1, nmae="x")


def test_objects(vk, saxpy):
    x = vk.array("u8", [65, 66])
    assert isinstance(x, vkscript.Buffer) and repr(x) == "u8[2] {65, 66}" and x.bytes() == b"AB"
    assert x.device == vk.device() and x != x.clone() and {x: 1}[x.fill(0)] == 1
    assert saxpy.with_(name="other").name == "other" and saxpy.type("x") == vk.type("f32")
    assert "read" in dir(x) and "zero-filled" in vk.buffer.__doc__ and not hasattr(x, "raed")
    with pytest.raises(AttributeError, match="did you mean 'buffer'"):
        _ = vk.bufer


def test_values_pass_both_ways(vk, tmp_path):
    values = [1.5, -0.0, float("inf"), 2**60, "é\n", b"\xff", True, [], {}, {"a": [1, None]}, {2: 3, "$b": 4}]
    assert list(vk.run(script(tmp_path, "return ..."), *values)) == values
    assert np.isnan(vk.run(script(tmp_path, "return x"), x=float("nan")))
    assert np.asarray(vk.array("u64", [2**64 - 1]))[0] == 2**64 - 1
    vk.save(tmp_path / "data", values[-2], as_="json")
    assert json.loads((tmp_path / "data").read_text()) == values[-2]


def test_lua_functions_and_objects_with_operators(vk, tmp_path):
    add, box = vk.run(script(tmp_path, """
        local Box = {}
        Box.__index, Box.__tostring = Box, function() return "a box" end
        function Box:twice(n) return 2 * n end
        function Box.__sub(a, b) return type(a) .. " - " .. type(b) end
        function Box.__unm() return "negated" end
        return function(a, opts) return a + opts.b end, setmetatable({}, Box)"""))
    assert add(1, b=2) == 3 and box.twice(4) == 8 and repr(box) == "a box" and -box == "negated"
    assert (box - 1, 1 - box, box - np.ones(2)) == ("table - number", "number - table", "table - userdata")


def test_each_run_is_fresh(vk, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    script(tmp_path, 'print(leftover, require "helper") leftover = 1')
    for version in 1, 2:
        (tmp_path / "helper.lua").write_text(f"return {version}")
        vk.run("script.lua")
    assert capsys.readouterr().out == "nil\t1\nnil\t2\n"


def test_bytes_reach_standard_output(vk, capsysbinary):
    vk.save("-", vk.array("u8", [255, 0, 65]), as_="bin")
    assert capsysbinary.readouterr().out == b"\xff\x00A"


def test_errors_give_the_line(vk, tmp_path):
    (tmp_path / "bad.comp").write_text("#version 450\n\nvoid main() { oops; }\n")
    with pytest.raises(vkscript.Error, match=r"bad\.comp:3"):
        vk.kernel(tmp_path / "bad.comp")
    with pytest.raises(vkscript.Error, match="shader:2"):
        vk.glsl("\nvoid main() { oops; }")
    with pytest.raises(vkscript.Error, match=r"script\.lua:2: no"):
        vk.run(script(tmp_path, '\nerror "no"'))


def test_callbacks(vk, saxpy):
    x, y = vk.buffer("f32", 4).fill(1), vk.buffer("f32", 4)
    commands = vk.command_buffer().record(lambda: [saxpy(4, x=x, y=y, a=1, start=0) for _ in range(100)] and None)
    assert y.get(0) == 0 and commands.submit().wait() and y.get(0) == 100
    with pytest.raises(ZeroDivisionError):
        vk.command_buffer().record(lambda recorder: 1 / 0)
    assert vk.recorder().recording is False


def test_a_callback_may_return_a_new_object(vk, tmp_path):
    assert vk.run(script(tmp_path, "return make():sum()"), make=lambda: vk.array("f32", [1, 2])) == 3


def test_batched_dispatches_keep_order_and_lose_no_error(vk, saxpy):
    x, y = vk.buffer("f32", 4).fill(1), vk.buffer("f32", 4)
    for step in range(1000):
        saxpy(4, x=x, y=y, a=float(step), start=0)
    assert y.get(3) == sum(range(1000))
    with pytest.raises(vkscript.Error):  # at once, since it is of another kind
        saxpy(4, x=x, y=vk.buffer("i32", 4), a=1.0, start=0)
    with pytest.raises(vkscript.Error, match="an earlier dispatch failed"):
        saxpy(4, x=x, y=y, a=1.0, start=-1)
        saxpy(4, x=x, y=y, a=1.0, start=0)
        vk.sync()
    assert y.get(3) == sum(range(1000))
    x.free()
    with pytest.raises(vkscript.Error, match="free"):
        saxpy(4, x=x, y=y, a=1.0, start=0)


def test_dropped_objects_are_released(vk):
    gc.collect()
    before = vk.stats().live_buffers
    buffers = [vk.buffer("f32", 1000) for _ in range(50)]
    assert vk.stats().live_buffers == before + 50
    del buffers
    assert vk.stats().live_buffers <= before


def test_threads(vk):
    sums = []
    threads = [threading.Thread(target=lambda n=n: sums.append(vk.array(np.full(99, n, "f4")).sum())) for n in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(sums) == [99 * n for n in range(8)]


@pytest.mark.parametrize("busy", ["in Lua", "in a callback", "with requests", "with batches"])
def test_ctrl_c_stops_the_call_and_keeps_the_session(vk, saxpy, tmp_path, busy):
    x, endless = vk.array("f32", [7]), script(tmp_path, "while true do pcall(fn or os.time) end")
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
        while busy == "with requests":
            x.get(0)
        while busy == "with batches":
            saxpy(1, x=x, y=x, a=0, start=0)
        vk.run(endless, fn=(lambda: (x.get(0), time.sleep(0.001))) if busy == "in a callback" else None)
    assert x.get(0) == 7


def test_a_crash_is_an_exception():
    doomed = vkscript.open()
    x = doomed.buffer("f32", 1)
    os.kill(doomed._session._process.pid, signal.SIGKILL)
    with pytest.raises(vkscript.ClosedError, match="SIGKILL"):
        x.read()
    assert "SIGKILL" in repr(x)


def test_closing_reports_what_no_call_did():
    checked = vkscript.open(check=True)
    checked.glsl("buffer X { float x[]; }; void main() { x[9] = 1; }")(1, x=checked.buffer("f32", 1))
    with pytest.raises(vkscript.Error, match="9"):
        checked.close()
    with pytest.raises(vkscript.ClosedError):
        checked.sync()
