"""Which layer of one net is which layer of another."""

from collections import Counter, deque
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence

from params.net.layer import Layer
from params.net.snapshot import Snapshot


def match_layers(old: Sequence[Layer], new: Sequence[Layer]) -> dict[int, int]:
    """The old layer for each new one that has a match: by name, and then by its place in the net."""
    matcher = _Matcher(old, new)
    matcher.match_unique_names()
    matcher.match_by(lambda layer: (layer.name, layer.parameter.include, layer.parameter.exclude))
    matcher.match_by(lambda layer: layer.name)
    matcher.match_by(lambda layer: (layer.type_name, layer.bottoms, layer.tops, layer.signature))
    matcher.match_by_bottoms()
    matcher.match_by(lambda layer: (layer.type_name, layer.tops) if layer.tops else None)
    return dict(sorted(matcher.pairs.items()))


def match_layer(old_net: Snapshot, new_net: Snapshot, index: int) -> int | None:
    """The old layer for one new layer, or None if it was added.

    Unlike `match_layers` it does not go through the nets, so it can run on every key. In return it follows
    a rename only while the layer keeps its position.
    """
    old, new = old_net.layers, new_net.layers
    layer = new[index]
    if index < len(old) and old[index] is layer:
        return index
    if namesakes := old_net.contents.layer_index.by_name.get(layer.name):
        rules = layer.parameter.include
        return min(namesakes, key=lambda i: (old[i].parameter.include != rules, abs(i - index)))
    is_renamed = len(old) == len(new) and old[index].bottoms == layer.bottoms
    return index if is_renamed else None


def comparable_layers(layers: Sequence[Layer]) -> list[int]:
    """All but V0's padding layers, which are part of the layers that read them."""
    return [index for index, layer in enumerate(layers) if layer.padding is None]


def _by_unique_name(layers: Sequence[Layer], indices: Collection[int]) -> dict[str, int]:
    names = [layers[index].parameter.name for index in indices]
    counts = Counter(names)
    return {name: index for name, index in zip(names, indices, strict=True) if name and counts[name] == 1}


class _Matcher:
    def __init__(self, old: Sequence[Layer], new: Sequence[Layer]) -> None:
        self._old, self._new = old, new
        self._old_left = dict.fromkeys(comparable_layers(old))
        self._new_left = dict.fromkeys(comparable_layers(new))
        self.pairs: dict[int, int] = {}

    def match_unique_names(self) -> None:
        """Pair the layers whose name each net has once. That is nearly all, so it is done in bulk."""
        old, new = _by_unique_name(self._old, self._old_left), _by_unique_name(self._new, self._new_left)
        self.pairs = {index: old[name] for name, index in new.items() if name in old}
        self._new_left = dict.fromkeys(sorted(self._new_left.keys() - self.pairs.keys()))
        self._old_left = dict.fromkeys(sorted(self._old_left.keys() - set(self.pairs.values())))

    def match_by(self, key: Callable[[Layer], Hashable]) -> None:
        """Pair the layers that are left and have equal keys, in file order."""
        if not (self._old_left and self._new_left):
            return
        waiting = self._left_by(key)
        for index in list(self._new_left):
            if (own := key(self._new[index])) and (candidates := waiting.get(own)):
                self._pair(index, candidates.popleft())

    def match_by_bottoms(self) -> None:
        """Pair layers of one type that read the same blobs, though those blobs may be renamed too."""
        if not (self._old_left and self._new_left):
            return
        alike = self._left_by(lambda layer: (layer.type_name, layer.bottoms, layer.signature))
        same_place = self._left_by(lambda layer: (layer.type_name, layer.bottoms))
        old_names: dict[str, str] = {}
        for index, layer in enumerate(self._new):
            if index in self._new_left:
                place = layer.type_name, tuple(old_names.get(blob, blob) for blob in layer.bottoms)
                found = self._first_left(alike.get((*place, layer.signature)), same_place.get(place))
                if found is not None:
                    self._pair(index, found)
            if index in self.pairs:
                old_names.update(zip(layer.tops, self._old[self.pairs[index]].tops, strict=False))

    def _left_by(self, key: Callable[[Layer], Hashable]) -> dict[Hashable, deque[int]]:
        groups: dict[Hashable, deque[int]] = {}
        for index in self._old_left:
            groups.setdefault(key(self._old[index]), deque()).append(index)
        return groups

    def _first_left(self, *groups: deque[int] | None) -> int | None:
        queues: Iterable[deque[int]] = filter(None, groups)
        for queue in queues:
            while queue:
                if (index := queue.popleft()) in self._old_left:
                    return index
        return None

    def _pair(self, new: int, old: int) -> None:
        self.pairs[new] = old
        del self._new_left[new], self._old_left[old]
