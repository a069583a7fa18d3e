"""The changes that lead from one file to another, and their effect on shapes and costs."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from enum import Enum
from functools import cached_property
from math import isfinite
from typing import Any

from msgspec import Struct

from params.net.costs import Costs, net_totals
from params.net.diff.fields import FieldChange, layer_changes, top_level_changes
from params.net.diff.inner_nets import inner_nets
from params.net.diff.matching import comparable_layers, match_layers
from params.net.diff.unread import unread_changes
from params.net.layer import Format, Layer
from params.net.snapshot import Snapshot
from params.net.wiring import Wiring
from params.schema.schema import FileKind
from params.syntax.patch import EditError
from params.wording import counted


class ChangeKind(Enum):
    ADDED = "added"
    REMOVED = "removed"
    RENAMED = "renamed"
    CHANGED = "changed"


class Change(Struct, frozen=True):
    """One difference. `old` and `new` are values, names for a rename, and the type of a whole layer."""

    kind: ChangeKind
    layer: str | None  # its name in the new file, if it is there; None for the top level
    field: str | None
    old: object
    new: object
    old_index: int | None = None
    new_index: int | None = None
    undo: tuple[tuple[str, object], ...] = ()  # as in FieldChange
    is_unread: bool = False  # `undo` holds literals, since the dialect cannot read the field
    inner: "InnerChange | None" = None  # set if the change is in a net that a solver holds

    def as_json(self) -> dict[str, Any]:
        record = {
            "change": self.kind.value,
            "layer": self.layer,
            "field": self.field,
            "old": _json_value(self.old),
            "new": _json_value(self.new),
        }
        return record | {"net": self.inner.path} if self.inner else record


class InnerChange(Struct, frozen=True):
    """A change as the comparison of two solvers' own nets gives it."""

    path: str  # of the net in the solver
    start: int  # of the net's text in the new solver
    comparison: "Comparison"
    change: Change


