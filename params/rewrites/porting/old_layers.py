"""Rewriting V0 and V1 `layers` blocks as modern layers, with the same result as Caffe's own upgrade."""

from collections.abc import Iterator

from params.net import legacy
from params.schema.dialect import Dialect
from params.schema.schema import Schema
from params.syntax.batch_editor import BatchEditor
from params.syntax.comments import commented_children, comments_in, copy_with_comments
from params.syntax.literals import shown
from params.syntax.nodes import Node
from params.syntax.patch import EditError
from params.syntax.style import NewEntry

# The lists that became the fields of param blocks.
_SPEC_KEYS = {
    "param": "name",
    "blob_share_mode": "share_mode",
    "blobs_lr": "lr_mult",
    "weight_decay": "decay_mult",
}


def word_of(block: Node, key: str) -> str:
    """The value of a block's `key` as written, without quotes. Empty if there is none."""
    node = next(block.children(key), None)
    return _word(node) if node else ""


class OldLayers:
    """Upgrades the layers of one net, whose text must hold no lists."""

    def __init__(self, editor: BatchEditor, schema: Schema, notes: list[str]) -> None:
        self._editor, self._schema, self._notes = editor, schema, notes
        self._paddings: dict[str, Node] = {}  # V0 padding layers, by their top

    def upgrade(self, net: Node) -> None:
        data_layers: list[tuple[Node, str]] = []
        for layer in net.children():
            if layer.key not in ("layer", "layers") or not layer.entry.is_block:
                continue
            if layer.key == "layer":
                self._upgrade_leftover_keys(layer)
            elif settings := next(layer.children("layer"), None):
                self._upgrade_v0(layer, settings)
            elif block := legacy.OLD_TRANSFORM_BLOCKS.get(self._upgrade_v1(layer)):
                data_layers.append((layer, block))
        # Once one data layer has the old keys, Caffe gives all of them both blocks.
        if self._schema.dialect is not Dialect.MYCAFFE and any(_old_transform(*pair) for pair in data_layers):
            for layer, block in data_layers:
                self._move_transform(layer, block)

    def _upgrade_leftover_keys(self, layer: Node) -> None:
        """Upgrade V1 keys that were left in a block which was renamed to `layer` by hand."""
        if self._schema.dialect is Dialect.MYCAFFE:
            return
        keys = {child.key: child.literal for child in layer.entry.children if child.literal}
        if keys.get("type") in legacy.V1_TYPES:
            self._retype(layer)
        if keys.keys() & _SPEC_KEYS.keys():
            self._make_param_blocks(layer)
        block = legacy.OLD_TRANSFORM_BLOCKS.get(keys.get("type", "").strip("\"'"))
        if block and (old := _old_transform(layer, block)):
            self._notes.append(
                f"{word_of(layer, 'name')} keeps {', '.join(node.key for node in old)} in {block}: "
                "Caffe ignores that in a modern layer, so moving it to transform_param would change the net."
            )

    def _upgrade_v1(self, layer: Node) -> str:
        self._editor.rename(layer, "layer")
        if self._make_param_blocks(layer) and self._schema.dialect is Dialect.MYCAFFE:
            self._notes.append("MyCaffe ignored blobs_lr and weight_decay. As param blocks they take effect.")
        return self._retype(layer)

    def _retype(self, layer: Node) -> str:
        node, word = next(layer.children("type"), None), word_of(layer, "type")
        if node is None:
            raise EditError(f"The layer {word_of(layer, 'name')} has no type.")
        if word.isdigit() and (old := self._schema.net.by_key["layers"].message.by_key["type"]).options:
            word = next((option.name for option in old.options if str(option.number) == word), word)
        kind = self._schema.layer_type(legacy.V1_TYPES.get(word, word))
        if kind is None and word == node.literal:
            raise EditError(
                f"{word_of(layer, 'name')} has the type {shown(word)}, whose modern name is unknown."
            )
        name = self._schema.spelling(kind) if kind else word
        self._editor.set(node, f'"{name}"')
        return name

    def _make_param_blocks(self, layer: Node) -> bool:
        lists = {key: [node for node in layer.children(key) if node.literal] for key in _SPEC_KEYS}
        # Each block takes the place of one old value, and so stays beside that value's comment.
        places = max(lists["blobs_lr"], *lists.values(), key=len)
        if places and any(node.entry.is_block for node in layer.children("param")):
            raise EditError(f"{word_of(layer, 'name')} has param blocks and also the older {places[0].key}.")
        for place, spec in zip(places, _specs(lists), strict=True):
            self._editor.replace(place, [spec])
        for node in (node for nodes in lists.values() if nodes is not places for node in nodes):
            self._editor.remove(node)
        return bool(places)

    def _move_transform(self, layer: Node, block: str) -> None:
        moved = _old_transform(layer, block)
        entries = {node.key: NewEntry(node.key, node.literal or "") for node in moved}
        for node in moved:
            self._editor.remove(node)
        if layer.find(block) is None:
            self._editor.add(layer, NewEntry(block, ()))
        if (transform := layer.find("transform_param")) is None:
            self._editor.add(layer, NewEntry("transform_param", tuple(entries.values())))
            return
        for node in transform.children():
            if node.key in entries:  # the old key wins
                self._editor.replace(node, [entries.pop(node.key)])
        if entries:
            self._editor.add(transform, *entries.values())

    def _upgrade_v0(self, layer: Node, settings: Node) -> None:
        old_type, padding = word_of(settings, "type"), self._paddings.get(word_of(layer, "bottom"))
        if any(_word(node) in self._paddings for node in layer.children("bottom")) and (
            old_type not in ("conv", "pool") or len(layer.values("bottom")) > 1
        ):
            raise EditError(
                f"{word_of(settings, 'name')} reads a padding layer, which only conv and pool can."
            )
        for top in layer.children("top"):
            self._paddings.pop(_word(top), None)
        if old_type == legacy.V0_PADDING:
            self._paddings[word_of(layer, "top")] = layer
            self._editor.remove(layer)
            self._notes.append("Padding layers became the pad of the layers that read them.")
        elif old_type in legacy.V0_TYPES:
            self._editor.overwrite(
                layer, [NewEntry("layer", tuple(self._v0_entries(layer, settings, padding)))]
            )
        else:
            raise EditError(
                f"{word_of(settings, 'name')} has the type {shown(old_type)}, whose modern name is unknown."
            )

    def _v0_entries(self, layer: Node, settings: Node, padding: Node | None) -> Iterator[NewEntry]:
        old_type = word_of(settings, "type")
        head: list[NewEntry] = []
        wiring: list[NewEntry] = []
        rates: list[NewEntry] = []
        blocks: dict[str, list[NewEntry]] = {}
        rest: list[NewEntry] = []
        for comments, node in commented_children(layer):
            if node and node.key == "bottom" and padding and (source := padding.find("bottom")):
                wiring += [*comments, copy_with_comments(source)]
            elif node and node.key in ("bottom", "top"):
                wiring += [*comments, copy_with_comments(node)]
            elif node and node.start == settings.start:
                head += comments
            else:
                rest += comments + self._drop(settings, node)
        for comments, node in commented_children(settings):
            key = node.key if node else ""
            if key == "type":
                head += [*comments, NewEntry(key, f'"{legacy.V0_TYPES[old_type]}"')]
            elif node and key == "name":
                head += [*comments, copy_with_comments(node)]
            elif key in _SPEC_KEYS or (key == "pad" and padding):
                rates += comments
            elif node and (key == "blobs" or (key, old_type) == ("hdf5_output_param", "hdf5_output")):
                rest += [*comments, copy_with_comments(node)]
            elif node and (place := legacy.v0_destination(old_type, key)):
                moved = NewEntry(place[1], copy_with_comments(node).value)
                blocks.setdefault(place[0], []).extend([*comments, moved])
            else:
                rest += comments + self._drop(settings, node)
        if padding and (place := legacy.v0_destination(old_type, "pad")):
            pad = padding.find("layer.pad")
            blocks.setdefault(place[0], []).append(NewEntry(place[1], (pad and pad.literal) or "0"))
        yield from head + wiring + rates
        yield from _specs({key: settings.values(key) for key in _SPEC_KEYS})
        yield from (NewEntry(key, tuple(entries)) for key, entries in blocks.items())
        yield from rest

    def _drop(self, settings: Node, node: Node | None) -> list[NewEntry]:
        """Note that an entry is dropped, as Caffe's upgrade drops it, and return the comments inside it."""
        if node is None:
            return []
        self._notes.append(f"Dropped {node.key} from {word_of(settings, 'name')}, where it had no effect.")
        return comments_in(node.document.text, node.value_start, node.end)


def _word(node: Node) -> str:
    return (node.literal or "").strip("\"'")


def _old_transform(layer: Node, block: str) -> list[Node]:
    holder = layer.find(block)
    return [node for node in holder.children() if node.key in legacy.OLD_TRANSFORM_KEYS] if holder else []


def _specs(lists: dict[str, list[Node]]) -> Iterator[NewEntry]:
    for index in range(max(map(len, lists.values()))):
        given = ((key, nodes[index].literal or "") for key, nodes in lists.items() if index < len(nodes))
        yield NewEntry("param", tuple(NewEntry(_SPEC_KEYS[key], literal) for key, literal in given))
