"""NumPy's arrays and types as the runtime takes them, and the memory through which their bytes pass."""

from __future__ import annotations

import ctypes
import os
import sys
import tempfile
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

_PROBE = np.frombuffer(b"vkscript", np.uint8)
_PR_SET_PTRACER = 0x59616D61


def describe(value: Any) -> tuple[NDArray[Any], Any]:
    """Returns an array or a CPU tensor as row-major bytes in this machine's order, and its type for the runtime."""
    torch = sys.modules.get("torch")
    if torch and isinstance(value, torch.Tensor):
        value = value.detach().resolve_conj().resolve_neg()
        if value.dtype == torch.bfloat16:
            return describe(value.view(torch.int16).numpy())[0], "bf16"
    if np.ma.is_masked(value):
        raise TypeError("a buffer has no mask; use the array's filled() first")
    array = np.asarray(value)
    array = np.asarray(array, array.dtype.newbyteorder("="), order="C")
    if array.dtype.kind == "c":
        array = array[..., None].view(array.real.dtype)
    return array, _type_of(array.dtype)


def _type_of(dtype: np.dtype[Any]) -> Any:
    if dtype.fields is not None:
        fields = [[name, offset, _type_of(member)] for name, (member, offset, *_) in dtype.fields.items()]
        return {"size": dtype.itemsize, "fields": sorted(fields, key=lambda field: field[1])}
    if dtype.subdtype:
        element, shape = dtype.subdtype
        return [_type_of(np.dtype((element, shape[1:]))), shape[0]]
    if dtype.kind == "c":
        return [f"f{4 * dtype.itemsize}", 2]
    if dtype.name == "bfloat16":
        return "bf16"
    if dtype.kind not in "biuf" or dtype.itemsize > 8:
        raise TypeError(f"no buffer holds NumPy's {dtype}; convert it with astype first")
    return f"{dtype.kind.replace('b', 'u')}{8 * dtype.itemsize}"


def dtype_of(described: Any) -> np.dtype[Any]:
    """The inverse of _type_of."""
    if isinstance(described, str):
        return np.dtype("V2" if described == "bf16" else f"{described[0]}{int(described[1:]) // 8}")
    if isinstance(described, list):
        element = dtype_of(described[0])
        return np.dtype((element.base, (described[1], *element.shape)))
    names, offsets, types = zip(*described["fields"])
    return np.dtype({"names": names, "offsets": offsets, "formats": [*map(dtype_of, types)], "itemsize": described["size"]})


class Memory:
    """Where the runtime finds arrays: in this process's own memory where the system allows, and otherwise in a file."""

    def __init__(self, runtime_pid: int) -> None:
        self._runtime_pid = runtime_pid
        self._prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None
        self._direct = False
        self._lent: list[NDArray[Any]] = []
        descriptor, self._path = tempfile.mkstemp(prefix="vkscript-")
        self._file = os.fdopen(descriptor, "r+b")
        self._remove_file = weakref.finalize(self, _remove, self._file, self._path, os.getpid())

    def offer(self) -> tuple[int, int, str]:
        """Returns what the runtime needs to try this process's memory, and the file to use if it cannot."""
        self._allow()
        return os.getpid(), _PROBE.ctypes.data, self._path

    def agree(self, direct: bool) -> None:
        self._direct = direct
        if direct:
            self._remove_file()

    def lend(self, array: NDArray[Any]) -> int:
        """Returns the address at which the runtime can read a contiguous array until take_back."""
        self._lent.append(array)
        if self._direct:
            self._allow()
            return array.ctypes.data
        address = self._file.seek(0, os.SEEK_END)
        self._file.write(_bytes_of(array))
        self._file.flush()
        return address

    def take_back(self) -> None:
        if self._lent and not self._direct:
            self._file.truncate(0)
        self._lent.clear()

    def fill(self, array: NDArray[Any], write_at: Callable[[int], object]) -> None:
        """Fills a contiguous array with what the runtime writes at the address that write_at is given."""
        if self._direct:
            write_at(self.lend(array))
            return
        write_at(0)
        with open(self._path, "r+b") as written:
            written.readinto(_bytes_of(array))
            written.truncate(0)

    def _allow(self) -> None:
        """Many Linux systems let a child reach its parent's memory only if the parent has named that child."""
        if self._prctl:
            self._prctl(_PR_SET_PTRACER, ctypes.c_ulong(self._runtime_pid), 0, 0, 0)


def _bytes_of(array: NDArray[Any]) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


def _remove(file: Any, path: str, owner: int) -> None:
    file.close()
    if os.getpid() == owner:
        os.unlink(path)
