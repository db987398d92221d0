"""A ruined result raises, however it is reached."""

import multiprocessing
import os
import pickle
import threading

import client
import numpy as np
import pytest

import ktsim

WRONG = client.EXAMPLES / "single_buffered"


def small_operands():
    a, b = (x / 64 for x in client.operands())
    a[:, 32:] = b[:, 32:] = 0
    return a, b


def test_run_raises_with_the_report_and_the_bytes(mode):
    with pytest.raises(ktsim.HazardError, match=r"allow=\['fill-over-live-sweep'\]") as raised:
        ktsim.run(WRONG, mode=mode)
    error = pickle.loads(pickle.dumps(raised.value))
    assert error.report.verdict == "wrong"
    assert error.output == ktsim.run(WRONG, mode=mode, strict=False).output
    assert ktsim.run(WRONG, mode=mode, allow=error.report.to_allow).report.verdict == "sound"
    assert ktsim.run(WRONG, mode=mode, check=False).report.verdict == "unchecked"


def test_each_read_of_a_spoilt_result_raises_and_a_sound_one_does_not(mode):
    machine = ktsim.Machine(mode=mode)
    for read in machine.read_memory, ktsim.Transport(machine).read_block:
        with pytest.raises(ktsim.HazardError, match="pump-zero-block") as raised:
            client.multiply(machine, *small_operands(), read)
        assert len(raised.value.output) == 192
        client.multiply(machine, *client.operands(), read)
    client.multiply(ktsim.Machine(mode=mode, pumped=False), *small_operands())


def test_saturation_warns_at_the_users_line():
    a, b = client.operands()
    with pytest.warns(ktsim.SaturationWarning, match="saturated at 65504") as caught:
        client.multiply(ktsim.Machine(), a * 200, b * 200)
    assert caught[0].filename == client.__file__


def test_what_would_be_misread_is_refused():
    machine = ktsim.Machine()
    for array in np.array([1.0], object), np.zeros(1, ">f2"):
        with pytest.raises(ktsim.InputError, match="astype"):
            machine.write_memory(0, array)
    with pytest.raises(AttributeError):
        machine.mode = "fast"


def test_a_recording_replays_in_its_own_mode_and_numerics(tmp_path):
    with ktsim.Machine(mode="fast", numerics="reference", record=tmp_path) as machine:
        client.multiply(machine, *client.operands())
    data = ktsim.run(tmp_path).report.data
    assert (data["mode"], data["numerics"]) == ("fast", "reference")


def test_a_forked_child_leaves_the_parents_files_alone(tmp_path):
    def traced(directory, forks):
        directory.mkdir()
        with ktsim.Machine("min", trace=directory / "run.vcd", record=directory) as machine:
            client.multiply(machine, *client.operands())
            if forks and os.fork() == 0:
                client.multiply(machine, *client.operands(1))
                machine._card.close()
                os._exit(0)
            if forks:
                os.wait()
        return [(directory / name).read_bytes() for name in ("run.vcd", "capture.json")]

    assert traced(tmp_path / "forked", True) == traced(tmp_path / "alone", False)


def cycles_of_a_run(_):
    return ktsim.run(client.RECORDINGS / "matmul_32x128x32").report.cycles


def test_a_pool_can_be_forked_during_another_threads_run():
    done = threading.Event()

    def keep_running():
        while not done.is_set():
            ktsim.run(client.EXAMPLES / "transformer_block")

    thread = threading.Thread(target=keep_running)
    thread.start()
    try:
        for _ in range(3):
            with multiprocessing.get_context("fork").Pool(2) as pool:
                assert pool.map_async(cycles_of_a_run, range(2)).get(120) == [3520, 3520]
    finally:
        done.set()
        thread.join()
