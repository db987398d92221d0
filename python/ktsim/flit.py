"""Flits as integers and as fields. The layouts are the model's own tables."""

import dataclasses
from collections.abc import Mapping
from typing import Self, TypeAlias

from ktsim import _core
from ktsim._arguments import Node, unsigned
from ktsim.errors import InputError

Value: TypeAlias = int | Node

FLIT_BYTES = 36
_PAYLOAD_BITS = 256
_TYPES = _core.flit_types()


def _pack(layout: "_core.Layout", values: Mapping[str, Value], bits: int = 0) -> int:
    for name, value in values.items():
        if name not in layout:
            raise InputError(
                f"{name!r} is none of the fields {', '.join(layout) or '(it has none)'}"
            )
        pieces, _ = layout[name]
        if isinstance(value, tuple):
            value = unsigned(f"{name}'s y", value[1], 4) << 4 | unsigned(f"{name}'s x", value[0], 4)
        rest = unsigned(name, value, sum(width for _, width in pieces))
        for low, width in pieces:
            mask = (1 << width) - 1
            bits = bits & ~(mask << low) | (rest & mask) << low
            rest >>= width
    return bits


def _unpack(layout: "_core.Layout", bits: int) -> dict[str, Value]:
    values: dict[str, Value] = {}
    for name, (pieces, is_node) in layout.items():
        value = 0
        for low, width in reversed(pieces):
            value = value << width | bits >> low & (1 << width) - 1
        values[name] = (value & 15, value >> 4) if is_node else value
    return values


@dataclasses.dataclass(frozen=True)
class Flit:
    """`type` is the hardware's name, as in `MEM_RD_REQ`. `int(flit)` has the 288 bits of the pins."""

    type: str
    dst: Node
    src: Node
    payload: int = 0
    txn: int = 0
    last: bool = False
    rsvd: int = 0

    def __post_init__(self) -> None:
        if self.type not in _TYPES:
            raise InputError(f"{self.type!r} is none of the types {', '.join(_TYPES[:9])}")

    @classmethod
    def from_int(cls, bits: int) -> Self:
        top, payload = divmod(unsigned("a flit", bits, 8 * FLIT_BYTES), 1 << _PAYLOAD_BITS)
        header = _unpack(_core.header_layout(), top)
        named = {"type": _TYPES[top >> 12 & 15], "last": bool(header["last"]), "payload": payload}
        return cls(**header | named)  # type: ignore[arg-type]

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls.from_int(int.from_bytes(data, "little"))

    @classmethod
    def instruction(
        cls, token: str, mnemonic: str, /, to: Node, src: Node, **fields: Value
    ) -> Self:
        """For the kind of unit that has `token` in a map. The fields are those of assembly."""
        usual, layout = _core.instruction_layout(token, mnemonic)
        return cls("CU_INST", to, src, _pack(layout, fields, int.from_bytes(usual, "little")))

    @property
    def fields(self) -> dict[str, Value]:
        """Of a request, a signal or a `CU_CTRL`, or of a `CU_DATA` if it is its burst's first."""
        return _unpack(_core.payload_layout(_TYPES.index(self.type)), self.payload)

    def with_fields(self, **fields: Value) -> Self:
        layout = _core.payload_layout(_TYPES.index(self.type))
        return dataclasses.replace(self, payload=_pack(layout, fields, self.payload))

    def __int__(self) -> int:
        values = dataclasses.asdict(self) | {"type": _TYPES.index(self.type)}
        payload = unsigned("the payload", values.pop("payload"), _PAYLOAD_BITS)
        return _pack(_core.header_layout(), values) << _PAYLOAD_BITS | payload

    def __bytes__(self) -> bytes:
        return int(self).to_bytes(FLIT_BYTES, "little")

    def __str__(self) -> str:
        return _core.flit_text(bytes(self))
