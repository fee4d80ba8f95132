"""The runtime's process, and the lines to and from it."""

from __future__ import annotations

import contextlib
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from collections import deque
from pathlib import Path

from ._errors import ClosedError, Error

# An answer mostly comes sooner than a sleeping thread would wake, so it is polled for this many seconds first,
# where there are cores to spare.
_PATIENCE = 300e-6


def find_binary() -> str:
    """Returns $VKSCRIPT_BINARY, or the wheel's own binary, or the one that a checkout has built."""
    package = Path(__file__).resolve().parent
    folders = os.pathsep.join(str(folder / "bin") for folder in (package, package.parent.parent))
    found = os.environ.get("VKSCRIPT_BINARY") or shutil.which("vkscript", path=folders)
    if not found:
        raise Error("this package has no vkscript binary; install it with pip, run make build, or set VKSCRIPT_BINARY")
    return found


class Process:
    """Lines are whole messages, so that both sides find their place again after Ctrl-C has cut one short."""

    def __init__(self, arguments: list[str]) -> None:
        # In a group of its own, the process hears of Ctrl-C only when it is passed on.
        self._popen = subprocess.Popen(
            [find_binary(), "bridge", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        assert self._popen.stdin and self._popen.stdout
        self.pid = self._popen.pid
        self._input, self._output = self._popen.stdin, self._popen.stdout
        self._lines: deque[bytes] = deque()
        self._unfinished: list[bytes] = []
        self._poll = select.poll() if sys.platform == "linux" and len(os.sched_getaffinity(0)) > 2 else None
        if self._poll:
            self._poll.register(self._output, select.POLLIN)
        self._owner = os.getpid()

    def write(self, text: str) -> None:
        if self._input.closed:
            raise self._ended()
        if os.getpid() != self._owner:
            raise ClosedError("a forked process cannot use its parent's runtime; call vkscript.open() in it")
        data = text.encode()
        try:
            while data:
                data = data[self._input.write(data) :]
        except OSError:
            raise self._ended() from None

    def read_line(self) -> bytes:
        while not self._lines:
            if self._poll:
                deadline = time.perf_counter() + _PATIENCE
                while not self._poll.poll(0) and time.perf_counter() < deadline:
                    pass
            chunk = self._output.read(1 << 16)
            if not chunk:
                raise self._ended()
            *whole, rest = chunk.split(b"\n")
            if whole:
                whole[0] = b"".join([*self._unfinished, whole[0]])
                self._unfinished.clear()
                self._lines.extend(whole)
            self._unfinished.append(rest)
        return self._lines.popleft()

    def interrupt(self) -> None:
        self._popen.send_signal(getattr(signal, "CTRL_BREAK_EVENT", signal.SIGINT))

    def kill(self) -> None:
        self._popen.kill()
        self.finish()

    def finish(self) -> tuple[list[bytes], int]:
        """Lets the runtime finish its work, and returns its last lines and its exit code."""
        if self._output.closed or os.getpid() != self._owner:
            return [], 0
        with contextlib.suppress(Error):
            self.write('\n["close"]\n')  # a forked process may hold the pipe open
        with self._input, self._output:
            rest = b"".join(self._unfinished) + self._output.read()
        return [*self._lines, *rest.splitlines()], self._popen.wait()

    def _ended(self) -> ClosedError:
        self._input.close()
        self._output.close()
        code = self._popen.wait()
        how = f"was ended by {signal.Signals(-code).name}" if code < 0 else f"ended with exit code {code}"
        return ClosedError(f"the runtime {how if code else 'is closed'}; vkscript.open() starts another")
