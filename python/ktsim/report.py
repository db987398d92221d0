"""A report as plain objects, with the names that its JSON has."""

import json
import os
from dataclasses import dataclass, field
from typing import Any, TypeVar

from ktsim import _core
from ktsim._arguments import Node, Path, unsigned
from ktsim._html import report_html

TABLE_ROWS = 8


@dataclass(frozen=True)
class Fault:
    node: Node
    code: int
    message: str


@dataclass(frozen=True)
class Round:
    cycles: int | None
    settle_cycles: int | None
    faults: tuple[Fault, ...]
    kernel: str | None = None
    caller: str | None = None
    region: tuple[str, ...] = ()


@dataclass(frozen=True)
class Hazard:
    id: str
    hazard_class: str
    certain: bool
    allowed: bool
    fails: bool
    node: Node
    round: int
    flit: int | None
    cycle: int | None
    count: int
    message: str
    mesh: int = 0
    instances: tuple[dict[str, Any], ...] = field(default=(), repr=False, hash=False)
    kernel: str | None = None
    caller: str | None = None
    region: tuple[str, ...] = ()
    tensors: tuple[str, ...] = ()


@dataclass(frozen=True)
class Region:
    """The cost of a region, a kernel or a line."""

    name: str
    cycles: int
    rounds: int
    units: float
    share_of_peak: float
    bytes_read: int
    bytes_written: int
    critical_path: dict[str, int] = field(repr=False, hash=False)
    regions: tuple["Region", ...] = field(repr=False)


@dataclass(frozen=True)
class Advice:
    id: str
    cycles_saved: int
    estimate: bool
    message: str
    set: dict[str, Any] = field(hash=False)
    places: tuple[dict[str, Any], ...] = field(repr=False, hash=False)


@dataclass(frozen=True)
class KernelError:
    """Against float64, as a share. Only a jump has a cause and a message."""

    kernel: str | None
    caller: str | None
    region: tuple[str, ...]
    round: int
    elements: int
    added: float
    so_far: float
    lost: int
    cause: str | None = None
    message: str | None = None


@dataclass(frozen=True)
class Shadow:
    """`regions` gives what each adds and the error so far. `str` gives the tables."""

    jump: KernelError | None
    kernels: tuple[KernelError, ...] = field(repr=False)
    regions: dict[tuple[str, ...], tuple[float, float]] = field(repr=False, hash=False)
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text.rstrip()


@dataclass(frozen=True)
class Hang:
    round: int
    host: str
    waits: tuple[tuple[Node, str], ...]


@dataclass(frozen=True, kw_only=True)
class MeshReport:
    """One mesh's part of a report. Cycles are None in the fast mode."""

    outcome: str
    cycles: int | None
    settle_cycles: int | None
    seconds: float | None
    saturated: int
    rounds: tuple[Round, ...] = field(repr=False)
    hazards: tuple[Hazard, ...] = field(repr=False)
    hang: Hang | None
    data: dict[str, Any] = field(repr=False)

    @property
    def faults(self) -> tuple[Fault, ...]:
        return tuple(fault for each in self.rounds for fault in each.faults)


@dataclass(frozen=True, kw_only=True)
class Report(MeshReport):
    """The hazards, saturation and verdict of all meshes, and the first one's other figures.

    `str` gives what the command prints.
    """

    other_meshes: tuple[MeshReport, ...] = field(repr=False)
    verdict: str
    cause: str
    program_is_wrong: bool
    to_allow: tuple[str, ...] = field(repr=False)
    interrupted: bool
    problems: str = field(repr=False)
    summary: str = field(repr=False)
    regions: tuple[Region, ...] = field(repr=False)
    kernels: tuple[Region, ...] = field(repr=False)
    lines: tuple[Region, ...] = field(repr=False)
    critical_path: dict[str, int] = field(repr=False)
    advice: tuple[Advice, ...] = field(repr=False)
    shadow: Shadow | None = field(repr=False)

    def __str__(self) -> str:
        return (self.problems + self.summary).rstrip()

    def _repr_html_(self) -> str:
        return report_html(self)


@dataclass(frozen=True, kw_only=True)
class Profile(Report):
    """A report whose `str` is what `ktsim profile` prints. `roofline` is a picture, as SVG."""

    text: str = field(repr=False)
    roofline: str = field(repr=False)

    def __str__(self) -> str:
        return (self.problems + self.text).rstrip()

    def _repr_html_(self) -> str:
        return report_html(self) + self.roofline


