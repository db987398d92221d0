"""A report as plain objects, with the names that its JSON has."""

import json
from dataclasses import dataclass, field
from typing import Any

from ktsim._arguments import Node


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

    def __str__(self) -> str:
        return (self.problems + self.summary).rstrip()


def _round(data: dict[str, Any]) -> Round:
    faults = (Fault(_node(each), each["code"], each["message"]) for each in data["faults"])
    return Round(data["cycles"], data["settle_cycles"], tuple(faults))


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
        **{key: data[key] for key in same},
    )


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


def make_report(
    text: str, problems: bytes, summary: bytes, cause: bytes, ids: str, stopped: bool
) -> Report:
    data = json.loads(text)
    others = (MeshReport(**_mesh_fields(mesh)) for mesh in data.get("other_meshes", ()))
    return Report(
        **_mesh_fields(data),
        other_meshes=tuple(others),
        verdict=data["verdict"],
        cause=cause.decode(errors="replace"),
        program_is_wrong=data["verdict"] == "wrong",
        to_allow=tuple(ids.split(",")) if ids else (),
        interrupted=stopped,
        problems=problems.decode(errors="replace"),
        summary=summary.decode(errors="replace"),
    )
