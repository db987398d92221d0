"""The drop-in device, over mocks of the few names that it takes from KohakuTPU."""

import itertools
import json
import sys
from dataclasses import dataclass
from types import SimpleNamespace as Names

import client
import numpy as np
import pytest

import ktsim
from ktsim import _core


class Runtime:
    def __init__(self, machine, arena, transport, ctrl):
        self.machine, self.arena, self.transport = machine, arena, transport
        self.control = ctrl

    def dispatch(self, flits, node=(1, 1), name="kernel"):
        client.run_by_registers(self.transport, self.control, flits, node)
        return 1


class Holder:
    def tensor(self, array):
        return Names(host=array)


class Kernel:
    """Has the local names that KohakuTPU's has when it dispatches."""

    def __call__(self, device, a):
        compiled, bound = Names(name="product"), {"a": a}
        addrs, sizes = {"a": client.A_AT, "c": client.C_AT}, {"a": 256, "c": 32}
        device.card.write_block(addrs["a"], bound["a"].host.astype(np.float16))
        flits = [client.fill(addrs["a"], 1, side) for side in (0, 1)]
        flits += [client.gemm(1, 1, 1), client.drain(addrs["c"], sizes["c"] // 32)]
        device.dispatch(flits, (1, 1), f"{compiled.name}:0")


@dataclass
class Stage:
    index: int
    cycles: int
    hidden: int
    per_unit: dict
    by_kind: dict


@dataclass
class Timing:
    stages: list
    mhz: float


def mock_of_sim(model):
    def cycles(*_, **__):
        return Timing([Stage(0, 17, 5, {}, {})], 300)

    def observe(kernel, array, dev):
        kernel(dev, dev.tensor(array))
        return Names(compiled=Names(name="product"), timing=cycles())

    return Names(observe=observe, cycles=cycles, device=lambda: model.SimDevice())


class ModelError(RuntimeError):
    pass


def instruction_formats(encodings):
    """KohakuTPU's form of ktsim's own tables: the fields from the top bit down."""

    def format_of(fields):
        bits = {name: int.from_bytes(word, "little") for name, word in fields.items()}
        names = [next((n for n in bits if n and bits[n] >> at & 1), "_") for at in range(252)]
        parts = [Names(name="op", width=4, const=bits[""] >> 252)]
        for name, run in itertools.groupby(reversed(names)):
            name = {"dst": "dst_x", "dack": "dack_x"}.get(name, name)
            is_high = any(part.name == name for part in parts)
            parts.append(Names(name=name + "_hi" * is_high, width=len(list(run)), const=None))
        return Names(width=256, fields=parts)

    return Names(ISA=Names(**{name: format_of(fields) for name, fields in encodings.items()}))


def forget_device():
    sys.modules.pop("ktsim.device", None)
    vars(ktsim).pop("device", None)


@pytest.fixture(autouse=True)
def model(monkeypatch):
    mock = Names(
        ARENA_BASE=client.A_AT, ARENA_SIZE=1 << 24, ModelError=ModelError, SimDevice=object()
    )
    mock.MG_COORDS = [(x, y) for x in (1, 2) for y in (1, 2, 3)]
    mock.VC_COORDS = [(x, y) for x in (1, 2) for y in (0, 4)]
    mock.ENTRY_BYTES = 256
    modules = {
        "kohakutpu.layout": Names(Entry=lambda *_: Names(nbytes=lambda _: 256)),
        "kohakutpu.hw.vector": Names(
            OPS={n: code for code, n in enumerate(_core.kernel_opcodes())}
        ),
        "kohakutpu.isa.cluster": instruction_formats(_core.cluster_encodings()),
        "kohakutpu.isa.vector": instruction_formats(_core.vector_encodings()),
        "kohakuaccel.machinespec": Names(MachineSpec=lambda **keys: Names(default=0, **keys)),
        "kohakuaccel.memory": Names(Arena=lambda base, size, **_: Names(used=0, size=size)),
        "kohakuaccel.rt": Names(Runtime=Runtime),
        "kohakuaccel.transport.rebase": Names(Rebased=lambda _, base: base),
        "kohakutpu": Names(model=mock),
        "kohakutpu.model": mock,
        "kohakutpu.sim": mock_of_sim(mock),
        "kohakutpu.isa.vecemit": Names(BATCH_BYTES=2048),
        "kohakutpu.rt": Names(Holder=Holder),
    }
    for name, module in modules.items():
        monkeypatch.setitem(sys.modules, name, module)
    yield mock
    forget_device()


def multiply(device, a, b):
    return client.product(a, b, device.card.write_block, device.dispatch, device.card.read_block)


def test_the_default_is_the_shipped_mesh_with_its_real_agent():
    for device in (
        ktsim.SimDevice(),
        ktsim.SimDevice(agent=(1, 1)),
        ktsim.SimDevice(machine="3x2"),
    ):
        assert device.sim.description == ktsim.Machine("3x2").description
        assert device.machine.agent == (0, 1)
        assert [unit.node for unit in device.clusters] == list(device.machine.units["MG"])
        assert "6 clusters, 4 cores" in repr(device)


@pytest.mark.parametrize(
    ("mg", "vc", "rows", "agent"),
    [
        ([(1, 1)], [(1, 0)], ["xxx vec xxx", "mag mat nul", "xxx nul xxx"], (0, 1)),
        ([(1, 1), (0, 1)], [], ["xxx nul xxx", "mat mat mag", "xxx nul xxx"], (2, 1)),
        ([], [(2, 0)], ["xxx nul vec xxx", "mag nul nul nul", "xxx nul nul xxx"], (0, 1)),
    ],
)
def test_the_map_is_the_smallest_that_holds_the_units(mg, vc, rows, agent):
    device = ktsim.SimDevice(mg, vc)
    assert (device.sim.description["map"], device.machine.agent) == (rows, agent)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"mg": [(0, 0)]}, "corner"),
        ({"mg": [(15, 15)]}, "corner"),
        ({"mg": [(1, 0)]}, r"two are at \(1,0\)"),
        ({"mg": [(16, 1)]}, "in no mesh"),
        ({"mg": (1, 1)}, "no coordinate"),
        ({"mg": [], "vc": []}, "there are none"),
        ({"mg": [(1, 1)], "machine": "min"}, "twice"),
        ({"agent": (0, 2)}, r"answers at \(0, 1\)"),
        ({"size": 1 << 32}, "outside"),
        ({"base": 0, "size": 1 << 30}, "registers"),
    ],
)
def test_what_fits_no_mesh_is_refused(arguments, message):
    with pytest.raises(ktsim.InputError, match=message):
        ktsim.SimDevice(**arguments)


