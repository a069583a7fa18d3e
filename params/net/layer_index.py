"""Indexes over a file's layers, updated by each edit so that no check has to visit every layer."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from itertools import compress
from operator import is_not
from types import MappingProxyType

from params.net.layer import Format, Layer

IndexTable = MappingProxyType[str, tuple[int, ...]]


def changed_indices(old: Sequence[object], new: Sequence[object]) -> list[int] | None:
    """The indices at which two lists hold different objects; None if their lengths differ."""
    return list(compress(range(len(new)), map(is_not, old, new))) if len(old) == len(new) else None


class LayerIndex:
    """Read-only tables from a name, a type or a blob to the indices of its layers, in file order.

    They cover the layers of all phases, or only those at `indices` if that is given.
    """

    def __init__(self, layers: Sequence[Layer], indices: Sequence[int] | None = None) -> None:
        if indices is None:
            indices = range(len(layers))
        names = []
        of_type: dict[str, list[int]] = {}
        by_blob: dict[str, list[int]] = {}
        needs_checks = []
        for index in indices:
            layer = layers[index]
            parameter = layer.parameter
            names.append(parameter.name)
            of_type.setdefault(layer.type_name, []).append(index)
            for blob in {*parameter.bottom, *parameter.top}:
                by_blob.setdefault(blob, []).append(index)
            if (
                layer.findings
                or parameter.include
                or parameter.exclude
                or layer.format is not Format.MODERN
                or (parameter.param and any(spec.name for spec in parameter.param))
            ):
                needs_checks.append(index)
        self.by_name = _index_names(names, indices)
        self.of_type = _read_only(of_type)
        self.by_blob = _read_only(by_blob)  # the layers that read or write each blob
        self.needs_checks = tuple(needs_checks)  # those with findings, rules, shared weights or an old format

    def updated(self, old: Sequence[Layer], new: Sequence[Layer], changed: Sequence[int]) -> "LayerIndex":
        """The index of `new`, which differs from `old` only in the layers `changed`."""
        removed, added, stale = LayerIndex(old, changed), LayerIndex(new, changed), set(changed)

        def merged(indices: Iterable[int], fresh: Iterable[int]) -> tuple[int, ...]:
            return tuple(sorted([*(index for index in indices if index not in stale), *fresh]))

        def updated_table(table: IndexTable, before: IndexTable, after: IndexTable) -> IndexTable:
            if before == after:
                return table
            entries = table.copy()
            for key in {*before, *after}:
                if indices := merged(entries.pop(key, ()), after.get(key, ())):
                    entries[key] = indices
            return MappingProxyType(entries)

        result = copy(self)
        result.by_name = updated_table(self.by_name, removed.by_name, added.by_name)
        result.of_type = updated_table(self.of_type, removed.of_type, added.of_type)
        result.by_blob = updated_table(self.by_blob, removed.by_blob, added.by_blob)
        result.needs_checks = merged(self.needs_checks, added.needs_checks)
        return result


def _index_names(names: list[str], indices: Sequence[int]) -> IndexTable:
    table: dict[str, tuple[int, ...]] = dict(zip(names, zip(indices), strict=True))
    if len(table) < len(names):  # few names are repeated, so only those are gathered in lists
        repeated: dict[str, list[int]] = {}
        for name, index in zip(names, indices, strict=True):
            if index != table[name][0]:
                repeated.setdefault(name, []).append(index)
        table.update({name: (*earlier, *table[name]) for name, earlier in repeated.items()})
    return MappingProxyType(table)


def _read_only(table: Mapping[str, list[int]]) -> IndexTable:
    return MappingProxyType(dict(zip(table, map(tuple, table.values()), strict=True)))
