"""Follows the advice `idle-units` under KohakuTPU's compiler."""

from typing import Any, TypeVar

Device = TypeVar("Device")


def _interleaved(payloads: dict[Any, list[int]], units: int, slots: int) -> dict[Any, list[int]]:
    """Each unit keeps its instances and their order, cut so that all fit a round together.

    The runtime deals keys in their order, round-robin, and packs them into rounds as they come.
    """
    keys = sorted(payloads)
    streams = [[word for key in keys[at::units] for word in payloads[key]] for at in range(units)]
    share = max(slots // min(units, len(keys)), 1)
    return {
        (first, at): stream[first : first + share]
        for first in range(0, max(map(len, streams)), share)
        for at, stream in enumerate(streams)
    }


def spread(device: Device) -> Device:
    """Has a runtime of KohakuTPU's give each unit a share of every round. Returns the runtime.

    It works on a real card too. A stage whose units send to one another stays as it is.
    """
    runtime: Any = device
    plain = runtime.dispatch

    def dispatch(
        payloads: dict[Any, list[int]],
        unit: str,
        name: str = "kernel",
        nodes: Any = None,
        acks: Any = None,
    ) -> Any:
        if nodes is None and not acks and len(payloads) > 1:
            mesh = getattr(runtime, "mesh", None)
            idle = tuple(runtime.machine.coords(unit) if mesh is None else mesh.idle(unit))
            if len(idle) > 1:
                payloads = _interleaved(payloads, len(idle), runtime.machine.stage_flits)
                nodes = idle
        return plain(payloads, unit, name, nodes, acks)

    runtime.dispatch = dispatch
    return device
