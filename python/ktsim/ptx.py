"""Runs a PTX kernel on arrays or on a capture, with hooks and replacements. See docs/ptx.md."""

import copy
import json
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from ktsim import _core
from ktsim._arguments import Path, is_second, unsigned
from ktsim._ptx_arguments import Binding, Surface, Texture
from ktsim._ptx_launch import Allocation, Image, Launch, core_launch, load_launch, point
from ktsim._ptx_views import Block, Source, Warp
from ktsim.errors import InputError, ProgramError

__all__ = [
    "EVERY_LINE",
    "Allocation",
    "BankUse",
    "Block",
    "Finding",
    "Image",
    "Kernel",
    "KernelError",
    "KernelWarning",
    "Launch",
    "Parameter",
    "Result",
    "Signature",
    "Source",
    "Statement",
    "Surface",
    "Texture",
    "Warp",
    "list_entries",
    "load_kernel",
    "load_launch",
    "parse_kernel",
    "run",
]

Point: TypeAlias = tuple[int, int, int]
Size: TypeAlias = int | Sequence[int]
Lines: TypeAlias = int | tuple[int, int]
Hook: TypeAlias = Callable[[Warp, "Statement"], object]
_Record = TypeVar("_Record", "Finding", "BankUse")

EVERY_LINE = (0, 2**31 - 1)


@dataclass(frozen=True)
class Statement:
    line: int
    text: str
    opcode: str


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str
    offset: int
    bytes: int
    is_pointer: bool


@dataclass(frozen=True)
class Signature:
    """An entry's parameters and limits. It prints as `ktsim ptx --list` does."""

    name: str
    parameters: tuple[Parameter, ...]
    required_block: Point | None
    most_threads: int | None
    static_shared_bytes: int
    has_dynamic_shared: bool
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


class KernelError(ProgramError):
    """A call has an error among its findings, so its arrays are left as they were."""

    result: "Result"


class KernelWarning(RuntimeWarning):
    """A call has a warning among its findings."""


class Kernel:
    """An entry and all that it calls, from `load_kernel` or `parse_kernel`."""

    def __init__(self, core: _core.PtxKernel) -> None:
        self._core = core
        self.signature = _signature(*core.signature())
        self.entry = self.signature.name
        self.statements = tuple(Statement(*each) for each in core.statements())

    def __call__(
        self,
        grid: Size,
        block: Size,
        args: Sequence[object] = (),
        *,
        shared_mem: int = 0,
        symbols: Mapping[str, object] | None = None,
        **options: Any,
    ) -> "Result":
        """Runs it, and changes the arrays in place. The options are those of `run`."""
        binding = self._bind(grid, block, args, shared_mem, symbols)
        result = run(self, binding.launch, **options)
        sys.stdout.write(result.output)
        if result.kernel_is_wrong:
            error = KernelError(str(result))
            error.result = result
            raise error
        binding.write_back(result.memory, result.symbols)
        for each in result.findings:
            place = each.source or f"line {each.line}"
            warnings.warn(f"{each.id} at {place}: {each.message}", KernelWarning, stacklevel=2)
        return result

    def __getitem__(self, sizes: tuple[Any, ...]) -> Callable[..., "Result"]:
        """`kernel[grid, block](x, y)`. A stream and the dynamic shared bytes may follow the sizes."""
        if not isinstance(sizes, tuple) or not 2 <= len(sizes) <= 4:
            raise InputError(
                "the form is kernel[grid, block] or kernel[grid, block, 0, shared_mem]"
            )
        shared = {"shared_mem": sizes[3]} if len(sizes) == 4 else {}
        return lambda *args, **options: self(sizes[0], sizes[1], args, **shared, **options)

    def launch(
        self,
        grid: Size,
        block: Size,
        args: Sequence[object] = (),
        *,
        shared_mem: int = 0,
        symbols: Mapping[str, object] | None = None,
    ) -> Launch:
        """What such a call would run, to `run` or to `save`."""
        return copy.deepcopy(self._bind(grid, block, args, shared_mem, symbols).launch)

    def _bind(
        self,
        grid: Size,
        block: Size,
        args: Sequence[object],
        shared_mem: int,
        symbols: Mapping[str, object] | None,
    ) -> Binding:
        if not isinstance(args, tuple | list):
            raise InputError("args is a tuple with one item for each parameter, as in (x,)")
        launch = Launch(
            _size(grid), _size(block), b"", dynamic_shared_bytes=shared_mem, entry=self.entry
        )
        binding = Binding(launch, args, symbols or {})
        kinds = [(each.type, each.bytes) for each in self.signature.parameters]
        kinds += [("", 0)] * len(args)
        launch.arguments = self._core.pack(
            [binding.argument(value, *kind) for value, kind in zip(args, kinds, strict=False)]
        )
        return binding


@dataclass(frozen=True)
class Finding:
    id: str
    line: int
    statement: str
    block: Point
    thread: Point
    count: int
    message: str
    source: str | None = None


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
    """`memory` and `symbols` have each array in the type and shape that it had in the launch."""

    outcome: str
    kernel_is_wrong: bool
    blocks: int
    statements: int
    shared_bank_conflicts: int
    findings: tuple[Finding, ...] = field(repr=False)
    banks: tuple[BankUse, ...] = field(repr=False)
    memory: dict[int, NDArray[Any]] = field(repr=False)
    data: dict[str, Any] = field(repr=False)
    symbols: dict[str, NDArray[Any]] = field(repr=False)
    output: str = field(repr=False)
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text


def list_entries(path: Path) -> list[Signature]:
    return [_signature(*each) for each in _core.list_ptx_entries(os.fsencode(path))]


def load_kernel(path: Path, entry: str = "") -> Kernel:
    """Without `entry`, the file's only one."""
    return Kernel(_core.PtxKernel(os.fsencode(path), entry))


def parse_kernel(text: str, entry: str = "") -> Kernel:
    return Kernel(_core.PtxKernel(text, "<text>", entry))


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
    chosen = [point("a block", block, 0) for block in (() if blocks is None else blocks)]
    if blocks is not None and not chosen:
        raise InputError("blocks is empty; None means the whole grid")
    if fraction_bits is not None and unsigned("fraction_bits", fraction_bits) > 52:
        raise InputError(f"fraction_bits is {fraction_bits}, which is not from 0 to 52")
    report, text, is_wrong, memory, symbols = _core.run_ptx(
        kernel._core,
        core_launch(launch),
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
            index: _like(each.data, memory[index]) for index, each in launch.allocations.items()
        },
        symbols={name: _like(each, symbols[name]) for name, each in launch.symbols.items()},
        output=data["output"],
        data=data,
        _text=text.decode(errors="replace").rstrip(),
    )


def _like(model: NDArray[Any], data: bytearray) -> NDArray[Any]:
    array = np.asarray(model)
    return np.frombuffer(data, array.dtype).reshape(array.shape)


def _signature(name: str, parameters: Iterable[tuple[Any, ...]], *limits: Any) -> Signature:
    return Signature(name, tuple(Parameter(*each) for each in parameters), *limits)


def _size(size: Size) -> Sequence[int]:
    return tuple(size) if isinstance(size, Iterable) else (size,)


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
