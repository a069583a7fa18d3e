"""The operations on trained weights that follow from comparing a net before and after a rewrite."""

from params.net.layer import Format
from params.net.snapshot import Snapshot
from params.net.weight_operations import KeepLayers, UpgradeFormat, WeightOperation


def keeping_used_weights(before: Snapshot, after: Snapshot) -> list[WeightOperation]:
    """Drop the weights that no layer of `after` uses, and upgrade the rest if its text was upgraded."""
    keep = KeepLayers(tuple(layer.name for layer in after.layers))
    return [UpgradeFormat(), keep] if _has_old_layers(before) and not _has_old_layers(after) else [keep]


def _has_old_layers(snapshot: Snapshot) -> bool:
    return any(layer.format in (Format.V0, Format.V1) for layer in snapshot.layers)
