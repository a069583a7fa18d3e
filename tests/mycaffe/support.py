"""MyCaffe nets of one layer, and the small files of known faults."""

from params.net.snapshot import Snapshot
from tests.params.net.support import layer, source
from tests.shared import DATA


def one_layer(kind, settings, *bottoms, tops=1, **options):
    """A net whose last layer reads Inputs of these shapes, named a, b and so on."""
    names = "abcde"[: len(bottoms)]
    inputs = "".join(source(name, *dims) for name, dims in zip(names, bottoms, strict=True))
    outputs = " ".join(f"out{slot}" for slot in range(tops))
    return Snapshot.parse(inputs + layer(kind, settings, " ".join(names), outputs), "mycaffe", **options)


def case(name, dialect="mycaffe"):
    return Snapshot.open(DATA / "cases" / f"mycaffe_{name}.prototxt", dialect)
