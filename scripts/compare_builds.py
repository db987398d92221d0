#!/usr/bin/env python3
"""Times this build of ktsim and another in turns, on the benchmarks and on a model of its making."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
EXAMPLES = ("transformer_block", "matmul_512x1024x512")
# The transformer block lies within this many bytes of memory.
BLOCK_BYTES = 1 << 20
FAST_REPEATS = 10


def moved_flit(flit: int, token: str, distance: int) -> int:
    """A cluster's instruction has its address from bit 218, and a DESC its base from bit 212."""
    if token == "mat":
        return flit + (distance << 218) if flit >> 218 & 1 << 31 else flit
    sets_base = flit >> 252 & 15 == 2 and flit >> 246 & 7 == 0
    return flit + (distance << 212) if sets_base and flit >> 212 & 1 << 31 else flit


def moved_op(op: dict[str, Any], rows: list[str], distance: int) -> dict[str, Any]:
    if op["op"] != "run":
        return op | {"addr": op["addr"] + distance}
    flits = list(op["artifact"]["flits"])
    for name, *fields in op["artifact"]["steps"]:
        if name == "kick":
            x, y, base, count = fields
            for slot in range(base, base + count):
                flits[slot] = moved_flit(flits[slot], rows[y].split()[x], distance)
    return op | {"artifact": op["artifact"] | {"flits": flits}}


def repeated(example: str, times: int, step: int, directory: Path) -> Path:
    """Writes a capture that does the example's work so many times, each `step` bytes further on."""
    source = ROOT / "examples" / example
    capture = json.loads((source / "capture.json").read_text())
    rows = capture["machine"]["map"]
    capture["ops"] = [moved_op(op, rows, n * step) for n in range(times) for op in capture["ops"]]
    directory.mkdir()
    (directory / "capture.json").write_text(json.dumps(capture))
    shutil.copy(source / "data.bin", directory)
    return directory


def replay(words: list[object], scratch: Path) -> tuple[float, tuple[bytes, object]]:
    """Returns the process's CPU time, and its result bytes and cycles."""
    out, report = scratch / "out.bin", scratch / "report.json"
    command = [str(word) for word in (*words, "--out", out, "--report", report)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    result = out.read_bytes(), json.loads(report.read_text())["cycles"]
    return usage.ru_utime + usage.ru_stime, result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="the ktsim command of another build")
    parser.add_argument("--runs", type=int, default=5, help="each figure is the best of so many")
    parser.add_argument("--blocks", type=int, default=120, help="transformer blocks in the model")
    options = parser.parse_args()
    if options.runs < 1 or not 1 <= options.blocks <= 1000:
        parser.error("--runs is at least 1, and --blocks from 1 to 1000")
    if not os.access(options.other, os.X_OK) or options.other.is_dir():
        parser.error(f"{options.other} is no program")

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        cases: list[tuple[str, Path, str, list[str]]] = []
        for example in EXAMPLES:
            once = ROOT / "examples" / example
            longer = repeated(example, FAST_REPEATS, 0, scratch / example)
            cases += [
                (example, once, "timed", []),
                (example, once, "timed", ["--no-reuse"]),
                (f"{FAST_REPEATS} x {example}", longer, "fast", []),
            ]
        model = repeated(EXAMPLES[0], options.blocks, BLOCK_BYTES, scratch / "model")
        cases += [(f"{options.blocks} blocks", model, mode, []) for mode in ("timed", "fast")]

        print(f"{'capture':26} {'mode':17} {'other, s':>9} {'this, s':>9} {'ratio':>7}")
        for title, capture, mode, flags in cases:
            words: list[object] = ["run", capture, "--mode", mode]
            builds = [options.other.resolve(), *words], [ROOT / "build" / "ktsim", *words, *flags]
            turns = [[replay(build, scratch) for build in builds] for _ in range(options.runs)]
            if len({result for turn in turns for _, result in turn}) != 1:
                sys.exit(f"{title}, {mode}: the builds differ in their bytes or cycles")
            other, own = (min(turn[build][0] for turn in turns) for build in (0, 1))
            manner = " ".join([mode, *flags])
            print(f"{title:26} {manner:17} {other:9.3f} {own:9.3f} {other / own:6.2f}x", flush=True)


if __name__ == "__main__":
    main()
