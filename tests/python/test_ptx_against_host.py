"""Holds nvcc's device code against the same seeded expressions, compiled for the host."""

import ctypes
import os
import random
import shutil
import subprocess

import numpy as np
import pytest

from ktsim import ptx

pytestmark = pytest.mark.skipif(shutil.which("nvcc") is None, reason="nvcc is not installed")

KERNELS = 60
SEEDS = int(os.environ.get("KTSIM_HOST_SEEDS", "3"))
FLAGS = [["-arch=sm_89"], ["-arch=sm_90", "-G"], ["-arch=sm_90"]]
THREADS = 256
INTEGERS = [f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)] + [
    "s128",
    "u128",
]
FLOATS = ["float", "double"]

# No expression has undefined behaviour, and none depends on a NaN's bits or on a fused product.
PRELUDE = r"""
#include <math.h>
#include <stdint.h>
#include <string.h>
#ifdef __CUDACC__
#define F __device__ inline
#define KERNEL(name, body) extern "C" __global__ void name(const uint64_t* x, uint64_t* y) \
    { const int t = threadIdx.x; body }
#define popcount __popcll
#define leading __clzll
#else
#define F inline
#define KERNEL(name, body) extern "C" void name(const uint64_t* x, uint64_t* y) \
    { for (int t = 0; t < 256; ++t) { body } }
#define popcount __builtin_popcountll
#define leading __builtin_clzll
#endif
typedef __int128 s128;
typedef unsigned __int128 u128;
template <class T> F T in(const uint64_t* x) { T v; memcpy(&v, x, sizeof v); return v; }
template <class T> F T quotient(T a, T b) { return b == 0 || b == T(-1) ? a : T(a / b); }
template <class T> F T rest(T a, T b) { return b == 0 || b == T(-1) ? a : T(a % b); }
template <class T> F T least(T a, T b) { return a < b ? a : b; }
template <class T, class R> F T whole(R a) { return a > -100 && a < 2e9 ? T(int(a)) : T(1); }
template <class T> F T steps(T a, T b) { for (int i = a & 7; i--;) b = T(u128(b) * 3 + i); return b; }
template <class T> F uint64_t out(T v) { return uint64_t(v) ^ uint64_t(u128(v) >> 64) * 3; }
F uint64_t out(double v) { uint64_t b; memcpy(&b, &v, 8); return v != v ? 1 : b; }
F uint64_t out(float v) { return out(double(v)); }
"""


def expression(rng, kind, depth):
    if depth == 0:
        return f"in<{kind}>(x + 8 * t + {rng.randrange(7)})"
    other = rng.choice(INTEGERS + FLOATS)
    a, b, c = (expression(rng, kind, rng.randrange(depth // 2, depth)) for _ in range(3))
    d, e = (expression(rng, other, depth - 1) for _ in range(2))
    forms = [f"{d} {rng.choice(['<', '<=', '==', '!='])} {e} ? {a} : {b}", f"least({a}, {b})"]
    if kind in FLOATS:
        function = rng.choice(["sqrt", "floor", "ceil", "trunc", "rint", "round", "fabs", "-"])
        forms += [f"{a} {sign} {b}" for sign in "+-*/"]
        forms += [d, f"{function}({a})", f"fma({a}, {b}, {c})", f"fmod({a}, {b})"]
    else:
        bits = int("".join(filter(str.isdigit, kind)))
        wide = "u128" if bits == 128 else f"uint{max(bits, 32)}_t"
        divisor = rng.choice([b, f"{kind}({rng.randrange(2, 100)})", f"{kind}({b} >> {bits // 2})"])
        forms += [f"{wide}({a}) {sign} {wide}({b})" for sign in "+-*&|^"]
        forms += [f"{name}({a}, {divisor})" for name in ("quotient", "rest")]
        forms += [
            f"{wide}({a}) << ({b} & {bits - 1})",
            f"{a} >> ({b} & {bits - 1})",
            f"steps({a}, {b})",
        ]
        forms += [
            f"popcount(uint64_t({a})) + leading(uint64_t({b}) | 1)",
            f"u128({a}) * u128({b}) >> {bits // 2}",
        ]
        forms += [f"whole<{kind}>({d})" if other in FLOATS else d]
    return f"{kind}({rng.choice(forms)})"


def inputs():
    """Any bits, floats of everyday sizes, and the edges of both."""
    rng = np.random.default_rng(1)
    count = 8 * THREADS
    edges = [0, 1, 2**31, 2**32 - 1, 2**63, 2**64 - 1, 0x7FF << 52, 0x7F800000, 0x7F7FFFFF, 2**23]
    kinds = [
        rng.integers(0, 2**64, count, np.uint64),
        rng.normal(0, 50, count).view(np.uint64),
        rng.normal(0, 50, 2 * count).astype(np.float32).view(np.uint64),
        rng.choice(np.array(edges, np.uint64), count),
    ]
    return np.choose(rng.integers(0, 4, THREADS).repeat(8), kinds)


@pytest.mark.parametrize("seed", range(SEEDS))
def test_device_code_gives_what_the_host_gives(tmp_path, seed):
    rng = random.Random(seed)
    bodies = [expression(rng, rng.choice(INTEGERS + 3 * FLOATS), 3) for _ in range(KERNELS)]
    source = PRELUDE + "".join(
        f"KERNEL(k{at}, y[t] = out({body});)\n" for at, body in enumerate(bodies)
    )
    (tmp_path / "k.cu").write_text(source)
    for command in (
        ["nvcc", *FLAGS[seed % len(FLAGS)], "-w", "-fmad=false", "-ptx", "k.cu"],
        ["c++", "-xc++", "-w", "-ffp-contract=off", "-shared", "-fPIC", "k.cu", "-o", "k.so"],
    ):
        subprocess.run(command, cwd=tmp_path, check=True)
    host = ctypes.CDLL(str(tmp_path / "k.so"))
    x = inputs()
    for at, body in enumerate(bodies):
        wanted, got = np.zeros((2, THREADS), np.uint64)
        host[f"k{at}"](ctypes.c_void_p(x.ctypes.data), ctypes.c_void_p(wanted.ctypes.data))
        result = ptx.load_kernel(tmp_path / "k.ptx", f"k{at}")[1, THREADS](x, got)
        assert np.array_equal(got, wanted), body
        assert result.findings == (), body
