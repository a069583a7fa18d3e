"""Connecting, disconnecting and deleting layers."""

from collections.abc import Iterator
from itertools import chain, islice

from params.net.change import Rewrite
from params.net.layer import Layer
from params.net.snapshot import Snapshot
from params.net.wiring import Port
from params.rewrites.arguments import LayerRef, LayerRefs, find_layers, takes_net
from params.rewrites.blob_users import last_writer, other_reader, users_of
from params.rewrites.layer_editor import LayerEditor
from params.rewrites.naming import give_own_top, set_blob
from params.syntax.patch import EditError
from params.syntax.paths import FieldPath, as_path

# The fields that have a value for each bottom, or none, and the value that a new bottom gets.
_PER_BOTTOM = {"propagate_down": "true", "eltwise_param.coeff": "1"}


@takes_net
def connect_layers(snapshot: Snapshot, source: LayerRef, target: LayerRef) -> Rewrite:
    """Make the layer `target` read the first top of the layer `source`."""
    index = snapshot.find_layer(source)
    if not snapshot.layers[index].tops:
        raise EditError(f"{snapshot.layers[index].name} has no top to connect.")
    return connect(snapshot, (index, 0), snapshot.find_layer(target))


def connect(snapshot: Snapshot, top: Port, target: int, slot: int | None = None) -> Rewrite:
    """Make the layer `target` read a top: as its bottom number `slot` or, by default, as a free one."""
    layers, layer = snapshot.layers, snapshot.layers[target]
    blob = layers[top[0]].tops[top[1]]
    slot = _free_slot(snapshot, target) if slot is None else slot
    if target == top[0] or (top[0] > target and top[0] in _dependants(snapshot, target, top[0])):
        raise EditError(f"{layers[top[0]].name} depends on {layer.name}, so this would make a cycle.")
    layer_editor, title = LayerEditor(snapshot), f"Connect {blob} to {layer.name}"
    if layer.bottoms[slot : slot + 1] == (blob,) and (blob in layer.tops or top[0] < target):
        return Rewrite(title, [])
    if blob in layer.tops:
        raise EditError(f"{layer.name} writes {blob} itself, so this would make a cycle.")
    # Every layer that works in place on the blob must be done with it first.
    writer = last_writer(snapshot, blob)
    must_follow = _dependants(snapshot, target, writer) if writer > target else []
    if writer in must_follow:
        raise EditError(f"{layers[writer].name} depends on {layer.name}, so this would make a cycle.")
    _stop_working_in_place(layer_editor, target, slot)
    set_blob(layer_editor, target, "bottom", slot, blob)
    if slot == len(layer.bottoms):
        for path, literal in _per_bottom_fields(snapshot, target):
            layer_editor.patch(target).add(path, literal)
    for index in must_follow:
        layer_editor.move(index, writer)
    return layer_editor.finish(title, [target])


def _per_bottom_fields(snapshot: Snapshot, index: int) -> Iterator[tuple[FieldPath, str]]:
    """The fields in which a layer gives one value for each of its bottoms, with the value for a new one."""
    for path, literal in _PER_BOTTOM.items():
        if 0 < len(snapshot.node(index).find_all(path)) == len(snapshot.layers[index].bottoms):
            yield as_path(path), literal


def _free_slot(snapshot: Snapshot, index: int) -> int:
    """Choose a bottom to connect: one that dangles or repeats another, else a new one, else the last."""
    layer = snapshot.layers[index]
    most = snapshot.schema.bottoms(layer.type)[1] if layer.type else None
    if most == 0:
        raise EditError(f"{layer.type_name} takes no bottoms.")
    if layer.traits.bottom_per_top and most is None:
        most = max(len(layer.tops), 1)
    for slot, source in enumerate(snapshot.wiring.sources[index] or ()):
        if source is None or layer.bottoms[slot] in layer.bottoms[:slot]:
            return slot
    return len(layer.bottoms) if most is None or len(layer.bottoms) < most else len(layer.bottoms) - 1


def _dependants(snapshot: Snapshot, index: int, last: int) -> list[int]:
    """The layer `index`, and the layers up to `last` that depend on it in any phase."""
    found, blobs = [index], set(snapshot.layers[index].tops)
    for later in range(index + 1, last + 1):
        parameter = snapshot.layers[later].parameter
        if not (blobs.isdisjoint(parameter.bottom) and blobs.isdisjoint(parameter.top)):
            found.append(later)
            blobs.update(parameter.top)
    return found


