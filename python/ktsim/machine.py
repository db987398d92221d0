"""A machine to drive."""

import contextlib
import functools
import json
import os
import weakref
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

from ktsim import _core, _trial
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
from ktsim._names import TensorName, encoded, frames_to_user, line_of
from ktsim._verdict import Errors, tell
from ktsim.errors import HangError, InputError
from ktsim.replay import load
from ktsim.report import Profile, Report, make_report
from ktsim.units import Units, add_tokens, place

# A child that is forked while another thread is within SystemC's kernel could never enter it.
os.register_at_fork(
    before=_core.prepare_fork,
    after_in_parent=lambda: _core.end_fork(False),
    after_in_child=lambda: _core.end_fork(True),
)


_KEPT_OPTIONS = ("reuse", "step_limit", "timed_rounds", "trap", "shadow")


def _finish(card: _core.Card, process: int) -> None:
    if os.getpid() == process:
        card.close()


class Machine:
    """A virtual card.

    `machine` is a preset, a machine, map or board file, or a mapping of keys. `record` is a
    directory for a capture of all that the machine is made to do. `options` are `check`, `allow`,
    `step_limit`, `trace` and its filters, `trap`, `shadow`, and any key of the machine. Unless
    `strict` is false, a read of memory raises a `ProgramError` if the program has done harm since
    the last one. It can be pickled and copied. `units` gives tokens of the map models or RTL, and
    the attribute of that name has each node's model.
    """

    def __init__(
        self,
        machine: MachineSource = None,
        *,
        mode: Mode = "timed",
        numerics: Numerics = "rtl",
        record: Path | None = None,
        strict: bool = True,
        units: Units | None = None,
        **options: Any,
    ) -> None:
        description = _core.Description()
        options |= _trial.tried_keys()
        directory = b"" if record is None else absolute(record)
        add_tokens(units)
        chosen = run_options(description, machine, mode=mode, numerics=numerics, **options)
        self.units = place(units or {}, description, chosen)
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
        self._manner = {key: options[key] for key in _KEPT_OPTIONS if key in options}
        _trial.announce(self.report)

    @classmethod
    def restore(cls, checkpoint: Path, **options: Any) -> Self:
        """A machine as `save` has left it. `options` are those of `Machine`."""
        machine = cls.__new__(cls)
        machine._take(_core.Checkpoint.load(os.fsencode(checkpoint)), options)
        return machine

    def _take(self, saved: _core.Checkpoint, options: dict[str, Any]) -> None:
        was_fast, was_reference, checked = saved.manner
        manner: dict[str, Any] = {
            "mode": "fast" if was_fast else "timed",
            "numerics": "reference" if was_reference else "rtl",
            "check": checked,
        }
        Machine.__init__(self, json.loads(saved.machine.json()), **manner | options)
        self._card.restore(saved)

    def save(self, checkpoint: Path) -> None:
        """Ends the round. Raises `InputError` if that has left work unfinished."""
        self._card.save(os.fsencode(checkpoint))

    def __getstate__(self) -> dict[str, Any]:
        """A copy neither traces nor records."""
        options = self._manner | {"mode": self._mode}
        return {"state": self._card.state(), "options": options, "errors": self._errors}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        self._take(_core.Checkpoint(saved["state"]), saved["options"])
        self._errors = saved["errors"]

    def timed(self) -> contextlib.AbstractContextManager[None]:
        """Times the rounds within it, on a machine that is otherwise fast."""
        return self._in_mode("timed")

    def fast(self) -> contextlib.AbstractContextManager[None]:
        return self._in_mode("fast")

    @contextlib.contextmanager
    def _in_mode(self, mode: Mode) -> Iterator[None]:
        before = self._mode
        self._card.change_mode(mode == "timed")
        self._mode = mode
        try:
            yield
        except BaseException:
            # A machine that is past use must not hide the cause.
            with contextlib.suppress(InputError):
                self._card.change_mode(before == "timed")
            raise
        else:
            self._card.change_mode(before == "timed")
        finally:
            self._mode = before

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

    @contextlib.contextmanager
    def region(self, name: str) -> Iterator[None]:
        """Names the rounds and the transfers that begin within it. Regions nest."""
        self._card.begin_region(encoded(name))
        try:
            yield
        finally:
            self._card.end_region()

    def name_tensor(self, name: str, address: int, size: int) -> None:
        """The name holds until another is given to those bytes."""
        place = unsigned("the address", address), unsigned("the size", size)
        self._name_next(tensors=[TensorName(encoded(name), *place)])

    def _name_next(self, kernel: str = "", tensors: Sequence[TensorName] = ()) -> None:
        self._card.name(encoded(kernel), line_of(frames_to_user()[-1]), tensors)

    def _judged(self, output: bytes) -> bytes:
        tell(self._card.news(), self.report, output, self._errors)
        return output

    def _perform(self, capture: _core.Capture) -> bytes:
        self._name_next()
        try:
            return self._card.run(capture)
        except HangError as error:
            error.report = self.report()
            raise

    def read_register(self, offset: int, mesh: int = 0) -> int:
        """Raises `HangError` in a loop that polls for a change that can never come."""
        return self._card.read_register(unsigned("the offset", offset), _mesh(mesh))

    def write_register(self, offset: int, value: int, mesh: int = 0) -> None:
        self._name_next()
        self._card.write_register(
            unsigned("the offset", offset), unsigned("the value", value), _mesh(mesh)
        )

    def read_memory(self, address: int, size: int) -> bytes:
        """At the address that instructions use, which names the mesh."""
        data = bytearray(unsigned("the size", size, 33))
        self._name_next()
        self._card.read_memory(unsigned("the address", address), data)
        return self._judged(bytes(data))

    def write_memory(self, address: int, data: Data, name: str | None = None) -> None:
        data = contiguous(data)
        if name is None:
            self._name_next()
        else:
            self.name_tensor(name, address, memoryview(data).nbytes)
        self._card.write_memory(unsigned("the address", address), data)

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
        return self._judged(self._perform(load(capture)))

    def report(self) -> Report:
        """Covers all rounds so far."""
        return make_report(self._card.report(), Report)

    def profile(self) -> Profile:
        """Of all rounds so far. `ktsim.profile` of a recording adds advice on the machine."""
        if not self._card.has_cycles():
            raise InputError("a profile needs cycles, which the fast mode does not have")
        return make_report(self._card.report(), Profile)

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
