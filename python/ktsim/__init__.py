"""A bit-exact, cycle-level model of the KohakuTPU accelerator. See docs/python.md."""

from typing import TYPE_CHECKING

from ktsim import _core, formats, port, ptx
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
    MismatchError,
    ProgramError,
    SaturationWarning,
    TrapError,
)
from ktsim.flit import Flit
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
from ktsim.units import Rtl, Signal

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
    "Flit",
    "Hang",
    "HangError",
    "Hazard",
    "HazardError",
    "InputError",
    "InternalError",
    "Machine",
    "MismatchError",
    "Profile",
    "ProgramError",
    "Region",
    "Report",
    "Result",
    "Round",
    "Rtl",
    "SaturationWarning",
    "Shadow",
    "Signal",
    "Stop",
    "Transport",
    "TrapError",
    "Trial",
    "Tuning",
    "diff",
    "formats",
    "port",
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
