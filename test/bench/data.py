"""Inputs that every contender can make alike on its device, and the digest of a result. data.lua is its twin."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from sweep_code import TYPE_NAMES

WORD = 2**32 - 1


class Data(ABC):
    """An array library and its device."""

    module: Any
    device: str
    has_gpu: bool

    @abstractmethod
    def positions(self, count: int) -> Any:
        """Returns 0, 1, ... count - 1, with 64 bits."""

    @abstractmethod
    def cast(self, x: Any, type_: str) -> Any: ...

    @abstractmethod
    def as_real(self, x: Any) -> Any:
        """Gives complex numbers a last dimension of 2."""

    @abstractmethod
    def as_complex(self, x: Any) -> Any: ...

    @abstractmethod
    def sync(self) -> None: ...

    @abstractmethod
    def trim(self) -> None:
        """Gives unused memory back where there is much of it, since other workers share the device."""

    def uniform(self, type_: str, shape: Sequence[int], seed: int, low: float, high: float) -> Any:
        """Returns scrambled numbers from low to below high."""
        h = (self.positions(math.prod(shape)) + seed * 0x9E3779B9) & WORD
        for _ in range(2):
            h = (h ^ h >> 16) * 0x45D9F3B & WORD
        x = (self.cast(h ^ h >> 16, "f64") * ((high - low) / 2**32) + float(low)).reshape(shape)
        if type_ == "f64":
            return x
        return self.cast(self.cast(x, "f32") if "f" in type_ else self.module.floor(x), type_)

    def scattered(self, count: int, length: int) -> Any:
        """Returns different positions below length, far apart."""
        return self.positions(count) * 2654435761 % length

    def digest(self, result: Any) -> list[float]:
        """Returns the number of elements, their norm, and their projection on a fixed random direction."""
        x = self.cast(self.as_real(result).reshape(-1), "f64")
        return [len(x), math.sqrt(float((x * x).sum())), float((x * self.uniform("f64", [len(x)], 999, -1, 1)).sum())]


class TorchData(Data):
    def __init__(self) -> None:
        import torch

        self.module, self.has_gpu = torch, torch.cuda.is_available()
        self.device = torch.cuda.get_device_name() if self.has_gpu else "the CPU"
        torch.set_grad_enabled(False)
        self.place = "cuda" if self.has_gpu else "cpu"

    def positions(self, count: int) -> Any:
        return self.module.arange(count, device=self.place)

    def cast(self, x: Any, type_: str) -> Any:
        return x.to(getattr(self.module, TYPE_NAMES[type_]))

    def as_real(self, x: Any) -> Any:
        return self.module.view_as_real(x.resolve_conj()) if x.is_complex() else x

    def as_complex(self, x: Any) -> Any:
        return self.module.view_as_complex(x)

    def sync(self) -> None:
        if self.has_gpu:
            self.module.cuda.synchronize()

    def trim(self) -> None:
        if self.has_gpu and self.module.cuda.memory_reserved() > 2**30:
            self.module.cuda.empty_cache()


class NumpyData(Data):
    module: Any = np
    has_gpu = False

    def positions(self, count: int) -> Any:
        return self.module.arange(count)

    def cast(self, x: Any, type_: str) -> Any:
        return x.astype(TYPE_NAMES[type_], copy=False)

    def as_real(self, x: Any) -> Any:
        return self.module.ascontiguousarray(x).view(x.real.dtype) if x.dtype.kind == "c" else x

    def as_complex(self, x: Any) -> Any:
        return x.view(f"c{2 * x.itemsize}")[..., 0]

    def trim(self) -> None:
        pass


class CupyData(NumpyData):
    has_gpu = True

    def __init__(self) -> None:
        import cupy

        self.module, self.device = cupy, cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
        self.generator = cupy.random.default_rng(1)

    def sync(self) -> None:
        self.module.cuda.runtime.deviceSynchronize()

    def trim(self) -> None:
        pool = self.module.get_default_memory_pool()
        if pool.total_bytes() > 2**30:
            self.module.fft.config.get_plan_cache().clear()
            pool.free_all_blocks()
