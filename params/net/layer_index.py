"""Indexes over a file's layers, updated by each edit so that no check has to visit every layer."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from itertools import compress, count, filterfalse
from operator import is_not

from params.net.layer import Format, Layer

_MAX_UPDATED_SHARE = 0.5  # if more of the layers come or go, indexing them all afresh is quicker


def changed_indices(old: Sequence[object], new: Sequence[object]) -> list[int] | None:
    """The indices at which two lists hold different objects; None if their lengths differ."""
    if old is new:
        return []
    return list(compress(range(len(new)), map(is_not, old, new))) if len(old) == len(new) else None


def differing_span(old: Sequence[object], new: Sequence[object]) -> tuple[int, int, int]:
    """What is left of two lists without the objects that both start and end with: its start, and each end."""
    shortest = min(len(old), len(new))
    head = next(compress(count(), map(is_not, old, new)), shortest)
    tail = next(compress(count(), map(is_not, reversed(old), reversed(new))), shortest)
    tail = min(tail, shortest - head)
    return head, len(old) - tail, len(new) - tail


class IndexTable(Mapping[str, tuple[int, ...]]):
    """A read-only table from a key to the indices of its layers, in file order.

    It holds the layers themselves and numbers them on demand, so an insertion leaves its entries as they are.
    """

    def __init__(self, layers: dict[str, Sequence[Layer]], positions: Mapping[Layer, int]) -> None:
        self._layers = layers
        self._positions = positions
        self._numbered: dict[str, tuple[int, ...]] = {}

    def __getitem__(self, key: str) -> tuple[int, ...]:
        if (indices := self._numbered.get(key)) is None:
            indices = self._numbered[key] = tuple(map(self._positions.__getitem__, self._layers[key]))
        return indices

    def __contains__(self, key: object) -> bool:
        return key in self._layers

    def __iter__(self) -> Iterator[str]:
        return iter(self._layers)

    def __len__(self) -> int:
        return len(self._layers)

    @cached_property
    def shared_keys(self) -> tuple[str, ...]:
        """The keys that have several layers."""
        return tuple([key for key, layers in self._layers.items() if len(layers) > 1])

    def updated(
        self, removed: "IndexTable", added: "IndexTable", positions: Mapping[Layer, int]
    ) -> "IndexTable":
        """This table without the layers of one and with those of another, numbered by `positions`."""
        table = self._layers.copy()
        for key in {*removed, *added}:
            if layers := _merged(table.pop(key, ()), added._layers.get(key, ()), positions):
                table[key] = layers
        return IndexTable(table, positions)


class LayerIndex:
    """Tables from a name, a type or a blob to the indices of its layers. They cover all phases."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        names = []
        of_type: dict[str, list[Layer]] = {}
        by_blob: dict[str, list[Layer]] = {}
        needs_checks = []
        for index, layer in enumerate(layers):
            parameter = layer.parameter
            names.append(parameter.name)
            of_type.setdefault(layer.type_name, []).append(layer)
            for blob in {*parameter.bottom, *parameter.top}:
                by_blob.setdefault(blob, []).append(layer)
            if (
                layer.findings
                or parameter.include
                or parameter.exclude
                or layer.format is not Format.MODERN
                or (parameter.param and any(spec.name for spec in parameter.param))
            ):
                needs_checks.append(index)
        self._layers = layers
        self._positions = _positions(layers)
        self.by_name = IndexTable(_by_name(names, layers), self._positions)
        self.of_type = IndexTable(dict(of_type), self._positions)
        self.by_blob = IndexTable(dict(by_blob), self._positions)  # the layers that read or write each blob
        self.needs_checks = tuple(needs_checks)  # those with findings, rules, shared weights or an old format

    @property
    def positions(self) -> Mapping[Layer, int]:
        """The index of each layer."""
        return self._positions

    def updated(self, layers: Sequence[Layer]) -> "LayerIndex":
        """The index of an edited version of these layers."""
        before, after = self._layers, layers  # those that may differ
        if (changed := changed_indices(before, after)) is None:
            start, old_end, new_end = differing_span(before, after)
            before, after = before[start:old_end], after[start:new_end]
            positions = _positions(layers)
        else:
            before, after = [before[i] for i in changed], [after[i] for i in changed]
            positions = self._positions.copy()
            for layer in before:
                del positions[layer]
            positions.update(zip(after, changed, strict=True))
        gone = list(filterfalse(positions.__contains__, before))
        new = list(filterfalse(self._positions.__contains__, after))
        if len(gone) + len(new) > _MAX_UPDATED_SHARE * len(layers):
            return LayerIndex(layers)
        removed, added = LayerIndex(gone), LayerIndex(new)
        result = copy(self)
        result._layers, result._positions = layers, positions
        result.by_name = self.by_name.updated(removed.by_name, added.by_name, positions)
        result.of_type = self.of_type.updated(removed.of_type, added.of_type, positions)
        result.by_blob = self.by_blob.updated(removed.by_blob, added.by_blob, positions)
        checked = _merged(
            map(self._layers.__getitem__, self.needs_checks),
            map(new.__getitem__, added.needs_checks),
            positions,
        )
        result.needs_checks = tuple(map(positions.__getitem__, checked))
        return result


def _positions(layers: Sequence[Layer]) -> dict[Layer, int]:
    return dict(zip(layers, range(len(layers)), strict=True))


def _merged(old: Iterable[Layer], added: Iterable[Layer], positions: Mapping[Layer, int]) -> list[Layer]:
    """Those of `old` that still have a position, and `added`, in file order."""
    return sorted([*filter(positions.__contains__, old), *added], key=positions.__getitem__)


def _by_name(names: list[str], layers: Sequence[Layer]) -> dict[str, Sequence[Layer]]:
    table: dict[str, Sequence[Layer]] = dict(zip(names, zip(layers), strict=True))
    if len(table) < len(names):  # few names are repeated, so only those are gathered in lists
        repeated: dict[str, list[Layer]] = {}
        for name, layer in zip(names, layers, strict=True):
            if layer is not table[name][0]:
                repeated.setdefault(name, []).append(layer)
        table.update({name: (*earlier, *table[name]) for name, earlier in repeated.items()})
    return table
