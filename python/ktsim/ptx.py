"""Replays a launch of a PTX kernel, with hooks and replacements. See docs/ptx.md."""

import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from ktsim import _core
from ktsim._arguments import Data, Path, contiguous, is_second, unsigned
from ktsim._ptx_views import Block, Source, Warp
from ktsim.errors import InputError

__all__ = [
    "EVERY_LINE",
    "Allocation",
    "BankUse",
    "Block",
    "Finding",
    "Image",
    "Kernel",
    "Launch",
    "Result",
    "Source",
    "Statement",
    "Warp",
    "load_kernel",
    "load_launch",
    "parse_kernel",
    "run",
]

Point: TypeAlias = tuple[int, int, int]
Lines: TypeAlias = int | tuple[int, int]
Hook: TypeAlias = Callable[[Warp, "Statement"], object]
_Record = TypeVar("_Record", "Finding", "BankUse")

EVERY_LINE = (0, 2**31 - 1)


@dataclass(frozen=True)
class Statement:
    line: int
    text: str
    opcode: str


class Kernel:
    """An entry and all that it calls, from `load_kernel` or `parse_kernel`."""

    def __init__(self, core: _core.PtxKernel) -> None:
        self._core = core
        self.entry = core.entry()
        self.statements = tuple(Statement(*each) for each in core.statements())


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


@dataclass(frozen=True)
class Finding:
    id: str
    line: int
    statement: str
    block: Point
    thread: Point
    count: int
    message: str


@dataclass(frozen=True)
class BankUse:
    line: int
    statement: str
    accesses: int
    conflicts: int
    bytes: int
    worst_conflicts: int
    addresses: tuple[int | None, ...] = field(repr=False)
    pattern: str


@dataclass(frozen=True)
class Result:
    """`memory` has each allocation in the type and shape that it had in the launch."""

    outcome: str
    kernel_is_wrong: bool
    blocks: int
    statements: int
    shared_bank_conflicts: int
    findings: tuple[Finding, ...] = field(repr=False)
    banks: tuple[BankUse, ...] = field(repr=False)
    memory: dict[int, NDArray[Any]] = field(repr=False)
    data: dict[str, Any] = field(repr=False)
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


def load_kernel(path: Path, entry: str = "") -> Kernel:
    """Without `entry`, the file's only one."""
    return Kernel(_core.PtxKernel(os.fsencode(path), entry))


def parse_kernel(text: str, entry: str = "") -> Kernel:
    return Kernel(_core.PtxKernel(text, "<text>", entry))


def load_launch(directory: Path) -> Launch:
    grid, block, shared, arguments, memory, *images = _core.load_ptx_launch(os.fsencode(directory))
    allocations = {
        index: Allocation(base, np.frombuffer(data, np.uint8)) for index, base, data in memory
    }
    textures, surfaces = ({key: Image(*each) for key, each in kind.items()} for kind in images)
    return Launch(grid, block, arguments, allocations, shared, textures, surfaces)


def run(
    kernel: Kernel,
    launch: Launch,
    *,
    blocks: Iterable[Sequence[int]] | None = None,
    mma: Literal["exact", "split16"] = "exact",
    fraction_bits: int | None = None,
    threads: int = 0,
    statement_limit: int | None = None,
    provenance: bool = False,
    before: Mapping[Any, Hook] | None = None,
    after: Mapping[Any, Hook] | None = None,
    replace: Mapping[Any, Callable[[Block], object]] | None = None,
) -> Result:
    """The keys of `before`, `after` and `replace` are a line, or a first and a last line."""
    chosen = [_point("a block", block, 0) for block in (() if blocks is None else blocks)]
    if blocks is not None and not chosen:
        raise InputError("blocks is empty; None means the whole grid")
    if fraction_bits is not None and unsigned("fraction_bits", fraction_bits) > 52:
        raise InputError(f"fraction_bits is {fraction_bits}, which is not from 0 to 52")
    arrays = {index: np.asarray(each.data) for index, each in launch.allocations.items()}
    report, text, is_wrong, memory = _core.run_ptx(
        kernel._core,
        _core_launch(launch, arrays),
        chosen,
        is_second("mma", mma, "exact", "split16"),
        fraction_bits,
        unsigned("threads", threads, 31),
        None if statement_limit is None else unsigned("statement_limit", statement_limit, 63),
        bool(provenance),
        [(*_range(lines), _hook(each)) for lines, each in (before or {}).items()],
        [(*_range(lines), _hook(each)) for lines, each in (after or {}).items()],
        [(*_range(lines), _replacement(each)) for lines, each in (replace or {}).items()],
    )
    data = json.loads(report)
    return Result(
        **{key: data[key] for key in ("outcome", "blocks", "statements", "shared_bank_conflicts")},
        kernel_is_wrong=is_wrong,
        findings=tuple(_record(Finding, each) for each in data["findings"]),
        banks=tuple(_record(BankUse, each) for each in data["banks"]),
        memory={
            index: np.frombuffer(memory[index], array.dtype).reshape(array.shape)
            for index, array in arrays.items()
        },
        data=data,
        _text=text.decode(errors="replace").rstrip(),
    )


def _core_launch(launch: Launch, arrays: Mapping[int, NDArray[Any]]) -> _core.PtxLaunch:
    memory = [
        (unsigned("an index", index, 31), unsigned("a base", each.base), contiguous(arrays[index]))
        for index, each in launch.allocations.items()
    ]
    textures, surfaces = (
        {unsigned("a handle", handle): _image_fields(image) for handle, image in kind.items()}
        for kind in (launch.textures, launch.surfaces)
    )
    return _core.PtxLaunch(
        _point("grid", launch.grid, 1),
        _point("block", launch.block, 1),
        unsigned("dynamic_shared_bytes", launch.dynamic_shared_bytes),
        contiguous(launch.arguments),
        memory,
        textures,
        surfaces,
    )


def _image_fields(image: Image) -> tuple[int, int, int, int, int, bool]:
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
    )


def _point(what: str, values: Sequence[int], missing: int) -> list[int]:
    if not 1 <= len(values) <= 3:
        raise InputError(f"{what} is {values!r}, which is not x, y and z")
    return [unsigned(what, value, 32) for value in values] + [missing] * (3 - len(values))


def _range(lines: Lines) -> tuple[int, int]:
    first, last = lines if isinstance(lines, tuple) else (lines, lines)
    return unsigned("a line", first, 31), unsigned("a line", last, 31)


def _hook(function: Hook) -> Callable[..., object]:
    return lambda visit, index, *statement: function(Warp(visit, index), Statement(*statement))


def _replacement(function: Callable[[Block], object]) -> Callable[[_core.PtxVisit], object]:
    return lambda visit: function(Block(visit, visit.live_warps()))


def _record(kind: type[_Record], data: dict[str, Any]) -> _Record:
    values: list[Any] = [data[each.name] for each in fields(kind)]
    values = [tuple(value) if isinstance(value, list) else value for value in values]
    return kind(*values)
