"""Stops a replay and looks into it, and asks what has made an element. See docs/debugging.md."""

import json
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ktsim import _core
from ktsim._arguments import MachineSource, Mode, Node, Path, names_in, unsigned
from ktsim._names import encoded
from ktsim.errors import InputError
from ktsim.replay import prepare
from ktsim.report import Report, make_report


class Stop(NamedTuple):
    """Where a replay stands. An instruction has not acted yet."""

    round: int
    cycle: int | None
    mesh: int
    node: Node | None
    flit: int | None
    pc: int | None
    kernel: str
    caller: str
    region: tuple[str, ...]
    text: str

    def __repr__(self) -> str:
        keys = ("round", "cycle", "node", "flit", "pc")
        place = [f"{key} {getattr(self, key)}" for key in keys if getattr(self, key) is not None]
        names = [self.kernel, self.caller, " / ".join(self.region)]
        mesh = [f"mesh {self.mesh}"] * bool(self.mesh)
        return ", ".join(mesh + place + [name for name in names if name]) + f": {self.text}"


class Unit:
    """A copy of a unit's state. Each array is in natural order."""

    def __init__(self, node: Node, parts: dict[str, Any], bank_entries: int) -> None:
        self.node = node
        self._parts = parts
        self._bank_entries = bank_entries

    def _part(self, name: str, what: str) -> Any:
        if name not in self._parts:
            raise InputError(f"the unit at {self.node} has no {what}")
        return self._parts[name]

    def _array(self, name: str, dtype: DTypeLike) -> NDArray[Any]:
        return np.frombuffer(self._part(name, name), dtype)

    @property
    def length(self) -> int:
        return int(self._part("length", "vector length"))

    @property
    def vectors(self) -> NDArray[np.float32]:
        """16 registers of 128 elements."""
        return self._array("vectors", np.float32).reshape(16, -1)

    @property
    def scalars(self) -> NDArray[np.float32]:
        return (self._array("scalars", np.uint32) << 8).view(np.float32)

    @property
    def predicates(self) -> NDArray[np.bool_]:
        bits = np.unpackbits(self._array("predicates", np.uint8), bitorder="little")
        return bits.astype(np.bool_).reshape(4, -1)

    @property
    def descriptors(self) -> NDArray[Any]:
        """Records of a `base`, and of `dimensions` with a `stride` and a `bound` each."""
        dimension = np.dtype([("stride", np.int64), ("bound", np.int64)])
        return self._array("descriptors", [("base", np.int64), ("dimensions", dimension, 4)])

    @property
    def l1(self) -> NDArray[Any]:
        """A vector core's words as fp16, or a cluster's values by side, bank, entry, row and k."""
        if "entries" not in self._parts:
            return self._array("words", np.float16).reshape(-1, 16)
        return self._array("entries", np.float32).reshape(2, -1, self._bank_entries, 4, 32)

    @property
    def operands(self) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """A and B of the latest GEMM, whose product is `a @ b.T`."""
        rows, columns, blocks, a_bank, a_first, b_bank, b_first = self._part("gemm", "GEMM so far")

        def matrix(side: NDArray[Any], bank: int, first: int, groups: int) -> NDArray[np.float32]:
            entries = side[bank % len(side)].take(
                range(first, first + groups * blocks), 0, mode="wrap"
            )
            return np.array(entries.reshape(groups, blocks, 4, 32).swapaxes(1, 2)).reshape(
                4 * groups, -1
            )

        a, b = self.l1
        return matrix(a, a_bank, a_first, rows), matrix(b, b_bank, b_first, columns)

    @property
    def accumulator(self) -> NDArray[np.float32]:
        """As a matrix, in the shape of the latest GEMM."""
        tile = self._array("tile", np.float32).reshape(-1, 4, 4)
        rows, columns = self._part("gemm", "GEMM so far")[:2]
        used = tile.take(range(rows * columns), 0, mode="wrap")
        return used.reshape(rows, columns, 4, 4).swapaxes(1, 2).reshape(4 * rows, 4 * columns)