def test_it_counts_records_and_traces(mode, tmp_path):
    a, b = client.operands()
    a[5], b[6] = 200, 200
    with ktsim.SimDevice(mode=mode, record=tmp_path / "job", trace=tmp_path / "run.txt") as device:
        cluster = device.clusters[0]
        with pytest.warns(ktsim.SaturationWarning):
            assert np.array_equal(multiply(device, a, b), ktsim.formats.matmul(a, b))
    assert cluster.counts == {"FILL": 2, "GEMM": 1, "DRAIN": 1}
    assert device.cores[0].counts == {"IMEM": 0, "DESC": 0, "RUN": 0}
    # Row 1, column 2 of the fifth sub-tile.
    assert (device.saturated, device.clamped) == (1, [(client.C_AT + 4 * 32, 6)])
    assert "GEMM" in (tmp_path / "run.txt").read_text()
    with pytest.warns(ktsim.SaturationWarning):
        output, report = ktsim.run(tmp_path / "job", mode=mode)
    assert (output, report.cycles) == (device.card.read_block(client.C_AT, 192), device.cycles)


def test_on_a_card_the_units_are_in_the_drivers_order():
    rows_first = ((1, 0), (1, 1), (2, 1), (1, 2), (2, 2), (1, 3))
    assert ktsim.SimDevice(machine="v6.7").machine.units["MG"] == rows_first
    assert ktsim.SimDevice(machine="2x2_6c2v").machine.units["MG"] == tuple(sorted(rows_first))


def test_a_fault_raises_once(mode):
    device = ktsim.SimDevice(mode=mode)
    # VSETVL from a register that holds zero.
    with pytest.raises(ktsim.FaultError, match=r"\(1,0\)") as raised:
        device.dispatch(client.kernel(24 << 27, 31 << 27), (1, 0))
    assert isinstance(raised.value, ModelError)
    assert device.dispatch(client.kernel(31 << 27), (1, 0)) == 1


