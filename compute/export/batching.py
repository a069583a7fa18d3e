"""Leaving a graph's batch size open.

The graph is built for two batch sizes. Whatever differs between the two depends on the batch, so exporters
can work with plain numbers.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from compute.engine.dependencies import net_inputs, obstacle
from compute.export.building import NetGraph, refusal
from compute.export.graph import Node, Value, integers
from compute.export.report import Refusal, Remedy
from compute.inputs.sizes import sequence_sizes, shape_at, time_axis
from params.net.shape_context import LayerInference
from params.net.shapes import known
from params.net.snapshot import Snapshot

# The graph's own sizes are those for the first. Both are primes that few nets have as another size.
BUILT_BATCH, _OTHER_BATCH = 11, 17
_FIXED = "it works for one batch size only"
_ADVICE = Remedy("Export it without a dynamic batch.")


@dataclass(frozen=True)
class Batch:
    """Where a net's inputs count the items of a batch."""

    snapshot: Snapshot
    shapes: dict[str, tuple[int, ...]]  # of every input
    axes: dict[str, int]  # for those that have a batch axis
    size: int  # as the net states it

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Batch":
        shapes = {blob: known(shape_at(snapshot, port)) or () for blob, port in net_inputs(snapshot).items()}
        first = next(iter(shapes.values()), ())
        sequence = sequence_sizes(snapshot)
        # A recurrent net's sequences are steps × streams, where the streams are the batch.
        is_recurrent = any(snapshot.layers[index].traits.states for index in snapshot.wiring.active)
        has_streams = is_recurrent and time_axis(snapshot) == 0 and first[:2] == sequence
        size = first[1] if has_streams else next(iter(first), 1)
        axes = {}
        for blob, shape in shapes.items():
            if has_streams and shape[1:2] == (size,) and (shape[:2] == sequence or len(shape) == 3):
                axes[blob] = 1
            elif shape[:1] == (size,):
                axes[blob] = 0
        return cls(snapshot, shapes, axes, size)

    def resized(self, size: int) -> Snapshot:
        """The net with a batch of this size."""
        if size == self.size:
            return self.snapshot
        shapes = {
            blob: (*self.shapes[blob][:axis], size, *self.shapes[blob][axis + 1 :])
            for blob, axis in self.axes.items()
        }
        return self.snapshot.viewed(shapes={**self.snapshot.shapes, **shapes})


def build_for_any_batch(batch: Batch, build: Callable[[Snapshot], NetGraph]) -> NetGraph:
    """Raises ComputeError, naming the first layer that ties the net to one batch size."""
    if not batch.axes:
        raise Refusal("The net has no input with a batch axis.", None, _ADVICE)
    net, other = (build(_checked(batch, size)) for size in (BUILT_BATCH, _OTHER_BATCH))
    for value, twin in zip(net.graph.inputs, other.graph.inputs, strict=True):
        _record_growth(value, twin)
    for node, twin_node in zip_longest(net.graph.nodes, other.graph.nodes):
        if not (node and twin_node and _generalize(node, twin_node)):
            index = min(each.layer for each in (node, twin_node) if each)
            raise refusal(batch.snapshot, index, _FIXED, _ADVICE)
    return net


def _checked(batch: Batch, size: int) -> Snapshot:
    snapshot = batch.resized(size)
    for index in snapshot.wiring.active:
        layer = snapshot.layers[index]
        outcome, stated = snapshot.outcomes[index], batch.snapshot.outcomes[index]
        if outcome and stated and layer.bottoms:
            if reason := obstacle(layer, outcome):
                raise refusal(snapshot, index, f"with a batch of {size}, {reason}", _ADVICE)
            if outcome.weights != stated.weights:
                raise refusal(snapshot, index, "the size of its weights depends on the batch", _ADVICE)
            if layer.traits.keeps_values and _hides_batch(outcome, stated):
                raise refusal(snapshot, index, "its shape states the batch size", _ADVICE)
    return snapshot


def _hides_batch(outcome: LayerInference, stated: LayerInference) -> bool:
    """Whether a reshaping layer pours a larger batch into one item, as `dim: 1 dim: -1` does."""
    bottom, top, old_bottom, old_top = outcome.bottoms[0], outcome.tops[0], stated.bottoms[0], stated.tops[0]
    if not (bottom and top and old_bottom and old_top) or bottom[0] == old_bottom[0]:
        return False
    return old_top[0] == old_bottom[0] and top[0] == old_top[0]


def _generalize(node: Node, twin: Node) -> bool:
    """Make a node fit any batch, given the same node for another batch size. Returns whether it can."""
    if (node.operator, node.layer, len(node.inputs)) != (twin.operator, twin.layer, len(twin.inputs)):
        return False
    # A subgraph is built without regard to the batch.
    if any(twin.attributes.get(key) != value for key, value in node.attributes.items() if key != "body"):
        return False
    if not all(map(_record_growth, node.outputs, twin.outputs)):
        return False
    if node.operator == "Reshape":
        return _open_reshape(node)
    return all(map(_same_constant, node.inputs, twin.inputs))


def _same_constant(value: Value | None, twin: Value | None) -> bool:
    if value is None or twin is None or value.array is None or twin.array is None:
        return True
    first, second = value.array, twin.array
    # Large weights are views of the same memory, and need not be read.
    return first.__array_interface__ == second.__array_interface__ or np.array_equal(first, second, True)


def _record_growth(value: Value, twin: Value) -> bool:
    if value.ndim != twin.ndim:
        return False
    gaps = [(other or 0) - (size or 0) for size, other in zip(value.dims, twin.dims, strict=True)]
    value.per_item = tuple(gap // (_OTHER_BATCH - BUILT_BATCH) for gap in gaps)
    return not any(gap % (_OTHER_BATCH - BUILT_BATCH) for gap in gaps)


def _open_reshape(node: Node) -> bool:
    """In a Reshape's sizes, 0 copies the input's size and −1 takes what is left."""
    source, result = node.inputs[0], node.outputs[0]
    assert source is not None
    before = list(zip(source.dims, source.per_item, strict=False))
    sizes = list(result.shape)
    for axis, growth in enumerate(result.per_item):
        if growth:
            sizes[axis] = 0 if before[axis : axis + 1] == [(sizes[axis], growth)] else -1
    node.inputs[1] = result.graph.value(integers(sizes))
    return sizes.count(-1) <= 1


def sizes_at(value: Value, batch: int | None) -> list[int | str | None]:
    """A value's sizes for a batch of this size; with None, as formulas such as `batch` and `200*batch`."""
    sizes: list[int | str | None] = []
    for size, growth in zip_longest(value.dims, value.per_item):
        if size is None or not growth:
            sizes.append(size)
            continue
        rest = size - growth * BUILT_BATCH
        if batch is not None:
            sizes.append(growth * batch + rest)
            continue
        multiple = "batch" if growth == 1 else f"{growth}*batch"
        sizes.append(f"{multiple}{rest:+}" if rest else multiple)
    return sizes
