"""The replacement for KohakuTPU's `SimDevice`. Only it needs KohakuTPU's packages."""

import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Any, Self

from ktsim import _core
from ktsim._arguments import MachineSource, Mode, Node, Numerics
from ktsim._mesh import as_node, map_of, nodes_of
from ktsim._names import TENSOR_NAME, encoded, frames_to_user, tensors_in
from ktsim._revision import check_revision, refuse_marked_revisions
from ktsim._timings import measure_timings
from ktsim._verdict import Errors
from ktsim.errors import FaultError, HazardError, InputError
from ktsim.machine import Machine
from ktsim.report import Hazard, Profile, Report
from ktsim.transport import Transport

try:
    from kohakuaccel.machinespec import MachineSpec
    from kohakuaccel.memory import Arena
    from kohakuaccel.rt import Runtime
    from kohakuaccel.transport.rebase import Rebased
    from kohakutpu import model
    from kohakutpu.isa.vecemit import BATCH_BYTES
    from kohakutpu.rt import Holder
except ImportError as error:
    refuse_marked_revisions()
    raise ImportError(f"ktsim.SimDevice needs KohakuTPU's compiler and driver: {error}") from error

_CONTROL = range(0x1000_0000, 0x1004_0000)
_OPCODES = {"mat": ("FILL", "GEMM", "DRAIN"), "vec": ("IMEM", "DESC", "RUN")}
# The default of the class that this one replaces. In the hardware it is a cluster.
_MODELS_AGENT = (1, 1)
_BANKING_HAZARD = "fill-over-live-sweep"


# A program that catches the errors of KohakuTPU's model catches these.
class _Fault(FaultError, model.ModelError):
    pass


class _Hazard(HazardError, model.ModelError):
    pass


class Unit:
    """A live view of what one cluster or vector core has done."""

    def __init__(self, machine: Machine, node: Node, kind: str) -> None:
        self._machine = machine
        self.node = node
        self.kind = kind

    @property
    def counts(self) -> dict[str, int]:
        opcodes, _, _ = self._machine._card.unit(*self.node)
        return {name: opcodes[code] for code, name in enumerate(_OPCODES[self.kind], 1)}

    @property
    def saturated(self) -> int:
        return self._machine._card.unit(*self.node)[1]

    @property
    def clamped(self) -> list[tuple[int, int]]:
        """The word's address and the element, wherever a drain has clamped one."""
        return self._machine._card.unit(*self.node)[2]


class _Card(Transport):
    """Registers and memory where the replaced class has them."""

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self._windows = _core.Windows()
        self._windows.control_base = _CONTROL.start
        self.units = {
            node: Unit(machine, node, kind)
            for kind in _OPCODES
            for node in nodes_of(machine.description["map"], kind)
        }
        self.is_dispatching = False  # Then the device has named the rounds.

    def _name_round(self) -> None:
        if not self.is_dispatching:
            super()._name_round()

    def _name_transfer(self, nbytes: int) -> None:
        if not self.is_dispatching:
            super()._name_transfer(nbytes)


def _check_fit(
    description: dict[str, Any], agent: Iterable[int] | None, base: int, size: int
) -> Node:
    """Returns the agent's real address."""
    real = nodes_of(description["map"], "mag")[0]
    if agent is not None and as_node(agent) not in (real, _MODELS_AGENT):
        raise InputError(f"agent is {agent}, but this mesh's agent answers at {real}")
    arena = f"the arena of {size} bytes at {base:#x}"
    if base < 0 or base + size > description["dram_gib"] << 30:
        raise InputError(f"{arena} is outside the mesh's {description['dram_gib']} GiB of memory")
    if base < _CONTROL.stop and base + size > _CONTROL.start:
        raise InputError(f"{arena} covers the registers at {_CONTROL.start:#x}")
    return real