def test_banking_refuses_a_fill_under_a_sweep(mode):
    fills = [client.fill(client.A_AT, 128, 0), client.fill(client.B_AT, 128, 1)]
    flits = [*fills, client.gemm(64, 64, 2), client.fill(client.C_AT, 128, 1)]
    flits.append(client.drain(client.C_AT, 16))
    with pytest.raises(ktsim.HazardError, match="fill-over-live-sweep"):
        ktsim.SimDevice(mode=mode).dispatch(flits)
    device = ktsim.SimDevice(mode=mode, banking=False)
    device.dispatch(flits)
    assert "fill-over-live-sweep" in [hazard.id for hazard in device.hazards]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m["kohakutpu.model"].__dict__.update(run_move=0), "run_move"),
        (lambda m: m["kohakutpu.model"].__dict__.update(ENTRY_BYTES=128), "128 bytes"),
        (lambda m: m["kohakutpu.hw.vector"].OPS.update(VHALT=63), "opcode for VHALT"),
        (lambda m: m["kohakutpu.isa.cluster"].ISA.GEMM.fields.pop(1), "of GEMM in other bits"),
    ],
)
def test_another_revision_is_refused_by_name(change, message):
    change(sys.modules)
    with pytest.raises(ktsim.InputError, match=message):
        ktsim.SimDevice()


def test_the_newest_revisions_are_refused_before_anything_is_imported(monkeypatch):
    monkeypatch.setitem(sys.modules, "kohakuaccel.driver", Names())
    monkeypatch.setitem(sys.modules, "kohakuaccel.rt", None)
    with pytest.raises(ktsim.InputError, match=r"kohakuaccel\.driver"):
        ktsim.SimDevice()


def test_install_replaces_the_class_with_defaults(model):
    ktsim.install(mode="fast")
    assert (model.SimDevice().cycles, model.SimDevice(mode="timed").cycles) == (None, 0)


def test_after_install_the_estimates_are_measured_or_say_that_they_are_not(model):
    sim, ones = sys.modules["kohakutpu.sim"], np.ones((4, 32))
    ktsim.install()
    device = model.SimDevice()
    (stage,) = sim.observe(Kernel(), ones, dev=device).timing.stages
    assert (stage.cycles, stage.hidden) == (device.cycles, 0)
    assert sim.cycles(Kernel(), ones, dev=device).stages == [stage]
    assert device.cycles == stage.cycles
    ktsim.install(mode="fast")
    with pytest.warns(ktsim.EstimateWarning, match="fast mode"):
        assert sim.cycles(Kernel(), ones).stages[0].cycles == 17


def test_a_call_names_its_kernel_line_and_tensors(monkeypatch, tmp_path):
    call = Kernel.__call__
    in_library = type(call)(call.__code__, globals() | {"__name__": "kohakuaccel.lang.kernel"})
    monkeypatch.setattr(Kernel, "__call__", in_library)
    with ktsim.SimDevice(record=tmp_path) as device, device.region("layer 3"):
        Kernel()(device, device.tensor(np.ones((4, 32)), name="weights"))
        line = sys._getframe().f_lineno - 1
    run = json.loads((tmp_path / "capture.json").read_text())["ops"][-1]
    assert run["artifact"]["machine"] == "product:0"
    assert run["names"] == {
        "region": ["layer 3"],
        "caller": f"test_device.py:{line}",
        "tensors": [
            {"name": "weights", "addr": client.A_AT, "size": 256},
            {"name": "product.c", "addr": client.C_AT, "size": 32},
        ],
    }


def test_spread_keeps_each_units_words_and_fits_all_units_in_a_round():
    sent = []
    machine = Names(stage_flits=12, coords=lambda _: [(1, 0), (2, 0), (1, 4)])
    runtime = ktsim.spread(Names(machine=machine, dispatch=lambda p, *_: sent.append(p)))
    payloads = {(key,): list(range(10 * key, 10 * key + 9)) for key in range(4)}
    runtime.dispatch(payloads, "VC")
    pieces = [words for _, words in sorted(sent[0].items())]
    assert max(map(len, pieces)) == 4
    assert [list(itertools.chain(*pieces[unit::3])) for unit in range(3)] == [
        payloads[(0,)] + payloads[(3,)],
        payloads[(1,)],
        payloads[(2,)],
    ]
    runtime.dispatch(payloads, "MG", acks={(0,): ((1, 0), 1)})
    assert sent[1] == payloads


def test_without_the_packages_it_says_what_it_needs(monkeypatch):
    monkeypatch.setitem(sys.modules, "kohakuaccel.rt", None)
    with pytest.raises(ImportError, match="compiler and driver"):
        ktsim.SimDevice()
