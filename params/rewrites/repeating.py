"""Repeating a block: a copy of its layers, put in series behind it."""

from params.net.blocks.block import Block
from params.net.blocks.names import stem
from params.net.change import Rewrite
from params.net.layer import Format
from params.net.snapshot import Snapshot
from params.rewrites.arguments import takes_net
from params.rewrites.copying import duplicate
from params.rewrites.layer_editor import LayerEditor
from params.rewrites.naming import (
    all_names,
    fresh_name,
    name_literal,
    named_blobs,
    rename_blob_from,
    set_blob,
)


@takes_net
def repeat_block(snapshot: Snapshot, block: Block) -> Rewrite:
    """Insert a copy of a block that reads the block's output, and let what read that output read the copy's.

    A block that reads several blobs cannot follow itself, so its copy stands beside it.
    """
    layers = snapshot.layers
    inputs = _inputs(snapshot, block)
    if len(inputs) != 1 or not layers[block.output].tops:
        return duplicate(snapshot, list(block.layers))
    output = layers[block.output].tops[0]
    renamed = _NewNames(all_names(snapshot))
    blobs = {inputs.pop(): output}  # what the copy has in place of each of the block's blobs
    copies, layer_editor = LayerEditor(snapshot), LayerEditor(snapshot)
    _rename_learned_blobs(copies, block)
    for index in block.layers:
        layer = layers[index]
        if layer.name:
            copies.patch(index).set(layer.name_path, name_literal(snapshot, renamed[layer.name]))
        for slot, blob in enumerate(layer.bottoms):
            set_blob(copies, index, "bottom", slot, blobs.get(blob, blob))
        for slot, blob in enumerate(layer.tops):
            if blob not in layer.bottoms:
                blobs[blob] = renamed[blob]
            set_blob(copies, index, "top", slot, blobs.get(blob, blob))
        layer_editor.insert(block.layers[-1], copies.text_of(index))
    if blobs[output] != output:
        rename_blob_from(layer_editor, block.layers.stop, output, blobs[output])
    return layer_editor.finish(f"Duplicate {block.name}")


def _rename_learned_blobs(copies: LayerEditor, block: Block) -> None:
    """Give the copy weights of its own, apart from those that the block shares with other layers."""
    snapshot, named = copies.snapshot, named_blobs(copies.snapshot)
    renamed = _NewNames(set(named))
    for name, places in named.items():
        if all(index in block.layers for index, _ in places):
            for index, slot in places:
                is_modern = snapshot.layers[index].format is Format.MODERN
                path = f"param[{slot}].name" if is_modern else f"param[{slot}]"
                copies.patch(index).set(path, name_literal(snapshot, renamed[name]))


def _inputs(snapshot: Snapshot, block: Block) -> set[str]:
    """The blobs that a block reads from outside."""
    inputs: set[str] = set()
    written: set[str] = set()
    for layer in snapshot.layers[block.layers.start : block.layers.stop]:
        inputs.update(blob for blob in layer.bottoms if blob not in written)
        written.update(layer.tops)
    return inputs


class _NewNames:
    """Free names that keep the pattern of the old: `fire2/squeeze` becomes `fire10/squeeze`."""

    def __init__(self, taken: set[str]) -> None:
        self._taken = taken | set(map(stem, taken))
        self._stems: dict[str, str] = {}
        self._names: dict[str, str] = {}

    def __getitem__(self, name: str) -> str:
        if name not in self._names:
            old = stem(name)
            if old not in self._stems:
                self._stems[old] = self._take(old)
            new = self._stems[old]
            self._names[name] = new if name == old else self._take(new + name[len(old) :])
        return self._names[name]

    def _take(self, wanted: str) -> str:
        self._taken.add(name := fresh_name(wanted, self._taken))
        return name
