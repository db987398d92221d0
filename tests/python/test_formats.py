"""The number formats, against their definitions and against a cluster."""

import client
import numpy as np
import pytest

import ktsim
from ktsim import formats


def test_every_fp16_number_passes_through_a_lane():
    every = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    numbers = every[~np.isnan(every)]
    assert formats.to_fp16(numbers).tobytes() == numbers.tobytes()


def test_conversions_round_to_even_flush_and_saturate():
    assert formats.to_e8m15([1 + 2**-16, 1 + 3 * 2**-16, 1e-40]).tolist() == [1, 1 + 2**-14, 0]
    assert formats.to_fp16([[1e6, -1e6, np.inf]]).tolist() == [[65504, -65504, np.inf]]


@pytest.mark.parametrize(
    ("function", "exact"),
    [
        (formats.exp2, np.exp2),
        (formats.log2, np.log2),
        (formats.inv, np.reciprocal),
        (formats.rsqrt, lambda x: x**-0.5),
    ],
)
def test_transcendentals_are_near_and_the_references_are_rounded(function, exact):
    x = formats.to_e8m15(np.random.default_rng(0).uniform(2, 20, (7, 143)))
    wanted = exact(x.astype(np.float64))
    assert np.allclose(function(x), wanted, rtol=2**-14, atol=0)
    assert np.allclose(function(x, "reference"), wanted, rtol=2**-16, atol=0)
    assert not np.array_equal(function(x), function(x, "reference"))


def test_an_fma_broadcasts_and_rounds_once():
    x = 1 + 2**-10
    assert formats.fma([[x], [2]], x, [-1, 0]).tolist()[0][0] == 2**-9 + 2**-20
    assert formats.fma(2, 3, 4).shape == ()


def test_quantising_is_within_half_a_step():
    a, _ = client.operands(m=3)
    integers, scales = formats.quantise(a)
    steps = formats.dequantise(np.ones_like(integers), scales)
    assert (scales.shape, np.abs(integers).max()) == ((3, 2), 63)
    assert (np.abs(formats.dequantise(integers, scales) - a) <= 0.51 * steps).all()


@pytest.mark.parametrize("numerics", ["rtl", "reference"])
@pytest.mark.parametrize("pumped", [False, True])
def test_a_cluster_makes_the_same_product_of_packed_entries(numerics, pumped):
    a, b = client.operands(k=96)
    errata = {"errata.pump-odd-nk": False}
    machine = ktsim.Machine("min", mode="fast", numerics=numerics, pumped=pumped, **errata)

    def run(flits):
        for at, x, side in (client.A_AT, a, "A"), (client.B_AT, b, "B"):
            packed = formats.pack_entries(*formats.quantise(x), side)
            assert all(
                map(np.array_equal, formats.unpack_entries(packed, 96, side), formats.quantise(x))
            )
            machine.write_memory(at, packed)
        machine.run_artifact(client.artifact([f | 1 << 141 for f in flits[:2]] + flits[2:]))

    got = client.product(a, b, machine.write_memory, run, machine.read_memory)
    assert np.array_equal(got, formats.matmul(a, b, numerics, pumped=pumped))


def test_a_product_of_any_shape_is_padded():
    a, b = client.operands(m=5, n=3, k=40)
    assert np.allclose(formats.matmul(a, b), a.astype(float) @ b.astype(float).T, atol=0.5)
    assert formats.matmul(a[:0], b).shape == (0, 3)


@pytest.mark.parametrize(
    "call",
    [
        lambda: formats.quantise(np.zeros(33)),
        lambda: formats.dequantise(np.full(32, 64), [0]),
        lambda: formats.pack_entries(*formats.quantise(np.zeros((3, 32))), "A"),
        lambda: formats.unpack_entries(bytes(128), 64, "A"),
        lambda: formats.matmul(np.zeros((4, 32)), np.zeros((4, 64))),
        lambda: formats.exp2(1, "exact"),
    ],
)
def test_bad_operands_are_refused(call):
    with pytest.raises(ktsim.InputError):
        call()
