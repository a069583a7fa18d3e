"""Carrying out the operations of `params.net.weight_operations` on loaded weights."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from typing import assert_never

import numpy as np

from compute.weights.folding import folded_into, folded_to_scale
from compute.weights.stored import StoredBlob, StoredLayer, Weights, blob_of
from compute.weights.upgrading import upgraded
from params.net.weight_operations import (
    CopyBlobs,
    DropLayers,
    FoldInto,
    FoldToScale,
    KeepLayers,
    RenameLayer,
    ReshapeBlobs,
    RewriteCount,
    UpgradeFormat,
    WeightOperation,
)
from params.syntax.patch import EditError

_LayerOperation = CopyBlobs | ReshapeBlobs | RewriteCount | FoldInto | FoldToScale


def apply_operations(weights: Weights, operations: Iterable[WeightOperation]) -> Weights:
    """New weights, whose `operations` end with those that changed something; the same object if none did.

    The given weights stay as they are, so undoing is going back to them. Raises EditError if the weights
    lack what an operation needs.
    """
    try:
        # A fold has an operation for every few layers, so such runs share one pass over the file.
        for on_one_layer, run in groupby(operations, lambda step: isinstance(step, _LayerOperation)):
            if on_one_layer:
                weights = _change_layers(weights, [step for step in run if isinstance(step, _LayerOperation)])
                continue
            for operation in run:
                assert not isinstance(operation, _LayerOperation)
                changed = _change_file(weights, operation)
                if (changed.records, changed.net_settings) != (weights.records, weights.net_settings):
                    weights = changed.noting([operation], weights)
    except ValueError as error:
        raise EditError(f"{weights.source} cannot follow this change: {error}.") from error
    return weights


def _change_file(
    weights: Weights, operation: RenameLayer | DropLayers | KeepLayers | UpgradeFormat
) -> Weights:
    records = weights.records
    match operation:
        case RenameLayer(old, new):
            if old == new or all(record.name != old for record in records):
                return weights
            others = (record for record in records if record.name != new)
            return weights.with_records(replace(r, name=new) if r.name == old else r for r in others)
        case DropLayers(names):
            dropped = set(names)
            return weights.with_records(record for record in records if record.name not in dropped)
        case KeepLayers(names, in_order):
            places = {name: place for place, name in enumerate(dict.fromkeys(names))}
            kept = _needed(records, places.keys())
            if in_order:
                kept = sorted((r for r in kept if r.name in places), key=lambda r: places[r.name])
            return weights.with_records(kept)
        case UpgradeFormat():
            return upgraded(weights)
    assert_never(operation)


def _needed(records: tuple[StoredLayer, ...], names: Iterable[str]) -> list[StoredLayer]:
    """The named layers, and those without weights that feed them in the file's own net.

    A snapshot's Split layers keep that net wired, and its data layer tells how images were prepared.
    """
    wanted, read, kept = set(names), set[bytes](), []
    for record in reversed(records):
        fields = record.fields()
        if record.name in wanted or (not record.blobs and not read.isdisjoint(fields.strings("top"))):
            kept.append(record)
            read.update(fields.strings("bottom"))
    return kept[::-1]


def _change_layers(weights: Weights, operations: list[_LayerOperation]) -> Weights:
    layers = {record.name: record for record in weights.records if record.blobs}
    changed: dict[str, StoredLayer | None] = {}  # None for a layer that is gone
    done = []
    for operation in operations:
        if (record := _changed_layer(operation, layers)) is None:
            continue
        if isinstance(operation, FoldInto | FoldToScale):
            for step in operation.steps:
                changed[step.layer] = None
        layers[record.name] = changed[record.name] = record
        done.append(operation)
    if not done:
        return weights
    names = {record.name for record in weights.records}
    records = [changed.get(record.name, record) for record in weights.records]
    records += (record for name, record in changed.items() if name not in names)
    return weights.with_records(record for record in records if record).noting(done, weights)


def _changed_layer(operation: _LayerOperation, layers: dict[str, StoredLayer]) -> StoredLayer | None:
    """None if there is nothing to change. Only a fold insists on its layers being there."""
    if isinstance(operation, FoldInto):
        return folded_into(operation, layers)
    if isinstance(operation, FoldToScale):
        return folded_to_scale(operation, layers)
    record = layers.get(operation.layer, StoredLayer(operation.layer, ()))
    blobs = record.blobs
    match operation:
        case CopyBlobs(_, sources):
            if all(name in layers and slot < len(layers[name].blobs) for name, slot in sources):
                blobs = tuple(layers[name].blobs[slot] for name, slot in sources)
                if not record.blobs:
                    record = replace(record, format=layers[sources[0][0]].format)
        case ReshapeBlobs(_, shapes) if len(shapes) == len(blobs):
            blobs = tuple(map(_reshaped, blobs, shapes))
        case RewriteCount(_, per_channel, reset) if len(blobs) > 2 and blobs[2].values.size:
            count = np.full(
                blobs[0].values.size if per_channel else 1, 1 if reset else blobs[2].exact.flat[0]
            )
            if not np.array_equal(count, blobs[2].exact):
                blobs = (*blobs[:2], blob_of(count.astype(blobs[2].exact.dtype)), *blobs[3:])
    return None if blobs == record.blobs else replace(record, blobs=blobs, slots=None)


def _reshaped(blob: StoredBlob, shape: tuple[int, ...]) -> StoredBlob:
    """Only axes of size 1 come or go. Any other blob stays as it is, and is then found not to fit."""
    try:
        array = blob.exact.reshape(shape)
    except ValueError:
        return blob
    if array.shape == blob.values.shape or array.squeeze().shape != blob.values.squeeze().shape:
        return blob
    return blob_of(array)