class SimDevice(Holder, Runtime):
    """Takes the arguments of `kohakutpu.model.SimDevice`, and then those of `Machine`."""

    def __init__(
        self,
        mg: Iterable[Iterable[int]] | None = None,
        vc: Iterable[Iterable[int]] | None = None,
        base: int = model.ARENA_BASE,
        size: int = model.ARENA_SIZE,
        agent: Iterable[int] | None = None,
        banking: bool = True,
        *,
        machine: MachineSource = None,
        mode: Mode = "timed",
        numerics: Numerics = "rtl",
        **options: Any,
    ) -> None:
        check_revision()
        if not banking:
            allowed = options.get("allow", ())
            options["allow"] = [
                _BANKING_HAZARD,
                *([allowed] if isinstance(allowed, str) else allowed),
            ]
        if machine is None and "map" not in options:
            clusters = [as_node(each) for each in (model.MG_COORDS if mg is None else mg)]
            cores = [as_node(each) for each in (model.VC_COORDS if vc is None else vc)]
            options["map"] = map_of(clusters, cores)
            self.sim = Machine(mode=mode, numerics=numerics, **options)
        elif mg is None and vc is None:
            self.sim = Machine(machine, mode=mode, numerics=numerics, **options)
            clusters, cores = (nodes_of(self.sim.description["map"], k) for k in _OPCODES)
            # A card's driver finds its units row by row, and KohakuTPU's model lists them by column.
            if self.sim.description["meshes"] == 1:
                clusters, cores = sorted(clusters), sorted(cores)
        else:
            raise InputError("the mesh is given twice: by mg or vc, and by machine or map")

        self.sim._errors = self.sim._errors and Errors(_Fault, _Hazard)
        self.card = _Card(self.sim)
        self._troubles = self._count_troubles()
        spec = MachineSpec(
            name="ktsim",
            units={"MG": tuple(clusters), "VC": tuple(cores)},
            inst_depth=self.sim.description["instruction_queue_depth"],
            agent=_check_fit(self.sim.description, agent, base, size),
        )
        self._arena: dict[str, Any] = {"base": base, "size": size}
        arena = Arena(base, size, align=BATCH_BYTES, mesh=spec.default)
        # Opening a `Card` with a board file moves the driver's registers for the whole process.
        super().__init__(spec, arena, self.card, Rebased(self.card, _CONTROL.start))

    def dispatch(self, *arguments: Any, **keywords: Any) -> int:
        """Raises at once for what KohakuTPU's model raises for. All else waits for a read."""
        kernel = arguments[2] if len(arguments) > 2 else keywords.get("name", "")
        self.sim._name_next(kernel, tensors_in(frames_to_user()))
        self.card.is_dispatching = True
        try:
            rounds: int = super().dispatch(*arguments, **keywords)
        finally:
            self.card.is_dispatching = False
        if (troubles := self._count_troubles()) != self._troubles:
            self._troubles = troubles
            self.sim._judged(b"")
        return rounds

    def region(self, name: str) -> AbstractContextManager[None]:
        """Names all that runs within it. Regions nest."""
        return self.sim.region(name)

    def timed(self) -> AbstractContextManager[None]:
        """Times all that runs within it, on a device that is otherwise fast."""
        return self.sim.timed()

    def fast(self) -> AbstractContextManager[None]:
        return self.sim.fast()

    def tensor(self, array: Any, name: str | None = None) -> Any:
        tensor = super().tensor(array)
        return tensor if name is None else self.named(tensor, name)

    def named(self, tensor: Any, name: str) -> Any:
        """Returns the tensor, which has that name in the kernels that take it from now on."""
        encoded(name)
        setattr(tensor, TENSOR_NAME, name)
        return tensor

    def _blank_copy(self) -> "SimDevice":
        """Of the same mesh and arena, for cycles alone."""
        copy = SimDevice(machine=self.sim.description, check=False, **self._arena)
        copy.machine = self.machine
        return copy

    def _count_troubles(self) -> tuple[int, int]:
        faults, hazards = self.sim._card.troubles()
        return faults, hazards.get(_BANKING_HAZARD, 0)

    def _units(self, kind: str) -> list[Unit]:
        return [unit for _, unit in sorted(self.card.units.items()) if unit.kind == kind]

    @property
    def mode(self) -> Mode:
        return self.sim.mode

    @property
    def numerics(self) -> Numerics:
        return self.sim.numerics

    @property
    def clusters(self) -> list[Unit]:
        return self._units("mat")

    @property
    def cores(self) -> list[Unit]:
        return self._units("vec")

    @property
    def saturated(self) -> int:
        return sum(unit.saturated for unit in self.card.units.values())

    @property
    def clamped(self) -> list[tuple[int, int]]:
        return [place for unit in self.clusters for place in unit.clamped]

    @property
    def cycles(self) -> int | None:
        """Of all timed rounds so far. None if it has only been fast."""
        return self.sim._card.cycles() if self.sim._card.has_cycles() else None

    @property
    def hazards(self) -> tuple[Hazard, ...]:
        return self.report().hazards

    def report(self) -> Report:
        return self.sim.report()

    def profile(self) -> Profile:
        return self.sim.profile()

    def close(self) -> None:
        """Writes the traces and the recording."""
        self.sim.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return (
            f"ktsim.SimDevice({len(self.clusters)} clusters, {len(self.cores)} cores, "
            f"{self.mode}, {self.numerics}, arena {self.arena.used} of {self.arena.size} bytes)"
        )


def install(**defaults: Any) -> None:
    """From now on KohakuTPU's own code opens a `SimDevice` of ktsim's, with these defaults."""

    class Installed(SimDevice):
        def __init__(self, *arguments: Any, **keywords: Any) -> None:
            super().__init__(*arguments, **(defaults | keywords))

    replaced = model.SimDevice
    for name, module in list(sys.modules.items()):
        if name.startswith("kohakutpu.") and vars(module).get("SimDevice") is replaced:
            vars(module)["SimDevice"] = Installed
    measure_timings(Installed)
