"""Names, profiles, diffs and tuning."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import client
import numpy as np
import pytest

import ktsim

LAYER = client.EXAMPLES / "slow_layer.kasm"


def here(offset=0):
    return f"test_profile.py:{sys._getframe(1).f_lineno + offset}"


def test_a_recording_keeps_regions_lines_and_tensors(mode, tmp_path):
    a, b = client.operands()
    a[5], b[6] = 200, 200
    with ktsim.Machine("min", mode=mode, record=tmp_path) as machine:
        machine.name_tensor("c", client.C_AT, 192)
        machine.write_memory(client.A_AT, client.entries(a), name="a")
        machine.write_memory(client.B_AT, client.entries(b))
        with machine.region("layer 3"), machine.region("größe"):
            machine.run_artifact(client.artifact(client.product_flits(a, b)))
            line = here(-1)
        machine.run_artifact(client.artifact([client.gemm(1, 1, 1)]))
    with pytest.warns(ktsim.SaturationWarning, match=f"in c .test at {line}, in layer 3 / größe"):
        replayed = ktsim.run(tmp_path).report
    for report in replayed, machine.report():
        first, second = report.rounds
        assert (first.kernel, first.caller, first.region) == ("test", line, ("layer 3", "größe"))
        assert second.region == ()
        assert report.data["saturations"][0]["tensor"] == "c"


@pytest.mark.parametrize("as_accesses", [False, True])
def test_a_drivers_rounds_have_the_names_of_its_runtime(as_accesses, tmp_path):
    def dispatch(bus, payloads, name):
        bus.write64(0x4_0080_0060, 512)

    in_library = type(dispatch)(dispatch.__code__, {"__name__": "kohakuaccel.rt"})
    with ktsim.Machine("v6.7", record=tmp_path) as machine, machine.region("outer"):
        in_library(ktsim.Transport(machine), {}, "gelu:0")
        line = here(-1)
        if as_accesses:
            machine.write_register(client.PROG_CRED, 512, mesh=1)
    ops = json.loads((tmp_path / "capture.json").read_text())["ops"]
    assert ops[0]["op"] == ("set" if as_accesses else "run")
    (only,) = ktsim.run(tmp_path).report.rounds
    assert (only.kernel, only.caller, only.region) == ("gelu:0", line, ("outer",))


def test_a_region_ends_with_its_exception_and_takes_only_text():
    machine = ktsim.Machine("min")
    with pytest.raises(KeyError), machine.region("lost"):
        raise KeyError
    client.multiply(machine, *client.operands())
    assert [each.name for each in machine.profile().regions] == ["test"]
    with pytest.raises(ktsim.InputError, match="text"), machine.region(3):
        pass
    with pytest.raises(ktsim.InputError, match="fast mode"):
        ktsim.Machine(mode="fast").profile()


def test_a_profile_adds_up_is_ranked_and_compares(tmp_path):
    slow = ktsim.profile(LAYER)
    assert sum(each.cycles for each in slow.regions) == sum(slow.critical_path.values())
    assert [each.id for each in slow.advice[:3]] == ["idle-units", "small-tiles", "faster-dram"]
    measured = slow.advice[2]
    assert not measured.estimate
    assert slow.cycles - ktsim.run(LAYER, **measured.set).report.cycles == measured.cycles_saved
    assert "The critical path" in str(slow)

    quick = ktsim.run(LAYER, constants={"TILE": 16}).report
    (tmp_path / "slow.json").write_text(json.dumps(slow.data))
    assert f"{slow.cycles / quick.cycles:.2f} times as quick" in ktsim.diff(slow, quick)
    assert ktsim.diff(tmp_path / "slow.json", slow).count("0.0%") > 5


def test_assembly_follows_the_machine_that_run_gives_it():
    report = ktsim.run(LAYER, "min", constants={"TILE": 16, "AT_ONCE": 6}).report
    assert (report.verdict, report.regions[0].units) == ("sound", 1)


def test_a_notebook_gets_names_as_text():
    machine = ktsim.Machine("min")
    with machine.region("<script>"):
        client.multiply(machine, *client.operands())
    for html in machine.report()._repr_html_(), machine.profile()._repr_html_():
        assert "&lt;script&gt;" in html
        assert "<script>" not in html
    assert "<svg" in html
    assert "sound" in ktsim.Machine(mode="fast").report()._repr_html_()


def product_of(blocks, flaw=""):
    a, b = client.operands(k=32 * blocks)
    machine = ktsim.Machine("min")
    if flaw == "hangs":
        machine.run_artifact(client.artifact([client.gemm(1, 1, 1)], awaited=2))
    if flaw == "raises":
        raise ValueError("no such tiling")
    client.multiply(machine, a, b)
    return np.array([1.0, np.nan if flaw == "nan" else 2.5 if flaw == "off" else 2])


def test_tuning_rejects_what_is_wrong_or_strays_and_sets_machine_keys(capsys):
    tuning = ktsim.tune(
        lambda blocks, flaw: product_of(blocks, flaw),
        {"blocks": [4, 2], "flaw": ["raises", "", "off", "nan", "hangs"]},
        dram_read_latency=[60, 30],
        progress=True,
    )
    assert tuning.best.parameters == {"blocks": 2, "flaw": "", "dram_read_latency": 30}
    plain = ktsim.Machine("min")
    client.multiply(plain, *client.operands())
    assert tuning.best.cycles == plain.report().cycles < tuning.trials[1].cycles
    assert {row["flaw"]: row["status"] for row in tuning.table} == {
        "": "ok",
        "raises": "failed",
        "off": "strays",
        "nan": "strays",
        "hangs": "wrong",
    }
    assert "failed: ValueError: no such tiling" in str(tuning)
    assert tuning._repr_html_().count("<tr>") == 21
    assert "20 of 20 trials" in capsys.readouterr().err


def test_tuning_without_a_good_trial_has_no_best():
    with ThreadPoolExecutor(2) as threads:
        tuning = ktsim.tune(product_of, blocks=[2, 4], expected=[1, 3], executor=threads)
    with pytest.raises(ktsim.ProgramError, match="tolerance"):
        assert tuning.best
    (died,) = ktsim.tune(lambda code: os._exit(code), code=[3]).trials
    assert died.status == "failed"
    (untimed,) = ktsim.tune(lambda x: x, x=[3]).trials
    assert "ran nothing" in untimed.reason


@pytest.mark.parametrize("values", [{"blokcs": [2]}, {"blocks": []}, {"blocks": 2}])
def test_tuning_refuses_values_that_fit_nothing(values):
    with pytest.raises(ktsim.InputError, match="blo"):
        ktsim.tune(product_of, values)


def test_tuning_on_dask_gives_the_same_table():
    distributed = pytest.importorskip("distributed")
    path = str(LAYER)

    def layer(tile):
        return ktsim.run(path, constants={"TILE": tile, "AT_ONCE": 6})

    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, **local) as cluster, cluster.get_client() as dask:
        remote = ktsim.tune(layer, tile=[8, 16], executor=dask.get_executor())
    assert remote == ktsim.tune(layer, tile=[8, 16])
    assert [each.status for each in remote.trials] == ["ok", "ok"]
