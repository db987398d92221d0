"""Tries a function at every combination of its parameters' values."""

import contextlib
import inspect
import itertools
import multiprocessing
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor, Future, ProcessPoolExecutor, as_completed
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ktsim import _core, _trial
from ktsim._html import table_html
from ktsim.errors import InputError, ProgramError
from ktsim.replay import Result

_MOST_TRIALS = 100_000


@dataclass(frozen=True)
class Trial:
    """`status` is `ok`, `wrong`, `strays` or `failed`, and `reason` says why it is not the first."""

    parameters: dict[str, Any]
    status: str
    cycles: int | None = None
    error: float | None = None
    reason: str = ""
    seconds: float | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Tuning:
    """The trials that are ok, the quickest first, and then the others."""

    trials: tuple[Trial, ...]

    @property
    def best(self) -> Trial:
        first = self.trials[0]
        if first.status != "ok":
            raise ProgramError(f"no trial is ok; at {first.parameters}: {first.reason}")
        return first

    @property
    def table(self) -> list[dict[str, Any]]:
        """A row a trial, as `pandas.DataFrame` and `csv.DictWriter` take them."""
        columns = ("cycles", "error", "status", "reason")
        return [
            each.parameters | {name: getattr(each, name) for name in columns}
            for each in self.trials
        ]

    def _cells(self) -> list[list[str]]:
        rows = [[*self.trials[0].parameters, "cycles", "error", "status"]]
        for each in self.trials:
            cycles = "" if each.cycles is None else f"{each.cycles:,}"
            error = "" if each.error is None else f"{each.error:.1e}"
            status = each.status + (each.reason and f": {each.reason}")
            rows.append([*map(str, each.parameters.values()), cycles, error, status])
        return rows

    def __str__(self) -> str:
        rows = self._cells()
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)][:-1]
        return "\n".join("  ".join([*map(str.rjust, row, widths), row[-1]]) for row in rows)

    def _repr_html_(self) -> str:
        heads, *rows = self._cells()
        return table_html(heads, rows, (len(heads) - 1,))


def _values(result: Any) -> NDArray[Any] | None:
    """All the numbers of a result, in one row. Bytes are read as fp16."""
    if result is None:
        return None
    if isinstance(result, Result):
        result = result.tensors or result.output
    if isinstance(result, bytes | bytearray):
        return np.frombuffer(result + bytes(len(result) % 2), np.float16)
    if isinstance(result, Mapping):
        result = list(result.values())
    if isinstance(result, list | tuple) and not all(map(np.isscalar, result)):
        parts = [part for part in map(_values, result) if part is not None]
        return np.concatenate(parts) if parts else None
    values = np.ravel(result.numpy() if hasattr(result, "numpy") else result)
    if values.dtype.kind not in "biuf":
        raise InputError(f"a result is numbers, and a {type(result).__name__} is not")
    return values


def _first_line(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".partition("\n")[0]


def _attempt(
    function: Callable[..., Any], parameters: dict[str, Any], keys: frozenset[str]
) -> tuple[Trial, NDArray[Any] | None]:
    watch = _trial.Watch({name: parameters[name] for name in keys})
    token = _trial.current.set(watch)
    try:
        values = _values(function(**{n: v for n, v in parameters.items() if n not in keys}))
        reports = [report() for report in watch.reports]
    except ProgramError as error:
        reason = error.report.cause if error.report else _first_line(error)
        return Trial(parameters, "wrong", reason=reason), None
    except Exception as error:  # noqa: BLE001
        return Trial(parameters, "failed", reason=_first_line(error)), None
    finally:
        _trial.current.reset(token)
    if wrong := next((each for each in reports if each.program_is_wrong), None):
        return Trial(parameters, "wrong", reason=wrong.cause), None
    if not (timed := [each for each in reports if each.cycles]):
        return Trial(
            parameters, "failed", reason="it ran nothing on a timed machine of its own"
        ), None
    cycles = sum(each.cycles or 0 for each in timed)
    return Trial(parameters, "ok", cycles, seconds=sum(each.seconds or 0 for each in timed)), values


# A forked worker inherits the function, so that a lambda or a notebook's cell needs no pickling.
_inherited: list[Callable[..., Any]] = []


def _call_inherited(**parameters: Any) -> Any:
    return _inherited[-1](**parameters)


@contextlib.contextmanager
def _all_cores(function: Callable[..., Any], trials: int) -> Iterator[Executor]:
    pool = ProcessPoolExecutor(
        min(len(os.sched_getaffinity(0)), trials),
        multiprocessing.get_context("fork"),
        lambda: _inherited.append(function),
    )
    with pool:
        yield pool


def _judged(trial: Trial, got: Any, wanted: Any, tolerance: float) -> Trial:
    if trial.status != "ok" or wanted is None:
        return trial
    if got is None or got.size != wanted.size:
        size = 0 if got is None else got.size
        return replace(trial, status="strays", reason=f"it has {size} values, not {wanted.size}")
    got, wanted = got.astype(float), wanted.astype(float)
    differs = ~((got == wanted) | np.isnan(got) & np.isnan(wanted))
    scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=0) or 1
    error = float(np.abs(got[differs] - wanted[differs]).max(initial=0) / scale)
    if error <= tolerance:
        return replace(trial, error=error)
    return replace(trial, status="strays", error=error, reason=f"the tolerance is {tolerance:g}")


