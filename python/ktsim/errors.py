"""The exceptions, sorted by whose fault they are."""


class Error(Exception):
    """Anything that ktsim raises of its own."""


class InputError(Error, ValueError):
    """A file or an argument is wrong, or an output cannot be written."""


class ProgramError(Error, RuntimeError):
    """The device program is wrong."""


class HangError(ProgramError):
    """The host waits for something that can never happen."""


class FaultError(ProgramError):
    """A unit has signalled a fault."""


class HazardError(ProgramError):
    """The program has met a hazard that the device was asked to refuse."""


class InternalError(Error, RuntimeError):
    """A bug in ktsim."""
