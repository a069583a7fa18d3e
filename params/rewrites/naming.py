"""Names of layers and blobs: making fresh ones, and changing them so that every use follows."""

from collections.abc import Collection, Container
from itertools import count
from string import digits

from msgspec.structs import replace

from params.net.change import Rewrite
from params.net.layer import Format, Layer
from params.net.snapshot import Snapshot
from params.net.weight_operations import CopyBlobs, DropLayers, RenameLayer, WeightOperation
from params.rewrites.arguments import LayerRef, takes_net
from params.rewrites.blob_users import other_reader, users_of
from params.rewrites.layer_editor import LayerEditor
from params.schema.declarations.state import Phase
from params.schema.spelling import guess
from params.schema.values import literal_from_input
from params.syntax.literals import BadLiteral
from params.syntax.patch import EditError
from params.wording import listed


def fresh_name(wanted: str, taken: Container[str]) -> str:
    """`wanted` or, if that is taken, the same with the next free number at its end."""
    if wanted not in taken:
        return wanted
    stem = wanted.rstrip(digits)
    number = wanted.removeprefix(stem)
    if len(number) > 9:  # too long to be a counter
        stem, number = wanted + "_", ""
    return next(name for n in count(int(number or 1) + 1) if (name := f"{stem}{n}") not in taken)


def blob_names(snapshot: Snapshot) -> Collection[str]:
    return snapshot.contents.layer_index.by_blob


def all_names(snapshot: Snapshot) -> set[str]:
    return {*blob_names(snapshot), *snapshot.contents.layer_index.by_name}


def named_blobs(snapshot: Snapshot) -> dict[str, list[tuple[int, int]]]:
    """By the name that `param` gives a learned blob, each layer that has it, with its place in that layer."""
    places: dict[str, list[tuple[int, int]]] = {}
    for index in snapshot.contents.layer_index.with_named_blobs:
        for slot, spec in enumerate(snapshot.layers[index].parameter.param):
            if spec.name:
                places.setdefault(spec.name, []).append((index, slot))
    return places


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
    for index in (user for user in users_of(snapshot, old) if user >= first):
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
    if any(name in snapshot.layers[user].tops for user in users_of(snapshot, name)):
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
    renamed = [other for other in by_name[layer.name] if other == index or _are_twins(snapshot, index, other)]
    bearers = by_name.get(new, ()) if new != layer.name else ()
    if {snapshot.outcomes[at] is None for at in renamed} & {snapshot.outcomes[at] is None for at in bearers}:
        raise EditError(f"A layer named {new} already exists.")
    layer_editor = LayerEditor(snapshot)
    for other in renamed:
        layer_editor.patch(other).set(snapshot.layers[other].name_path, name_literal(snapshot, new))
    if with_top and layer.tops and not layer.in_place and layer.tops[0] != new:
        _require_unused_blob_name(snapshot, new)
        rename_blob_from(layer_editor, 0, layer.tops[0], new)
    namesakes = [snapshot.layers[other] for other in by_name[layer.name] if other not in renamed]
    rewrite = Rewrite(f"Rename {layer.name}", layer_editor.edits())
    if not afresh and any(_is_trained(snapshot, other) for other in bearers):
        note = f"{layer.name} now gets the weights of {new} in phase TRAIN, since Caffe shares them by name."
        return replace(rewrite, notes=(note,))
    if afresh and (shared := _blobs_shared_beyond(snapshot, renamed)):
        note = (
            f"{new} still shares the weights named {listed(shared)}. To start those afresh, rename them too."
        )
        rewrite = replace(rewrite, notes=(note,))
    return rewrite.with_weights(*_renamed_weights(snapshot, index, new, namesakes, afresh))


def _blobs_shared_beyond(snapshot: Snapshot, indices: list[int]) -> list[str]:
    """The names of the learned blobs that both these layers and others have."""
    users = {name: {index for index, _ in places} for name, places in named_blobs(snapshot).items()}
    return [name for name, layers in users.items() if layers & set(indices) and layers - set(indices)]


def _are_twins(snapshot: Snapshot, first: int, second: int) -> bool:
    """Whether two layers of one name are the same layer in different phases or stages."""
    one, other = _rules(snapshot.layers[first]), _rules(snapshot.layers[second])
    return bool(snapshot.layers[first].name) and any(one) and any(other) and one != other


def _rules(layer: Layer) -> tuple[object, object]:
    return layer.parameter.include, layer.parameter.exclude


def _is_trained(snapshot: Snapshot, index: int) -> bool:
    layer, training = snapshot.layers[index], replace(snapshot.analysis.state, phase=Phase.TRAIN)
    return layer.traits.has_weights and training.admits(layer.parameter)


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
    later = (snapshot.layers[user] for user in users_of(snapshot, old) if user > index)
    if any(_rules(layer)) and any(old in user.bottoms and _rules(user) != _rules(layer) for user in later):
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
