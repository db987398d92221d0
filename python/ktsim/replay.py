"""The replay and the profile of a whole capture."""

import io
import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ktsim import _core, _trial
from ktsim._arguments import MachineSource, Mode, Numerics, Path, run_options
from ktsim._verdict import Errors, tell, warn_of_saturation
from ktsim.report import AnyReport, Profile, Report, make_report
from ktsim.units import Units, add_tokens, place


class _Pair(NamedTuple):
    output: bytes
    report: Report


class Result(_Pair):
    """Unpacks to `output, report`. `tensors` has those that assembly reads, in natural order."""

    tensors: Mapping[str, NDArray[Any]] = {}


def load(path: Path) -> _core.Capture:
    return _told(_core.Capture.load(os.fsencode(path), [], None))


def _told(capture: _core.Capture) -> _core.Capture:
    for text in capture.clamped:
        warn_of_saturation(text)
    return capture


def prepare(
    capture: Path,
    machine: MachineSource,
    /,
    *,
    mode: Mode | None = None,
    numerics: Numerics | None = None,
    constants: Mapping[str, object] | None = None,
    units: Units | None = None,
    **options: Any,
) -> tuple[_core.Capture, _core.RunOptions]:
    add_tokens(units)
    path = os.fsencode(capture)
    defined = [os.fsencode(f"{name}={value}") for name, value in (constants or {}).items()]
    loaded = _core.Capture.load(path, defined, None)
    was_fast, was_reference = loaded.manner
    if mode is None:
        mode = "fast" if was_fast and not options.get("trace") else "timed"
    if numerics is None:
        numerics = "reference" if was_reference else "rtl"
    options |= _trial.tried_keys()
    named = loaded.machine.json()
    chosen = run_options(loaded.machine, machine, mode=mode, numerics=numerics, **options)
    chosen.check_outputs(loaded.machine, [], path, [])
    place(units or {}, loaded.machine, chosen)
    # Its lists of units follow the machine.
    if _core.Capture.is_assembly(path) and loaded.machine.json() != named:
        loaded = _core.Capture.load(path, defined, loaded.machine)
    return _told(loaded), chosen


def _replay(
    kind: type[AnyReport],
    what_ifs: bool,
    capture: Path,
    machine: MachineSource,
    /,
    *,
    strict: bool = True,
    **options: Any,
) -> tuple[bytes, dict[str, bytes], AnyReport]:
    loaded, chosen = prepare(capture, machine, **options)
    output, files, raw, news = loaded.run(chosen, what_ifs and not options.get("units"))
    report = make_report(raw, kind)
    _trial.announce(lambda: report)
    tell(news, lambda: report, output, Errors() if strict else None)
    return output, files, report


def run(capture: Path, machine: MachineSource = None, **options: Any) -> Result:
    """Replays a capture on its own machine, as changed by `machine` and `options`.

    `constants` replaces those of assembly. Unless `strict` is false, it raises a `ProgramError` if
    the verdict is `wrong`.
    """
    output, files, report = _replay(Report, False, capture, machine, **options)
    result = Result(output, report)
    result.tensors = {
        name.removesuffix(".npy"): np.load(io.BytesIO(file)) for name, file in files.items()
    }
    return result


def profile(
    capture: Path, machine: MachineSource = None, *, what_ifs: bool = True, **options: Any
) -> Profile:
    """Takes the arguments of `run`. With `what_ifs` it runs again on the machines that may pay."""
    return _replay(Profile, what_ifs, capture, machine, mode="timed", **options)[2]
