"""IPython and Jupyter: the ``%%vkscript`` cell, and edited shaders before each cell."""

from __future__ import annotations

import contextlib
import sys
import weakref
from typing import Any

import numpy as np

from ._errors import ClosedError
from ._session import Connection, results_of


class _Notebook:
    """What one IPython shell has of vkscript."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self.modules: list[weakref.ref[Connection]] = []
        self._own: Connection | None = None  # opened for cells, where the notebook has opened none
        shell.register_magic_function(self.run_cell, "cell", "vkscript")
        shell.events.register("pre_run_cell", self._reload_shaders)

    def _open_modules(self) -> list[Connection]:
        return [module for reference in self.modules if (module := reference()) and not module._session.closed]

    def _reload_shaders(self, *_: object) -> None:
        for module in self._open_modules():
            with contextlib.suppress(ClosedError):
                module._session.request("refresh")

    def run_cell(self, line: str, cell: str) -> Any:
        """Runs Lua on the module that was opened last, and shows what it returns.

        Its globals are the notebook's variables: it reads them, and those that it assigns are set afterwards.
        """
        from . import open as open_module

        if line.strip():
            raise ValueError("%%vkscript takes no arguments; its globals are the notebook's variables")
        if not self._open_modules():
            self._own = open_module()
        # The blank line stands for the one with %%vkscript, so that errors count lines as the editor does.
        session = self._open_modules()[-1]._session
        assigned, *results = session.exchange("run", "cell", "\n" + cell, (), {}, self._look_up)
        self._shell.user_ns.update(assigned)
        return results_of(results)

    def _look_up(self, name: str) -> list[Any]:
        """Returns a list of one, since a callback's tuple would be several results."""
        value = self._shell.user_ns.get(name)
        if hasattr(value, "shape") and not hasattr(value, "_session") and np.ndim(value) > 0:
            value = self._open_modules()[-1].array(value)
        return [] if value is None else [value]


_notebooks: dict[Any, _Notebook] = {}


def load_ipython_extension(shell: Any) -> None:
    """``%load_ext vkscript`` gives the ``%%vkscript`` cell, as the first ``vkscript.open()`` in a notebook does."""
    if shell not in _notebooks:
        _notebooks[shell] = _Notebook(shell)


def attach(module: Connection) -> None:
    """Joins a module to the notebook that this runs in, if there is one."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell:
        load_ipython_extension(shell)
        _notebooks[shell].modules.append(weakref.ref(module))
