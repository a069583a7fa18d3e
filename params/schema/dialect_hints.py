"""Wording and fixes for text that belongs to another dialect or fork."""

from params.schema.dialect import Dialect
from params.schema.findings import Fix

OWN_FORK_HINT = "If it comes from a fork, load that fork's caffe.proto."
LOAD_PROTO_HINT = "Load your fork's caffe.proto to have it accepted."
# Each dialect's way to say that pooling rounds down, and that it rounds up.
ROUNDING_SPELLINGS = {
    "round_mode": ("FLOOR", "CEIL"),
    "ceil_mode": ("false", "true"),
    "reshape_algorithm": ("ONNX", "CAFFE"),
}


def switch_dialect_fixes(dialects: Dialect) -> tuple[Fix, ...]:
    """A fix that switches to the first of these dialects; none if there are none."""
    first = next(iter(dialects), None)
    return (Fix(f"Switch to the {first.title} dialect", dialect=first),) if first else ()


def describe_dialects(dialects: Dialect) -> str:
    """These dialects in words, such as "Caffe and MyCaffe". Caffe implies its forks."""
    names = {Dialect.CAFFE: "Caffe", Dialect.FORKS: "forks of Caffe", Dialect.MYCAFFE: "MyCaffe"}
    if Dialect.CAFFE in dialects:
        dialects &= ~Dialect.FORKS
    return " and ".join(names[dialect] for dialect in dialects)
