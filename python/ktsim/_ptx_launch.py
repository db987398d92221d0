"""A launch of a PTX kernel as plain data, and its capture."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ktsim import _core
from ktsim._arguments import Data, Path, contiguous, unsigned
from ktsim.errors import InputError


@dataclass
class Allocation:
    base: int
    data: NDArray[Any]


@dataclass(frozen=True)
class Image:
    """A texture or a surface, whose texels lie in an allocation from `address` on."""

    address: int
    width: int
    height: int
    channels: int
    bits: int
    linear: bool = False
    normalised: bool = True


@dataclass
class Launch:
    """The state before a launch. It may be edited or made by hand, and no run changes it."""

    grid: Sequence[int]
    block: Sequence[int]
    arguments: Data = field(repr=False)
    allocations: dict[int, Allocation] = field(default_factory=dict, repr=False)
    dynamic_shared_bytes: int = 0
    textures: dict[int, Image] = field(default_factory=dict)
    surfaces: dict[int, Image] = field(default_factory=dict)
    symbols: dict[str, NDArray[Any]] = field(default_factory=dict, repr=False)
    entry: str = ""

    def save(self, directory: Path, *, force: bool = False) -> None:
        """Writes it as a capture. Only `force` replaces one that is there."""
        _core.save_ptx_launch(os.fsencode(directory), core_launch(self), self.entry, force)


def load_launch(directory: Path) -> Launch:
    grid, block, shared, arguments, memory, *images, symbols = _core.load_ptx_launch(
        os.fsencode(directory)
    )
    allocations = {
        index: Allocation(base, np.frombuffer(data, np.uint8)) for index, base, data in memory
    }
    textures, surfaces = ({key: Image(*each) for key, each in kind.items()} for kind in images)
    return Launch(
        grid,
        block,
        arguments,
        allocations,
        shared,
        textures,
        surfaces,
        {name: np.frombuffer(data, np.uint8) for name, data in symbols.items()},
    )


def core_launch(launch: Launch) -> _core.PtxLaunch:
    memory = [
        (
            unsigned("an index", index, 31),
            unsigned("a base", each.base),
            _elements(each.data),
        )
        for index, each in launch.allocations.items()
    ]
    textures, surfaces = (
        {unsigned("a handle", handle): _image_fields(image) for handle, image in kind.items()}
        for kind in (launch.textures, launch.surfaces)
    )
    return _core.PtxLaunch(
        point("grid", launch.grid, 1),
        point("block", launch.block, 1),
        unsigned("dynamic_shared_bytes", launch.dynamic_shared_bytes),
        contiguous(launch.arguments),
        memory,
        textures,
        surfaces,
        {name: _elements(data) for name, data in launch.symbols.items()},
    )


def _elements(data: NDArray[Any]) -> bytes | memoryview:
    """Types that numpy gives no buffer of, such as bfloat16, go as their bytes."""
    array = np.asarray(data)
    is_opaque = array.dtype.kind in "VMm" and array.dtype.names is None
    return array.tobytes() if is_opaque else contiguous(array)


def _image_fields(image: Image) -> tuple[int, int, int, int, int, bool, bool]:
    width, height, channels, bits = (
        unsigned(f"an image's {name}", getattr(image, name), 31)
        for name in ("width", "height", "channels", "bits")
    )
    return (
        unsigned("an image's address", image.address),
        width,
        height,
        channels,
        bits,
        image.linear,
        image.normalised,
    )


def point(what: str, values: Sequence[int], missing: int) -> list[int]:
    if not 1 <= len(values) <= 3:
        raise InputError(f"{what} is {values!r}, which is not x, y and z")
    return [unsigned(what, value, 32) for value in values] + [missing] * (3 - len(values))
