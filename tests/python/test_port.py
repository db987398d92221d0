"""Flits, a lone unit, the check of a port, and the example under cocotb."""

import gzip
import os
import shutil
import subprocess

import client
import pytest

import ktsim
from ktsim import Flit, port

CORE, AGENT = (1, 0), (0, 1)
COCOTB = client.EXAMPLES.parent / ".tools/cocotb/bin"


def logged(name, node):
    text = gzip.decompress((client.RECORDINGS / name / "expect/ports.log.gz").read_bytes()).decode()
    words = (line.split() for line in text.splitlines())
    return [(way, Flit.from_int(int(bits, 16))) for _, at, way, bits in words if at == node]


def test_a_flit_has_the_bits_and_fields_that_the_rtl_logged():
    flits = [flit for _, flit in logged("matmul_32x128x32", "1,1")]
    assert [Flit.from_int(int(flit)) for flit in flits] == flits
    assert (flits[0].type, flits[0].dst, flits[0].src) == ("CU_INST", (1, 1), AGENT)
    request = next(flit for flit in flits if flit.type == "MEM_RD_REQ")
    assert (request.fields["addr"], request.fields["quantise"]) == (0x8010_0000, 1)
    assert request.with_fields(addr=0x40).fields == request.fields | {"addr": 0x40}
    fill = Flit.instruction("mat", "FILL", (1, 1), AGENT, addr=0x8010_0000, n=8, sel=1)
    assert fill.payload == client.fill(0x8010_0000, 8, 1)
    assert str(request).startswith("MEM_RD_REQ src=(1,1) dst=(0,1)")


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: Flit("READ", CORE, AGENT),
        lambda: int(Flit("CU_INST", (16, 0), AGENT)),
        lambda: Flit.from_int(2**288),
        lambda: Flit("MEM_RD_REQ", AGENT, CORE).with_fields(len=256),
        lambda: Flit.instruction("vec", "RUN", CORE, AGENT, pc=0),
        lambda: Flit.instruction("vec", "GEMM", CORE, AGENT),
        lambda: port.Unit((2, 2), "min"),
    ],
)
def test_a_mistake_is_an_input_error(mistake):
    with pytest.raises(ktsim.InputError):
        mistake()


def test_a_lone_unit_answers_as_the_rtl_did():
    unit = port.Unit((1, 1), "min", pumped=False)
    sent = []
    for way, flit in logged("matmul_32x128x32", "1,1"):
        if way == "in":
            unit.push(flit)
        else:
            sent.append(unit.pull())
    assert unit.pull() is None
    wanted = [flit for way, flit in logged("matmul_32x128x32", "1,1") if way == "out"]
    assert sorted(sent, key=port.stream_of) == sorted(wanted, key=port.stream_of)
    assert unit.inspect(port.ACCUMULATOR, 0, 0) != 0


def test_a_check_finds_a_missing_flit_and_fails_if_it_compared_none():
    check = port.Check(CORE, "min")
    with pytest.raises(ktsim.MismatchError, match="no flit was compared"):
        check.finish()
    upload = Flit.instruction("vec", "IMEM", CORE, AGENT, word=1)
    check.clock(1, port.Link(upload, False), port.Link(None, False))
    with pytest.raises(ktsim.MismatchError, match="(?s)never sent a flit.*IMEM word=0x1"):
        check.finish()


@pytest.mark.skipif(not (COCOTB.exists() and shutil.which("iverilog")), reason="needs cocotb")
@pytest.mark.parametrize(
    ("plusargs", "says"),
    [
        ([], "102 flits and 1733 writes are right"),
        (["+bug=rounding"], "pc 11: VST"),
        (["+bug=handshake"], "breaks the handshake"),
        (["+bug=drop", "+no_retirement"], "MEM_WR_DATA"),
    ],
)
def test_the_cocotb_example_passes_the_core_and_catches_its_bugs(plusargs, says, tmp_path):
    environment = os.environ | {"PATH": f"{COCOTB}:{os.environ['PATH']}"}
    del environment["PYTEST_CURRENT_TEST"]
    result = subprocess.run(
        [COCOTB / "python", "-B", client.EXAMPLES / "cocotb/bench.py", *plusargs],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert says in result.stdout
    assert result.returncode == (1 if plusargs else 0)
