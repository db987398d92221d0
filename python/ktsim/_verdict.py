"""Turns what a run has found into an exception or a warning."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

from ktsim import _core
from ktsim._names import frames_to_user
from ktsim.errors import (
    FaultError,
    HangError,
    HazardError,
    MismatchError,
    ProgramError,
    SaturationWarning,
    TrapError,
)
from ktsim.report import Report


class Errors(NamedTuple):
    """The classes to raise."""

    fault: type[ProgramError] = FaultError
    hazard: type[ProgramError] = HazardError


def warn_of_saturation(text: str) -> None:
    """At the user's own line, which may be many calls up."""
    warnings.warn(text, SaturationWarning, stacklevel=len(frames_to_user()))


def tell(
    news: "_core.News", get_report: Callable[[], Report], output: bytes, errors: Errors | None
) -> None:
    """Without `errors` it only warns."""
    if news is None:
        return
    faults, failures, saturation = news
    if saturation:
        warn_of_saturation(saturation.removeprefix("warning: ").rstrip())
    if errors is None or not (faults or failures):
        return
    report = get_report()
    if report.outcome == "mismatch":
        raise MismatchError(faults.rstrip())
    kind = errors.fault if faults else errors.hazard
    if report.outcome == "hang":
        kind = HangError
    elif "trap" in report.data and "trap[" in failures + faults:
        kind = TrapError
    allow = f"If the program means it, pass allow={list(report.to_allow)}. " * bool(report.to_allow)
    error = kind(f"{failures}{faults}{allow}With strict=False only the report tells of it.")
    error.report, error.output = report, output
    raise error
