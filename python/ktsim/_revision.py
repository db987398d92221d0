"""Holds the KohakuTPU that is installed against the revision that ktsim models."""

import importlib
import importlib.util
import sys
from collections.abc import Iterator
from typing import Any

from ktsim import _core
from ktsim.errors import InputError

# The compiler's names for the parts of a field, where they are not ktsim's.
_PARTS = {
    "addr": ("addr", "addr_hi", "pc"),
    "value": ("value", "value_hi"),
    "dst": ("dst_x", "dst_y"),
    "dack": ("dack_x", "dack_y"),
}


def _refusal(difference: str) -> InputError:
    return InputError(
        f"the installed KohakuTPU is another revision than ktsim models, and its results would be "
        f"wrong: {difference}. Install revision 7703ee8"
    )


def refuse_marked_revisions() -> None:
    """It imports as little as it can, since a later revision may lack what `SimDevice` imports."""
    marker = "kohakuaccel.driver"
    if marker in sys.modules or (
        hasattr(sys.modules.get("kohakuaccel"), "__path__") and importlib.util.find_spec(marker)
    ):
        raise _refusal(f"it has {marker}, which came with a new vector ISA and KAPK packages")
    if hasattr(sys.modules.get("kohakutpu.model"), "run_move"):
        raise _refusal("it has kohakutpu.model.run_move, and so fills from MXFP7, not from fp16")


def _field_bits(form: Any) -> dict[str, int]:
    """Its fields lie from the top bit down. The opcode, which has no name here, gives its value."""
    bits, top = {}, form.width
    for field in form.fields:
        top -= field.width
        is_opcode = field.const is not None
        value = field.const if is_opcode else (1 << field.width) - 1
        bits["" if is_opcode else field.name] = value << top
    return bits


def _differences() -> Iterator[str]:
    def load(name: str) -> Any:
        return importlib.import_module(f"kohakutpu.{name}")

    sizes = {load("layout").Entry(1, 1).nbytes((4, 32)), load("model").ENTRY_BYTES}
    for size in sizes - {_core.entry_bytes}:
        yield f"an entry takes {size} bytes of its memory, not {_core.entry_bytes}"
    theirs = load("hw.vector").OPS
    ours = {name: code for code, name in enumerate(_core.kernel_opcodes())}
    for name in sorted(ours.keys() | theirs.keys()):
        if theirs.get(name) != ours.get(name):
            yield f"its opcode for {name} is {theirs.get(name)}, not {ours.get(name)}"
    for unit, forms in ("cluster", _core.cluster_encodings()), ("vector", _core.vector_encodings()):
        for mnemonic, fields in forms.items():
            bits = _field_bits(getattr(load(f"isa.{unit}").ISA, mnemonic))
            for name, word in fields.items():
                found = sum(bits.get(part, 0) for part in _PARTS.get(name, (name,)))
                if found != int.from_bytes(word, "little"):
                    yield f"it encodes {name or 'the opcode'} of {mnemonic} in other bits"


def check_revision() -> None:
    refuse_marked_revisions()
    try:
        difference = next(_differences(), None)
    except (ImportError, AttributeError) as error:
        difference = str(error)
    if difference is not None:
        raise _refusal(difference)
