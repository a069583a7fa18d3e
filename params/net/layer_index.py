"""Indexes over a file's layers, updated by each edit so that no check has to visit every layer."""

from bisect import insort
from collections.abc import Callable, Iterator, KeysView, Mapping, Sequence
from copy import copy
from itertools import compress, count, filterfalse
from operator import is_not

from params.net.layer import Format, Layer
from params.schema.layer_type import LayerType

_MAX_OUTDATED = 8  # layers that a shared index may hold in earlier versions, which each edit compares again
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

    def __init__(
        self,
        layers: dict[str, Sequence[Layer]],
        positions: Mapping[Layer, int],
        shared_keys: frozenset[str] | None = None,
    ) -> None:
        if shared_keys is None:
            shared_keys = frozenset([key for key, own in layers.items() if len(own) > 1])
        self.shared_keys = shared_keys  # those that have several layers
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

    def keys(self) -> KeysView[str]:
        return self._layers.keys()  # much quicker in set operations than the view that Mapping gives

    def first_layer(self, key: str) -> Layer:
        return self._layers[key][0]

    def updated(
        self, removed: "IndexTable", added: "IndexTable", positions: Mapping[Layer, int]
    ) -> "IndexTable":
        """This table without the layers of one and with those of another, numbered by `positions`."""
        table = self._layers.copy()
        touched = {*removed, *added}
        for key in touched:
            old = table.pop(key, ())
            layers = list(filter(positions.__contains__, old) if key in removed else old)
            for layer in added._layers.get(key, ()):
                insort(layers, layer, key=positions.__getitem__)
            if layers:
                table[key] = layers
        shared = [key for key in touched if len(table.get(key, ())) > 1]
        return IndexTable(table, positions, (self.shared_keys - touched).union(shared))


class LayerIndex:
    """Tables from a name, a type or a blob to the indices of its layers. They cover all phases.

    Versions of a file share one while their layers differ only in settings that it does not list.
    """

    def __init__(self, layers: Sequence[Layer]) -> None:
        names = []
        of_type: dict[str, list[Layer]] = {}
        by_blob: dict[str, list[Layer]] = {}
        by_param: dict[str, list[Layer]] = {}
        unusual: dict[str, list[Layer]] = {"findings": [], "rules": [], "old": [], "named blobs": []}
        for layer in layers:
            parameter = layer.parameter
            names.append(parameter.name)
            of_type.setdefault(layer.type_name, []).append(layer)
            for blob in {*parameter.bottom, *parameter.top}:
                by_blob.setdefault(blob, []).append(layer)
            if layer.findings:
                unusual["findings"].append(layer)
            if parameter.include or parameter.exclude:
                unusual["rules"].append(layer)
            if layer.format is not Format.MODERN:
                unusual["old"].append(layer)
            if parameter.param and (blob_names := [spec.name for spec in parameter.param if spec.name]):
                unusual["named blobs"].append(layer)
                for name in blob_names:
                    by_param.setdefault(name, []).append(layer)
        self._layers = layers
        self._positions = _positions(layers)
        self.by_name = IndexTable(_by_name(names, layers), self._positions)
        self.of_type = IndexTable(dict(of_type), self._positions)
        self.by_blob = IndexTable(dict(by_blob), self._positions)  # the layers that read or write each blob
        # By the name of a learned blob. A layer is listed once for each `param` that has the name.
        self.by_param = IndexTable(dict(by_param), self._positions)
        self._unusual = IndexTable({key: own for key, own in unusual.items() if own}, self._positions)

    def of_kind(self, test: Callable[[LayerType], bool]) -> list[int]:
        """The layers whose type passes a test of its traits, in file order."""
        table = self.of_type
        return sorted(
            index for name in table if test(table.first_layer(name).traits) for index in table[name]
        )

    @property
    def with_findings(self) -> tuple[int, ...]:
        """The layers in whose text the reader found something to report."""
        return self._unusual.get("findings", ())

    @property
    def with_rules(self) -> tuple[int, ...]:
        """The layers that have include or exclude rules."""
        return self._unusual.get("rules", ())

    @property
    def with_named_blobs(self) -> tuple[int, ...]:
        """The layers that name a learned blob, so as to share it."""
        return self._unusual.get("named blobs", ())

    @property
    def sharing_blobs(self) -> list[int]:
        """The layers that give a learned blob a name which is also given elsewhere."""
        return sorted({index for name in self.by_param.shared_keys for index in self.by_param[name]})

    @property
    def in_old_format(self) -> tuple[int, ...]:
        """The V0 and V1 layers, and the top-level input."""
        return self._unusual.get("old", ())

    def positions_in(self, layers: Sequence[Layer]) -> Mapping[Layer, int]:
        """The index of each layer, in one of the versions that share this."""
        return self._positions if layers is self._layers else _positions(layers)

    def updated(self, layers: Sequence[Layer]) -> "LayerIndex":
        """The index of an edited version of these layers."""
        before, after = self._layers, layers  # those that may differ
        if (changed := changed_indices(before, after)) is None:
            start, old_end, new_end = differing_span(before, after)
            before, after = before[start:old_end], after[start:new_end]
            positions = _positions(layers)
        else:
            before, after = [before[i] for i in changed], [after[i] for i in changed]
            if len(changed) <= _MAX_OUTDATED and all(map(_are_listed_alike, before, after)):
                return self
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
        result.by_param = self.by_param.updated(removed.by_param, added.by_param, positions)
        result._unusual = self._unusual.updated(removed._unusual, added._unusual, positions)
        return result


def _are_listed_alike(one: Layer, other: Layer) -> bool:
    return _listed_under(one) == _listed_under(other)


def _listed_under(layer: Layer) -> object:
    """All that a `LayerIndex` reads of a layer."""
    own = layer.parameter
    names = own.name, layer.type_name, own.bottom, own.top, [spec.name for spec in own.param]
    return names, layer.format, bool(layer.findings), bool(own.include or own.exclude)


def _positions(layers: Sequence[Layer]) -> dict[Layer, int]:
    return dict(zip(layers, range(len(layers)), strict=True))


def _by_name(names: list[str], layers: Sequence[Layer]) -> dict[str, Sequence[Layer]]:
    table: dict[str, Sequence[Layer]] = dict(zip(names, zip(layers), strict=True))
    if len(table) < len(names):  # few names are repeated, so only those are gathered in lists
        repeated: dict[str, list[Layer]] = {}
        for name, layer in zip(names, layers, strict=True):
            if layer is not table[name][0]:
                repeated.setdefault(name, []).append(layer)
        table.update({name: (*earlier, *table[name]) for name, earlier in repeated.items()})
    return table
