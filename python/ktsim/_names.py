"""Finds the user's line, and the names of a kernel's call, on the stack."""

import functools
import os
import sys
from types import FrameType
from typing import Any, NamedTuple

from ktsim.errors import InputError

_LIBRARIES = {"ktsim", "kohakuaccel", "kohakutpu", "ktpugrad", "tinygrad", "contextlib"}
# The attribute of a device's tensor that holds the name that the user has given it.
TENSOR_NAME = "_ktsim_name"


class TensorName(NamedTuple):
    name: bytes
    address: int
    size: int


def encoded(name: object) -> bytes:
    if not isinstance(name, str):
        raise InputError(f"a name is text, and {name!r} is not")
    return name.encode(errors="replace")


def frames_to_user() -> list[FrameType]:
    """From the caller's frame up to the first that is no library's."""
    frames = [sys._getframe(1)]
    while (outer := frames[-1].f_back) is not None:
        if frames[-1].f_globals.get("__name__", "").partition(".")[0] not in _LIBRARIES:
            break
        frames.append(outer)
    return frames


@functools.lru_cache(maxsize=256)
def _short_name(file: str) -> str:
    """A recording may be shared, so it holds no more of a path than lies below the program's."""
    start = os.path.abspath(sys.path[0] if sys.path else "") + os.sep
    return file.removeprefix(start) if file.startswith(start) else os.path.basename(file)


def line_of(frame: FrameType) -> bytes:
    return encoded(f"{_short_name(frame.f_code.co_filename)}:{frame.f_lineno}")


def _locals_of(frames: list[FrameType], function: str, *names: str) -> Any:
    for frame in frames[:-1]:
        if frame.f_code.co_name == function and all(name in frame.f_locals for name in names):
            return frame.f_locals
    return None


def kernel_in(frames: list[FrameType]) -> str:
    """KohakuTPU's runtime has the name, and does not pass it on to a card."""
    dispatch = _locals_of(frames, "dispatch", "name", "payloads")
    return "" if dispatch is None else str(dispatch["name"])


def tensors_in(frames: list[FrameType]) -> list[TensorName]:
    """The buffers of the kernel that is being called, as the user or else the kernel names them."""
    call = _locals_of(frames, "__call__", "compiled", "addrs", "bound", "sizes")
    if call is None:
        return []
    tensors = []
    for port, size in call["sizes"].items():
        name = getattr(call["bound"].get(port), TENSOR_NAME, f"{call['compiled'].name}.{port}")
        tensors.append(TensorName(encoded(name), call["addrs"][port], size))
    return tensors
