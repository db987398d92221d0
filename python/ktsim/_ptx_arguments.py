"""Turns numpy arrays and numbers into a launch's memory and arguments, and back."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ktsim import _core
from ktsim._ptx_launch import Allocation, Image, Launch
from ktsim.errors import InputError

# A capture finds a handle among the arguments, so it should look like none of the others.
_FIRST_HANDLE = 0x7E57_0000_0000_0001
_TEXEL_BITS = {"uint8": 8, "int8": 9, "float16": 16, "float32": 32}


@dataclass(frozen=True, eq=False)
class Surface:
    """An argument for a surface object. The shape is (W), (H, W) or (H, W, CHANNELS)."""

    texels: NDArray[Any]


@dataclass(frozen=True, eq=False)
class Texture:
    """The same for a texture object. As in a zeroed descriptor, coordinates count texels."""

    texels: NDArray[Any]
    linear: bool = False
    normalised: bool = False


def _is_array(value: object) -> bool:
    return hasattr(value, "__array__") and not isinstance(value, np.generic)


def _arrays_in(values: Sequence[object]) -> Iterator[object]:
    for value in values:
        if isinstance(value, tuple):
            yield from _arrays_in(value)
        elif isinstance(value, Texture | Surface):
            yield value.texels
        elif _is_array(value):
            yield value


def _on_device(array: NDArray[Any]) -> NDArray[Any]:
    """The array itself if it is little-endian and in C order, and else a copy that is."""
    if array.dtype.hasobject:
        raise InputError("this is an array of Python objects: convert it with astype")
    return np.asarray(array, array.dtype.newbyteorder("<"), order="C")


def _bytes_of(array: NDArray[Any]) -> NDArray[np.uint8]:
    return array.reshape(-1).view(np.uint8)


class Binding:
    """Lays the arguments out in a launch. Arrays that overlap share an allocation."""

    def __init__(
        self, launch: Launch, values: Sequence[object], symbols: Mapping[str, object]
    ) -> None:
        self.launch = launch
        self._arrays = {id(each): np.asarray(each) for each in _arrays_in(values)}
        self._places: dict[int, tuple[int, int]] = {}  # An allocation, and an offset in it.
        self._allocate()
        self._symbols = {
            name: np.asarray(each) for name, each in symbols.items() if _is_array(each)
        }
        for name, each in symbols.items():
            if not hasattr(each, "__array__"):
                raise InputError(f"the symbol {name} needs a type: give a numpy array or scalar")
            launch.symbols[name] = _on_device(np.asarray(each))

    def _allocate(self) -> None:
        flat = {key: _on_device(array) for key, array in self._arrays.items()}
        for key, array in self._arrays.items():
            others = (each for other, each in self._arrays.items() if other != key)
            if flat[key].ctypes.data != array.ctypes.data and any(
                np.shares_memory(array, each) for each in others
            ):
                raise InputError("arrays that overlap must be little-endian and in C order")
        groups: list[list[int]] = []
        end = 0
        for key in sorted(flat, key=lambda key: flat[key].ctypes.data):
            if flat[key].ctypes.data >= end:
                groups.append([])
            groups[-1].append(key)
            end = max(end, flat[key].ctypes.data + flat[key].nbytes)
        order = list(flat)
        for index, group in enumerate(sorted(groups, key=lambda keys: min(map(order.index, keys)))):
            data = flat[group[0]]
            offsets = {key: flat[key].ctypes.data - data.ctypes.data for key in group}
            if len(group) > 1:
                data = np.zeros(max(offsets[key] + flat[key].nbytes for key in group), np.uint8)
                for key, offset in offsets.items():
                    data[offset : offset + flat[key].nbytes] = _bytes_of(flat[key])
            self.launch.allocations[index] = Allocation(_core.default_ptx_base(index), data)
            self._places |= {key: (index, offset) for key, offset in offsets.items()}

    def _address(self, value: object) -> int:
        """Or the handle of an image."""
        if not isinstance(value, Texture | Surface):
            index, offset = self._places[id(value)]
            return self.launch.allocations[index].base + offset
        texels = self._arrays[id(value.texels)]
        if texels.dtype.name not in _TEXEL_BITS or not 1 <= texels.ndim <= 3:
            raise InputError(f"an image has 1 to 3 axes, and elements of {', '.join(_TEXEL_BITS)}")
        height, width, channels = np.atleast_3d(texels).shape
        fields = (
            self._address(value.texels),
            width,
            height,
            channels,
            _TEXEL_BITS[texels.dtype.name],
        )
        handle = _FIRST_HANDLE + len(self.launch.textures) + len(self.launch.surfaces)
        if isinstance(value, Texture):
            self.launch.textures[handle] = Image(*fields, value.linear, value.normalised)
        else:
            self.launch.surfaces[handle] = Image(*fields)
        return handle

    def _structure(self, fields: Sequence[object]) -> tuple[bytes, int]:
        """As C lays it out, and its alignment."""
        data, widest = b"", 1
        for field in fields:
            if isinstance(field, tuple):
                part, alignment = self._structure(field)
            elif isinstance(field, np.generic):
                part, alignment = field.tobytes(), field.dtype.alignment
            elif field is None or isinstance(field, Texture | Surface) or _is_array(field):
                part, alignment = (
                    (0 if field is None else self._address(field)).to_bytes(8, "little"),
                    8,
                )
            else:
                raise InputError(
                    f"{field!r} in a structure needs a type, as in np.int32({field!r})"
                )
            data += bytes(-len(data) % alignment) + part
            widest = max(widest, alignment)
        return data + bytes(-len(data) % widest), widest

    def argument(self, value: object, kind: str, size: int) -> float | bytes | tuple[int, ...]:
        """What the compiled part packs into a parameter of this type and size."""
        if isinstance(value, tuple):
            return self._structure(value)[0]
        if isinstance(value, Texture | Surface) or _is_array(value):
            return (self._address(value),)
        if isinstance(value, np.generic):
            is_untyped = kind.startswith(".b") and value.itemsize == size
            is_half = value.dtype == np.float16 and kind == ".u16"
            value = (
                value.tobytes()
                if is_untyped or is_half or "[" in kind or value.dtype.kind == "V"
                else value.item()
            )
        if value is None:
            return (0,)
        if isinstance(value, int) and abs(value) < 2**64:
            return abs(value), int(value < 0)
        if isinstance(value, float | bytes):
            return value
        raise InputError(
            f"an argument is an array, a number of up to 64 bits, a tuple or bytes, and not {value!r:.60}"
        )

    def write_back(
        self, memory: Mapping[int, NDArray[Any]], symbols: Mapping[str, NDArray[Any]]
    ) -> None:
        """Changes no array unless it can change all."""
        pairs = [(array, symbols[name]) for name, array in self._symbols.items()]
        for key, (index, offset) in self._places.items():
            array = self._arrays[key]
            data = _bytes_of(memory[index])[offset : offset + array.nbytes]
            pairs.append((array, data.view(array.dtype.newbyteorder("<")).reshape(array.shape)))
        changed = [
            (old, new)
            for old, new in pairs
            if not np.array_equal(_bytes_of(_on_device(old)), _bytes_of(new))
        ]
        if not all(old.flags.writeable for old, _ in changed):
            raise InputError("the kernel writes to an array that is read-only")
        for old, new in changed:
            old[...] = new
