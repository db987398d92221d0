"""Puts measured cycles in place of the estimates that `kohakutpu.sim` gives."""

import dataclasses
import functools
import importlib
import warnings
from collections import Counter
from typing import Any

from ktsim._names import frames_to_user
from ktsim.errors import EstimateWarning
from ktsim.report import Report


def _measured(estimate: Any, name: str, report: Report, first_round: int) -> Any:
    """A stage's `by_kind` becomes its critical path. Nothing is hidden, so the bracket closes."""
    rounds = report.data["rounds"][first_round:]
    stages = []
    for stage in estimate.stages:
        path: Counter[str] = Counter()
        for each in rounds:
            if each["kernel"] == f"{name}:{stage.index}":
                path.update(each["critical_path"])
        stages.append(
            dataclasses.replace(
                stage, cycles=path.total(), hidden=0, per_unit={}, by_kind=dict(path)
            )
        )
    return dataclasses.replace(estimate, stages=stages, mhz=report.data["machine"]["clock_mhz"])


def _estimated(estimate: Any, why: str) -> Any:
    text = f"these cycles are KohakuTPU's estimate, which can be many times too low: {why}"
    warnings.warn(text, EstimateWarning, stacklevel=len(frames_to_user()))
    return estimate


def measure_timings(device_class: Any) -> None:
    try:
        sim: Any = importlib.import_module("kohakutpu.sim")
    except ImportError:
        return
    plain_observe, plain_cycles = (getattr(f, "__wrapped__", f) for f in (sim.observe, sim.cycles))

    def why_not(dev: Any) -> str:
        if not hasattr(dev, "sim"):
            return "the device is not ktsim's"
        return "the fast mode measures none" if dev.mode == "fast" else ""

    @functools.wraps(plain_observe)
    def observe(kern: Any, *arrays: Any, dev: Any = None, **knobs: Any) -> Any:
        dev = sim.device() if dev is None else dev
        why = why_not(dev)
        first_round = 0 if why else len(dev.report().rounds)
        trace = plain_observe(kern, *arrays, dev=dev, **knobs)
        if why:
            _estimated(trace.timing, why)
        else:
            trace.timing = _measured(trace.timing, trace.compiled.name, dev.report(), first_round)
        return trace

    @functools.wraps(plain_cycles)
    def cycles(kern: Any, *arrays: Any, dev: Any = None, **knobs: Any) -> Any:
        # It promises to leave `dev` as it is, so the kernel runs on one that nothing keeps.
        quiet = {"record": None, "trace": ()}
        model = device_class(**quiet) if dev is None else dev
        estimate = plain_cycles(kern, *arrays, dev=model, **knobs)
        if why := why_not(model):
            return _estimated(estimate, why)
        try:
            return observe(kern, *arrays, dev=model._blank_copy(), **knobs).timing
        except RuntimeError as error:
            return _estimated(estimate, f"the kernel does not run: {error}")

    sim.observe, sim.cycles = observe, cycles
