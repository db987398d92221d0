"""`ktsim debug`: a Python prompt at a stop."""

import argparse
import code
import contextlib
import sys
from typing import Any

import numpy as np

import ktsim

_STOPS = (
    "round",
    "region",
    "kernel",
    "flit",
    "opcode",
    "pc",
    "cycle",
    "address",
    "size",
    "finding",
    "trap",
)


def _number(text: str) -> int:
    return int(text, 0)


def _pair(text: str) -> tuple[str, str]:
    key, value = text.split("=", 1)
    return key, value


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "ktsim debug",
        description="Open a Python prompt where all of the stops hold, or at the first instruction.",
        epilog="Example: ktsim debug firmware/softmax.kasm --opcode VRED",
    )
    parser.add_argument("capture")
    parser.add_argument("--mode", choices=("fast", "timed"), help="timed if there is a --cycle")
    parser.add_argument("--machine", metavar="FILE")
    parser.add_argument("--set", type=_pair, action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--resume", metavar="FILE", help="start from a checkpoint")
    stops = parser.add_argument_group("stops")
    for name in _STOPS:
        is_text = name in ("region", "kernel", "opcode", "finding", "trap")
        stops.add_argument(f"--{name}", type=str if is_text else _number)
    return parser


def main() -> None:
    given = vars(_parser().parse_args())
    until: dict[str, Any] = {key: given[key] for key in _STOPS if given[key] is not None}
    mode: Any = given["mode"] or ("timed" if "cycle" in until else "fast")
    try:
        options: dict[str, Any] = dict(given["set"], resume=given["resume"])
        debugger = ktsim.Debugger(given["capture"], given["machine"], mode=mode, **options)
        stop = debugger.run(**(until or {"step": True}))
    except ktsim.InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    print(stop or "The replay has ended without that stop.")
    print("`d` is the debugger: try d.step(), d.unit().vectors, d.run(round=1) or help(d).")
    with contextlib.suppress(ImportError):
        import readline  # noqa: F401
    if not sys.stdin.isatty():
        sys.ps1 = sys.ps2 = ""
    code.interact("", local={"d": debugger, "ktsim": ktsim, "np": np}, exitmsg="")
