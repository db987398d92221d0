"""The number formats and the datapaths' arithmetic, bit for bit, over numpy arrays.

An E8M15 value is the top 24 bits of an fp32, so it is held as a `float32`. An MXFP7 block is 32
integers along the last axis, and a scale byte.
"""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ktsim import _core
from ktsim._arguments import Data, Numerics, contiguous, is_reference, is_second
from ktsim.errors import InputError

__all__ = [
    "dequantise",
    "exp2",
    "fma",
    "inv",
    "log2",
    "matmul",
    "pack_entries",
    "quantise",
    "rsqrt",
    "to_e8m15",
    "to_fp16",
    "unpack_entries",
]

_LANES = 16
_BLOCK = 32
_ENTRY_LANES = 4
_PACKED_ENTRY_BYTES = 128


def _padded(x: NDArray[Any], multiple: int) -> bytes:
    return x.tobytes() + bytes(-x.size % multiple * x.itemsize)


def _shaped(data: bytes, dtype: type[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    return np.frombuffer(data, dtype, int(np.prod(shape))).reshape(shape).copy()


def to_e8m15(x: ArrayLike) -> NDArray[np.float32]:
    """What a lane holds after loading `x` as fp32. Every fp16 is exact in it."""
    values = np.asarray(x, np.float32)
    return _shaped(_core.to_e8m15(_padded(values, _LANES)), np.float32, values.shape)


def to_fp16(x: ArrayLike) -> NDArray[np.float16]:
    """What a lane stores of `to_e8m15(x)`. A finite value saturates at 65504."""
    values = np.asarray(x, np.float32)
    return _shaped(_core.to_fp16(_padded(values, _LANES)), np.float16, values.shape)


def _lanes(
    op: _core.LaneOp, numerics: Numerics, a: ArrayLike, b: ArrayLike = 0, c: ArrayLike = 0
) -> NDArray[np.float32]:
    operands = np.broadcast_arrays(*(np.asarray(each, np.float32) for each in (a, b, c)))
    first, second, third = (_padded(each, _LANES) for each in operands)
    result = _core.evaluate(op, first, second, third, is_reference(numerics))
    return _shaped(result, np.float32, operands[0].shape)


def fma(
    a: ArrayLike, b: ArrayLike, c: ArrayLike, numerics: Numerics = "rtl"
) -> NDArray[np.float32]:
    """`a * b + c` in a lane."""
    return _lanes(_core.LaneOp.FMA, numerics, a, b, c)


def exp2(x: ArrayLike, numerics: Numerics = "rtl") -> NDArray[np.float32]:
    return _lanes(_core.LaneOp.EXP2, numerics, x)


def log2(x: ArrayLike, numerics: Numerics = "rtl") -> NDArray[np.float32]:
    return _lanes(_core.LaneOp.LOG2, numerics, x)


def inv(x: ArrayLike, numerics: Numerics = "rtl") -> NDArray[np.float32]:
    return _lanes(_core.LaneOp.INV, numerics, x)


def rsqrt(x: ArrayLike, numerics: Numerics = "rtl") -> NDArray[np.float32]:
    return _lanes(_core.LaneOp.RSQRT, numerics, x)


def _scales_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    if not shape or shape[-1] % _BLOCK != 0:
        raise InputError(f"the shape is {shape}: the last axis must be whole blocks of {_BLOCK}")
    return (*shape[:-1], shape[-1] // _BLOCK)


def _split(blocks: NDArray[np.int8]) -> tuple[NDArray[np.int8], NDArray[np.uint8]]:
    """From the compiled part's form, in which each block's scale follows its integers."""
    integers = blocks[..., :_BLOCK].reshape(*blocks.shape[:-2], blocks.shape[-2] * _BLOCK)
    return integers, blocks[..., _BLOCK].astype(np.uint8)


def _joined(integers: ArrayLike, scales: ArrayLike) -> NDArray[np.int64]:
    values, exponents = np.asarray(integers), np.asarray(scales)
    shape = _scales_shape(values.shape)
    if exponents.shape != shape:
        raise InputError(f"the scales' shape is {exponents.shape}, not {shape}")
    for what, array, low, high in (("integers", values, -64, 63), ("scales", exponents, 0, 255)):
        if array.dtype.kind not in "iu" or ((array < low) | (array > high)).any():
            raise InputError(f"the {what} must be whole numbers from {low} to {high}")
    parts = (values.reshape(*shape, _BLOCK), exponents[..., np.newaxis])
    return np.concatenate(parts, -1, dtype=np.int64)


def quantise(x: ArrayLike) -> tuple[NDArray[np.int8], NDArray[np.uint8]]:
    """The integers and the scales that a FILL makes of `x` as fp16."""
    values = np.asarray(x, np.float16)
    shape = (*_scales_shape(values.shape), _BLOCK + 1)
    return _split(_shaped(_core.quantise(_padded(values, _ENTRY_LANES * _BLOCK)), np.int8, shape))


def dequantise(integers: ArrayLike, scales: ArrayLike) -> NDArray[np.float32]:
    """Exact."""
    blocks = _joined(integers, scales)
    scale = blocks[..., _BLOCK:]
    step = (8 + (scale & 7)) / 8 * 2.0 ** ((scale >> 3) - _core.scale_bias)
    return np.asarray(blocks[..., :_BLOCK] * step, np.float32).reshape(np.shape(integers))


def _entry_order(blocks: NDArray[Any]) -> bytes:
    """From `[row][block][element]`: each four rows' entries, along K."""
    groups = blocks.reshape(len(blocks) // _ENTRY_LANES, _ENTRY_LANES, *blocks.shape[1:])
    return groups.swapaxes(1, 2).tobytes()


def pack_entries(integers: ArrayLike, scales: ArrayLike, side: Literal["A", "B"]) -> bytes:
    """A quantised matrix as a FILL with `preq` reads it: 128 bytes an entry."""
    blocks = _joined(integers, scales)
    if blocks.ndim != 3 or len(blocks) % _ENTRY_LANES != 0:
        raise InputError(f"the shape is {np.shape(integers)}, not (4 * groups, 32 * blocks)")
    entries = _entry_order(blocks.astype(np.int8))
    return _core.pack_entries(entries, is_second("side", side, "A", "B"))


def unpack_entries(
    data: Data, k: int, side: Literal["A", "B"]
) -> tuple[NDArray[np.int8], NDArray[np.uint8]]:
    """The inverse of `pack_entries`, for a matrix of `k` columns."""
    packed = bytes(contiguous(data))
    (count,) = _scales_shape((k,))
    if count <= 0 or len(packed) % (count * _PACKED_ENTRY_BYTES) != 0:
        raise InputError(f"{len(packed)} bytes are not whole rows of {count} entries")
    blocks = np.frombuffer(_core.unpack_entries(packed, is_second("side", side, "A", "B")), np.int8)
    groups = blocks.reshape(-1, count, _ENTRY_LANES, _BLOCK + 1).swapaxes(1, 2)
    return _split(groups.reshape(-1, count, _BLOCK + 1).copy())


def matmul(
    a: ArrayLike, b: ArrayLike, numerics: Numerics = "rtl", *, pumped: bool = True
) -> NDArray[np.float16]:
    """`a @ b.T` as a cluster quantises, accumulates and drains it in one GEMM.

    A pumped cluster adds K blocks in pairs, which rounds differently. `pump-odd-nk` is left out.
    """
    left, right = np.asarray(a, np.float16), np.asarray(b, np.float16)
    if left.ndim != 2 or right.ndim != 2 or left.shape[1] != right.shape[1] or not left.shape[1]:
        raise InputError(f"the shapes are {left.shape} and {right.shape}, not (m, k) and (n, k)")
    count = -(-left.shape[1] // _BLOCK)
    first, second = (
        np.pad(x, ((0, -len(x) % _ENTRY_LANES), (0, -x.shape[1] % _BLOCK))) for x in (left, right)
    )
    words = _core.matmul(
        _entry_order(first.reshape(len(first), count, _BLOCK)),
        _entry_order(second.reshape(len(second), count, _BLOCK)),
        count,
        is_reference(numerics),
        pumped,
    )
    groups = (len(first) // _ENTRY_LANES, len(second) // _ENTRY_LANES)
    tiles = _shaped(words, np.float16, (*groups, _ENTRY_LANES, _ENTRY_LANES))
    return tiles.swapaxes(1, 2).reshape(len(first), len(second))[: len(left), : len(right)]
