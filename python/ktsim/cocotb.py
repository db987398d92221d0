"""A driver, a monitor and a scoreboard for a unit's port, under cocotb 2. See docs/cocotb.md."""

import collections
import functools
import random
from collections.abc import Callable
from typing import Any

import cocotb
from cocotb.triggers import RisingEdge

from ktsim._arguments import MachineSource, Node, Path
from ktsim.errors import MismatchError
from ktsim.flit import Flit
from ktsim.port import Check, Link, stimulus, stream_of

_LANES = 16


def _is_in_reset(dut: Any) -> bool:
    return str(dut.resetn.value) != "1"


def _known(signal: Any, part: int = 0, width: int | None = None) -> int:
    digits = str(signal.value)
    if width is not None:
        digits = digits[len(digits) - width * (part + 1) :][:width]
    if digits.strip("01"):
        raise MismatchError(f"{signal._path} has bits that are X or Z")
    return int(digits, 2)


class Driver:
    """Plays the mesh. It raises `noc_out_busy` in the share `back_pressure` of all cycles."""

    def __init__(self, dut: Any, back_pressure: float = 0, seed: int = 1) -> None:
        self.dut = dut
        self.waiting: collections.deque[Flit] = collections.deque()
        dut.noc_in_valid.value = dut.noc_in_data.value = dut.noc_out_busy.value = 0
        cocotb.start_soon(self._run(back_pressure, random.Random(seed)))

    def send(self, flit: Flit) -> None:
        """It stays in `waiting` until the design has taken it."""
        self.waiting.append(flit)

    async def _run(self, back_pressure: float, dice: random.Random) -> None:
        dut, offers = self.dut, False
        while True:
            await RisingEdge(dut.clk)
            if offers and not _is_in_reset(dut) and not _known(dut.noc_in_busy):
                self.waiting.popleft()
            offers = bool(self.waiting) and not _is_in_reset(dut)
            dut.noc_in_valid.value = offers
            if offers:
                dut.noc_in_data.value = int(self.waiting[0])
            dut.noc_out_busy.value = dice.random() < back_pressure


class Monitor:
    """Samples the port at each rising edge out of reset. An X or a Z raises `MismatchError`."""

    def __init__(self, dut: Any) -> None:
        self.dut = dut
        self.cycle = 0  # Since the last reset.
        self.on_edge: list[Callable[[Link, Link], None]] = []  # Each gets both links, inward first.
        self.on_sent: list[Callable[[Flit], None]] = []  # Each gets the design's flits.
        cocotb.start_soon(self._run())

    def _sample(self, name: str) -> Link:
        data, valid, busy = (
            getattr(self.dut, f"{name}_{pin}") for pin in ("data", "valid", "busy")
        )
        if not _known(valid):
            return Link(None, False)
        return Link(Flit.from_int(_known(data)), bool(_known(busy)))

    async def _run(self) -> None:
        while True:
            await RisingEdge(self.dut.clk)
            if _is_in_reset(self.dut):
                self.cycle = 0
                continue
            self.cycle += 1
            inward, outward = self._sample("noc_in"), self._sample("noc_out")
            for listener in self.on_edge:
                listener(inward, outward)
            if outward.flit is not None and outward.moves:
                for receiver in self.on_sent:
                    receiver(outward.flit)


class Scoreboard:
    """Fails the test at the first wrong flit, or with retirement pins at the first wrong write.

    It also fails when the design is silent `patience` cycles after the model had a flit to send. A
    reset starts a new model.
    """

    def __init__(
        self,
        monitor: Monitor,
        node: Node,
        machine: MachineSource = None,
        *,
        patience: int = 100_000,
        **keys: object,
    ) -> None:
        self._monitor, self._patience = monitor, patience
        self._new_check = functools.partial(Check, node, machine, **keys)
        self._check, self._last_offer = self._new_check(), 0
        self._retires = hasattr(monitor.dut, "retire_mask")
        monitor.on_edge.append(self._edge)

    @property
    def flits(self) -> int:
        return self._check.flits

    @property
    def writes(self) -> int:
        return self._check.writes

    def finish(self) -> None:
        self._check.finish()

    def _edge(self, inward: Link, outward: Link) -> None:
        cycle = self._monitor.cycle
        if cycle == 1:
            self._check, self._last_offer = self._new_check(), 0
        self._check.clock(cycle, inward, outward)
        if self._retires:
            self._retire(self._monitor.dut, cycle)
        if outward.flit is not None:
            self._last_offer = cycle
        if cycle - self._last_offer > self._patience:
            self._check.overdue(cycle - self._patience)

    def _retire(self, dut: Any, cycle: int) -> None:
        for port in range(len(dut.retire_mask) // _LANES):
            if not (mask := _known(dut.retire_mask, port, _LANES)):
                continue
            values = [
                _known(dut.retire_data, port * _LANES + lane, 32) if mask >> lane & 1 else 0
                for lane in range(_LANES)
            ]
            pc = _known(dut.retire_pc, port, 16) if hasattr(dut, "retire_pc") else 0xFFFF
            self._check.retire(
                cycle,
                _known(dut.retire_place, port, 8),
                _known(dut.retire_index, port, 16),
                values,
                chunk=_known(dut.retire_chunk, port, 8),
                mask=mask,
                pc=pc if pc < 0x8000 else None,
            )


async def play(driver: Driver, monitor: Monitor, capture: Path, node: Node) -> None:
    """Gives the design the flits that its node gets in a run of the capture, each after its cause.

    It returns when the design has taken them all, and has sent as many as the model.
    """
    flits, totals = stimulus(capture, node)
    sent = [0] * len(totals)

    def count(flit: Flit) -> None:
        sent[stream_of(flit)] += 1

    async def reach(counts: list[int]) -> None:
        while any(have < want for have, want in zip(sent, counts, strict=True)):
            await RisingEdge(driver.dut.clk)

    monitor.on_sent.append(count)
    for flit, waits in flits:
        await reach(waits)
        driver.send(flit)
    await reach(totals)
    while driver.waiting:
        await RisingEdge(driver.dut.clk)
    monitor.on_sent.remove(count)