def _machine_keys(function: Callable[..., Any], names: Iterable[str]) -> frozenset[str]:
    """Those of the names that go to the function's machines, and not to the function."""
    taken = inspect.signature(function).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in taken.values())
    keys = frozenset(names) - set(taken)
    known = frozenset(_core.Description.keys())
    if (unknown := sorted(keys - known)) and not takes_any:
        raise InputError(f"{unknown[0]} is no parameter of the function, and no key of a machine")
    return keys & known


def _points(values: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    axes = {}
    for name, each in values.items():
        if isinstance(each, str) or not isinstance(each, Iterable) or not (listed := list(each)):
            raise InputError(f"{name} needs a list of values, not {each!r}")
        axes[name] = listed
    combinations = list(itertools.islice(itertools.product(*axes.values()), _MOST_TRIALS + 1))
    if len(combinations) > _MOST_TRIALS:
        raise InputError(f"the values make more than {_MOST_TRIALS} trials")
    return [dict(zip(axes, each, strict=True)) for each in combinations]


def _show_progress(done: int, count: int, began: float) -> None:
    left = (time.monotonic() - began) * (count - done) / done
    text = f"{done} of {count} trials" + f", about {left:.0f} s left" * (done < count)
    print(f"\r{text:50}", end="\n" * (done == count), file=sys.stderr, flush=True)


def tune(
    function: Callable[..., Any],
    values: Mapping[str, Iterable[Any]] | None = None,
    /,
    *,
    expected: Any = None,
    tolerance: float = 1e-2,
    executor: Executor | None = None,
    progress: bool | None = None,
    **more_values: Iterable[Any],
) -> Tuning:
    """Calls `function` with each combination, and times the machines that it makes.

    A key of the machine that the function does not name is set on those machines. A result strays
    if it is off by more than `tolerance` times the largest value of `expected`, or without that, of
    the first combination that runs.
    """
    points = _points({**(values or {}), **more_values})
    keys = _machine_keys(function, points[0])
    wanted = _values(expected)
    if progress is None:
        progress = sys.stderr.isatty() or "ipykernel" in sys.modules
    trials: list[Trial] = []
    ended: dict[int, tuple[Trial, NDArray[Any] | None]] = {}
    began = time.monotonic()
    with contextlib.ExitStack() as stack:
        if executor is None:
            executor = stack.enter_context(_all_cores(function, len(points)))
            function = _call_inherited
        pending: dict[Future[Any], int] = {}
        stack.callback(lambda: [future.cancel() for future in pending])
        for index, point in enumerate(points):
            pending[executor.submit(_attempt, function, point, keys)] = index
        for done, future in enumerate(as_completed(list(pending)), 1):
            index = pending.pop(future)
            if (error := future.exception()) is None:
                ended[index] = future.result()
            else:
                ended[index] = (Trial(points[index], "failed", reason=_first_line(error)), None)
            # In order, so that which result is the standard does not depend on which ends first.
            while len(trials) in ended:
                trial, got = ended.pop(len(trials))
                wanted = got if wanted is None else wanted
                trials.append(_judged(trial, got, wanted, tolerance))
            if progress:
                _show_progress(done, len(points), began)
    return Tuning(tuple(sorted(trials, key=lambda each: (each.status != "ok", each.seconds or 0))))
