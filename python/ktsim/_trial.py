"""What `tune` wants of the machines that its function makes, and what it learns from them."""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field

from ktsim.report import Report


@dataclass
class Watch:
    keys: dict[str, object]
    reports: list[Callable[[], Report]] = field(default_factory=list)


current: ContextVar[Watch | None] = ContextVar("ktsim_trial", default=None)


def tried_keys() -> dict[str, object]:
    watch = current.get()
    return {} if watch is None else watch.keys


def announce(report: Callable[[], Report]) -> None:
    if (watch := current.get()) is not None:
        watch.reports.append(report)
