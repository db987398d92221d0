"""One unit outside any mesh, for a testbench of any simulator: its model, and a check of a design."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from ktsim import _core
from ktsim._arguments import MachineSource, Node, Path, configure, unsigned
from ktsim.errors import MismatchError
from ktsim.flit import Flit

# In the order of `ktsim.h`.
VECTOR, SCALAR, PREDICATE, L1_WORD, ENTRY_A, ENTRY_B, ACCUMULATOR = range(7)


def _described(machine: MachineSource, keys: dict[str, object]) -> _core.Description:
    description = _core.Description()
    configure(description, machine, keys)
    return description


def _packed(node: Node) -> int:
    return unsigned("the node's y", node[1], 4) << 4 | unsigned("the node's x", node[0], 4)


def _cycle(cycle: int) -> int:
    return unsigned("the cycle", cycle, 60)


class Unit:
    """The timed model of the unit that `machine` has at `node`. The caller plays the mesh."""

    def __init__(self, node: Node, machine: MachineSource = None, **keys: object) -> None:
        self._unit = _core.LoneUnit(_described(machine, keys), _packed(node))
        self.cycle = 0  # In which the last flit that was pulled has left.

    def push(self, flit: Flit, cycle: int | None = None) -> None:
        """By default it arrives as soon as it can."""
        self._unit.push(bytes(flit), _cycle(self.cycle if cycle is None else cycle))

    def pull(self) -> Flit | None:
        """Runs until the unit sends a flit, or until it needs one to go on."""
        sent = self._unit.pull()
        if sent is None:
            return None
        self.cycle = sent[1]
        return Flit.from_bytes(sent[0])

    def inspect(self, place: int, index: int, element: int = 0) -> int:
        return self._unit.inspect(place, index, element)


class Link(NamedTuple):
    """One direction of a port, as a rising edge samples it."""

    flit: Flit | None  # None unless `valid` is high.
    busy: bool

    @property
    def moves(self) -> bool:
        return self.flit is not None and not self.busy


class Check:
    """Holds a design at `node` against the model. Each method may raise `MismatchError`."""

    def __init__(self, node: Node, machine: MachineSource = None, **keys: object) -> None:
        self._check = _core.PortCheck(_described(machine, keys), _packed(node))

    @property
    def flits(self) -> int:
        """Those that were compared."""
        return self._check.counts()[0]

    @property
    def writes(self) -> int:
        return self._check.counts()[1]

    def clock(self, cycle: int, inward: Link, outward: Link) -> None:
        """For each rising edge."""
        pins = [(None if flit is None else bytes(flit), busy) for flit, busy in (inward, outward)]
        self._require(self._check.clock(_cycle(cycle), pins[0], pins[1]))

    def retire(
        self,
        cycle: int,
        place: int,
        index: int,
        values: Sequence[int],
        *,
        chunk: int = 0,
        mask: int = 0xFFFF,
        pc: int | None = None,
    ) -> None:
        """`values` are the sixteen elements of a write, of which `mask` says which count."""
        self._require(self._check.retire(_cycle(cycle), place, index, chunk, mask, values, pc))

    def overdue(self, cycle: int) -> None:
        """It fails if the model could have sent a flit by `cycle` that the design has not."""
        self._require(self._check.overdue(_cycle(cycle)))

    def finish(self) -> None:
        """It fails if the design still owes a flit or a write, or has sent no flit at all."""
        self._require(self._check.finish())
        self._require(None if self.flits else "no flit was compared, so the design is untested")

    @staticmethod
    def _require(mismatch: str | None) -> None:
        if mismatch is not None:
            raise MismatchError(mismatch)


class Stimulus(NamedTuple):
    """What a capture brings to one unit. Counts are of the unit's own flits, by `stream_of`."""

    # Each inbound flit, with the counts that must be reached before it.
    flits: list[tuple[Flit, list[int]]]
    totals: list[int]


def stimulus(capture: Path, node: Node) -> Stimulus:
    flits, totals = _core.stimulus(os.fsencode(capture), "{},{}".format(*node))
    return Stimulus([(Flit.from_bytes(flit), waits) for flit, waits in flits], totals)


def stream_of(flit: Flit) -> int:
    """A unit's flits keep their order only within a stream."""
    return _core.stream_of(bytes(flit))
