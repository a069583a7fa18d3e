"""Which layers are in the net, and which layer's top each bottom reads."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from heapq import heappop, heappush
from itertools import compress, count, repeat
from operator import is_not
from types import MappingProxyType
from typing import cast

from params.net.alignment import Alignment
from params.net.layer import Layer
from params.net.layer_index import LayerIndex
from params.net.read_only import ReadOnlyList
from params.net.state import State

Port = tuple[int, int]  # a layer's index, and which of its tops or bottoms
Sources = tuple[Port | None, ...] | None  # for each bottom; None for a layer that is left out
_MAX_BRANCH_LAYERS = 150


class Wiring:
    """The graph of a net in one state: for each bottom of each layer, the top that it reads.

    As in Caffe, a bottom reads the last earlier top of the same name. Layers that the state leaves out have
    no sources. All tables are read-only, since snapshots share a wiring until an edit changes it.
    """

    sources: list[Sources]  # by layer
    missing: list[Port]  # bottoms that nothing has written
    rewritten: list[tuple[Port, Port]]  # tops that are wrongly written again, each with the earlier top

    def __init__(self, layers: Iterable[tuple[int, Layer]], state: State) -> None:
        """Takes layers with their indices, in order."""
        all_sources: list[Sources] = []
        missing: list[Port] = []
        rewritten: list[tuple[Port, Port]] = []
        writers: dict[str, Port] = {}
        reads: dict[Port | None, int] = {}
        for index, layer in layers:
            parameter = layer.parameter
            has_rules = parameter.include or parameter.exclude
            if layer.padding is not None or (has_rules and not state.admits(parameter)):
                all_sources.append(None)
                continue
            bottoms = parameter.bottom
            sources = tuple(map(writers.get, bottoms))
            all_sources.append(sources)
            for source in sources:
                reads[source] = reads.get(source, 0) + 1
            if None in sources:
                missing += [(index, slot) for slot, source in enumerate(sources) if source is None]
            for slot, top in enumerate(parameter.top):
                earlier = writers.get(top)
                # Caffe gives each of several readers its own copy, so none of them works in place.
                if earlier and not (slot < len(bottoms) and sources[slot] == earlier and reads[earlier] == 1):
                    rewritten.append(((index, slot), earlier))
                writers[top] = index, slot
            if parameter.loss_weight:  # a loss counts as a reader
                for slot, weight in enumerate(parameter.loss_weight):
                    reads[index, slot] = int(weight != 0)
        self.sources = ReadOnlyList(all_sources)
        self.missing = ReadOnlyList(missing)
        self.rewritten = ReadOnlyList(rewritten)

    def rewired(
        self, alignment: Alignment, layer_index: LayerIndex, state: State
    ) -> tuple["Wiring", list[int]]:
        """The wiring after an edit, and the layers whose sources may have changed.

        Blobs are wired independently, so only the layers that use a changed layer's blobs are visited.
        """
        old, new = alignment.old_layers, alignment.new_layers
        removed, added = alignment.removed, alignment.added
        if not alignment.renumbers:
            removed = added = [index for index in added if _wiring_key(old[index]) != _wiring_key(new[index])]
            if not added:
                return self, []
        changed = (*(old[index] for index in removed), *(new[index] for index in added))
        blobs = {blob for layer in changed for blob in (*layer.bottoms, *layer.tops)}
        affected = sorted({*added, *(index for blob in blobs for index in layer_index.by_blob.get(blob, ()))})
        part = Wiring(((index, new[index]) for index in affected), state)
        sources = alignment.carried(self.sources)
        # A port of a removed layer gets None for its index, but is among those that are wired afresh.
        moved = cast(Sequence[int], alignment.new_indices)
        if alignment.renumbers:
            _renumber(sources, moved, min(removed[:1] + added[:1]))
        for index, fresh in zip(affected, part.sources, strict=True):
            kept = sources[index] or ()
            sources[index] = fresh and tuple(
                fresh[slot] if blob in blobs else kept[slot] for slot, blob in enumerate(new[index].bottoms)
            )
        missing = sorted(
            [(moved[i], slot) for i, slot in self.missing if old[i].bottoms[slot] not in blobs]
            + [(i, slot) for i, slot in part.missing if new[i].bottoms[slot] in blobs]
        )
        rewritten = sorted(
            [
                ((moved[i], slot), (moved[first], first_slot))
                for (i, slot), (first, first_slot) in self.rewritten
                if old[i].tops[slot] not in blobs
            ]
            + [((i, slot), first) for (i, slot), first in part.rewritten if new[i].tops[slot] in blobs]
        )
        wiring = Wiring((), state)
        wiring.sources = ReadOnlyList(sources)
        wiring.missing = ReadOnlyList(missing)
        wiring.rewritten = ReadOnlyList(rewritten)
        return wiring, affected

    @cached_property
    def active(self) -> list[int]:
        """The layers that are in the net."""
        return ReadOnlyList(compress(count(), map(is_not, self.sources, repeat(None))))

    @cached_property
    def readers(self) -> Mapping[int, tuple[Port, ...]]:
        """For each layer, the bottoms that read one of its tops."""
        readers: dict[int, list[Port]] = {}
        for index, sources in enumerate(self.sources):
            for slot, source in enumerate(sources or ()):
                if source:
                    readers.setdefault(source[0], []).append((index, slot))
        return MappingProxyType({index: tuple(ports) for index, ports in readers.items()})

    def source(self, index: int, slot: int = 0) -> Port | None:
        """The top that one bottom of a layer reads. None if nothing writes it, or there is no such bottom."""
        sources = self.sources[index] or ()
        return sources[slot] if slot < len(sources) else None

    def parents(self, index: int) -> list[int]:
        return [source[0] for source in self.sources[index] or () if source]

    def readers_of(self, top: Port) -> list[Port]:
        return [(i, slot) for i, slot in self.readers.get(top[0], ()) if (self.sources[i] or ())[slot] == top]

    def ancestors(self, *indices: int) -> set[int]:
        """These layers and all the layers that feed them, directly or not."""
        return find_ancestors(indices, self.parents)

    def branch_point(self, first: int, second: int) -> tuple[int | None, list[int]]:
        """The last layer that feeds both of two, if one is near, and the layers on the branches after it."""
        feeds = {first: {first}, second: {second}}  # which of the two each visited layer leads to
        waiting = sorted(-index for index in feeds)  # a heap that gives the latest layer first
        passed: list[int] = []
        while waiting and len(passed) < _MAX_BRANCH_LAYERS:
            index = -heappop(waiting)
            if feeds[index] == {first, second}:
                return index, passed
            passed.append(index)
            for parent in self.parents(index):
                if parent not in feeds:
                    heappush(waiting, -parent)
                feeds.setdefault(parent, set()).update(feeds[index])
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


def _renumber(all_sources: list[Sources], moved: Sequence[int], first: int) -> None:
    """Give the ports in the sources from `first` on the new indices of their layers."""
    for index in range(first, len(all_sources)):
        if not (sources := all_sources[index]):
            continue
        if len(sources) == 1 and (port := sources[0]) and not port[1]:
            all_sources[index] = _first_top_only(moved[port[0]])
        else:
            all_sources[index] = tuple([port and (moved[port[0]], port[1]) for port in sources])


@cache
def _first_top_only(layer: int) -> Sources:
    """The sources of a layer whose only bottom is the first top of `layer`.

    Most layers are like that. All wirings share these tuples, so that an edit need not make thousands.
    """
    return ((layer, 0),)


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