class Debugger:
    """A replay that has not begun. It takes the arguments of `run`, but is fast by default."""

    def __init__(
        self, capture: Path, machine: MachineSource = None, *, mode: Mode = "fast", **options: Any
    ) -> None:
        loaded, chosen = prepare(capture, machine, mode=mode, **options)
        self._bank_entries: int = json.loads(loaded.machine.json())["l1_bank_entries"]
        self._replay = _core.Debugger(loaded, chosen)
        self._turn = threading.Lock()

    def run(
        self,
        *,
        round: int | None = None,
        region: str | None = None,
        kernel: str | None = None,
        mesh: int | None = None,
        node: Node | None = None,
        flit: int | None = None,
        opcode: str | None = None,
        pc: int | None = None,
        cycle: int | None = None,
        address: int | None = None,
        size: int = 1,
        access: Literal["read", "write"] | None = None,
        finding: str | bool = False,
        trap: str | Iterable[str] = (),
        step: bool = False,
    ) -> Stop | None:
        """Runs on until all that is given holds. Returns None at the end."""
        if access not in (None, "read", "write"):
            raise InputError(f"access is {access!r}, not 'read' or 'write'")
        counts = {"round": round, "mesh": mesh, "flit": flit, "pc": pc}
        wide = {"cycle": cycle, "address": address, "size": size}
        keys: dict[str, object] = {
            **{k: v if v is None else unsigned(k, v, 31) for k, v in counts.items()},
            **{k: v if v is None else unsigned(k, v, 48) for k, v in wide.items()},
            "region": region and encoded(region),
            "kernel": kernel and encoded(kernel),
            "node": node and _coordinate(node),
            "opcode": opcode,
            "write": access and access == "write",
            "finding": "" if finding is True else finding or None,
            "trap": names_in(trap),
            "step": step,
        }
        with self._turn:
            self._replay.run(keys)
        return self.stop

    def step(self) -> Stop | None:
        """To the next instruction or kernel word of the unit at which it stands, or else of any."""
        stop = self.stop
        if stop is None or stop.node is None:
            return self.run(step=True)
        return self.run(step=True, mesh=stop.mesh, node=stop.node)

    @property
    def stop(self) -> Stop | None:
        with self._turn:
            fields = self._replay.stop()
        return None if fields is None else Stop(*fields)

    def unit(self, node: Node | None = None, mesh: int | None = None) -> Unit:
        """By default, the one at which it stands."""
        stop = self.stop
        node = node or (stop.node if stop else None)
        if node is None:
            raise InputError("it stands at no unit: name one, as in unit((1, 0))")
        number = unsigned("mesh", (stop.mesh if stop else 0) if mesh is None else mesh, 31)
        with self._turn:
            return Unit(node, self._replay.unit(number, _coordinate(node)), self._bank_entries)

    def memory(
        self, address: int, shape: int | tuple[int, ...], dtype: DTypeLike = np.float16
    ) -> NDArray[Any]:
        """As it lies there now. `ktsim.formats` undoes the layouts of matrices."""
        data = bytearray(np.zeros(shape, dtype).nbytes)
        with self._turn:
            self._replay.read_memory(unsigned("the address", address), data)
        return np.frombuffer(data, dtype).reshape(shape)

    @property
    def output(self) -> bytes:
        """Of the host's reads so far."""
        with self._turn:
            return self._replay.output()

    @property
    def report(self) -> Report | None:
        """None before the end."""
        with self._turn:
            raw = self._replay.report()
        return None if raw is None else make_report(raw, Report)


def _coordinate(node: Node) -> Node:
    x, y = node
    return unsigned("x", x, 4), unsigned("y", y, 4)


class Ancestor(NamedTuple):
    """An instruction, or with no round a write of the host's."""

    depth: int
    round: int | None
    who: str
    what: str
    elements: int
    names: str


@dataclass(frozen=True)
class Ancestry:
    """`str` gives what `ktsim why` prints."""

    ancestors: tuple[Ancestor, ...]
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text.rstrip()


def why(
    capture: Path, address: int, machine: MachineSource = None, *, depth: int = 12, **options: Any
) -> Ancestry:
    """What has made the element that the host reads at `address`, up to `depth` instructions back."""
    if unsigned("depth", depth, 31) == 0:
        raise InputError("depth is 0, so nothing would be shown")
    loaded, chosen = prepare(capture, machine, mode="fast", **options)
    rows, text = _core.why(loaded, unsigned("the address", address), depth, chosen)
    return Ancestry(tuple(Ancestor(*row) for row in rows), text)
