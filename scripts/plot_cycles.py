#!/usr/bin/env python3
"""Replays every recording under a directory, and plots ktsim's cycles against the RTL's."""

import argparse
import json
import math
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

KTSIM = Path(__file__).resolve().parent.parent / "build" / "ktsim"
LEFT, TOP, SIDE = 64, 16, 340
MODEL_COLOUR, ESTIMATE_COLOUR = "#0969da", "#bc4c00"


@dataclass(frozen=True)
class Point:
    rtl: int
    model: int
    estimate: int | None  # From KohakuTPU's Python model, where that ran to the end.


def replay(recording: Path, report: Path) -> Point | None:
    """A recording that hangs has no cycle count, and gives None."""
    expect = json.loads((recording / "expect" / "expect.json").read_text())
    if expect["rtl"]["outcome"] == "hang":
        return None
    command = [str(KTSIM), "run", "-q", str(recording), "--report", str(report)]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode not in (0, 1):
        sys.exit(f"{recording}: ktsim failed: {run.stderr}")
    reference = expect["reference"]
    estimate = reference.get("estimate") if reference["outcome"] == "ok" else None
    return Point(expect["rtl"]["cycles"], json.loads(report.read_text())["cycles"], estimate)


def plot(points: list[Point]) -> str:
    """Both axes are logarithmic, over the same decades."""
    values = [v for point in points for v in (point.rtl, point.model, point.estimate) if v]
    low, high = math.floor(math.log10(min(values))), math.floor(math.log10(max(values))) + 1
    right, bottom, middle = LEFT + SIDE, TOP + SIDE, SIDE // 2

    def offset(cycles: float) -> int:
        return round(SIDE * (math.log10(cycles) - low) / (high - low))

    def dots(colour: str, places: set[tuple[int, int]]) -> str:
        path = "".join(f"M{x} {y}h0" for x, y in sorted(places))
        return f'<path d="{path}" stroke="{colour}" stroke-width="5" stroke-linecap="round"/>'

    def text(x: int, y: int, words: str, anchor: str = "middle") -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{words}</text>'

    size = f'width="{right + 24}" height="{bottom + 48}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">',
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for decade in range(low, high + 1):
        x, y = LEFT + offset(10**decade), bottom - offset(10**decade)
        label = f"{10 ** (decade % 3)}{('', 'k', 'M', 'G', 'T')[decade // 3]}"
        parts.append(f'<path d="M{x} {TOP}V{bottom}M{LEFT} {y}H{right}" stroke="#e4e4e4"/>')
        parts += [text(x, bottom + 17, label), text(LEFT - 6, y + 4, label, "end")]
    parts.append(f'<path d="M{LEFT} {bottom}L{right} {TOP}" stroke="#888"/>')
    parts.append(text(LEFT + middle, bottom + 38, "RTL cycles"))
    parts.append(f'<g transform="rotate(-90)">{text(-TOP - middle, 18, "predicted cycles")}</g>')
    series = [
        ("ktsim", MODEL_COLOUR, [(p.rtl, p.model) for p in points]),
        ("Python model's estimate", ESTIMATE_COLOUR, [(p.rtl, p.estimate or 0) for p in points]),
    ]
    for row, (name, colour, pairs) in enumerate(series):
        key_y = TOP + 16 + 18 * row
        places = {(LEFT + offset(x), bottom - offset(y)) for x, y in pairs if y}
        parts.append(dots(colour, places | {(LEFT + 14, key_y)}))
        parts.append(text(LEFT + 24, key_y + 4, name, "start"))
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", type=Path, help="searched for expect/expect.json")
    parser.add_argument("svg", type=Path, help="the plot to write")
    arguments = parser.parse_args()
    if not KTSIM.exists():
        parser.error(f"{KTSIM} is missing: run scripts/build")
    recordings = sorted(p.parent.parent for p in arguments.recordings.rglob("expect/expect.json"))
    with tempfile.TemporaryDirectory() as scratch:
        results = [replay(recording, Path(scratch) / "report.json") for recording in recordings]
    points = [point for point in results if point]
    if not points:
        parser.error(f"{arguments.recordings} holds no recording that finishes")
    arguments.svg.write_text(plot(points))
    errors = [abs(point.model - point.rtl) / point.rtl for point in points]
    print(
        f"{errors.count(0)} of the {len(points)} recordings that finish have the RTL's cycles."
        f" Mean error {statistics.mean(errors):.2%}, worst {max(errors):.2%}."
    )


if __name__ == "__main__":
    main()
