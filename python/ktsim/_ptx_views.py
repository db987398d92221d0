"""What a hook or a replacement sees of a running block. `ktsim.ptx` exports these."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ktsim import _core
from ktsim._arguments import Data, contiguous, unsigned
from ktsim.errors import InputError

Space: TypeAlias = Literal["global", "shared", "const", "param"]
_LANES = 32


@dataclass(frozen=True)
class Source:
    """The byte of memory that a byte of a register was loaded from, and the line of the load."""

    line: int
    space: str
    address: int


class Warp:
    """It works until the function that got it returns, and then raises `InputError`."""

    def __init__(self, visit: _core.PtxVisit, index: int) -> None:
        self._visit = visit
        self.index = index

    @property
    def block(self) -> "Block":
        return Block(self._visit, [self.index])

    @property
    def active(self) -> NDArray[np.bool_]:
        return np.array(self._visit.active(self.index) >> np.arange(_LANES) & 1, np.bool_)

    def read(self, register: str, dtype: DTypeLike = None) -> NDArray[Any]:
        """A copy, a row for each lane. `dtype` views the bits; a narrower one adds an axis."""
        lanes = np.frombuffer(self._visit.read_register(self.index, register), np.uint64)
        bits = lanes.astype(self._bits_type(register))
        if dtype is None:
            return bits
        size = np.dtype(dtype).itemsize
        if size == 0 or bits.itemsize % size != 0:
            raise InputError(f"{register} has {bits.itemsize} bytes, so no {np.dtype(dtype)} fits")
        return bits.view(dtype) if size == bits.itemsize else bits.view(dtype).reshape(_LANES, -1)

    def write(self, register: str, values: ArrayLike) -> None:
        """Into the active lanes. Integers are cut to its width; floats and rows give their bits."""
        if isinstance(values, list | tuple) and all(isinstance(each, int) for each in values):
            # numpy would make floats of a list with both negative and very large integers.
            values = np.array([each % 2**64 for each in values], np.uint64)
        array, bits = np.asarray(values), self._bits_type(register)
        if array.shape[:1] not in ((), (_LANES,)) or array.dtype.kind not in "biuf":
            raise InputError(f"{register} takes one number, or a row for each of {_LANES} lanes")
        if array.dtype.kind == "f" or array.ndim > 1:
            size = array.itemsize * math.prod(array.shape[1:])
            if size != bits.itemsize:
                raise InputError(
                    f"{register} has {bits.itemsize} bytes, and each lane's {array.dtype} has {size}"
                )
            array = np.frombuffer(array.tobytes(), bits)
        lanes = np.broadcast_to(array.astype(bits).astype(np.uint64), _LANES)
        self._visit.write_register(self.index, register, lanes.tolist())

    def provenance(self, register: str, lane: int) -> tuple[Source | None, ...]:
        """Of each byte, the lowest first. The run needs `provenance=True`."""
        sources = self._visit.provenance(self.index, register, unsigned("lane", lane, 5))
        return tuple(Source(*each) if each[0] else None for each in sources)

    def _bits_type(self, register: str) -> np.dtype[Any]:
        width = self._visit.width(self.index, register)
        return np.dtype("?" if width == 1 else f"u{width // 8}")


class Block:
    """`warps` are those that are here: a hook's own, or for a replacement all that still run."""

    def __init__(self, visit: _core.PtxVisit, warps: Iterable[int]) -> None:
        self._visit = visit
        self.id = visit.block()
        self.warps = tuple(Warp(visit, index) for index in warps)

    def read(
        self, space: Space, address: int, count: int, dtype: DTypeLike = np.uint8
    ) -> NDArray[Any]:
        """A copy of `count` elements."""
        size = unsigned("count", count, 48) * np.dtype(dtype).itemsize
        return np.frombuffer(self._visit.read(space, unsigned("address", address), size), dtype)

    def write(self, space: Space, address: int, data: Data) -> None:
        self._visit.write(space, unsigned("address", address), contiguous(data))
