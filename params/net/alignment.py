"""Matching the layers of two versions of a file, so that what is known of one carries over to the other."""

from collections.abc import Iterable, Sequence
from typing import TypeVar
from weakref import WeakKeyDictionary

from params.net.layer_index import changed_indices, differing_span
from params.net.parsed_net import ParsedNet

T = TypeVar("T")
_MAX_CHANGED_LAYERS = 1000


class Alignment:
    """Which layers an edit removed and added, and where the others have moved. A changed layer is both.

    While the number of layers stays the same, they are matched by index, and none has moved.
    """

    removed: list[int]  # indices in the old version
    added: list[int]  # indices in the new version

    def __init__(self, old: ParsedNet, new: ParsedNet) -> None:
        self.old_layers, self.new_layers = old.layers, new.layers
        changed = changed_indices(old.layers, new.layers)
        self.renumbers = changed is None
        # For each old layer, its new index; None if it is gone.
        self.new_indices: Sequence[int | None] = range(len(old.layers))
        if changed is not None:
            self.removed = self.added = changed
            return
        start, old_end, new_end = self._span = differing_span(old.layers, new.layers)
        moved = list(map(new.positions.get, old.layers[start:old_end]))
        self._old_indices = list(map(old.positions.get, new.layers[start:new_end]))  # in the span
        self.new_indices = [*range(start), *moved, *range(new_end, len(new.layers))]
        self.removed, self.added = _unmatched(moved, start), _unmatched(self._old_indices, start)

    @property
    def is_sweeping(self) -> bool:
        """Whether layers have moved, and so many have come or gone that starting afresh is quicker."""
        return self.renumbers and len(self.removed) + len(self.added) > _MAX_CHANGED_LAYERS

    def carried(self, values: Sequence[T | None]) -> list[T | None]:
        """Values by old index, as a list by new index. A layer that has no old index gets None."""
        if not self.renumbers:
            return list(values)
        start, old_end, _ = self._span
        middle = [None if index is None else values[index] for index in self._old_indices]
        return [*values[:start], *middle, *values[old_end:]]

    def moved(self, indices: Iterable[int]) -> list[int]:
        """The new indices of those old layers that are still there."""
        return [new for old in indices if (new := self.new_indices[old]) is not None]


_LAST: WeakKeyDictionary[ParsedNet, Alignment] = WeakKeyDictionary()  # by the new version


def aligned(old: ParsedNet, new: ParsedNet) -> Alignment:
    """The alignment of two versions. All who follow the same edit share one."""
    alignment = _LAST.get(new)
    if alignment is None or alignment.old_layers is not old.layers:
        alignment = _LAST[new] = Alignment(old, new)
    return alignment


def _unmatched(indices: Sequence[int | None], start: int) -> list[int]:
    return [place for place, index in enumerate(indices, start) if index is None]
