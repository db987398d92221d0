"""Units of one's own at a map's tokens: Python models, and RTL. See docs/own-units.md."""

import copy
import dataclasses
import json
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

from ktsim import _core
from ktsim.errors import InputError

_COMPLETE, _BATCH_COMPLETE, _FAULT = 0, 1, 4
_BUILT_IN = ("mat", "vec")


class Signal(NamedTuple):
    """How an instruction ends. Code 4 is a fault."""

    code: int = _COMPLETE
    arg: int = 0


class Memory(Protocol):
    def read(self, addr: int, nbytes: int, /) -> bytes: ...
    def write(self, addr: int, data: bytes, /) -> None: ...


class UnitModel(Protocol):
    """KohakuTPU's shape. A model may also have `caps`, `control(index)` and `cost(flit)`."""

    def execute(self, flit: int, mem: Any, /) -> Sequence[Any]: ...


# An object, or what makes one.
Model: TypeAlias = UnitModel | Callable[[], UnitModel]


@dataclasses.dataclass(frozen=True)
class Rtl:
    """A library of `ktsim_add_rtl`'s. In lockstep, a token of one's own needs a `model`."""

    library: str | os.PathLike[str]
    model: Model | None = None
    lockstep: bool = True
    back_pressure: int = 0
    plusargs: Sequence[str] = ()


Units: TypeAlias = Mapping[str, Model | Rtl]


class _Adapter:
    """A model as the compiled part calls it."""

    def __init__(self, model: Any) -> None:
        if not callable(getattr(model, "execute", None)):
            raise InputError(f"a unit's model needs an execute method, and {model!r} has none")
        self.model = model

    def execute(self, flit: bytes, memory: Memory) -> tuple[int, bool]:
        signals = list(self.model.execute(int.from_bytes(flit, "little"), memory) or ())
        if [signal.code for signal in signals] not in ([_COMPLETE], [_BATCH_COMPLETE], [_FAULT]):
            raise InputError(
                f"{type(self.model).__name__}.execute returns {signals}, but a unit's port answers "
                "each instruction with one signal, of code 0, 1 or 4"
            )
        return int(signals[0].arg) % 2**32, signals[0].code == _FAULT

    def cost(self, flit: bytes) -> int:
        if not hasattr(self.model, "cost"):
            return 1
        return min(int(self.model.cost(int.from_bytes(flit, "little")) or 0), 2**40)

    def control(self, index: int) -> int:
        if hasattr(self.model, "control"):
            return int(self.model.control(index)) % 2**64
        return int(getattr(self.model, "caps", 0)) % 2**64 if index == 0 else 0


def add_tokens(units: Units | None) -> None:
    """A map can have them from then on."""
    for token in units or ():
        _core.add_token(token)


def _nodes_of(description: _core.Description, token: str) -> list[tuple[int, int, int]]:
    return [(mesh, node & 15, node >> 4) for mesh, node in description.nodes_of(token)]


def _instances(model: Model, count: int) -> list[Any]:
    if isinstance(model, type) or (callable(model) and not hasattr(model, "execute")):
        return [model() for _ in range(count)]
    return [model] + [copy.deepcopy(model) for _ in range(count - 1)]


def place(
    units: Units, description: _core.Description, options: _core.RunOptions
) -> dict[tuple[int, ...], Any]:
    """Returns each node's model. A node of a later mesh has that mesh as a third number."""
    models: dict[tuple[int, int, int], _Adapter] = {}
    for token, unit in units.items():
        nodes = _nodes_of(description, token)
        if not nodes:
            rows = json.loads(description.json())["map"]
            raise InputError(f"the machine's map has no {token!r}: it is {rows}")
        model = unit
        if isinstance(unit, Rtl):
            library = os.fsencode(unit.library)
            options.seat(
                description, token, library, unit.lockstep, unit.back_pressure, unit.plusargs
            )
            if unit.model is None:
                continue
            model = unit.model
        if token in _BUILT_IN:
            raise InputError(f"{token!r} has ktsim's own model, so give yours another token")
        models |= zip(nodes, map(_Adapter, _instances(model, len(nodes))), strict=True)  # type: ignore[arg-type]
    options.set_models(models)
    return {(x, y, mesh) if mesh else (x, y): own.model for (mesh, x, y), own in models.items()}
