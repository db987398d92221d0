"""A machine as the 64-bit bus that KohakuTPU's driver expects of a transport."""

import operator
import os

from ktsim import _core
from ktsim._arguments import Data, Path, contiguous, unsigned
from ktsim.machine import Machine

_WORD_BYTES = 8


class Transport:
    """The windows are those of a `multimesh` board file, or where `Card` looks without one.

    A card answers in both places. Without a machine, the board file gives it.
    """

    bulk = True
    beat_bytes = None

    def __init__(self, machine: Machine | None = None, board: Path | None = None) -> None:
        self.machine = Machine(board) if machine is None else machine
        real = self.machine._hardware
        self._windows = (
            _core.Windows.of(real)
            if board is None
            else _core.Windows.load(os.fsencode(board), real)
        )
        self._card = self.machine._card

    def read64(self, addr: int) -> int:
        return int.from_bytes(self.read_block(addr, _WORD_BYTES), "little")

    def write64(self, addr: int, data: int) -> None:
        """Takes the low 64 bits of `data`, as the driver's own transports do."""
        self.write_block(addr, (operator.index(data) % 2**64).to_bytes(_WORD_BYTES, "little"))

    def read_block(self, addr: int, nbytes: int) -> bytes:
        data = bytearray(unsigned("the size", nbytes, 33))
        is_memory = self._card.read_bus(self._windows, unsigned("the address", addr), data)
        return self.machine._judged(bytes(data)) if is_memory else bytes(data)

    def write_block(self, addr: int, data: Data) -> None:
        self._card.write_bus(self._windows, unsigned("the address", addr), contiguous(data))
