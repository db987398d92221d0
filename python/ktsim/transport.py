"""A machine as the 64-bit bus that KohakuTPU's driver expects of a transport."""

import operator
import os
import pathlib
from collections.abc import Callable

from ktsim import _core
from ktsim._arguments import Data, Path, contiguous, unsigned
from ktsim._names import frames_to_user, kernel_in, tensors_in
from ktsim.machine import Machine

_WORD_BYTES = 8
# The register that the driver writes first in each round, within its mesh's window.
_CREDIT, _WINDOW_BYTES = 0x60, 0x1_0000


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
        self._board = b"" if board is None else os.fsencode(pathlib.Path(board).stem)
        self._named_call: object = None

    @property
    def _card(self) -> _core.Card:
        return self.machine._card

    def _name_round(self) -> None:
        frames = frames_to_user()
        call = kernel_in(frames), tensors_in(frames)
        self.machine._name_next(call[0], () if call == self._named_call else call[1])
        self._named_call = call

    def _name_transfer(self, nbytes: int) -> None:
        # A walk of the stack for each access to a register would cost more than the access.
        if nbytes > _WORD_BYTES:
            self.machine._name_next()

    def serve(self, port: int = 47155, listening: Callable[[int], object] = print) -> None:
        """Is KohakuTPU's daemon on loopback, as `ktsim serve` is, until a client shuts it down.

        `listening` gets the port, which for 0 is any that is free.
        """
        self._card.serve(self._windows, self._board, unsigned("the port", port, 16), listening)

    def read64(self, addr: int) -> int:
        return int.from_bytes(self.read_block(addr, _WORD_BYTES), "little")

    def write64(self, addr: int, data: int) -> None:
        """Takes the low 64 bits of `data`, as the driver's own transports do."""
        if operator.index(addr) % _WINDOW_BYTES == _CREDIT:
            self._name_round()
        self.write_block(addr, (operator.index(data) % 2**64).to_bytes(_WORD_BYTES, "little"))

    def read_block(self, addr: int, nbytes: int) -> bytes:
        data = bytearray(unsigned("the size", nbytes, 33))
        self._name_transfer(len(data))
        is_memory = self._card.read_bus(self._windows, unsigned("the address", addr), data)
        return self.machine._judged(bytes(data)) if is_memory else bytes(data)

    def write_block(self, addr: int, data: Data) -> None:
        data = contiguous(data)
        self._name_transfer(memoryview(data).nbytes)
        self._card.write_bus(self._windows, unsigned("the address", addr), data)