AnyReport = TypeVar("AnyReport", bound=Report)


def _names(data: dict[str, Any]) -> dict[str, Any]:
    return {"kernel": data["kernel"], "caller": data["caller"], "region": tuple(data["region"])}


def _regions(data: dict[str, Any], key: str) -> tuple[Region, ...]:
    same = ("name", "cycles", "rounds", "units", "share_of_peak", "bytes_read", "bytes_written")
    return tuple(
        Region(
            **{name: each[name] for name in same},
            critical_path=each["critical_path"],
            regions=_regions(each, "regions"),
        )
        for each in data.get(key, ())
    )


def _advice(data: dict[str, Any]) -> Advice:
    same = {key: data[key] for key in ("id", "cycles_saved", "estimate", "message")}
    return Advice(**same, set=data.get("set", {}), places=tuple(data["places"]))


def _round(data: dict[str, Any]) -> Round:
    faults = (Fault(_node(each), each["code"], each["message"]) for each in data["faults"])
    return Round(data["cycles"], data["settle_cycles"], tuple(faults), **_names(data))


def _node(data: dict[str, Any]) -> Node:
    x, y = data["node"]
    return x, y


def _hazard(data: dict[str, Any]) -> Hazard:
    same = ("id", "certain", "allowed", "fails", "round", "flit", "cycle", "count", "message")
    return Hazard(
        hazard_class=data["class"],
        node=_node(data),
        mesh=data["mesh"],
        instances=tuple(data["instances"]),
        tensors=tuple(data["tensors"]),
        **_names(data),
        **{key: data[key] for key in same},
    )


def _shadow(data: dict[str, Any], text: str) -> Shadow:
    def kernel(each: dict[str, Any]) -> KernelError:
        return KernelError(**each | _names(each))

    regions = {tuple(each["region"]): (each["added"], each["so_far"]) for each in data["regions"]}
    jump = data["jump"] and kernel(data["jump"])
    return Shadow(jump, tuple(map(kernel, data["kernels"])), regions, text)


def _hang(data: dict[str, Any]) -> Hang:
    waits = ((_node(each), each["message"]) for each in data["waits"])
    return Hang(data["round"], data["host"], tuple(waits))


def _mesh_fields(data: dict[str, Any]) -> dict[str, Any]:
    same = ("outcome", "cycles", "settle_cycles", "seconds", "saturated")
    return {key: data[key] for key in same} | {
        "rounds": tuple(map(_round, data["rounds"])),
        "hazards": tuple(map(_hazard, data["hazards"])),
        "hang": data["hang"] and _hang(data["hang"]),
        "data": data,
    }


def make_report(raw: _core.Report, kind: type[AnyReport]) -> AnyReport:
    data = json.loads(raw.json())
    ids = raw.to_allow()
    others = (MeshReport(**_mesh_fields(mesh)) for mesh in data.get("other_meshes", ()))
    more: dict[str, Any] = {}
    if issubclass(kind, Profile):
        more = {"text": raw.profile(TABLE_ROWS), "roofline": raw.roofline()}
    return kind(
        **_mesh_fields(data),
        other_meshes=tuple(others),
        verdict=data["verdict"],
        cause=raw.cause(),
        program_is_wrong=data["verdict"] == "wrong",
        to_allow=tuple(ids.split(",")) if ids else (),
        interrupted=raw.stopped,
        problems=raw.problems(),
        summary=raw.summary(),
        regions=_regions(data, "regions"),
        kernels=_regions(data, "kernels"),
        lines=_regions(data, "lines"),
        critical_path=data.get("critical_path", {}),
        advice=tuple(map(_advice, data.get("advice", ()))),
        shadow=_shadow(data["shadow"], raw.shadow()) if "shadow" in data else None,
        **more,
    )


def diff(before: Report | Path, after: Report | Path, rows: int = TABLE_ROWS) -> str:
    """Two timed runs, or their saved reports, by region and by cause."""

    def saved(run: Report | Path, name: str) -> _core.SavedRun:
        if isinstance(run, Report):
            return _core.SavedRun(name, json.dumps(run.data))
        return _core.SavedRun.load(os.fsencode(run))

    return saved(before, "before").diff(saved(after, "after"), unsigned("rows", rows, 31)).rstrip()
