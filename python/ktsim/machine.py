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
from ktsim._verdict import Errors, tell, warn_of_saturation
from ktsim.errors import HangError, InputError
from ktsim.report import Report, make_report

# A child that is forked while another thread is within SystemC's kernel could never enter it.
os.register_at_fork(
    before=_core.prepare_fork,
    after_in_parent=lambda: _core.end_fork(False),
    after_in_child=lambda: _core.end_fork(True),
)


def _finish(card: _core.Card, process: int) -> None:
    if os.getpid() == process:
        card.close()


def _load(path: Path) -> _core.Capture:
    capture = _core.Capture.load(os.fsencode(path))
    for text in capture.clamped:
        warn_of_saturation(text)
    return capture


class Machine:
    """A virtual card.

    `machine` is a preset, a machine, map or board file, or a mapping of keys. `record` is a
    directory for a capture of all that the machine is made to do. `options` are `check`, `allow`,
    `step_limit`, `trace` and its filters, and any key of the machine. Unless `strict` is false, a
    read of memory raises a `ProgramError` if the program has done harm since the last one.
    """

    def __init__(
        self,
        machine: MachineSource = None,
        *,
        mode: Mode = "timed",
        numerics: Numerics = "rtl",
        record: Path | None = None,
        strict: bool = True,
        **options: Any,
    ) -> None:
        description = _core.Description()
        directory = b"" if record is None else absolute(record)
        chosen = run_options(description, machine, mode=mode, numerics=numerics, **options)
        names = (b"capture.json", b"data.bin")
        recorded = [os.path.join(directory, name) for name in names] if directory else []
        self._check_outputs = functools.partial(chosen.check_outputs, description, recorded)
        self._check_outputs(b"", [])
        self._card = _core.Card(description, chosen, directory)
        self._mode, self._numerics, self._description = mode, numerics, description.json()
        self._hardware = description
        self._errors = Errors() if strict else None
        self._finalizer = weakref.finalize(self, _finish, self._card, os.getpid())
        self._finalizer.atexit = record is not None or bool(options.get("trace"))

    @property
    def mode(self) -> Mode:
        return self._mode

    @property
    def numerics(self) -> Numerics:
        return self._numerics

    @property
    def description(self) -> dict[str, Any]:
        """A copy, with every key."""
        return dict(json.loads(self._description))

    def _judged(self, output: bytes) -> bytes:
        tell(self._card.news(), self.report, output, self._errors)
        return output

    def _perform(self, capture: _core.Capture) -> bytes:
        try:
            return self._card.run(capture)
        except HangError as error:
            error.report = self.report()
            raise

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
        return self._judged(bytes(data))

    def write_memory(self, address: int, data: Data) -> None:
        self._card.write_memory(unsigned("the address", address), contiguous(data))

    def run_artifact(self, artifact: Mapping[str, object], mesh: int = 0) -> None:
        """One round, as the compiler's `to_dict` gives it. Raises `HangError`."""
        self._perform(_core.Capture.of_artifact(to_json(dict(artifact)), _mesh(mesh)))

    def run(self, capture: Path) -> bytes:
        """Performs a capture or an artifact file on this machine, whatever machine it names.

        Returns the bytes of its reads.
        """
        try:
            self._check_outputs(os.fsencode(capture), [])
        except InputError:
            self._finalizer.detach()  # Or closing would overwrite it after all.
            raise
        return self._judged(self._perform(_load(capture)))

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
    mode: Mode | None = None,
    numerics: Numerics | None = None,
    strict: bool = True,
    **options: Any,
) -> Result:
    """Replays a capture on its own machine, as changed by `machine` and `options`.

    Unless `strict` is false, it raises a `ProgramError` if the verdict is `wrong`.
    """
    loaded = _load(capture)
    was_fast, was_reference = loaded.manner
    if mode is None:
        mode = "fast" if was_fast and not options.get("trace") else "timed"
    if numerics is None:
        numerics = "reference" if was_reference else "rtl"
    chosen = run_options(loaded.machine, machine, mode=mode, numerics=numerics, **options)
    chosen.check_outputs(loaded.machine, [], os.fsencode(capture), [])
    output, raw, news = loaded.run(chosen)
    report = make_report(*raw)
    tell(news, lambda: report, output, Errors() if strict else None)
    return Result(output, report)
