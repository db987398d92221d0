"""Stops, traps, the shadow, an element's ancestry, and machines that are saved or change mode."""

import copy
import pickle

import client
import numpy as np
import pytest

import ktsim

PLANTED = client.EXAMPLES / "planted_bug.kasm"
X = 0x8010_0000

PRODUCT = """
machine min
tensor a shape=(8, 64) layout=entries file="a.npy"
tensor b shape=(12, 64) layout=entries file="b.npy"
tensor c shape=(8, 12) layout=tiles
round "product"
  kick clusters[0]
    FILL sel=A addr=a n=4 fbank=1
    FILL sel=B addr=b n=6
    GEMM gm=2 gn=3 nk=2 abank=1
    DRAIN addr=c n=6
end
read c
"""


def product(directory, a=None, b=None):
    random = np.random.default_rng(0)
    a = random.standard_normal((8, 64)) if a is None else a
    b = random.standard_normal((12, 64)) if b is None else b
    np.save(directory / "a.npy", a)
    np.save(directory / "b.npy", b)
    (directory / "product.kasm").write_text(PRODUCT)
    return directory / "product.kasm", a, b


def test_stops_change_no_byte_and_no_cycle(mode):
    wanted = ktsim.run(PLANTED, mode=mode, reuse=False)
    d = ktsim.Debugger(PLANTED, mode=mode)
    assert d.run(region="layer 1").round == 3
    assert d.run(kernel="measure").round == 4
    stop = d.run(opcode="vred")
    assert (stop.node, stop.pc, stop.region) == ((1, 0), 6, ("layer 1",))
    assert "planted_bug.kasm:35" in stop.text
    assert d.step().pc == 7
    assert d.run(round=5, flit=1).text.startswith("DESC")
    assert d.run(pc=3).text.startswith("VLD")
    assert "writes 32 bytes at 0x80100020" in d.run(address=X + 40, size=2, access="write").text
    for _ in range(50):
        d.step()
        d.unit()
        d.memory(X, 64)
    # Another timed machine runs while this one stands in the middle of a cycle.
    assert ktsim.run(PLANTED, mode=mode).output == wanted.output
    assert d.report is None
    assert d.run() is None
    assert (d.output, d.report.data) == (wanted.output, wanted.report.data)


def test_it_stops_at_a_cycle_and_at_a_finding():
    d = ktsim.Debugger(client.EXAMPLES / "single_buffered", mode="timed")
    assert 5000 <= d.run(cycle=5000).cycle < 5050
    stop = d.run(finding="fill-over-live-sweep")
    assert (stop.cycle, stop.node) == (7796, (1, 1))
    del d

    d = ktsim.Debugger(PLANTED)
    for until, cause in [
        ({"cycle": 5}, "timed mode"),
        ({"finding": "fill-over"}, "fill-over"),
        ({"node": (3, 3)}, "no unit"),
        ({"trap": "zero"}, "unknown trap"),
    ]:
        with pytest.raises(ktsim.InputError, match=cause):
            d.run(**until)


def test_a_vector_cores_state_is_in_natural_order():
    d = ktsim.Debugger(PLANTED)
    d.run(opcode="VST")
    x, core = d.memory(X, (8, 128)), d.unit()
    np.testing.assert_array_equal(core.l1[:64].reshape(8, 128), x)
    np.testing.assert_allclose(core.vectors[0], x[0].astype(float) * 1.25 + 0.5, atol=1e-4)
    assert list(core.scalars[:2]) == [0.5, 1.25]
    assert (core.length, core.predicates.shape, core.predicates.any()) == (128, (4, 128), False)
    assert core.descriptors[0]["base"] == X
    assert tuple(core.descriptors[0]["dimensions"][0]) == (32, 64)
    with pytest.raises(ktsim.InputError, match="has no"):
        _ = core.accumulator


