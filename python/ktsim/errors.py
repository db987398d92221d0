"""The exceptions, sorted by whose fault they are."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ktsim.report import Report


class Error(Exception):
    """Anything that ktsim raises of its own."""


class InputError(Error, ValueError):
    """A file or an argument is wrong, or an output cannot be written."""


class ProgramError(Error, RuntimeError):
    """The device program is wrong."""

    report: "Report | None" = None
    output: bytes = b""  # What the call that raised it has read.


class HangError(ProgramError):
    """The host waits for something that can never happen."""


class FaultError(ProgramError):
    """A unit has signalled a fault."""


class HazardError(ProgramError):
    """The program has met a hazard that spoils its results."""


class TrapError(ProgramError):
    """The program has made a value that `trap` asks about."""


class MismatchError(Error, AssertionError):
    """A design differs from the model."""


class InternalError(Error, RuntimeError):
    """A bug in ktsim."""


class SaturationWarning(RuntimeWarning):
    """Values were clamped to the largest that their format holds."""


class EstimateWarning(RuntimeWarning):
    """A count of cycles is KohakuTPU's estimate, since ktsim could not measure it."""
