"""Python's values as the JSON of the bridge, and back. luabind/bridge/values.go describes the form."""

from __future__ import annotations

import base64
import inspect
import itertools
import json
import os
import sys
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from . import _arrays
from ._errors import Error
from ._objects import Object, ShownList, Table, class_named

if TYPE_CHECKING:
    from ._session import Session

_PLAIN = frozenset({int, float, bool, str, type(None)})


class Values:
    """Converts for one session, and keeps the functions that Lua may still call."""

    def __init__(self, session: Session, memory: _arrays.Memory, module_class: type[Object]) -> None:
        self._session = weakref.ref(session)  # so that dropping the session's last object ends it at once
        self._memory, self._module_class = memory, module_class
        self.callbacks: dict[int, Callable[..., Any]] = {}
        self._numbers = itertools.count(1)
        self._encoder = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=self._tag)
        self._decoder = json.JSONDecoder(object_hook=self._untag)

    def encode(self, message: Sequence[Any]) -> str:
        return self.encode_without_dicts(self._with_pairs(message))

    def encode_without_dicts(self, message: Sequence[Any]) -> str:
        """Is encode for a message that holds no dict, which spares a walk through it."""
        return self._encoder.encode(message) + "\n"

    def decode(self, line: bytes) -> list[Any]:
        message: list[Any] = self._decoder.raw_decode(line.decode())[0]
        return message

    def _with_pairs(self, value: Any) -> Any:
        """Rewrites each dict that JSON's objects cannot hold, since the encoder would turn its keys into text."""
        if isinstance(value, (list, tuple)):
            return [item if type(item) in _PLAIN else self._with_pairs(item) for item in value]
        if not isinstance(value, dict):
            return value
        if all(isinstance(key, str) and key[:1] != "$" for key in value):
            return {key: self._with_pairs(item) for key, item in value.items()}
        return {"$pairs": self._with_pairs([item for pair in value.items() for item in pair])}

    def _tag(self, value: Any) -> Any:
        if isinstance(value, Object):
            if value._session is not self._session():
                raise Error("this object belongs to another vkscript.open(); pass its contents with np.asarray()")
            return {"$object": value._number}
        if isinstance(value, (np.integer, np.floating, np.bool_)):
            return value.item()
        if isinstance(value, (bytes, bytearray, memoryview)):
            return {"$bytes": base64.b64encode(bytes(value)).decode()}
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, (Mapping, range)):
            return self._with_pairs(list(value) if isinstance(value, range) else dict(value))
        if hasattr(value, "__array__"):
            array, element = _arrays.describe(value)
            return {"$array": [element, array.shape, self._memory.lend(array)]}
        if callable(value):
            number = next(self._numbers)
            self.callbacks[number] = _dropping_extras(value)
            return {"$callback": number}
        raise TypeError(f"a {type(value).__name__} cannot be passed to the runtime")

    def _untag(self, tagged: dict[str, Any]) -> Any:
        ((tag, content),) = tagged.items()
        if tag == "$object":
            number, name, identity, kind, help_text = content
            made = self._module_class if name == "vk" else class_named(name)
            if help_text:
                made.__doc__ = help_text
            return made(cast("Session", self._session()), number, identity, sys.intern(f"{kind} in {id(self)}"))
        if tag == "$bytes":
            return base64.b64decode(content)
        if tag == "$pairs":
            return Table(zip(content[::2], content[1::2]))
        text, table = content
        shown = table if isinstance(table, Table) else ShownList(table)
        shown._text = text
        return shown


def _dropping_extras(function: Callable[..., Any]) -> Callable[..., Any]:
    """A Lua function drops the arguments that it does not name, and so does a callback."""
    try:
        kinds = [parameter.kind for parameter in inspect.signature(function).parameters.values()]
    except ValueError:  # one that is built in
        return function
    if inspect.Parameter.VAR_POSITIONAL in kinds:
        return function
    named = sum(kind < inspect.Parameter.VAR_POSITIONAL for kind in kinds)
    return lambda *args: function(*args[:named])
