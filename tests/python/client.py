"""A small host: it encodes a matrix product, and drives rounds through the registers."""

import json
from pathlib import Path

import numpy as np

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
RECORDINGS = EXAMPLES / "recordings"

CAPS, PROG_DST, PROG_LEN, PROG_KICK, PROG_STAT, PROG_CRED, PROG_BASE = 0x10, *range(0x40, 0x70, 8)
TX_FLIT, TX_KICK, RX_FLIT = 0x100, 0x140, 0x180
NODE_STATUS, STAGING = 0x1000, 0x2000
FLIT_BITS = 288
A_AT, B_AT, C_AT = 0x8010_0000, 0x8011_0000, 0x8012_0000


def expected(name):
    return json.loads((RECORDINGS / name / "expect/expect.json").read_text())


def fill(address, entries, side):
    return 1 << 252 | address << 218 | entries << 202 | side << 201


def gemm(rows, columns, blocks):
    return 2 << 252 | rows << 192 | columns << 184 | blocks << 176 | 40 << 168


def drain(address, sub_tiles):
    return 3 << 252 | address << 218 | sub_tiles << 202


def kernel(*words):
    """Loads a vector core's kernel, and runs it."""
    return [1 << 252 | pc << 243 | word for pc, word in enumerate(words)] + [3 << 252]


def artifact(flits, node=(1, 1), awaited=None):
    count = len(flits)
    steps = [["seed", 512], ["kick", *node, 0, count], ["await", *node, awaited or count]]
    return {"machine": "test", "flits": flits, "steps": steps}


def operands(seed=0, m=8, n=12, k=64):
    random = np.random.default_rng(seed)
    return (random.standard_normal((rows, k)).astype(np.float16) for rows in (m, n))


def entries(x):
    return x.reshape(len(x) // 4, 4, -1, 32).swapaxes(1, 2)


def product_flits(a, b):
    rows, columns, blocks = len(a) // 4, len(b) // 4, a.shape[1] // 32
    fills = [fill(A_AT, rows * blocks, 0), fill(B_AT, columns * blocks, 1)]
    return [*fills, gemm(rows, columns, blocks), drain(C_AT, rows * columns)]


def product(a, b, write, run, read):
    """`a @ b.T` on a cluster, through any three ways to reach it."""
    write(A_AT, entries(a))
    write(B_AT, entries(b))
    run(product_flits(a, b))
    tiles = np.frombuffer(read(C_AT, len(a) * len(b) * 2), np.float16)
    return tiles.reshape(len(a) // 4, -1, 4, 4).swapaxes(1, 2).reshape(len(a), len(b))


def multiply(machine, a, b, read=None):
    """The same on a `Machine`."""

    def run(flits):
        machine.run_artifact(artifact(flits))

    return product(a, b, machine.write_memory, run, read or machine.read_memory)


def run_by_registers(bus, control, flits, node=(1, 1), awaited=None):
    place = node[1] << 4 | node[0]

    def signals():
        return bus.read64(control + NODE_STATUS + 8 * place) >> 8 & 0xFFFF

    wanted = signals() + (awaited or len(flits))
    for slot, flit in enumerate(flits):
        header = 5 << 12 | (slot + 1 == len(flits)) << 3
        bus.write_block(
            control + STAGING + 40 * slot, (header << 256 | flit).to_bytes(40, "little")
        )
    bus.write64(control + PROG_CRED, 512)
    while bus.read64(control + PROG_STAT) & 1:
        pass
    for offset, value in (PROG_DST, place), (PROG_BASE, 0), (PROG_LEN, len(flits)), (PROG_KICK, 1):
        bus.write64(control + offset, value)
    while signals() != wanted:
        pass
