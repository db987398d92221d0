"""Holds firmware/swin_scores.kasm to the e4m3 encoder, and to the clusters' own arithmetic.

test_manual.py holds the guide's figures to what its commands print.
"""

import importlib.util
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ktsim
from ktsim import formats

ROOT = Path(__file__).resolve().parents[2]
COMMAND = str(Path(ktsim.__file__).parents[2] / "ktsim")
SCRIPT = ROOT / "examples/swin/port.py"

spec = importlib.util.spec_from_file_location("port", SCRIPT)
port = importlib.util.module_from_spec(spec)
spec.loader.exec_module(port)

# Of each stage's rms: MXFP7 against e4m3, MXFP7 against float64, and e4m3 against float64.
TOLERANCES = {f"phase{n}": (0.025, 0.025, 0.0005) for n in range(1, 7)} | {
    "keys": (0.04, 0.03, 0.03),
    "bias": (0.015, 0.015, 0),
    "phase7": (0.045, 0.035, 0.035),
}


@pytest.fixture(scope="module")
def e4m3():
    return port.e4m3_stages(COMMAND)


@pytest.fixture(scope="module")
def inputs(e4m3):
    return *port.read_inputs(), e4m3["bias"][0]


def clean_run(inputs, *flags):
    x, w, bias = inputs
    tensors, report = port.run_firmware(COMMAND, x[0], w, bias, *flags)
    assert (report["outcome"], report["saturated"]) == ("ok", 0)
    assert [each["id"] for each in report["hazards"] if each["class"] != "performance"] == []
    return tensors


@pytest.fixture(scope="module")
def results(inputs):
    return clean_run(inputs)


def test_each_stage_is_within_its_tolerance(inputs, e4m3):
    mxfp7, exact = port.mxfp7_stages(COMMAND, *inputs), port.exact_stages(*inputs)
    assert mxfp7.keys() == TOLERANCES.keys()
    for name, tolerances in TOLERANCES.items():
        pairs = ((mxfp7, e4m3), (mxfp7, exact), (e4m3, exact))
        for (first, second), tolerance in zip(pairs, tolerances, strict=True):
            assert port.rms(first[name] - second[name]) <= tolerance * port.rms(exact[name]), name


def test_the_results_have_the_bits_of_plain_products(inputs, results):
    x, w, bias = inputs
    # Each GEMM has one K block, so none is paired.
    for head in range(port.HEADS):
        keys, values = (formats.matmul(x[0], each, pumped=False) for each in w[:, head])
        np.testing.assert_array_equal(results["keys"][head], keys)
        np.testing.assert_array_equal(results["values"][head], values)
        queries = np.hstack([np.eye(port.QUERIES), keys[: port.QUERIES]])
        scores = formats.matmul(queries, np.hstack([bias[head].T, keys]), pumped=False)
        np.testing.assert_array_equal(results["scores"][head], scores)


def test_the_projections_lose_next_to_nothing_after_the_fills(inputs, results):
    x, w, bias = inputs
    exact = port.exact_stages(port.as_filled(x[:1]), port.as_filled(w), bias)
    for tensor, stage in (("keys", "phase5"), ("values", "phase6")):
        assert port.rms(results[tensor] - exact[stage]) < 0.0003 * port.rms(exact[stage])


@pytest.mark.parametrize("stages", [0, 1])
@pytest.mark.parametrize("machine", ["3x2", "min", "2x3", "2x2_6c2v", "4x5"])
def test_every_mesh_and_mode_is_clean_and_gives_the_same(inputs, results, machine, stages, mode):
    tensors = clean_run(inputs, "--machine", machine, "--mode", mode, "-D", f"STAGES={stages}")
    assert results.keys() == {"keys", "values", "scores"}
    for name, values in results.items():
        assert tensors[name].tobytes() == values.tobytes(), name


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--ktsim", "missing/ktsim"], "missing/ktsim"),
        (["--ktsim", COMMAND, "--machine", "2x2_6c0v"], "needs a cluster and a vector core"),
    ],
)
def test_the_script_says_why_it_cannot_run(flags, cause):
    command = [sys.executable, SCRIPT, *flags]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode != 0
    assert cause in done.stderr
    assert "Traceback" not in done.stderr
    assert done.stdout == ""
