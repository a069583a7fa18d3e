"""Names of layers and blobs: making fresh ones, and changing them so that every use follows."""

import re
from collections.abc import Collection, Container
from itertools import count

from params.net.change import Rewrite
from params.net.layer import Format, Layer
from params.net.snapshot import Snapshot
from params.net.weight_operations import CopyBlobs, DropLayers, RenameLayer, WeightOperation
from params.rewrites.arguments import LayerRef, takes_net
from params.rewrites.layer_editor import LayerEditor
from params.schema.spelling import guess
from params.schema.values import literal_from_input
from params.syntax.literals import BadLiteral
from params.syntax.patch import EditError


def fresh_name(wanted: str, taken: Container[str]) -> str:
    """`wanted` or, if that is taken, the same with the next free number at its end."""
    if wanted not in taken:
        return wanted
    if re.search(r"[0-9]{10}$", wanted):  # too long to be a counter
        stem, number = wanted + "_", ""
    else:
        stem, number = re.split(r"(?<![0-9])(?=[0-9]{0,9}$)", wanted, maxsplit=1)
    return next(name for n in count(int(number or 1) + 1) if (name := f"{stem}{n}") not in taken)


def blob_names(snapshot: Snapshot) -> Collection[str]:
    return snapshot.contents.layer_index.by_blob


def all_names(snapshot: Snapshot) -> set[str]:
    return {*blob_names(snapshot), *snapshot.contents.layer_index.by_name}


def _users(snapshot: Snapshot, blob: str) -> tuple[int, ...]:
    """The layers, in any phase, that read or write a blob."""
    return snapshot.contents.layer_index.by_blob.get(blob, ())


def name_literal(snapshot: Snapshot, name: str) -> str:
    if not isinstance(name, str):
        raise TypeError(f"A name must be a string, not {type(name).__name__}.")
    if not name:
        raise EditError("A name cannot be empty.")
    try:
        return literal_from_input(snapshot.schema.layer.by_key["name"], name)
    except BadLiteral as bad:
        raise EditError(f"{bad}.") from bad


def set_blob(layer_editor: LayerEditor, index: int, key: str, slot: int, name: str) -> None:
    """Set one of a layer's tops or bottoms."""
    snapshot = layer_editor.snapshot
    own_key = "input" if snapshot.layers[index].format is Format.TOP_LEVEL_INPUT else key
    layer_editor.patch(index).set(((own_key, slot),), name_literal(snapshot, name))


def rename_blob_from(layer_editor: LayerEditor, first: int, old: str, new: str) -> None:
    """Rename a blob in the layer `first` and all that follow it."""
    snapshot = layer_editor.snapshot
    for index in (user for user in _users(snapshot, old) if user >= first):
        layer = snapshot.layers[index]
        for key, blobs in (("bottom", layer.bottoms), ("top", layer.tops)):
            for slot in (slot for slot, blob in enumerate(blobs) if blob == old):
                if layer.format is not Format.V0 or _is_written(snapshot, index, key, slot, old):
                    set_blob(layer_editor, index, key, slot, new)


def _is_written(snapshot: Snapshot, index: int, key: str, slot: int, blob: str) -> bool:
    """False for the bottom that a V0 layer only reads through a padding layer."""
    node = snapshot.node(index).find(((key, slot),))
    return node is not None and node.value_text.strip("\"'") == blob


@takes_net
def rename_blob(snapshot: Snapshot, old: str, new: str) -> Rewrite:
    """Rename a blob in every top and bottom that names it."""
    if old not in (blobs := blob_names(snapshot)):
        meant = guess(str(old), blobs)
        hint = f" Did you mean {meant.word}?" if meant else ""
        raise EditError(f"There is no blob named {old}.{hint}")
    if new != old:
        _require_unused_blob_name(snapshot, new)
    layer_editor = LayerEditor(snapshot)
    rename_blob_from(layer_editor, 0, old, new)
    return Rewrite(f"Rename blob {old}", layer_editor.edits())


def _require_unused_blob_name(snapshot: Snapshot, name: str) -> None:
    if any(name in snapshot.layers[user].tops for user in _users(snapshot, name)):
        raise EditError(f"A blob named {name} already exists.")


