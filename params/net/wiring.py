"""Which layers are in the net, and which layer's top each bottom reads."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from heapq import heappop, heappush

from params.net.layer import Layer
from params.net.layer_index import LayerIndex
from params.net.state import State

Port = tuple[int, int]  # a layer's index, and which of its tops or bottoms
Sources = tuple[Port | None, ...] | None  # for each bottom; None for a layer that is left out


class Wiring:
    def __init__(self, layers: Iterable[tuple[int, Layer]], state: State) -> None:
        """Takes layers with their indices, in order."""
        self.sources: list[Sources] = []  # by layer
        self.missing: list[Port] = []  # bottoms that nothing has written
        self.rewritten: list[tuple[Port, Port]] = []  # tops that are written again, and where they were first
        writers: dict[str, Port] = {}
        reads: dict[Port | None, int] = {}
        for index, layer in layers:
            parameter = layer.parameter
            ruled = parameter.include or parameter.exclude
            if layer.padding is not None or (ruled and not state.admits(parameter)):
                self.sources.append(None)
                continue
            bottoms = parameter.bottom
            sources = tuple(map(writers.get, bottoms))
            self.sources.append(sources)
            for source in sources:
                reads[source] = reads.get(source, 0) + 1
            if None in sources:
                self.missing += [(index, slot) for slot, source in enumerate(sources) if source is None]
            for slot, top in enumerate(parameter.top):
                earlier = writers.get(top)
                # Caffe gives each of several readers its own copy, so none of them works in place.
                if earlier and not (slot < len(bottoms) and sources[slot] == earlier and reads[earlier] == 1):
                    self.rewritten.append(((index, slot), earlier))
                writers[top] = index, slot
            for slot, weight in enumerate(parameter.loss_weight):
                reads[index, slot] = int(weight != 0)

    def rewired(
        self,
        old: Sequence[Layer],
        new: Sequence[Layer],
        changed: Sequence[int],
        layer_index: LayerIndex,
        state: State,
    ) -> tuple["Wiring", list[int]]:
        """The wiring of `new`, and the layers that may read otherwise in it.

        Each blob is wired by itself, so only the users of the changed layers' blobs are gone through.
        """
        changed = [index for index in changed if _wiring_key(old[index]) != _wiring_key(new[index])]
        if not changed:
            return self, []
        blobs = {
            blob for i in changed for layer in (old[i], new[i]) for blob in (*layer.bottoms, *layer.tops)
        }
        by_blob = sorted(
            {*changed, *(index for blob in blobs for index in layer_index.by_blob.get(blob, ()))}
        )
        part, wiring = Wiring(((index, new[index]) for index in by_blob), state), Wiring((), state)
        wiring.sources = self.sources.copy()
        for index, fresh in zip(by_blob, part.sources, strict=True):
            kept = self.sources[index] or ()
            wiring.sources[index] = fresh and tuple(
                fresh[slot] if blob in blobs else kept[slot] for slot, blob in enumerate(new[index].bottoms)
            )
        wiring.missing = sorted(
            [(i, slot) for i, slot in self.missing if old[i].bottoms[slot] not in blobs]
            + [(i, slot) for i, slot in part.missing if new[i].bottoms[slot] in blobs]
        )
        wiring.rewritten = sorted(
            [((i, slot), first) for (i, slot), first in self.rewritten if old[i].tops[slot] not in blobs]
            + [((i, slot), first) for (i, slot), first in part.rewritten if new[i].tops[slot] in blobs]
        )
        return wiring, by_blob

    @cached_property
    def active(self) -> list[int]:
        return [index for index, sources in enumerate(self.sources) if sources is not None]

    @cached_property
    def readers(self) -> dict[int, list[Port]]:
        """For each layer, the bottoms that read one of its tops."""
        readers: dict[int, list[Port]] = {}
        for index, sources in enumerate(self.sources):
            for slot, source in enumerate(sources or ()):
                if source:
                    readers.setdefault(source[0], []).append((index, slot))
        return readers

    def parents(self, index: int) -> list[int]:
        return [source[0] for source in self.sources[index] or () if source]

    def readers_of(self, top: Port) -> list[Port]:
        return [(i, slot) for i, slot in self.readers.get(top[0], ()) if (self.sources[i] or ())[slot] == top]

    def ancestors(self, *indices: int) -> set[int]:
        """These layers and all the layers that feed them, directly or not."""
        return find_ancestors(indices, self.parents)

    def parting(self, first: int, second: int, patience: int = 150) -> tuple[int | None, list[int]]:
        """The last layer that feeds both of two, and the layers on the branches since."""
        sides = {first: 1}
        sides[second] = sides.get(second, 0) | 2
        waiting = sorted(-index for index in sides)
        passed: list[int] = []
        while waiting and len(passed) < patience:
            index = -heappop(waiting)
            if sides[index] == 3:
                return index, passed
            passed.append(index)
            for parent in self.parents(index):
                if parent not in sides:
                    heappush(waiting, -parent)
                sides[parent] = sides.get(parent, 0) | sides[index]
        return None, passed


def find_ancestors(indices: Iterable[int], parents: Callable[[int], Iterable[int]]) -> set[int]:
    """These layers and all that can be reached from them through `parents`."""
    found = set(indices)
    waiting = list(found)
    while waiting:
        for parent in parents(waiting.pop()):
            if parent not in found:
                found.add(parent)
                waiting.append(parent)
    return found


def _wiring_key(layer: Layer) -> Hashable:
    """Equal for layers that wire alike."""
    parameter = layer.parameter
    return (
        parameter.bottom,
        parameter.top,
        parameter.include,
        parameter.exclude,
        parameter.loss_weight,
        layer.padding,
    )
