"""Units of one's own: Python models, RTL, and both in lockstep."""

import json
import socket
import struct
import threading
from pathlib import Path

import client
import pytest

import ktsim

JOB = client.EXAMPLES / "cosim/upper_case.kasm"
LIBRARY = Path(ktsim.__file__).parents[2] / "upper_case_in_mesh.so"
ROWS = ["xxx upc xxx", "mag nul nul", "xxx nul xxx"]
CONTROL, NODE = 0x4_0080_0000, (1, 0)
TEXT = b"This text fills two words of memory, a word for an instruction.\n"

needs_rtl = pytest.mark.skipif(not LIBRARY.exists(), reason="needs Verilator")


class UpperCase:
    caps = 0x5543 << 48

    def __init__(self, cycles=1):
        self.cycles, self.done = cycles, 0

    def execute(self, flit, mem):
        address = flit % 2**40
        mem.write(address, mem.read(address, 32).upper())
        self.done += 1
        return [ktsim.Signal()]

    def cost(self, flit):
        return self.cycles


class Does:
    def __init__(self, action):
        self.execute = action


def upper(unit, **options):
    machine = ktsim.Machine(map=ROWS, units={"upc": unit}, **options)
    machine.write_memory(0x1000, TEXT)
    machine.run_artifact(client.artifact([0x1000, 0x1020], NODE))
    return machine


def test_a_model_runs_in_both_modes_and_is_checked(mode):
    output, report = ktsim.run(JOB, mode=mode, units={"upc": UpperCase})
    assert (output, report.verdict) == (TEXT.upper(), "sound")


def test_its_cost_adds_to_the_cycles_of_its_accesses():
    quick, slow = (upper(UpperCase(cycles)).report().cycles for cycles in (1, 1001))
    assert quick > 100
    assert slow - quick == pytest.approx(2000, abs=10)


def test_each_node_has_a_model_of_its_own_and_a_race_between_them_is_found(mode):
    model = UpperCase()
    rows = ["xxx upc xxx", "mag upc nul", "xxx nul xxx"]
    machine = ktsim.Machine(map=rows, mode=mode, units={"upc": model})
    machine.write_memory(0, TEXT)
    steps = [["seed", 512], ["kick", 1, 0, 0, 1], ["kick", 1, 1, 0, 1]]
    machine.run_artifact({"flits": [0], "steps": [*steps, ["await", 1, 0, 1], ["await", 1, 1, 1]]})
    assert machine.units[1, 0] is model
    assert [unit.done for unit in machine.units.values()] == [1, 1]
    with pytest.raises(ktsim.HazardError, match="overtakes|unordered-writes"):
        machine.read_memory(0, 32)


def test_bytes_need_no_alignment_and_a_model_sees_its_own_writes(mode):
    def shift(flit, mem):
        mem.write(0x1003, mem.read(0x1010, 40))
        mem.write(0x1001, mem.read(0x1003, 1))
        return [ktsim.Signal()]

    wanted = bytearray(TEXT)
    for _ in range(2):
        wanted[3:43] = wanted[16:56]
        wanted[1] = wanted[3]
    assert upper(Does(shift), mode=mode).read_memory(0x1000, 64) == wanted


def test_a_fault_an_exception_and_a_misuse_each_reach_the_caller(mode):
    with pytest.raises(ktsim.FaultError, match="signals code 9"):
        upper(Does(lambda *_: [ktsim.Signal(4, 9)]), mode=mode).read_memory(0x1000, 1)
    with pytest.raises(ZeroDivisionError):
        upper(Does(lambda *_: 1 / 0), mode=mode)
    for unit, cause in [
        (Does(lambda *_: []), "one signal"),
        (Does(lambda _, mem: mem.read(2**40 - 1, 2)), "past the end of memory"),
        (object(), "needs an execute method"),
    ]:
        with pytest.raises(ktsim.InputError, match=cause):
            upper(unit, mode=mode)
    with pytest.raises(ktsim.InputError, match="map has no 'upc'"):
        ktsim.Machine("min", units={"upc": UpperCase})
    with pytest.raises(ktsim.InputError, match="another token"):
        ktsim.Machine("min", units={"vec": UpperCase})


