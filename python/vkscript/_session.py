"""The conversation with one runtime. luabind/bridge/bridge.go describes the messages."""

from __future__ import annotations

import contextlib
import itertools
import os
import queue
import sys
import threading
import time
import weakref
from collections import Counter, deque
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from . import _arrays
from ._errors import ClosedError, Error
from ._objects import Object, lua_name
from ._process import Process
from ._values import Values

# Waiting for an answer takes longer than a dispatch. So once a kernel has taken arguments of the same kinds this
# often, further such calls are sent in batches, with no answer. A batch leaves when it is full, or after a delay.
_TRUSTED_AFTER = 8
_BATCH_SIZE = 1024  # values
_BATCH_DELAY = 1e-3
_MOST_KINDS = 4096

_KIND, _NUMBER = itertools.repeat("_kind"), itertools.repeat("_number")


class Connection(Object):
    """The ``vk`` module, with what only Python needs."""

    __slots__ = ()

    def run(self, path: str | os.PathLike[str], /, *args: Any, **variables: Any) -> Any:
        """Runs a Lua file with arguments for ``...`` and keywords as globals, and returns what it returns."""
        return results_of(self._session.exchange("run", path, None, args, variables)[1:])

    def close(self) -> None:
        """Finishes pending work and ends the runtime, as dropping the module and all its objects does."""
        self._session.close()

    def __enter__(self: Any) -> Any:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return "<the vk module>"


def results_of(values: list[Any]) -> Any:
    """Lua's results as Python has them: nothing is None, and several are a tuple."""
    while values and values[-1] is None:
        values.pop()
    return tuple(values) if len(values) > 1 else values[0] if values else None


