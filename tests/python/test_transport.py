"""The host's bus, with and without a board file."""

import json

import client
import numpy as np
import pytest

import ktsim

BOARD = {"ctrl_base": "0x800000", "ctrl_stride": "0x10000"}
BOARD |= {"mem_window_shift": 40, "mem_window_offset": 1}


def multiply(bus, control, memory, mesh, a, b):
    def run(flits):
        # FILL and DRAIN name the mesh in the high bits of their address.
        here = [flit if flit >> 252 == 2 else flit | mesh << 65 for flit in flits]
        client.run_by_registers(bus, control + mesh * 0x10000, here)

    return client.product(
        a,
        b,
        lambda at, data: bus.write_block(memory + at, data),
        run,
        lambda at, size: bus.read_block(memory + at, size),
    )


@pytest.mark.parametrize("has_board", [False, True])
def test_each_mesh_answers_in_its_windows(mode, has_board, tmp_path):
    (tmp_path / "board.json").write_text(json.dumps(BOARD))
    machine = ktsim.Machine("min", mode=mode, meshes=2, record=tmp_path / "job")
    bus = ktsim.Transport(machine, tmp_path / "board.json" if has_board else None)
    control = 0x80_0000 if has_board else 0x4_0080_0000
    widths = [bus.read64(control + mesh * 0x10000 + client.CAPS) & 0xFFFF for mesh in range(4)]
    assert widths == [client.FLIT_BITS, client.FLIT_BITS, 0, 0]
    read = b""
    for mesh in range(2):
        a, b = client.operands(seed=mesh)
        memory = (mesh + 1) << 40 if has_board else mesh << 36
        got = multiply(bus, control, memory, mesh, a, b)
        assert np.array_equal(got, ktsim.formats.matmul(a, b))
        read += got.reshape(2, 4, 3, 4).swapaxes(1, 2).tobytes()
    machine.close()
    report = machine.report()
    assert (report.program_is_wrong, len(report.other_meshes)) == (False, 1)
    assert ktsim.run(tmp_path / "job", mode=mode).output == read


def test_a_baseline_counts_the_acknowledgements_of_a_burst_from_another_mesh(mode):
    bus = ktsim.Transport(ktsim.Machine("min", mode=mode, meshes=2))
    near, far = 0x4_0080_0000, 0x4_0081_0000
    sweep = [client.fill(0, 8, 0), client.fill(0, 8, 1), client.gemm(8, 8, 1)]
    # Through the port (0,1), into the tile of (1,1) in mesh 1, acknowledged to that mesh's agent.
    remote = 1 << 111 | 1 << 103 | 2 << 95 | 1 << 87 | 0x10 << 79 | 1 << 77 | 0x11 << 69
    client.run_by_registers(bus, far, sweep)
    client.run_by_registers(bus, near, [*sweep, client.drain(0, 64) | remote])
    status = far + client.NODE_STATUS + 8 * 0x11
    baseline = bus.read64(status)
    bus.machine.report()
    assert bus.read64(status) == baseline
    assert baseline >> 8 & 0xFFFF > len(sweep)


def test_a_poll_that_can_never_end_raises(mode):
    bus = ktsim.Transport(ktsim.Machine("min", mode=mode))
    with pytest.raises(ktsim.HangError):
        client.run_by_registers(bus, 0x4_0080_0000, [client.fill(0, 1, 0)], awaited=2)


def test_a_word_is_little_endian_and_an_address_needs_a_window():
    bus = ktsim.Transport()
    bus.write64(0xFFF0_0000, -2)
    assert bus.read_block(0xFFF0_0000, 8) == b"\xfe" + 7 * b"\xff"
    with pytest.raises(ktsim.InputError, match="no window"):
        bus.read64(1 << 36)
