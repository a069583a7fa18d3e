"""Which stored blobs each layer gets, by name and shape, as Caffe does when it loads them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

from compute.weights.stored import StoredBlob, Weights
from params.net.layer import Layer
from params.net.shape_context import LayerInference
from params.net.shapes import Shape, format_shape
from params.net.snapshot import Snapshot
from params.schema.dialect import Dialect
from params.wording import counted

_ORDINALS = dict(enumerate(("first", "second", "third", "fourth", "fifth")))
_Blobs = tuple[StoredBlob, ...]


def shape_mismatch(stored: Sequence[StoredBlob], wanted: Sequence[Shape], dialect: Dialect) -> str:
    """Why the framework would refuse these blobs for a layer; empty if it would load them."""
    if wanted and not stored:
        return f"it needs {counted(len(wanted), 'learned blob')}, but the stored layer of that name has none"
    if stored and not wanted:
        return f"it learns nothing, but the stored layer of that name has {counted(len(stored), 'blob')}"
    if len(stored) != len(wanted):
        return f"its learned blobs number {len(wanted)}, but the stored ones {len(stored)}"
    for slot, (blob, shape) in enumerate(zip(stored, wanted, strict=True)):
        if not blob.fits(shape, dialect):
            found = format_shape(blob.values.shape)
            which = _ORDINALS.get(slot, "later")
            return f"its {which} learned blob is {format_shape(shape)}, but the stored one is {found}"
    return ""


def stored_for(layer: Layer, outcome: LayerInference, weights: Weights) -> _Blobs | None:
    """The blobs that are stored under a layer's name; None if the framework would pass the layer over."""
    # A file can hold a name both with and without blobs, and then each must fit.
    if layer.name in weights.layers_without_blobs and outcome.weights:
        return ()
    return weights.layers.get(layer.name)


def matched_blobs(snapshot: Snapshot, weights: Weights) -> Mapping[int, _Blobs]:
    """By layer index, the blobs that the framework would load: none, where the stored layer has none.

    Of several layers with one name, only the first is loaded. Each layer is looked up when it is asked for.
    """
    return _MatchedBlobs(snapshot, weights)


class _MatchedBlobs(Mapping[int, _Blobs]):
    def __init__(self, snapshot: Snapshot, weights: Weights) -> None:
        self._snapshot, self._weights = snapshot, weights
        self._layers, self._outcomes = snapshot.layers, snapshot.outcomes

    def __getitem__(self, index: int) -> _Blobs:
        blobs: _Blobs | None = self.get(index)
        if blobs is None:
            raise KeyError(index)
        return blobs

    def get(self, index: int, default: Any = None) -> Any:  # each edit asks for every layer
        blobs = self._own(index)
        return default if blobs is None else self._with_omitted.get(index, blobs)

    def __iter__(self) -> Iterator[int]:
        return (index for index in range(len(self._layers)) if self._own(index) is not None)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _own(self, index: int) -> _Blobs | None:
        outcome = self._outcomes[index]
        if outcome is None or index in self._later_namesakes:
            return None
        return stored_for(self._layers[index], outcome, self._weights)

    @cached_property
    def _later_namesakes(self) -> set[int]:
        by_name = self._snapshot.contents.layer_index.by_name
        groups = ([i for i in by_name[name] if self._outcomes[i]] for name in by_name.shared_keys)
        return {index for group in groups for index in group[1:]}

    @cached_property
    def _with_omitted(self) -> dict[int, _Blobs]:
        """HDF5 files and MyCaffe store a shared blob only with the first layer that has it."""
        snapshot = self._snapshot
        if not (sharers := snapshot.contents.layer_index.sharing_blobs):
            return {}
        slots = {record.name: record.slots for record in self._weights.records if record.slots}
        if not slots and snapshot.dialect is not Dialect.MYCAFFE:
            return {}
        owned = _owned_slots(snapshot, sharers)
        shared: dict[str, StoredBlob] = {}
        completed = {}
        for index in sharers:
            layer, outcome = self._layers[index], self._outcomes[index]
            if outcome is None or (blobs := self._own(index)) is None:
                continue
            places = slots.get(layer.name) or owned.get(index, ())
            held = dict(zip(places, blobs, strict=True) if len(places) == len(blobs) else enumerate(blobs))
            for slot, name in enumerate(shared_names(layer, len(outcome.weights or ()))):
                if name and slot in held:
                    shared.setdefault(name, held[slot])
                elif name in shared:
                    held[slot] = shared[name]
            completed[index] = tuple(held[slot] for slot in sorted(held))
        return completed


def owned_slots(snapshot: Snapshot) -> dict[int, tuple[int, ...]]:
    """By the index of each layer that learns, those of its blobs that it shares with no earlier layer."""
    return _owned_slots(snapshot, range(len(snapshot.layers)))


def _owned_slots(snapshot: Snapshot, indices: Iterable[int]) -> dict[int, tuple[int, ...]]:
    owned: dict[int, tuple[int, ...]] = {}
    seen: set[str] = set()
    for index in indices:
        if (outcome := snapshot.outcomes[index]) and outcome.weights:
            names = shared_names(snapshot.layers[index], len(outcome.weights))
            owned[index] = tuple(slot for slot, name in enumerate(names) if name not in seen)
            seen.update(filter(None, names))
    return owned


def shared_names(layer: Layer, blobs: int) -> list[str]:
    """For each learned blob, the name under which it is shared, or an empty one."""
    names = [spec.name for spec in layer.parameter.param[:blobs]]
    return names + [""] * (blobs - len(names))
