"""One block's fields in many layers at once, which is far quicker than asking for each value."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from params.net.effective import default_values, derived_values, learned_blob_count
from params.net.layer import LAYER_KEYS
from params.net.snapshot import Snapshot
from params.schema.conditions import conditions_of, reason, rules_out
from params.schema.fields import Field, Message
from params.syntax.nodes import Node
from params.syntax.patch import EditError
from params.syntax.paths import FieldPath


class BlockValues:
    """The block at one path in each of some layers. The layer None is the file's top level.

    A list that a method returns has one item for each of `layers`.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        layers: Sequence[int | None],
        blocks: Sequence[Node | None],
        holders: tuple[Field, ...] = (),
        path: FieldPath = (),
    ) -> None:
        self.snapshot = snapshot
        self.layers = layers
        self.blocks = blocks  # None where a layer lacks the block
        self.holders = holders  # the field of each step of `path`
        self.path = path

    @classmethod
    def of_layers(cls, snapshot: Snapshot, layers: Sequence[int | None]) -> BlockValues:
        return cls(snapshot, layers, [snapshot.node(layer) for layer in layers])

    @cached_property
    def message(self) -> Message:
        return self.holders[-1].message if self.holders else self.snapshot.message(self.layers[0])

    @cached_property
    def entries(self) -> list[dict[str, list[Node]]]:
        """The values that each block gives, by key. Those of the top level leave out the layers."""
        return [values_by_key(block) if block else {} for block in self.blocks]

    @cached_property
    def keys(self) -> set[str]:
        """The keys that any of the blocks gives."""
        return set().union(*self.entries)

    def key_in_use(self, field: Field) -> str:
        """The field's key, or the alias by which the file sets it."""
        return next((key for key in (field.key, *field.aliases) if key in self.keys), field.key)

    def written(self, field: Field) -> list[Sequence[Node]]:
        key = self.key_in_use(field)
        return [entries.get(key, ()) for entries in self.entries]

    def unset(self, field: Field) -> list[tuple[Any, ...]]:
        """The values that are in effect where the field is not written."""
        fields = (*self.holders, field)
        in_block = default_values(fields, block_is_missing=False)
        without_block = default_values(fields, block_is_missing=bool(self.holders))
        defaults = [in_block if block else without_block for block in self.blocks]
        try:
            derived = derived_values(self.snapshot, self.layers, fields)
        except EditError:  # it follows from a value that cannot be read
            return defaults
        return [values or default for values, default in zip(derived, defaults, strict=True)]

    def why_unused(self, field: Field) -> str:
        """Such as `unless type is uniform`, if the field has no effect in any of the layers."""
        for condition, mode in conditions_of(self.message, field):
            states = zip(self.written(mode), self.unset(mode), strict=True)
            if all(rules_out(condition, mode, nodes, next(iter(unset), None)) for nodes, unset in states):
                return reason(condition, mode)
        return ""

    def inner(self, field: Field, index: int | None) -> BlockValues:
        """A block within this one. An element of a list is in those layers only that can have it."""
        path, position = (*self.path, (self.key_in_use(field), index)), index or 0
        written = dict(zip(self.layers, self.written(field), strict=True))
        layers = layers_with(self.snapshot, self.layers, path)
        blocks = [written[layer][position] if position < len(written[layer]) else None for layer in layers]
        return BlockValues(self.snapshot, layers, blocks, (*self.holders, field), path)

    def length(self, field: Field) -> int:
        """How many elements the longest of a list of blocks has. Each learned blob counts as a `param`."""
        longest = max(map(len, self.written(field)))
        if self.path or not _is_param(field.key, self.layers):
            return longest
        return max(longest, *(learned_blob_count(self.snapshot, layer) for layer in self.layers))


def layers_with(snapshot: Snapshot, layers: Sequence[int | None], path: FieldPath) -> Sequence[int | None]:
    """Those of some layers that an edit at `path` is for, where it leads into a list that differs in length.

    A layer must have the element, or get it by appending one. A `param` is for layers that have a learned
    blob at its place, except that statistics, which must not be trained, are left out beside other layers.
    """
    depth = max((depth for depth, (_, index) in enumerate(path) if index is not None), default=None)
    if depth is None or len(layers) == 1:
        return layers
    key, position = path[depth][0], path[depth][1] or 0
    list_path = (*path[:depth], (key, None))
    lengths = {layer: len(snapshot.node(layer).find_all(list_path)) for layer in layers}
    if depth or not _is_param(key, layers):
        return [layer for layer in layers if position <= lengths[layer]]
    found = [
        layer
        for layer in layers
        if layer is not None and position < max(lengths[layer], learned_blob_count(snapshot, layer))
    ]
    return [layer for layer in found if not snapshot.layers[layer].traits.holds_statistics] or found


def _is_param(key: str, layers: Sequence[int | None]) -> bool:
    return key == "param" and layers[0] is not None


def values_by_key(block: Node) -> dict[str, list[Node]]:
    """The values that a block gives, with each element of a list counted separately."""
    if block.parent is None:  # a net's top level is nearly all layers, so no node is made for them
        document = block.document
        children = [
            Node.of_item(document, index, entry)
            for index, item in enumerate(document.items)
            if (entry := item.entry) and entry.key not in LAYER_KEYS
        ]
    else:
        children = list(block.children()) if block.entry.is_block else []
    found: dict[str, list[Node]] = {}
    for child in children:
        found.setdefault(child.key, []).extend(child.children() if child.entry.is_list else (child,))
    return found
