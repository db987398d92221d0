"""Signals, threads and the interpreter's end, each in a process of its own."""

import os
import subprocess
import sys
import textwrap

PRELUDE = """
import signal, sys, threading
import client, ktsim
mode = sys.argv[1]
# A VSETI, and 60 of the longest VLOOPs over one VMOV: a billion steps.
endless = client.artifact(client.kernel(26 << 27, 2**24 - 1, *[27 << 27 | 1 << 9, 0] * 60), (1, 0))

def busy_machine(**options):
    return ktsim.Machine("min", mode=mode, step_limit=2**62, **options)

def soon(handler):
    signal.signal(signal.SIGVTALRM, handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.2)
"""


def output_of(mode, script, *arguments):
    command = [sys.executable, "-c", PRELUDE + textwrap.dedent(script), mode, *arguments]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        command, env=environment, capture_output=True, text=True, timeout=120, check=False
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_ctrl_c_stops_a_run_and_spares_other_machines(mode):
    script = """
        machine, other = busy_machine(), busy_machine()
        soon(lambda *_: signal.raise_signal(signal.SIGINT))
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            machine.run_artifact(endless)
        except KeyboardInterrupt:
            print(machine.report().interrupted, other.read_register(client.CAPS) & 0xFFFF)
        try:
            machine.run_artifact(endless)
        except ktsim.InputError as error:
            print("interrupted" in str(error))
    """
    assert output_of(mode, script) == "True 288\nTrue\n"


def test_ctrl_c_stops_a_replay_and_keeps_its_trace(mode, tmp_path):
    script = """
        import json, os
        os.chdir(sys.argv[2])
        with open("endless.json", "w") as file:
            json.dump(endless, file)
        soon(signal.default_int_handler)
        try:
            ktsim.run("endless.json", mode=mode, step_limit=2**62, trace="run.txt")
        except KeyboardInterrupt:
            print("stopped")
    """
    assert output_of(mode, script, tmp_path) == "stopped\n"
    assert "IMEM" in (tmp_path / "run.txt").read_text()


def test_a_handler_cannot_enter_the_machine_that_it_interrupts(mode):
    script = """
        machine = busy_machine()
        soon(lambda *_: machine.report())
        try:
            machine.run_artifact(endless)
        except ktsim.InputError as error:
            print("signal handler" in str(error))
    """
    assert output_of(mode, script) == "True\n"


def test_threads_make_share_and_drop_machines(mode):
    script = """
        from concurrent.futures import ThreadPoolExecutor
        capture = client.RECORDINGS / "softmax_32x64"
        shared = ktsim.Machine("min", mode=mode)
        def work(index):
            return (shared if index % 2 else ktsim.Machine("min", mode=mode)).run(capture)
        with ThreadPoolExecutor(4) as pool:
            print(set(pool.map(work, range(16))) == {(capture / "expect/rtl.bin").read_bytes()})
    """
    assert output_of(mode, script) == "True\n"


def test_a_wait_for_another_threads_run_can_be_interrupted_and_the_process_ends(mode):
    script = """
        machine = busy_machine()
        threading.Thread(target=machine.run_artifact, args=[endless], daemon=True).start()
        soon(signal.default_int_handler)
        try:
            while True:
                machine.read_memory(0, 8)
        except KeyboardInterrupt:
            print("stopped")
    """
    assert output_of(mode, script) == "stopped\n"


def test_the_interpreters_end_writes_the_recording_and_prints_nothing(mode, tmp_path):
    script = """
        machine = busy_machine(record=sys.argv[2])
        machine.run(client.RECORDINGS / "matmul_32x128x32")
        assert not any(name.startswith("kohaku") for name in sys.modules)
    """
    assert output_of(mode, script, tmp_path) == ""
    assert '"run"' in (tmp_path / "capture.json").read_text()
