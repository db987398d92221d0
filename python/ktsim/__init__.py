"""A bit-exact, cycle-level model of the KohakuTPU accelerator. See docs/python.md."""

from typing import TYPE_CHECKING

from ktsim import _core, formats, ptx
from ktsim.errors import (
    Error,
    FaultError,
    HangError,
    HazardError,
    InputError,
    InternalError,
    ProgramError,
    SaturationWarning,
)
from ktsim.machine import Machine, Result, run
from ktsim.report import Fault, Hang, Hazard, Report, Round
from ktsim.transport import Transport

if TYPE_CHECKING:
    from ktsim import device

    SimDevice = device.SimDevice
    install = device.install

__version__ = _core.version

# Without the two names that need KohakuTPU's packages, so that `import *` works anywhere.
__all__ = [
    "Error",
    "Fault",
    "FaultError",
    "Hang",
    "HangError",
    "Hazard",
    "HazardError",
    "InputError",
    "InternalError",
    "Machine",
    "ProgramError",
    "Report",
    "Result",
    "Round",
    "SaturationWarning",
    "Transport",
    "formats",
    "ptx",
    "run",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in ("SimDevice", "install"):
            raise AttributeError(f"module 'ktsim' has no attribute '{name}'")
        from ktsim import device

        return getattr(device, name)
