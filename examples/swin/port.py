"""Runs the encoder as KohakuTPU firmware, and prints its cycles and each stage's error."""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ktsim import formats

Values: TypeAlias = NDArray[np.float64]
Named: TypeAlias = dict[str, Values]

ROOT = Path(__file__).resolve().parents[2]
CAPTURE = ROOT / "examples/swin/capture"
FIRMWARE = ROOT / "firmware/swin_scores.kasm"

HEADS, TOKENS, QUERIES = 4, 96, 64
# Where a head's weights start in its quarter of allocation 1: the keys' slices, then the values'.
WEIGHTS_AT, WEIGHT_BYTES = 192, 6 * 32 * 32


def from_e4m3(path: Path) -> Values:
    """No NaN is expected."""
    bits = np.fromfile(path, np.uint8).astype(np.int64)
    exponent, fraction = bits >> 3 & 15, bits & 7
    size = np.where(exponent > 0, np.ldexp(8.0 + fraction, exponent - 10), fraction / 512)
    return np.where(bits & 128, -size, size)


def rearranged(values: Values, axes: str, wanted: str, **sizes: int) -> Values:
    """Reads `values` with an axis for each letter, and joins those of each word of `wanted`.

    The first axis takes what is left. A lane is (g, t), a channel (u, w, t, l), and z is the head.
    """
    sizes |= {"z": HEADS, "g": 8, "t": 4} | dict.fromkeys("uwlr", 2)
    split = values.reshape(-1, *(sizes[axis] for axis in axes[1:]))
    shape = [math.prod(split.shape[axes.index(axis)] for axis in word) for word in wanted.split()]
    return split.transpose([axes.index(axis) for axis in wanted.replace(" ", "")]).reshape(shape)


def read_inputs() -> tuple[Values, Values]:
    """x as [window][token][channel], and w as [keys or values][head][output][channel]."""
    x = rearranged(from_e4m3(CAPTURE / "alloc-0.bin"), "bmsgtwrul", "b mrg suwtl", m=6, s=3)
    slabs = from_e4m3(CAPTURE / "alloc-1.bin").reshape(HEADS, -1)
    fragments = slabs[:, WEIGHTS_AT : WEIGHTS_AT + WEIGHT_BYTES]
    return x, rearranged(fragments, "zvspgtrwul", "v z prg suwtl", v=2, s=3, p=2)


def e4m3_stages(ktsim: str) -> Named:
    """From the native encoder's dumps. Every stage is [window][head][row][column]."""
    with tempfile.TemporaryDirectory() as scratch:
        dumps = Path(scratch, "dumps")
        subprocess.run([ktsim, "swin", CAPTURE, "-o", dumps], check=True)

        def accumulators(name: str, rows: int, columns: int) -> Values:
            values = np.fromfile(dumps / f"{name}.bin", "<f2").astype(np.float64)
            return rearranged(values, "bzgtmnrl", "b z mrg ntl", m=rows // 16, n=columns // 8)

        stages = {f"phase{n}": accumulators(f"phase{n}", TOKENS, 32) for n in range(1, 7)}
        stages["keys"] = rearranged(from_e4m3(dumps / "keys.bin"), "bzgtnwul", "b z ng uwtl", n=12)
        return stages | {name: accumulators(name, QUERIES, TOKENS) for name in ("bias", "phase7")}


def exact_stages(x: Values, w: Values, bias: Values) -> Named:
    """In float64, with nothing rounded on the way."""
    stages = {}
    for phase in range(6):
        depth = 32 * (phase // 2 + 1)
        stages[f"phase{phase + 1}"] = x[:, None, :, :depth] @ w[phase % 2, :, :, :depth].swapaxes(
            1, 2
        )
    keys = stages["phase5"]
    scores = keys[:, :, :QUERIES] @ keys.swapaxes(2, 3) + bias
    return stages | {"keys": keys, "bias": bias, "phase7": scores}


def run_firmware(
    ktsim: str, x: Values, w: Values, bias: Values, *flags: str
) -> tuple[Named, dict[str, Any]]:
    """Of one window: the tensors that it reads, and the report."""
    with tempfile.TemporaryDirectory() as scratch:
        out, report = Path(scratch, "out"), Path(scratch, "report.json")
        command: list[str | Path] = [ktsim, "run", FIRMWARE, "--quiet", *flags]
        command += ["--tensors-out", out, "--report", report]
        for name, values in {"x": x, "w": w, "bias": bias.swapaxes(1, 2)}.items():
            path = Path(scratch, f"{name}.npy")
            np.save(path, np.ascontiguousarray(values, np.float16))
            command += ["--tensor", f"{name}={path}"]
        subprocess.run(command, check=True)
        tensors = {path.stem: np.load(path).astype(np.float64) for path in out.glob("*.npy")}
        return tensors, json.loads(report.read_text())


def as_filled(values: Values) -> Values:
    """What a FILL makes of them. No instruction reads a cluster's L1 back."""
    return formats.dequantise(*formats.quantise(values)).astype(np.float64)


def mxfp7_stages(ktsim: str, x: Values, w: Values, bias: Values, *flags: str) -> Named:
    runs = [run_firmware(ktsim, one, w, bias, "-D", "STAGES=1", *flags)[0] for one in x]
    tensors = {name: np.stack([run[name] for run in runs]) for name in runs[0]}
    stages = {f"phase{n + 1}": tensors["phases"][:, n // 2, n % 2] for n in range(6)}
    keys = as_filled(tensors["keys"])
    return stages | {"keys": keys, "bias": tensors["biased"], "phase7": tensors["scores"]}


def rms(values: Values) -> float:
    return math.sqrt(np.mean(values**2))


def print_cycles(report: dict[str, Any]) -> None:
    print(f"{'round':<8}{'cycles':>8}{'settle':>8}")
    for name, part in (*enumerate(report["rounds"]), ("all", report)):
        print(f"{name:<8}{part['cycles']:>8,}{part['settle_cycles']:>8,}")


def print_errors(mxfp7: Named, e4m3: Named, exact: Named) -> None:
    print(
        f"{'stage':<8}{'rms':>8}{'MXFP7-e4m3':>13}{'largest':>9}{'MXFP7-exact':>13}{'e4m3-exact':>12}"
    )
    for name, true in exact.items():
        size, apart = rms(true), mxfp7[name] - e4m3[name]
        print(
            f"{name:<8}{size:>8.3f}{rms(apart) / size:>13.2%}{np.abs(apart).max():>9.3f}"
            f"{rms(mxfp7[name] - true) / size:>13.2%}{rms(e4m3[name] - true) / size:>12.2%}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ktsim", default="build/ktsim", help="the command (%(default)s)")
    parser.add_argument("--machine", default="3x2", help="a preset or a file (%(default)s)")
    arguments = parser.parse_args()
    ktsim, flags = arguments.ktsim, ("--machine", arguments.machine)
    try:
        x, w = read_inputs()
        e4m3 = e4m3_stages(ktsim)
        bias = e4m3["bias"][0]
        _, report = run_firmware(ktsim, x[0], w, bias, *flags)
        mxfp7 = mxfp7_stages(ktsim, x, w, bias, *flags)
    except OSError as error:
        sys.exit(f"{parser.prog}: {error}")
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)  # The command has said why.
    print_cycles(report)
    print()
    inputs = {"x": x, "w": w}
    filled = {name: as_filled(values) for name, values in inputs.items()}
    print_errors(filled | mxfp7, inputs | e4m3, inputs | exact_stages(x, w, bias))


if __name__ == "__main__":
    main()
