"""Vulkan compute from Python: ``vk = vkscript.open()`` is vkscript's ``vk`` module, name for name."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, cast

from . import _notebook, api
from ._errors import ClosedError, Error
from ._notebook import load_ipython_extension
from ._objects import Object, Table
from ._session import Session

if TYPE_CHECKING:
    from .api import *  # noqa: F403

__all__ = ["ClosedError", "Error", "Object", "Table", "load_ipython_extension", "open"]


def open(device: int | str | None = None, **flags: bool | str | float | os.PathLike[str]) -> api.Module:
    """Starts a runtime in a process of its own, and returns its ``vk`` module.

    ``device`` and the flags are those of ``vkscript run``, as in ``open("cpu", check=True)``.
    """
    given = {"device": device, **flags}
    arguments = [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in given.items()
        if value is not None and value is not False
    ]
    module = Session(arguments).greet()
    _notebook.attach(module)
    return cast("api.Module", module)


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        return getattr(api, name)