def test_a_clusters_state_is_in_natural_order(tmp_path):
    path, a, b = product(tmp_path)
    d = ktsim.Debugger(path)
    d.run(opcode="DRAIN")
    cluster = d.unit()
    held_a, held_b = cluster.operands
    np.testing.assert_allclose(held_a, a, atol=0.04)
    np.testing.assert_allclose(held_b, b, atol=0.04)
    np.testing.assert_allclose(cluster.accumulator, held_a @ held_b.T, atol=0.01)
    assert cluster.l1.shape == (2, 2, 256, 4, 32)


def test_a_trap_names_the_kernel_the_line_and_the_operands(mode):
    with pytest.raises(
        ktsim.TrapError, match=r"makes inf in element 0 of v3, from v2\[0\] = 0"
    ) as caught:
        ktsim.run(PLANTED, mode=mode, trap="nan,inf")
    report = caught.value.report
    trap = report.data["trap"]
    assert (trap["kind"], trap["kernel"], trap["region"]) == ("inf", "normalise", ["layer 2"])
    assert "VRSQRT" in trap["instruction"] and "planted_bug.kasm:63" in trap["instruction"]
    assert (report.verdict, len(report.rounds)) == ("wrong", 9)
    assert (
        ktsim.run(PLANTED, mode=mode, trap="all", constants={"CENTRED": 1}).report.verdict
        == "sound"
    )


@pytest.mark.filterwarnings("ignore::ktsim.SaturationWarning")
def test_a_cluster_traps_on_saturation_and_on_what_is_no_number(tmp_path):
    path, _, _ = product(tmp_path, np.full((8, 64), 64.0), np.full((12, 64), 64.0))
    with pytest.raises(ktsim.TrapError, match=r"DRAIN.*\n.*element 0 of sub-tile 0 = 2\.6"):
        ktsim.run(path, trap="saturation")
    a = np.ones((8, 64))
    a[0, 3] = np.nan
    with pytest.raises(ktsim.TrapError, match="FILL.*\n.*NaN at 0x80100006"):
        ktsim.run(product(tmp_path, a)[0], trap="nan")


def test_the_shadow_measures_what_numpy_does(tmp_path):
    path, a, b = product(tmp_path)
    result = ktsim.run(path, shadow=True)
    wanted = a.astype(np.float16).astype(float) @ b.astype(np.float16).astype(float).T
    error = np.linalg.norm(result.tensors["c"] - wanted) / np.linalg.norm(wanted)
    (kernel,) = result.report.shadow.kernels
    assert (kernel.kernel, kernel.elements) == ("product", 96)
    assert kernel.added == kernel.so_far == pytest.approx(error)
    assert result.report.shadow.jump is None
    assert ktsim.run(path).report.shadow is None


def test_the_error_so_far_is_that_of_the_whole_model(mode):
    d = ktsim.Debugger(PLANTED)
    d.run(round=0)
    x = d.memory(X, (8, 128)).astype(float)
    for bias in (0.5, 1, 70, 0.5):
        h = x * 1.25 + bias
        x = (h - h.mean(1, keepdims=True)) / h.std(1, keepdims=True)
    result = ktsim.run(PLANTED, mode=mode, shadow=True, constants={"CENTRED": 1})
    error = np.linalg.norm(result.tensors["x"] - x) / np.linalg.norm(x)
    last = result.report.shadow.kernels[-1]
    assert last.so_far == pytest.approx(error, rel=1e-3) and last.added < error / 10
    assert result.report.shadow.regions["layer 3",][1] == last.so_far