def _stop_working_in_place(layer_editor: LayerEditor, index: int, slot: int) -> None:
    layer = layer_editor.snapshot.layers[index]
    if slot < len(layer.bottoms) and layer.tops[slot : slot + 1] == layer.bottoms[slot : slot + 1]:
        give_own_top(layer_editor, index, slot)


def disconnect(snapshot: Snapshot, bottom: Port) -> Rewrite:
    """Remove one bottom from its layer."""
    index, slot = bottom
    layer, layer_editor = snapshot.layers[index], LayerEditor(snapshot)
    _stop_working_in_place(layer_editor, index, slot)
    layer_editor.patch(index).remove((("bottom", slot),))
    for (*above, (key, _)), _ in _per_bottom_fields(snapshot, index):
        layer_editor.patch(index).remove((*above, (key, slot)))
    return layer_editor.finish(f"Disconnect {layer.bottoms[slot]} from {layer.name}", [index])


@takes_net
def delete(snapshot: Snapshot, layers_to_delete: LayerRefs, /) -> Rewrite:
    """Delete layers. Where they led from one blob to another, as a block does, its readers read the first."""
    layers, layer_editor = snapshot.layers, LayerEditor(snapshot)
    deleted = set(find_layers(snapshot, layers_to_delete))
    for index in deleted:
        layer_editor.remove(index)
    _join_neighbours(layer_editor, deleted)
    nearest_kept = (
        index
        for index in chain(reversed(range(min(deleted))), range(min(deleted), len(layers)))
        if index not in deleted
    )
    title = f"Delete {layers[min(deleted)].name}" if len(deleted) == 1 else f"Delete {len(deleted)} layers"
    return layer_editor.finish(title, islice(nearest_kept, 1))


def _join_neighbours(layer_editor: LayerEditor, deleted: set[int]) -> None:
    """Let the readers of each blob that is lost read the one blob that it was made from, if there is one."""
    snapshot, layers = layer_editor.snapshot, layer_editor.snapshot.layers
    users = {user for index in deleted for top in layers[index].tops for user in users_of(snapshot, top)}
    # These keep their names: a layer that stays makes them too, or each phase makes them from something else.
    unjoined = {top for user in users - deleted for top in _own_tops(layers[user])}
    replacements: dict[str, str] = {}
    for index in sorted(deleted | users):
        layer = layers[index]
        if index not in deleted:
            _read_replacements(layer_editor, index, replacements, deleted)
            continue
        origins = {replacements.get(blob, blob) for blob in layer.bottoms}
        origin = origins.pop() if len(origins) == 1 and (len(layer.tops) == 1 or len(deleted) > 1) else None
        for top in _own_tops(layer):
            if origin is None or top in unjoined or replacements.setdefault(top, origin) != origin:
                unjoined.add(top)
                replacements.pop(top, None)


def _own_tops(layer: Layer) -> list[str]:
    return [top for top in layer.tops if top not in layer.bottoms]


def _read_replacements(
    layer_editor: LayerEditor, index: int, replacements: dict[str, str], deleted: set[int]
) -> None:
    """Rewire a layer that stays. A lost blob that it now makes itself leaves `replacements`."""
    snapshot, layer = layer_editor.snapshot, layer_editor.snapshot.layers[index]
    for slot, blob in enumerate(layer.bottoms):
        if blob in replacements:
            set_blob(layer_editor, index, "bottom", slot, replacements[blob])
    for slot, top in enumerate(layer.tops):
        if (origin := replacements.get(top)) is None:
            continue
        is_shared = list(replacements.values()).count(origin) > 1
        if top in layer.bottoms and not (is_shared or other_reader(snapshot, index, origin, deleted)):
            set_blob(layer_editor, index, "top", slot, origin)  # it goes on working in place
        elif top in layer.bottoms and (layer.parameter.include or layer.parameter.exclude):
            raise EditError(
                f"{layer.name} would then overwrite {origin}, which others read too. It is not in every "
                "phase, so it cannot have a top of its own. Delete it as well."
            )
        else:
            del replacements[top]
