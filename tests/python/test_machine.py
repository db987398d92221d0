"""Machines, reports, recordings and traces."""

import gc
import json
import pickle
import shutil

import client
import numpy as np
import pytest

import ktsim

MATMUL = client.RECORDINGS / "matmul_32x128x32"


@pytest.mark.parametrize("numerics", ["rtl", "reference"])
def test_a_capture_gives_its_recorded_bytes(mode, numerics):
    capture = client.RECORDINGS / "linear_swish"
    output, report = ktsim.run(capture, mode=mode, numerics=numerics)
    assert output == (capture / f"expect/{numerics}.bin").read_bytes()
    assert (report.outcome, report.program_is_wrong) == ("ok", False)
    assert (report.cycles is None) == (mode == "fast")
    assert pickle.loads(pickle.dumps(report)) == report


def test_keys_change_a_captures_machine():
    plain = ktsim.run(MATMUL).report
    slow = ktsim.run(MATMUL, dram_read_latency=300).report
    assert slow.cycles > plain.cycles == sum(each.cycles for each in plain.rounds)
    assert slow.data["machine"]["map"] == plain.data["machine"]["map"]


def test_a_machine_is_described_in_any_form(tmp_path):
    wanted = ktsim.Machine("min", pumped=True).description
    (tmp_path / "machine.json").write_text(json.dumps(wanted))
    assert wanted["pumped"] is True
    assert ktsim.Machine(wanted).description == wanted
    assert ktsim.Machine(tmp_path / "machine.json").description == wanted
    assert ktsim.Machine(map=wanted["map"], pumped=True).description == wanted


def test_machines_take_turns_and_share_nothing(mode):
    machines = [ktsim.Machine("min", mode=mode) for _ in range(3)]
    for turn in range(2):
        for index, machine in enumerate(machines):
            a, b = client.operands(seed=3 * turn + index)
            assert np.array_equal(client.multiply(machine, a, b), ktsim.formats.matmul(a, b))
        del machines[0]
    assert len(machines[0].report().rounds) == 2
    assert machines[0].read_register(client.CAPS) & 0xFFFF == client.FLIT_BITS


def test_a_fault_is_in_the_report(mode):
    report = ktsim.run(client.RECORDINGS / "fault_4_opcode", mode=mode, strict=False).report
    assert (report.outcome, report.program_is_wrong) == ("fault", True)
    assert [(fault.node, fault.code) for fault in report.faults] == [((1, 0), 4)]
    assert report.faults[0].message in str(report)


def test_a_hang_is_an_outcome_of_a_replay_and_an_error_of_a_machine(mode):
    capture = client.RECORDINGS / "ack_to_non_agent"
    report = ktsim.run(capture, mode=mode, strict=False).report
    assert report.outcome == "hang"
    assert ("ack-to-non-agent", "error") in [(h.id, h.hazard_class) for h in report.hazards]
    machine = ktsim.Machine("min", mode=mode)
    with pytest.raises(ktsim.HangError):
        machine.run(capture)
    assert machine.report().hang == report.hang


def test_hazards_can_be_allowed_or_left_unchecked():
    capture = client.RECORDINGS / "ack_to_non_agent"
    hazards = ktsim.run(capture, allow="ack-to-non-agent", strict=False).report.hazards
    assert [h.id for h in hazards if h.allowed] == ["ack-to-non-agent"]
    assert ktsim.run(capture, check=False, strict=False).report.hazards == ()


def test_a_recording_replays_to_the_same_bytes_and_cycles(mode, tmp_path):
    with ktsim.Machine("min", mode=mode, record=tmp_path / "job") as machine:
        output = machine.run(MATMUL)
    replay = ktsim.run(tmp_path / "job", mode=mode)
    assert (replay.output, replay.report.cycles) == (output, machine.report().cycles)
    with pytest.raises(ktsim.InputError, match="closed"):
        machine.run(MATMUL)


def test_a_machine_that_is_dropped_writes_its_traces(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    machine = ktsim.Machine(trace=["run.txt", "run.vcd"], trace_units=[(1, 1)], trace_rounds=0)
    client.multiply(machine, *client.operands())
    client.multiply(machine, *client.operands())
    monkeypatch.undo()
    del machine
    gc.collect()
    assert (tmp_path / "run.txt").read_text().count("GEMM") == 1
    assert "$enddefinitions" in (tmp_path / "run.vcd").read_text()


def test_assembly_runs_as_a_capture_does(tmp_path):
    (tmp_path / "x.kasm").write_text("machine min\ntensor x shape=16 fill=1\nread x\n")
    assert ktsim.run(tmp_path / "x.kasm").output == b"\x00\x3c" * 16


def test_a_trace_never_overwrites_its_capture(tmp_path):
    shutil.copytree(MATMUL, tmp_path / "job")
    with pytest.raises(ktsim.InputError, match="not overwritten"):
        ktsim.run(tmp_path / "job", trace=tmp_path / "job/capture.json")


@pytest.mark.parametrize("output", [{"trace": "job/capture.json"}, {"record": "job"}])
def test_a_machine_never_overwrites_a_capture_that_it_is_given(output, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(MATMUL, "job")
    with pytest.raises(ktsim.InputError, match="not overwritten"), ktsim.Machine(**output) as card:
        card.run("job")
    assert (tmp_path / "job/capture.json").read_bytes() == (MATMUL / "capture.json").read_bytes()


def test_a_trace_never_overwrites_the_machines_file(tmp_path):
    (tmp_path / "m.json").write_text('{"dram_read_latency": 50}')
    with pytest.raises(ktsim.InputError, match="not overwritten"):
        ktsim.run(MATMUL, tmp_path / "m.json", trace=tmp_path / "m.json")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ktsim.Machine("2x22"), "nearest preset"),
        (lambda: ktsim.Machine(mode="quick"), "'timed' or 'fast'"),
        (lambda: ktsim.Machine(dram_latency=1), "dram_read_latency"),
        (lambda: ktsim.Machine(allow="nothing"), "nothing"),
        (lambda: ktsim.Machine(step_limit=0), "step_limit"),
        (lambda: ktsim.Machine(record="/dev/null/job"), "/dev/null"),
        (lambda: ktsim.Machine().save_recording("job"), "not asked to record"),
        (lambda: ktsim.Machine().read_register(3), "register"),
        (lambda: ktsim.Machine().read_register(0, mesh=1), "no mesh 1"),
        (lambda: ktsim.Machine().write_register(0, -1), "the value"),
        (lambda: ktsim.Machine().read_memory(1 << 40, 8), "40-bit"),
        (lambda: ktsim.Machine().run_artifact({"flits": [], "steps": [["jump"]]}), "jump"),
        (lambda: ktsim.run("/no/such/\udcff"), "/no/such/"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ktsim.InputError, match=message):
        call()