@pytest.mark.filterwarnings("ignore::ktsim.SaturationWarning")
def test_the_shadow_tells_the_causes_apart(tmp_path):
    def cause(path, **options):
        return ktsim.run(path, shadow=True, strict=False, **options).report.shadow.jump.cause

    jump = ktsim.run(PLANTED, shadow=True).report.shadow.jump
    assert (jump.cause, jump.kernel, jump.region) == ("cancellation", "normalise", ("layer 2",))
    assert cause(client.EXAMPLES / "single_buffered") == "race"
    assert (
        cause(product(tmp_path, np.full((8, 64), 64.0), np.full((12, 64), 64.0))[0]) == "saturation"
    )

    _, a, b = product(tmp_path)
    a[:, ::32], b[:, ::32] = 30, 0
    assert cause(product(tmp_path, a, b)[0]) == "quantisation"
    a[0, 0] = np.inf
    assert cause(product(tmp_path, a, b)[0]) == "non-finite"
    _, a, b = product(tmp_path)
    a[:, 32:] = b[:, 32:] = 0
    assert cause(product(tmp_path, a / 1000, b / 10)[0]) == "erratum"


def test_an_element_of_a_product_comes_from_a_row_and_a_column(tmp_path):
    path, _, _ = product(tmp_path)
    c = int(ktsim.Debugger(path).run(opcode="DRAIN").text.split("addr=")[1].split()[0], 16)
    # Row 5 and column 2 are element 6 of sub-tile 3.
    ancestors = ktsim.why(path, c + 3 * 32 + 6 * 2).ancestors
    assert [(each.depth, each.what.split()[0], each.elements) for each in ancestors[:4]] == [
        (1, "DRAIN", 1),
        (2, "GEMM", 1),
        (3, "FILL", 64),
        (3, "FILL", 64),
    ]
    inputs = {each.what for each in ancestors if each.round is None}
    assert "0x80100240..0x8010037f, in tensor a" in inputs and len(inputs) == 2
    assert len(ktsim.why(path, c, depth=2).ancestors) == 2
    assert "Nothing has written" in str(ktsim.why(path, 0x1000))


def test_an_element_of_a_norm_comes_from_its_whole_row():
    ancestors = ktsim.why(PLANTED, X + 256 + 6, depth=1000).ancestors
    assert {each.round for each in ancestors} == {*range(12), None}
    (written,) = [each for each in ancestors if each.round is None]
    assert (written.what, written.elements) == ("0x80100100..0x801001ff, in tensor x", 128)


def test_a_copy_goes_on_as_the_machine_does(mode, tmp_path):
    machine = ktsim.Machine("min", mode=mode)
    machine.run(PLANTED)
    machine.save(tmp_path / "saved")
    copies = [
        copy.copy(machine),
        pickle.loads(pickle.dumps(machine)),
        ktsim.Machine.restore(tmp_path / "saved"),
    ]
    # A copy has no rounds to reuse yet.
    wanted = machine.run(PLANTED), machine.report().data | {"reused_rounds": 0}
    for each in copies:
        assert (each.run(PLANTED), each.report().data | {"reused_rounds": 0}) == wanted
    with pytest.raises(ktsim.InputError, match="restore it there"):
        ktsim.run(PLANTED, resume=tmp_path / "saved")


def test_a_copy_allows_what_the_machine_does():
    machine = ktsim.Machine("min", allow="fill-over-live-sweep", pumped=False)
    machine.run(client.EXAMPLES / "single_buffered")
    assert copy.deepcopy(machine).report().verdict == "sound"


def test_rounds_that_do_not_exist_are_refused():
    for options in ({"timed_rounds": "12:"}, {"stop_after_round": 12}):
        with pytest.raises(ktsim.InputError, match="since it has 12 rounds"):
            ktsim.run(PLANTED, **options)


def test_a_fast_machine_times_what_it_is_asked_to():
    timed = ktsim.Machine("min")
    wanted = client.multiply(timed, *client.operands())
    machine = ktsim.Machine("min", mode="fast")
    for _ in range(2):
        np.testing.assert_array_equal(client.multiply(machine, *client.operands()), wanted)
        with machine.timed():
            assert machine.mode == "timed"
            np.testing.assert_array_equal(client.multiply(machine, *client.operands()), wanted)
    cycles = timed.report().cycles
    assert [each.cycles for each in machine.report().rounds] == [None, cycles] * 2
    assert (machine.mode, machine.profile().cycles) == ("fast", 2 * cycles)
