"""A bit-exact, cycle-level model of the KohakuTPU accelerator. See docs/python.md."""

from typing import TYPE_CHECKING

from ktsim import _core, formats, ptx
from ktsim._spread import spread
from ktsim.debugger import Debugger, Stop, why
from ktsim.errors import (
    Error,
    EstimateWarning,
    FaultError,
    HangError,
    HazardError,
    InputError,
    InternalError,
    ProgramError,
    SaturationWarning,
    TrapError,
)
from ktsim.machine import Machine
from ktsim.replay import Result, profile, run
from ktsim.report import (
    Advice,
    Fault,
    Hang,
    Hazard,
    Profile,
    Region,
    Report,
    Round,
    Shadow,
    diff,
)
from ktsim.transport import Transport
from ktsim.tuning import Trial, Tuning, tune

if TYPE_CHECKING:
    from ktsim import device

    SimDevice = device.SimDevice
    install = device.install

__version__ = _core.version

# Without the two names that need KohakuTPU's packages, so that `import *` works anywhere.
__all__ = [
    "Advice",
    "Debugger",
    "Error",
    "EstimateWarning",
    "Fault",
    "FaultError",
    "Hang",
    "HangError",
    "Hazard",
    "HazardError",
    "InputError",
    "InternalError",
    "Machine",
    "Profile",
    "ProgramError",
    "Region",
    "Report",
    "Result",
    "Round",
    "SaturationWarning",
    "Shadow",
    "Stop",
    "Transport",
    "TrapError",
    "Trial",
    "Tuning",
    "diff",
    "formats",
    "profile",
    "ptx",
    "run",
    "spread",
    "tune",
    "why",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in ("SimDevice", "install"):
            raise AttributeError(f"module 'ktsim' has no attribute '{name}'")
        from ktsim import device

        return getattr(device, name)
