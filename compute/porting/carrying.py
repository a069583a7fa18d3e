"""The weights that go with the result of a rewrite."""

from collections.abc import Iterator

from compute.weights import StoredBlob, Weights, apply_operations
from compute.weights.matching import matched_blobs, owned_slots, shared_names
from params.net.change import Rewrite
from params.net.snapshot import Snapshot
from params.net.weight_operations import CopyBlobs, KeepLayers
from params.schema.dialect import Dialect


def carry_weights(net: Snapshot, rewrite: Rewrite, weights: Weights) -> Weights:
    """The weights for `net.apply(rewrite)`; the same object if they need no change. Raises EditError.

    This is quick, and checks only what the operations need. `rewrite_model` also checks the result.
    """
    if not isinstance(weights, Weights):
        raise TypeError(f"weights must come from load_weights, not be a {type(weights).__name__}.")
    drops_layers = any(isinstance(operation, KeepLayers) for operation in rewrite.weight_operations)
    carried = apply_operations(
        weights, [*_own_copies(net, weights, drops_layers), *rewrite.weight_operations]
    )
    if drops_layers and (rewrite.dialect or net.dialect) is Dialect.MYCAFFE:
        return apply_operations(carried, list(_in_mycaffe_order(net.apply(rewrite), carried)))
    return carried


def loaded_blobs(net: Snapshot, weights: Weights) -> dict[str, tuple[StoredBlob, ...]]:
    """By layer name, the blobs that each layer would end up with, its own or shared, if it gets them all."""
    matched = matched_blobs(net, weights)
    shared = {
        name: blob
        for index, blobs in matched.items()
        for name, blob in zip(shared_names(net.layers[index], len(blobs)), blobs, strict=True)
        if name
    }
    loaded: dict[str, tuple[StoredBlob, ...]] = {}
    for index, (layer, outcome) in enumerate(zip(net.layers, net.outcomes, strict=True)):
        if own := matched.get(index):
            names = shared_names(layer, len(own))
            loaded[layer.name] = tuple(shared.get(name, blob) for name, blob in zip(names, own, strict=True))
        elif outcome and outcome.weights:
            names = shared_names(layer, len(outcome.weights))
            if all(name in shared for name in names):
                loaded.setdefault(layer.name, tuple(shared[name] for name in names))
    return loaded


def _own_copies(net: Snapshot, weights: Weights, drops_layers: bool) -> Iterator[CopyBlobs]:
    """Store shared blobs with a layer that has only some of them, or whose source may be dropped."""
    omits_shared = any(record.slots for record in weights.records)
    if not (drops_layers or omits_shared):
        return
    places = {blob: (name, slot) for name, blobs in weights.layers.items() for slot, blob in enumerate(blobs)}
    for name, blobs in loaded_blobs(net, weights).items():
        own = weights.layers.get(name, ())
        if len(own) < len(blobs) and (own or drops_layers):
            yield CopyBlobs(name, tuple(places[blob] for blob in blobs))
            places.update({blob: (name, slot) for slot, blob in enumerate(blobs)})


def _in_mycaffe_order(net: Snapshot, weights: Weights) -> Iterator[CopyBlobs | KeepLayers]:
    """MyCaffe ignores names. It takes the stored blobs in the net's order, and each shared one only once."""
    names = []
    owned = owned_slots(net)
    for index, layer in enumerate(net.layers):
        stored = weights.layers.get(layer.name, ())
        if stored and (slots := owned.get(index, range(len(stored)))):
            names.append(layer.name)
            if len(slots) < len(stored):
                yield CopyBlobs(layer.name, tuple((layer.name, slot) for slot in slots))
    yield KeepLayers(tuple(names), in_order=True)
