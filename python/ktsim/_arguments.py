"""Checks arguments, and turns them into what the compiled part takes."""

import json
import operator
import os
import re
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Literal, SupportsIndex, TypeAlias

from numpy.typing import NDArray

from ktsim import _core
from ktsim.errors import InputError

Path: TypeAlias = str | os.PathLike[str]
Node: TypeAlias = tuple[int, int]
Data: TypeAlias = bytes | bytearray | memoryview | NDArray[Any]
MachineSource: TypeAlias = Path | Mapping[str, object] | None
Mode: TypeAlias = Literal["timed", "fast"]
Numerics: TypeAlias = Literal["rtl", "reference"]


def unsigned(what: str, value: SupportsIndex, bits: int = 64) -> int:
    number = operator.index(value)
    if not 0 <= number < 1 << bits:
        raise InputError(f"{what} is {number}, which is not from 0 to 2**{bits} - 1")
    return number


def is_second(what: str, value: str, first: str, second: str) -> bool:
    if value not in (first, second):
        raise InputError(f"{what} is {value!r}, not '{first}' or '{second}'")
    return value == second


def is_reference(numerics: Numerics) -> bool:
    return is_second("numerics", numerics, "rtl", "reference")


def absolute(path: Path) -> bytes:
    """Outputs are written at the end, when the working directory may be another."""
    return os.fsencode(os.path.abspath(path))


def contiguous(data: Data) -> bytes | memoryview:
    view = memoryview(data)  # type: ignore[arg-type]
    if "O" in re.sub(":[^:]*:", "", view.format):
        raise InputError("this is an array of Python objects: convert it with astype")
    if view.format.startswith((">", "!")):
        raise InputError("this array is big-endian, and the device is not: convert it with astype")
    return view if view.c_contiguous else view.tobytes()


def to_json(value: object) -> str:
    """Takes numpy's integers too."""
    return json.dumps(value, default=operator.index)


def configure(
    description: _core.Description, machine: MachineSource, keys: Mapping[str, object]
) -> None:
    if isinstance(machine, Mapping):
        description.update(to_json(dict(machine)))
    elif machine is not None:
        for note in description.load(os.fsencode(machine)):
            warnings.warn(note, stacklevel=4)
    for key, value in keys.items():
        if isinstance(value, bool):
            value = str(value).lower()
        elif isinstance(value, list | tuple):
            value = "/".join(map(str, value))
        description.set(key, os.fsencode(str(value)))


def _several(values: Any) -> list[Any]:
    return [values] if isinstance(values, str | os.PathLike) else list(values)


def names_in(lists: str | Iterable[str]) -> list[str]:
    return [each.strip() for names in _several(lists) for each in names.split(",")]


def run_options(
    description: _core.Description,
    machine: MachineSource,
    /,
    *,
    mode: Mode,
    numerics: Numerics,
    check: bool = True,
    reuse: bool = True,
    allow: str | Iterable[str] = (),
    step_limit: int | None = None,
    trace: Path | Iterable[Path] = (),
    trace_units: Iterable[Node] = (),
    trace_signals: str | Iterable[str] = (),
    trace_rounds: int | str = "",
    trace_cycles: int | str = "",
    timed_rounds: int | str | None = None,
    stop_after_round: int | None = None,
    checkpoint: Path | None = None,
    resume: Path | None = None,
    trap: str | Iterable[str] = (),
    shadow: bool = False,
    **keys: object,
) -> _core.RunOptions:
    """Also configures `description`. No trace may overwrite a file that describes the machine."""
    configure(description, machine, keys)
    if step_limit is not None and unsigned("step_limit", step_limit, 63) == 0:
        raise InputError("step_limit is 0, so no kernel could run")
    options = _core.RunOptions(
        description,
        not is_second("mode", mode, "timed", "fast"),
        is_reference(numerics),
        check,
        names_in(allow),
        step_limit,
        [absolute(path) for path in _several(trace)],
        [f"{x},{y}" for x, y in trace_units],
        _several(trace_signals),
        str(trace_rounds),
        str(trace_cycles),
    )
    options.reuse_rounds = reuse
    options.debug(
        None if timed_rounds is None else str(timed_rounds),
        None if stop_after_round is None else unsigned("stop_after_round", stop_after_round, 31),
        b"" if checkpoint is None else absolute(checkpoint),
        b"" if resume is None else absolute(resume),
        names_in(trap),
        shadow,
    )
    named = [machine, keys.get("map")]
    inputs = [os.fsencode(each) for each in named if isinstance(each, str | os.PathLike)]
    options.check_outputs(description, [], b"", inputs)
    return options
