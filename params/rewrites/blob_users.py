"""Which layers write a blob and which read it. All of these go by name, and so cover every phase."""

from collections.abc import Container

from params.net.layer import Layer
from params.net.snapshot import Snapshot
from params.rewrites.layer_editor import START


def users_of(snapshot: Snapshot, blob: str) -> tuple[int, ...]:
    """The layers that read or write a blob."""
    return snapshot.contents.layer_index.by_blob.get(blob, ())


def last_writer(snapshot: Snapshot, blob: str) -> int:
    """The index of the last layer that writes `blob`. START if there is none."""
    users = reversed(users_of(snapshot, blob))
    return next((index for index in users if blob in snapshot.layers[index].tops), START)


def first_writers(snapshot: Snapshot, blob: str) -> list[int]:
    """The layers that make a blob, rather than work on it in place. Each phase may have its own."""
    return [index for index in users_of(snapshot, blob) if blob not in snapshot.layers[index].bottoms]


def other_reader(snapshot: Snapshot, index: int, blob: str, ignoring: Container[int] = ()) -> str:
    """What else needs the value of `blob` that this layer reads, so that it must not be overwritten.

    It is a layer's name or some other words for a message, and empty if nothing else needs the value.
    """
    return _reader_by_name(snapshot, index, blob, ignoring) or _reader_of_memory(snapshot, blob, ignoring)


def is_needed_elsewhere(snapshot: Snapshot, writer: int, blob: str) -> bool:
    """Whether overwriting a layer's top would change more than what the top's own readers get."""
    return _is_weighted(snapshot.layers[writer], blob) or bool(_reader_of_memory(snapshot, blob, ()))


def _reader_by_name(snapshot: Snapshot, index: int, blob: str, ignoring: Container[int]) -> str:
    layers = snapshot.layers
    users = [user for user in users_of(snapshot, blob) if user != index and user not in ignoring]
    writer = max((user for user in users if user < index and blob in layers[user].tops), default=START)
    if writer != START and _is_weighted(layers[writer], blob):
        return "the loss"
    readers = (layers[user] for user in users if user > writer and blob in layers[user].bottoms)
    return next((reader.name or "another layer" for reader in readers), "")


def _reader_of_memory(snapshot: Snapshot, blob: str, ignoring: Container[int]) -> str:
    """What reads the same memory under another name: a Flatten's top is no copy of its bottom."""
    blobs = [blob]
    for alias in blobs:
        for index in first_writers(snapshot, alias):
            layer = snapshot.layers[index]
            if index in ignoring or not _shares_memory(layer):
                continue
            for name in (*layer.bottoms, *(top for top in layer.tops if top != alias)):
                if reader := _reader_by_name(snapshot, index, name, ignoring):
                    return reader
            if layer.bottoms[0] not in blobs:
                blobs.append(layer.bottoms[0])
    return ""


def _shares_memory(layer: Layer) -> bool:
    holds_whole_bottom = len(layer.tops) == 1 or layer.traits.copies_bottom
    return layer.traits.shares_memory and len(layer.bottoms) == 1 and holds_whole_bottom


def _is_weighted(layer: Layer, top: str) -> bool:
    weights = zip(layer.tops, layer.parameter.loss_weight, strict=False)
    return any(weight for name, weight in weights if name == top)
