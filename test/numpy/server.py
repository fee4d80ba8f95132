"""Runs Lua scripts in one vkscript process, and reads the buffers that they return."""

import subprocess
import tempfile
import threading
from pathlib import Path

import numpy as np

import dtypes

HERE = Path(__file__).resolve().parent
DEFAULT_COMMAND = str(HERE.parent.parent / "bin" / "vkscript")
PATIENCE = 300  # seconds for one script


class ScriptError(Exception):
    pass


class Server:
    """Starts the process when it is first needed, and again after it has died."""

    def __init__(self, command: list[str]) -> None:
        self._command = [*command, str(HERE / "server.lua")]
        self._process: subprocess.Popen[bytes] | None = None
        self._errors = tempfile.TemporaryFile("a+b", buffering=0)

    def run(self, script: Path) -> list[tuple[str, np.ndarray]]:
        """Returns the type and the elements of each result. What --validate finds is an error too."""
        self._errors.truncate(0)
        results = self._ask(script)
        if "validation:" in self._error_text():
            raise ScriptError(self._error_text())
        return results

    def _error_text(self) -> str:
        self._errors.seek(0)
        return self._errors.read().decode(errors="replace")[:2000]

    def _ask(self, script: Path) -> list[tuple[str, np.ndarray]]:
        self._process = self._process or subprocess.Popen(self._command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors)
        assert self._process.stdin and self._process.stdout
        requests, answers = self._process.stdin, self._process.stdout
        watchdog = threading.Timer(PATIENCE, self._process.kill)
        watchdog.start()
        try:
            requests.write(bytes(script) + b"\n")
            requests.flush()
            first = answers.readline().decode(errors="replace").strip()
            if not first.isdigit():
                if not first.startswith("error "):
                    self.close()
                raise ScriptError(first or f"vkscript ended, or gave no answer: {self._error_text()}")
            results = []
            for _ in range(int(first)):
                type_, size, *shape = answers.readline().decode().split()
                results.append((type_, dtypes.decode(answers.read(int(size)), type_).reshape([int(n) for n in shape])))
            return results
        finally:
            watchdog.cancel()

    def close(self) -> None:
        if self._process:
            self._process.communicate()
            self._process = None