def test_it_says_what_it_is_and_keeps_its_mode(mode):
    machine = upper(UpperCase, mode=mode)
    request = int(ktsim.Flit("CU_CTRL", NODE, (0, 1), last=True))
    for word in range(5):
        machine.write_register(client.TX_FLIT + 8 * word, request >> 64 * word & 2**64 - 1)
    machine.write_register(client.TX_KICK, 1)
    machine.report()
    reply = sum(machine.read_register(client.RX_FLIT + 8 * word) << 64 * word for word in range(5))
    assert ktsim.Flit.from_int(reply).fields["value"] == UpperCase.caps
    other = machine.fast if mode == "timed" else machine.timed
    with pytest.raises(ktsim.InputError, match="upc unit"), other():
        pass


@needs_rtl
@pytest.mark.parametrize("model", [None, UpperCase])
def test_a_driver_reaches_rtl_through_a_transport(model):
    rtl = ktsim.Rtl(LIBRARY, model, lockstep=model is not None, back_pressure=1)
    bus = ktsim.Transport(ktsim.Machine(map=ROWS, units={"upc": rtl}))
    bus.write_block(0x1000, TEXT)
    client.run_by_registers(bus, CONTROL, [0x1000, 0x1020], node=NODE)
    assert bus.read_block(0x1000, 64) == TEXT.upper()
    for _ in range(2):
        report = bus.machine.report()
        (unit,) = report.data["foreign"]
        assert report.verdict == ("sound" if model else "unchecked")
        assert not model or unit["lockstep"]["flits"] == 4


@needs_rtl
def test_rtl_that_differs_from_a_python_model_is_a_mismatch():
    buggy = ktsim.Rtl(LIBRARY, UpperCase, plusargs=["+bug"])
    with pytest.raises(ktsim.MismatchError, match="(?s)OP_0 w0=0x1000.*address  0x1000"):
        ktsim.run(JOB, units={"upc": buggy})
    bus = ktsim.Transport(ktsim.Machine(map=ROWS, units={"upc": buggy}))
    bus.write_block(0x1000, TEXT)
    with pytest.raises(ktsim.MismatchError, match="sends a wrong flit"):
        client.run_by_registers(bus, CONTROL, [0x1000], node=NODE)

    def writes_more(flit, mem):
        mem.write(0x2000, b"more")
        return UpperCase().execute(flit, mem)

    for unit, cause in [
        (Does(writes_more), "never written the word at 0x2000"),
        (
            Does(lambda flit, mem: UpperCase().execute(flit, mem) and [ktsim.Signal(4)]),
            "field code",
        ),
    ]:
        with pytest.raises(ktsim.MismatchError, match=cause):
            upper(ktsim.Rtl(LIBRARY, unit)).read_memory(0x1000, 1)


@needs_rtl
def test_rtl_is_refused_without_a_model_a_node_or_a_library():
    with pytest.raises(ktsim.InputError, match="has no model"):
        upper(ktsim.Rtl(LIBRARY))
    with pytest.raises(ktsim.InputError, match="none of its NODES"):
        ktsim.Machine(
            map=["xxx nul xxx", "mag upc nul", "xxx nul xxx"], units={"upc": ktsim.Rtl(LIBRARY)}
        )
    with pytest.raises(ktsim.InputError, match="cannot load it"):
        upper(ktsim.Rtl(JOB))


def test_a_transport_serves_its_machine_on_loopback():
    bus = ktsim.Transport(upper(UpperCase))
    replies = []

    def ask(port):
        with socket.create_connection(("127.0.0.1", port)) as connection:
            stream = connection.makefile("rb")
            for request in ({"op": "read64", "addr": 0x1000}, {"op": "shutdown"}):
                frame = json.dumps(request | {"id": 1}).encode()
                connection.sendall(struct.pack(">I", len(frame)) + frame)
                replies.append(json.loads(stream.read(struct.unpack(">I", stream.read(4))[0])))

    threads = []

    def listening(port):
        threads.append(threading.Thread(target=ask, args=[port]))
        threads[0].start()

    bus.serve(0, listening)
    threads[0].join()
    assert replies[0]["value"].to_bytes(8, "little") == b"THIS TEX"
