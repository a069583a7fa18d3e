"""Changes to a net's trained weights, as plain data. A `Rewrite` carries them beside its text edits.

Layers are named as in the weights file at that point of the list. `compute.weights.apply_operations`
carries the operations out, and `msgspec.json` stores them, with `WeightOperation` as their type.
"""

from collections.abc import Iterable
from typing import Literal, TypeAlias

from msgspec import Struct

# Where a layer's outputs lie in its first blob: on the first axis, on the last, or, as in a
# Deconvolution, on the second axis within each group.
OutputAxis: TypeAlias = Literal["first", "last", "second"]


class _Tagged(Struct, frozen=True, tag=True, tag_field="kind"):
    pass


class RenameLayer(_Tagged, frozen=True):
    """Store a layer under another name, in place of whatever had that name."""

    old: str
    new: str


class DropLayers(_Tagged, frozen=True):
    """Forget these layers, so that they start from their fillers."""

    names: tuple[str, ...]


class KeepLayers(_Tagged, frozen=True):
    """Drop the weights of all other layers, and store these in this order if `in_order`."""

    names: tuple[str, ...]
    in_order: bool = False  # MyCaffe loads weights by their order, not by name


class CopyBlobs(_Tagged, frozen=True):
    """Give a layer exactly these blobs, each named by a layer and its place among that layer's blobs."""

    layer: str
    sources: tuple[tuple[str, int], ...]


class ReshapeBlobs(_Tagged, frozen=True):
    """Give a layer's blobs these shapes. In them, -1 stands for a size that the values settle."""

    layer: str
    shapes: tuple[tuple[int, ...], ...]


class RewriteCount(_Tagged, frozen=True):
    """Rewrite the third blob of a BatchNorm, the count that its statistics are divided by."""

    layer: str
    per_channel: bool  # MyCaffe stores it once for each channel, and Caffe once
    reset: bool  # make it 1, because the statistics are averages already


class Standardize(_Tagged, frozen=True):
    """A step of a fold: a BatchNorm, with its own scale and shift if it has five blobs."""

    layer: str
    eps: float
    divides_by_count: bool = True


class Multiply(_Tagged, frozen=True):
    """A step of a fold: a layer's factors, then its offsets if it has a second blob."""

    layer: str


class Add(_Tagged, frozen=True):
    """A step of a fold: a layer's offsets."""

    layer: str


FoldStep: TypeAlias = Standardize | Multiply | Add


class FoldInto(_Tagged, frozen=True):
    """Merge the steps into the weights and biases of the layer before them, and drop their layers."""

    layer: str
    steps: tuple[FoldStep, ...]
    outputs: int
    output_axis: OutputAxis = "first"
    group: int = 1


class FoldToScale(_Tagged, frozen=True):
    """Turn the first step's layer into a Scale that does all the steps, and drop the others' layers."""

    steps: tuple[FoldStep, ...]

    @property
    def layer(self) -> str:
        return self.steps[0].layer


class UpgradeFormat(_Tagged, frozen=True):
    """Store V0 and V1 layers and top-level inputs in the modern format."""


WeightOperation: TypeAlias = (
    RenameLayer
    | DropLayers
    | KeepLayers
    | CopyBlobs
    | ReshapeBlobs
    | RewriteCount
    | FoldInto
    | FoldToScale
    | UpgradeFormat
)


def started_afresh(operations: Iterable[WeightOperation]) -> set[str]:
    """The layers whose weights were dropped on purpose."""
    return {name for operation in operations if isinstance(operation, DropLayers) for name in operation.names}