class Comparison:
    """Two versions of a net, a solver or a label map, compared by meaning. False if they mean the same.

    Layout, comments, spelling, defaults that are written out, and old formats make no difference. Layers are
    matched by name and then by their place in the net, so a rename is one change.
    """

    def __init__(self, old: Snapshot, new: Snapshot) -> None:
        if not (isinstance(old, Snapshot) and isinstance(new, Snapshot)):
            raise TypeError("Give two nets, as netwright.open returns them.")
        if old.kind is not new.kind and old.text.strip() and new.text.strip():
            raise EditError(f"A {old.kind.value} cannot be compared with a {new.kind.value}.")
        self.old, self.new = old, new
        self.pairs: Mapping[int, int] = match_layers(old.layers, new.layers)  # the old layer of each new one
        self._by_signatures: dict[Hashable, tuple[list[FieldChange], list[FieldChange]]] = {}
        self.changes = (*self._top_level_changes(), *self._layer_changes())

    def __bool__(self) -> bool:
        return bool(self.changes)

    def __iter__(self) -> Iterator[Change]:
        return iter(self.changes)

    def __repr__(self) -> str:
        return f"<Comparison: {counted(len(self.changes), 'change')}>"

    def as_json(self) -> list[dict[str, Any]]:
        return [change.as_json() for change in self.changes]

    @cached_property
    def reshaped(self) -> tuple[int, ...]:
        """The new layers whose tops have other shapes than before, in the chosen phase."""
        before, after = self.old.outcomes, self.new.outcomes
        return tuple(
            new
            for new, old in self.pairs.items()
            if (first := before[old]) and (second := after[new]) and first.tops != second.tops
        )

    @cached_property
    def costs(self) -> tuple[Costs, Costs] | None:
        """The totals before and after, if the files are nets."""
        if self.new.kind is not FileKind.NET:
            return None
        return net_totals(self.old), net_totals(self.new)

    def _top_level_changes(self) -> Iterator[Change]:
        before, after = inner_nets(self.old), inner_nets(self.new)
        shared = [path for path in after if path in before]
        in_nets = tuple(f"{path}." for path in shared)
        unread = unread_changes(self.old, None, self.new, None)
        for fields, is_unread in ((top_level_changes(self.old, self.new), False), (unread, True)):
            own = (field for field in fields if not _is_inside(field.path, in_nets))
            yield from _changed(own, None, None, None, is_unread)
        for path in shared:
            comparison = Comparison(before[path].net, after[path].net)
            for change in comparison:
                inner = InnerChange(path, after[path].start, comparison, change)
                yield Change(change.kind, change.layer, change.field, change.old, change.new, inner=inner)

    def _layer_changes(self) -> Iterator[Change]:
        """In the new file's order. A removed layer comes after the layer that it followed."""
        removed_after = self._removed_by_predecessor()
        reordered = self._reordered_bottoms()
        new_blob_names: dict[str, str] = {}
        yield from removed_after.get(None, ())
        old_layers, new_layers = self.old.layers, self.new.layers
        for index in comparable_layers(new_layers):
            layer, old_index = new_layers[index], self.pairs.get(index)
            if old_index is None:
                yield Change(ChangeKind.ADDED, layer.name, None, None, layer.type_name, None, index)
                continue
            old = old_layers[old_index]
            if old is not layer and _essence(old) != _essence(layer):
                yield from self._pair_changes(old_index, index, new_blob_names)
            if index in reordered and _reads_same_blobs(old, layer, new_blob_names):
                yield Change(ChangeKind.CHANGED, layer.name, "bottom", *reordered[index], old_index, index)
            new_blob_names.update(zip(old.parameter.top, layer.parameter.top, strict=False))
            if old_index in removed_after:
                yield from removed_after[old_index]

    def _pair_changes(self, old_index: int, index: int, new_blob_names: dict[str, str]) -> Iterator[Change]:
        old, new = self.old.layers[old_index], self.new.layers[index]
        # The layer that Caffe makes of top-level `input` fields has no name of its own.
        if old.name != new.name and Format.TOP_LEVEL_INPUT not in (old.format, new.format):
            yield Change(ChangeKind.RENAMED, new.name, None, old.name, new.name, old_index, index)
        place = new.name, old_index, index
        if (old.type_name, old.bottoms, old.tops) != (new.type_name, new.bottoms, new.tops):
            yield from _changed(_structure_changes(old, new, new_blob_names), *place)
        if old.signature != new.signature or old.schema is not new.schema:
            fields, unread = self._settings_changes(old_index, index)
            yield from _changed(fields, *place)
            yield from _changed(unread, *place, is_unread=True)

    def _settings_changes(self, old_index: int, index: int) -> tuple[list[FieldChange], list[FieldChange]]:
        """The changed fields that the dialect reads, and those that it does not. Like layers share them."""
        key = self.old.layers[old_index].signature, self.new.layers[index].signature
        if key not in self._by_signatures:
            unread = unread_changes(self.old, old_index, self.new, index)
            unread_paths = {change.path for change in unread}
            fields = layer_changes(self.old, old_index, self.new, index)
            self._by_signatures[key] = (
                [change for change in fields if change.path not in unread_paths],
                unread,
            )
        return self._by_signatures[key]

    def _removed_by_predecessor(self) -> dict[int | None, list[Change]]:
        kept, predecessor = set(self.pairs.values()), None
        removed: dict[int | None, list[Change]] = {}
        for index in comparable_layers(self.old.layers):
            if index in kept:
                predecessor = index
            else:
                layer = self.old.layers[index]
                change = Change(ChangeKind.REMOVED, layer.name, None, layer.type_name, None, index)
                removed.setdefault(predecessor, []).append(change)
        return removed

    def _reordered_bottoms(self) -> dict[int, tuple[str, str]]:
        """A layer that has moved past one that writes its bottom reads other values under the same name."""
        order = list(self.pairs.values())
        if order == sorted(order):
            return {}
        reordered = {}
        new_of = {old: new for new, old in self.pairs.items()}
        wirings = [(self.old.wiring, self.new.wiring)]
        if self.old.other_phase and self.new.other_phase:
            wirings.append((self.old.other_phase.wiring, self.new.other_phase.wiring))
        for old_wiring, new_wiring in wirings:
            before = _writers(self.old, old_wiring, new_of)
            after = _writers(self.new, new_wiring, self.pairs)
            for new, old in self.pairs.items():
                slots = zip(before.get(old, ()), after.get(new, ()), strict=False)
                for slot, (first, second) in enumerate(slots):
                    old_blob, new_blob = (
                        self.old.layers[old].bottoms[slot],
                        self.new.layers[new].bottoms[slot],
                    )
                    if first is not None and second is not None and new_of[first] != second:
                        reordered[new] = (
                            f"{old_blob} after {self.old.layers[first].name}",
                            f"{new_blob} after {self.new.layers[second].name}",
                        )
                    elif first is not None and second is None and new_of[first] > new:
                        name = self.old.layers[first].name
                        reordered[new] = f"{old_blob} after {name}", f"{new_blob} before {name}"
                    elif first is None and second is not None and self.pairs[second] > old:
                        name = self.new.layers[second].name
                        reordered[new] = f"{old_blob} before {name}", f"{new_blob} after {name}"
        return reordered