@takes_net
def rename_layer(
    snapshot: Snapshot, old: LayerRef, new: str, *, with_top: bool = False, afresh: bool = False
) -> Rewrite:
    """Rename a layer and, if `with_top`, its first top. Its trained weights follow, unless `afresh`.

    Layers of the same name in other phases are renamed too, since Caffe shares their weights by name.
    """
    index = snapshot.find_layer(old, by_phase=True)
    layer = snapshot.layers[index]
    if layer.entry is None:
        raise EditError("The net's top-level input has no name of its own. Rename its blob instead.")
    by_name = snapshot.contents.layer_index.by_name
    if new != layer.name and any(
        (snapshot.outcomes[other] is None) == (snapshot.outcomes[index] is None)
        for other in by_name.get(new, ())
    ):
        raise EditError(f"A layer named {new} already exists.")
    layer_editor, rules = LayerEditor(snapshot), (layer.parameter.include, layer.parameter.exclude)
    namesakes = []  # the layers that keep the old name
    for other_index in by_name[layer.name]:
        other = snapshot.layers[other_index]
        other_rules = other.parameter.include, other.parameter.exclude
        if other_index == index or (layer.name and any(rules) and any(other_rules) and other_rules != rules):
            layer_editor.patch(other_index).set(other.name_path, name_literal(snapshot, new))
        else:
            namesakes.append(other)
    if with_top and layer.tops and not layer.in_place and layer.tops[0] != new:
        _require_unused_blob_name(snapshot, new)
        rename_blob_from(layer_editor, 0, layer.tops[0], new)
    operations = _renamed_weights(snapshot, index, new, namesakes, afresh)
    return Rewrite(f"Rename {layer.name}", layer_editor.edits()).with_weights(*operations)


def _renamed_weights(
    snapshot: Snapshot, index: int, new: str, namesakes: list[Layer], afresh: bool
) -> list[WeightOperation]:
    old, outcome = snapshot.layers[index].name, snapshot.outcomes[index]
    old_name_learns = any(other.traits.has_weights for other in namesakes)
    if afresh:
        return [DropLayers((new,) if old_name_learns else (old, new))]
    if not old_name_learns:
        return [RenameLayer(old, new)]
    slots = range(len(outcome.weights or ()) if outcome else 0)
    return [CopyBlobs(new, tuple((old, slot) for slot in slots))] if slots else []


def give_own_top(layer_editor: LayerEditor, index: int, slot: int = 0, name: str = "") -> str:
    """Make a layer write a blob of its own, which the layers after it then use."""
    snapshot = layer_editor.snapshot
    layer, old = snapshot.layers[index], snapshot.layers[index].tops[slot]
    if (layer.parameter.include or layer.parameter.exclude) and any(
        old in later.bottoms and later.parameter.include != layer.parameter.include
        for later in snapshot.layers[index + 1 :]
    ):
        raise EditError(f"{layer.name} is not in every phase, so the layers after it must still read {old}.")
    name = name or fresh_name(layer.name or old, blob_names(snapshot))
    set_blob(layer_editor, index, "top", slot, name)
    rename_blob_from(layer_editor, index + 1, old, name)
    return name


@takes_net
def set_in_place(snapshot: Snapshot, reference: LayerRef, /, in_place: bool) -> Rewrite:
    """Make a layer overwrite its bottom, or give it a top of its own."""
    index = snapshot.find_layer(reference)
    layer, layer_editor = snapshot.layers[index], LayerEditor(snapshot)
    if not (layer.tops and layer.bottoms):
        raise EditError("Only a layer with a bottom and a top can work in place.")
    if layer.in_place and not in_place:
        give_own_top(layer_editor, index)
    elif in_place and not layer.in_place:
        if layer.type and not layer.type.in_place:
            raise EditError(f"{layer.type_name} cannot work in place.")
        if reader := other_reader(snapshot, index, layer.bottoms[0]):
            raise EditError(
                f"{layer.name} cannot overwrite {layer.bottoms[0]}, because {reader} reads it too."
            )
        rename_blob_from(layer_editor, index, layer.tops[0], layer.bottoms[0])
    return Rewrite(f"Switch in-place {'on' if in_place else 'off'}", layer_editor.edits())


def other_reader(snapshot: Snapshot, index: int, blob: str, ignoring: Container[int] = ()) -> str:
    """The name of another layer, in any phase, that needs the value of `blob` which this layer reads."""
    layers = snapshot.layers
    users = [i for i in _users(snapshot, blob) if i != index and i not in ignoring]
    written = max((i for i in users if i < index and blob in layers[i].tops), default=-1)
    others = (i for i in users if i > written)
    return next((layers[i].name or "another layer" for i in others if blob in layers[i].parameter.bottom), "")


def rename_top(snapshot: Snapshot, index: int, slot: int, new: str) -> Rewrite:
    """Rename one top. Giving it its bottom's name, or another name again, switches in-place on or off."""
    layer = snapshot.layers[index]
    old = layer.tops[slot]
    if slot == 0 and layer.bottoms[:1] == (new,):
        return set_in_place(snapshot, index, True)
    written_twice = any(top == (index, slot) for top, _ in snapshot.wiring.rewritten)
    renaming = rename_blob(snapshot, old, new)
    if new == old or not (written_twice or old in layer.bottoms):
        return renaming
    layer_editor = LayerEditor(snapshot)
    give_own_top(layer_editor, index, slot, new)
    return Rewrite(f"Rename the top of {layer.name}", layer_editor.edits())
