"""Python's stand-ins for Lua's objects and tables. They know no call by name, and ask the runtime for each."""

from __future__ import annotations

import functools
import keyword
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._errors import ClosedError, Error, MissingError

if TYPE_CHECKING:
    from ._session import Session


def lua_name(name: str) -> str:
    """``with_`` and ``as_`` stand for the names that Python keeps for itself."""
    return name[:-1] if name.endswith("_") and keyword.iskeyword(name[:-1]) else name


def _operator(name: str, reflected: bool = False) -> Callable[[Object, Any], Any]:
    def apply(self: Object, other: Any) -> Any:
        return self._session.request("operate", name, *((other, self) if reflected else (self, other)))

    return apply


class Object:
    """One of the runtime's objects, such as a buffer or a kernel. It is released when Python drops it."""

    __slots__ = ("__weakref__", "_identity", "_kind", "_number", "_session")
    __array_priority__ = 1000  # so that an array on the left of an operator leaves the work to the device

    def __init__(self, session: Session, number: int, identity: str | None, kind: str) -> None:
        self._session, self._number, self._identity, self._kind = session, number, identity, kind

    def __del__(self) -> None:
        self._session.release(self._number)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            value, help_text = self._session.exchange("get", self, lua_name(name))
        except ClosedError:
            raise
        except Error as error:
            raise MissingError(str(error)) from None
        if help_text is None:
            return value
        method = _method(name, help_text)
        if type(self) is not Object:  # a script's own objects share no methods
            setattr(type(self), name, method)
        return method.__get__(self)

    def __dir__(self) -> list[str]:
        names = self._session.request("members", self)
        return [*super().__dir__(), *(name + "_" * keyword.iskeyword(name) for name in names)]

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        return self._session.call(self, None, args, keywords)

    def __repr__(self) -> str:
        try:
            return str(self._session.request("operate", "tostring", self))
        except Error as error:
            return f"<{type(self).__name__}: {error}>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Object) or other._session is not self._session:
            return False
        if self._identity is None:
            return bool(self._session.request("operate", "==", self, other))
        return self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __bool__(self) -> bool:
        return True

    def __reduce__(self) -> Any:
        raise TypeError("a device's object cannot be copied or pickled; use clone(), or np.asarray() for its contents")

    def __len__(self) -> int:
        return int(self._session.request("operate", "#", self))

    def __neg__(self) -> Any:
        return self._session.request("operate", "negate", self)

    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __truediv__, __rtruediv__ = _operator("/"), _operator("/", reflected=True)
    __mod__, __rmod__ = _operator("%"), _operator("%", reflected=True)
    __pow__, __rpow__ = _operator("^"), _operator("^", reflected=True)

    def numpy(self, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """Waits for a buffer or an image, and returns a copy as an array, or fills ``out``."""
        return self._session.download(self, out)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a device's memory is always copied")
        return np.asarray(self.numpy(), dtype)

    def __float__(self) -> float:
        return float(self.numpy().item())

    def __dlpack__(self, **options: Any) -> Any:
        return self.numpy().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return np.empty(0).__dlpack_device__()


def _method(name: str, help_text: str) -> Any:
    method_name = lua_name(name)

    def method(self: Object, /, *args: Any, **keywords: Any) -> Any:
        return self._session.call(self, method_name, args, keywords)

    method.__name__ = method.__qualname__ = name
    method.__doc__ = help_text
    return method


class Kernel(Object):
    __slots__ = ()

    def __call__(self, /, *args: Any, **keywords: Any) -> None:
        self._session.dispatch(self, args, keywords)


class Image(Object):
    __slots__ = ()

    def _repr_png_(self) -> bytes | None:
        try:
            return bytes(self._session.request("picture", self))
        except Error:  # a format or a shape that no picture has, for which Jupyter shows the text
            return None


@functools.cache
def class_named(name: str) -> type[Object]:
    """Returns the class for a name in the runtime's type definitions. It gains its methods as they are used."""
    known: dict[str, type[Object]] = {"": Object, "Kernel": Kernel, "Image": Image}
    return known.get(name) or type(name, (Object,), {"__slots__": (), "__module__": "vkscript"})


class Table(dict[Any, Any]):
    """A copy of a Lua table. ``table.name`` is ``table["name"]``."""

    _text: str | None = None

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"the table has no '{name}'") from None

    def __repr__(self) -> str:
        return self._text or super().__repr__()


class ShownList(list[Any]):
    """A copy of a Lua list that prints in a way of its own."""

    _text = ""

    def __repr__(self) -> str:
        return self._text
