"""The operations on trained weights that follow from comparing a net before and after a rewrite."""

from collections.abc import Iterator

from params.net.layer import Format
from params.net.rules.normalization import BATCH_NORM_STATISTICS, holds_averages, scales_and_shifts
from params.net.snapshot import Snapshot
from params.net.weight_operations import (
    CopyBlobs,
    KeepLayers,
    ReshapeBlobs,
    RewriteCount,
    UpgradeFormat,
    WeightOperation,
)
from params.schema.declarations.normalization import BatchNormParameter
from params.schema.dialect import Dialect


def keeping_used_weights(before: Snapshot, after: Snapshot) -> list[WeightOperation]:
    """Drop the weights that no layer of `after` uses, and upgrade the rest if its text was upgraded."""
    keep = KeepLayers(tuple(layer.name for layer in after.layers))
    return [UpgradeFormat(), keep] if _has_old_layers(before) and not _has_old_layers(after) else [keep]


def converting_weights(before: Snapshot, after: Snapshot) -> list[WeightOperation]:
    """What makes the weights of a net fit its translation to another dialect."""
    operations = list(_converting_statistics(before, after))
    if Dialect.MYCAFFE not in (before.dialect, after.dialect):
        return operations
    return [UpgradeFormat(), *operations, *_exact_shapes(after), *keeping_used_weights(after, after)]


def _converting_statistics(before: Snapshot, after: Snapshot) -> Iterator[WeightOperation]:
    to_mycaffe = after.dialect is Dialect.MYCAFFE
    places = after.contents.layer_index.by_name
    for layer in {layer.name: layer for layer in before.layers if layer.traits.holds_statistics}.values():
        settings = layer.settings(BatchNormParameter)
        if scales_and_shifts(settings, before.dialect):
            for place in places[layer.name]:  # the added Scale follows it, in each phase
                yield CopyBlobs(after.layers[place + 1].name, ((layer.name, 3), (layer.name, 4)))
            yield CopyBlobs(layer.name, tuple((layer.name, slot) for slot in range(BATCH_NORM_STATISTICS)))
        yield RewriteCount(layer.name, per_channel=to_mycaffe, reset=holds_averages(settings, before.dialect))


def _exact_shapes(net: Snapshot) -> Iterator[ReshapeBlobs]:
    """MyCaffe adds axes of size 1 to many blobs, and old files to all. Caffe then refuses the former."""
    for layer, outcome in zip(net.layers, net.outcomes, strict=True):
        if outcome and outcome.weights and None not in outcome.weights:
            shapes = tuple(tuple(size or -1 for size in shape or ()) for shape in outcome.weights)
            yield ReshapeBlobs(layer.name, shapes)


def _has_old_layers(snapshot: Snapshot) -> bool:
    return any(layer.format in (Format.V0, Format.V1) for layer in snapshot.layers)