def _essence(layer: Layer) -> Hashable:
    """Layers for which this is equal have no change, so they need no closer look."""
    parameter = layer.parameter
    return parameter.name, parameter.bottom, parameter.top, layer.signature, layer.schema


def _is_inside(path: str, prefixes: tuple[str, ...]) -> bool:
    """The path of an unread key leaves out the index of a first block."""
    return path.startswith(prefixes) or path.replace(".", "[0].", 1).startswith(prefixes)


def _json_value(value: object) -> object:
    """JSON has no numbers for infinity and NaN, so they become text."""
    if isinstance(value, list):
        return list(map(_json_value, value))
    return str(value) if isinstance(value, float) and not isfinite(value) else value


def _writers(net: Snapshot, wiring: Wiring, matched: Mapping[int, int]) -> dict[int, list[int | None]]:
    """For each bottom of each layer, the last layer to write it that both nets have."""
    writers: dict[int, list[int | None]] = {}
    last: dict[str, int | None] = {}
    for index in wiring.active:
        layer = net.layers[index]
        writers[index] = [last.get(blob) for blob in layer.bottoms]
        if index in matched:
            last.update(dict.fromkeys(layer.tops, index))
    return writers


def _reads_same_blobs(old: Layer, new: Layer, new_blob_names: Mapping[str, str]) -> bool:
    return old.bottoms == new.bottoms or new.bottoms == _renamed(old.bottoms, new_blob_names)


def _renamed(blobs: tuple[str, ...], new_blob_names: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(new_blob_names.get(blob, blob) for blob in blobs)


def _structure_changes(old: Layer, new: Layer, new_blob_names: Mapping[str, str]) -> Iterator[FieldChange]:
    """A renamed blob is reported once, where it is first written."""
    if old.type_name != new.type_name:
        yield FieldChange("type", old.type_name, new.type_name, (("type", old.type_name),))
    is_rewired = not _reads_same_blobs(old, new, new_blob_names)
    if is_rewired:
        undo = (("bottom", _renamed(old.bottoms, new_blob_names) or None),)
        yield FieldChange("bottom", _names(old.bottoms), _names(new.bottoms), undo)
    in_place = [(top, new.bottoms[at]) for at, top in enumerate(old.tops) if _is_in_place(old, new, at)]
    following = dict([(old.name, new.name), *in_place])  # tops that follow the layer's name or its bottom
    if is_rewired and new.tops == old.tops:  # if it starts or stops working in place, the bottom is the cause
        return
    if new.tops not in (old.tops, _renamed(old.tops, following)) or old.in_place != new.in_place:
        yield FieldChange("top", _names(old.tops), _names(new.tops), (("top", old.tops or None),))


def _is_in_place(old: Layer, new: Layer, slot: int) -> bool:
    """Whether the top in this slot is the bottom in the same slot, in both versions."""
    return all(
        slot < min(len(layer.bottoms), len(layer.tops)) and layer.bottoms[slot] == layer.tops[slot]
        for layer in (old, new)
    )


def _names(blobs: tuple[str, ...]) -> object:
    return blobs[0] if len(blobs) == 1 else list(blobs) or None


def _changed(
    fields: Iterable[FieldChange], name: str | None, old: int | None, new: int | None, is_unread: bool = False
) -> Iterator[Change]:
    for field in fields:
        yield Change(
            ChangeKind.CHANGED, name, field.path, field.old, field.new, old, new, field.undo, is_unread
        )