class Session:
    """Any thread may use it, one at a time."""

    def __init__(self, arguments: list[str]) -> None:
        self._process = Process(arguments)
        self._memory = _arrays.Memory(self._process.pid)
        self._values = Values(self, self._memory, Connection)
        self._lock = threading.RLock()
        self._depth = 0  # of requests, which nest inside callbacks
        self._cut_short: BaseException | None = None  # by what, until the outermost request has resumed
        self._folder = os.getcwd()
        self._raised: dict[int, Exception] = {}  # by the callbacks of the running request
        self._successes: Counter[tuple[Any, ...]] = Counter()  # of each kind of dispatch
        self._trusted: dict[tuple[Any, ...], str] = {}  # the kinds that go in batches, each with its form there
        self._batch: list[Any] = []
        self._released: deque[int] = deque()
        self._alarm: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._alarm_is_set = False
        self.closed = False
        weakref.finalize(self, _end_unasked, weakref.ref(self), self._process, self._values, self._alarm)
        threading.Thread(target=_send_late, args=(weakref.ref(self), self._alarm), daemon=True).start()

    def greet(self) -> Connection:
        module, direct = self.exchange("hello", *self._memory.offer())
        self._memory.agree(direct)
        return cast(Connection, module)

    def close(self) -> None:
        with self._lock:
            self.send_pending()
            self.closed = True
            self._distrust()
            problem = _end(self._process, self._values, self._alarm)
        if problem:
            raise Error(problem.strip())

    def request(self, verb: str, *operands: Any) -> Any:
        return results_of(self.exchange(verb, *operands))

    def call(self, target: Object, method: str | None, args: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        given = {lua_name(name): value for name, value in keywords.items() if value is not None}
        results = self.exchange("call", target, method, args, given or None)
        if method and not results:  # such as free or close, after which a dispatch may fail
            self._distrust()
        return results_of(results)

    def dispatch(self, kernel: Object, args: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        # This is the hot path, so its loops are those of map, which run in C.
        values = (kernel, *args, *keywords.values())
        kind = (*keywords, *map(getattr, values, _KIND, map(type, values)))
        with self._lock:
            form = self._trusted.get(kind)
            if form is None:
                self.call(kernel, None, args, keywords)
                self._count_success(kind, values, [""] * (1 + len(args)) + [lua_name(name) for name in keywords])
                return
            self._batch += (form, *map(getattr, values, _NUMBER, values))
            if len(self._batch) >= _BATCH_SIZE:
                self.exchange()
            elif not self._alarm_is_set:
                self._set_alarm()

    def _count_success(self, kind: tuple[Any, ...], values: tuple[Any, ...], names: list[str]) -> None:
        if len(self._successes) > _MOST_KINDS:
            self._distrust()
        self._successes[kind] += 1
        if self._successes[kind] >= _TRUSTED_AFTER and all(isinstance(v, Object) or _is_constant(v) for v in values):
            self._trusted[kind] = ",".join(name + "#" * isinstance(value, Object) for name, value in zip(names, values))

    def _distrust(self) -> None:
        self._successes.clear()
        self._trusted.clear()

    def download(self, source: Object, out: NDArray[Any] | None) -> NDArray[Any]:
        with self._lock:
            element, shape = self.exchange("describe", source)
            dtype = _arrays.dtype_of(element)
            fits = out is not None and (out.dtype, out.shape) == (dtype, tuple(shape)) and out.flags.carray
            array = out if fits and out is not None else np.empty(shape, dtype)
            self._memory.fill(array, lambda address: self.exchange("read", source, address))
        if out is not None and not fits:
            np.copyto(out, array, casting="safe")
        return array if out is None else out

    def release(self, number: int) -> None:
        """The collector may call this at any moment, on any thread, so it only takes a note."""
        self._released.append(number)
        if not self._alarm_is_set:
            self._set_alarm()

    def _set_alarm(self) -> None:
        self._alarm_is_set = True
        self._alarm.put(None)

    def send_pending(self) -> None:
        self._alarm_is_set = False
        with contextlib.suppress(ClosedError):  # which the next request reports
            self.exchange()

    def exchange(self, *message: Any) -> list[Any]:
        """Sends what is pending, and then the message, if there is one. Returns the values of its answer."""
        with self._lock:
            if self._cut_short:
                raise self._cut_short
            self._depth += 1
            try:
                verb, *answer = self._converse(self._values.encode(message) if message else "")
                if verb == "error":
                    raise self._raised.get(answer[1]) or Error(answer[0])
                return answer
            finally:
                self._depth -= 1
                self._memory.take_back()
                if not self._depth:
                    self._raised.clear()

    def _converse(self, request: str) -> list[Any]:
        try:
            self._send(request)
            return self._await_answer() if request else ["ok"]
        except ClosedError:
            self._distrust()
            raise
        except BaseException as cause:  # Ctrl-C, or whatever else a signal's handler raises
            self._cut_short = cause
            if self._depth == 1:
                self._resume()
            raise

    def _send(self, message: str) -> None:
        text = ""
        if self._batch:
            batch, self._batch = self._batch, []
            text = self._values.encode_without_dicts(("batch", batch))
        if self._released:
            text += self._values.encode_without_dicts(("release", [self._released.popleft() for _ in range(len(self._released))]))
        if message and (folder := os.getcwd()) != self._folder:
            self._folder = folder
            text += self._values.encode(("chdir", folder))
        if text or message:
            self._process.write(text + message)

    def _await_answer(self) -> list[Any]:
        while True:
            message = self._values.decode(self._process.read_line())
            verb = message[0]
            if verb in ("ok", "error"):
                return message
            if verb == "callback":
                self._call_back(message[1], message[2:])
            elif verb == "forget":
                for number in message[1]:
                    del self._values.callbacks[number]
            else:
                _print(verb, message[1])

    def _call_back(self, number: int, args: list[Any]) -> None:
        try:
            result = self._values.callbacks[number](*args)
            reply = self._values.encode(("return", () if result is None else result if type(result) is tuple else (result,)))
        except Exception as error:
            self._raised[number] = error
            reply = self._values.encode(("raise", f"{type(error).__name__}: {error}"))
        if self._cut_short:
            raise self._cut_short
        self._send(reply)  # while the result lives, or its objects would be released ahead of it

    def _resume(self) -> None:
        """Stops what the runtime is doing, and drops its answers. A second Ctrl-C meanwhile ends the runtime."""
        try:
            self._process.interrupt()
            self._process.write('\n["resume"]\n')
            while (line := self._process.read_line()) != b'["resumed"]':
                with contextlib.suppress(ValueError):  # a line that was cut short
                    self._values.decode(line)  # so that the objects in it are released
        except BaseException:
            self._process.kill()
            raise
        finally:
            self._cut_short = None


def _is_constant(value: Any) -> bool:
    """Whether a value is sure to be the same when its batch leaves."""
    if type(value) is tuple:
        return all(map(_is_constant, value))
    return isinstance(value, (int, float, np.integer, np.floating, np.bool_))


def _send_late(reference: weakref.ref[Session], alarm: queue.SimpleQueue[None]) -> None:
    """Sends dispatches and releases that no request has carried along, until the session ends."""
    while True:
        alarm.get()
        time.sleep(_BATCH_DELAY)
        session = reference()
        if session is None or session.closed:
            return
        session.send_pending()
        del session


def _print(name: str, printed: str | bytes) -> None:
    """Passes on what the runtime wrote to "stdout" or "stderr". What is not text stays as it is, except in a notebook."""
    stream = getattr(sys, name)
    if isinstance(printed, bytes) and hasattr(stream, "buffer"):
        stream.flush()
        stream.buffer.write(printed)
    else:
        stream.write(printed if isinstance(printed, str) else printed.decode(errors="replace"))


def _end(process: Process, values: Values, alarm: queue.SimpleQueue[None]) -> str:
    """Ends the runtime and passes on what it prints. If it fails, returns its messages instead."""
    alarm.put(None)
    lines, code = process.finish()
    problem = ""
    for line in lines:
        if line.startswith((b'["stdout"', b'["stderr"')):
            name, printed = values.decode(line)
            if name == "stderr" and code:
                problem += str(printed)
            else:
                _print(name, printed)
    return problem or (f"the runtime ended with exit code {code}" if code else "")


def _end_unasked(reference: weakref.ref[Session], process: Process, values: Values, alarm: queue.SimpleQueue[None]) -> None:
    """Runs when a session is dropped, or the interpreter exits, where no exception can be raised."""
    if session := reference():
        session.send_pending()
    sys.stderr.write(_end(process, values, alarm))
