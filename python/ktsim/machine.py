"""A machine to drive, and the replay of a whole capture."""

import functools
import json
import os
import weakref
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from ktsim import _core
from ktsim._arguments import (
    Data,
    MachineSource,
    Mode,
    Numerics,
    Path,
    absolute,
    contiguous,
    run_options,
    to_json,
    unsigned,
)
from ktsim.errors import InputError
from ktsim.report import Report, make_report


def _finish(card: _core.Card, record: bytes | None) -> None:
    try:
        card.close()
    finally:
        if record is not None:
            card.save_recording(record)


class Machine:
    """A virtual card.

    `machine` is a preset, a machine, map or board file, or a mapping of keys. `record` is a
    directory for a capture of all that the machine is made to do. `options` are `check`, `allow`,
    `step_limit`, `trace` and its filters, and any key of the machine.
    """

    def __init__(
        self,
        machine: MachineSource = None,
        *,
        mode: Mode = "timed",
        numerics: Numerics = "rtl",
        record: Path | None = None,
        **options: Any,
    ) -> None:
        description = _core.Description()
        self._record = None if record is None else absolute(record)
        chosen = run_options(description, machine, mode=mode, numerics=numerics, **options)
        names = (b"capture.json", b"data.bin")
        recorded = [os.path.join(self._record, name) for name in names] if self._record else []
        self._check_outputs = functools.partial(chosen.check_outputs, description, recorded)
        self._check_outputs(b"", [])
        self._card = _core.Card(description, chosen, record is not None)
        self.mode = mode
        self.numerics = numerics
        self.description: dict[str, Any] = json.loads(description.json())
        # A wrong path should show before anything has run.
        if record is not None and not os.path.exists(os.path.join(record, "capture.json")):
            self.save_recording(record)
        self._finalizer = weakref.finalize(self, _finish, self._card, self._record)
        self._finalizer.atexit = record is not None or bool(options.get("trace"))

    def read_register(self, offset: int, mesh: int = 0) -> int:
        """Raises `HangError` in a loop that polls for a change that can never come."""
        return self._card.read_register(unsigned("the offset", offset), _mesh(mesh))

    def write_register(self, offset: int, value: int, mesh: int = 0) -> None:
        self._card.write_register(
            unsigned("the offset", offset), unsigned("the value", value), _mesh(mesh)
        )

    def read_memory(self, address: int, size: int) -> bytes:
        """At the address that instructions use, which names the mesh."""
        data = bytearray(unsigned("the size", size, 33))
        self._card.read_memory(unsigned("the address", address), data)
        return bytes(data)

    def write_memory(self, address: int, data: Data) -> None:
        self._card.write_memory(unsigned("the address", address), contiguous(data))

    def run_artifact(self, artifact: Mapping[str, object], mesh: int = 0) -> None:
        """One round, as the compiler's `to_dict` gives it. Raises `HangError`."""
        self._card.run(_core.Capture.of_artifact(to_json(dict(artifact)), _mesh(mesh)))

    def run(self, capture: Path) -> bytes:
        """Performs a capture or an artifact file on this machine, whatever machine it names.

        Returns the bytes of its reads. Raises `HangError`.
        """
        try:
            self._check_outputs(os.fsencode(capture), [])
        except InputError:
            self._finalizer.detach()  # Or closing would overwrite it after all.
            raise
        return self._card.run(_core.Capture.load(os.fsencode(capture)))

    def report(self) -> Report:
        """Covers all rounds so far."""
        return make_report(*self._card.report())

    def save_recording(self, directory: Path) -> None:
        """Saves what a machine that records has done so far."""
        self._card.save_recording(os.fsencode(directory))

    def close(self) -> None:
        """Writes the traces and the recording. The memory and the report can still be read."""
        self._finalizer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _mesh(index: int) -> int:
    return unsigned("the mesh", index, 31)


class Result(NamedTuple):
    output: bytes
    report: Report


def run(
    capture: Path,
    machine: MachineSource = None,
    *,
    mode: Mode = "timed",
    numerics: Numerics = "rtl",
    **options: Any,
) -> Result:
    """Replays a capture on its own machine, as changed by `machine` and `options`.

    A fault or a hang is the report's outcome.
    """
    loaded = _core.Capture.load(os.fsencode(capture))
    chosen = run_options(loaded.machine, machine, mode=mode, numerics=numerics, **options)
    chosen.check_outputs(loaded.machine, [], os.fsencode(capture), [])
    output, report = loaded.run(chosen)
    return Result(output, make_report(*report))
