"""Connecting, disconnecting and deleting layers."""

from itertools import chain, islice

from params.net.change import Rewrite
from params.net.snapshot import Snapshot
from params.net.wiring import Port
from params.rewrites.arguments import LayerRef, LayerRefs, find_layers, takes_net
from params.rewrites.layer_editor import LayerEditor
from params.rewrites.naming import give_own_top, other_reader, set_blob
from params.rewrites.new_bottoms import last_writer
from params.syntax.patch import EditError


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
    for index in must_follow:
        layer_editor.move(index, writer)
    return layer_editor.finish(title, [target])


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
    return layer_editor.finish(f"Disconnect {layer.bottoms[slot]} from {layer.name}", [index])


@takes_net
def delete(snapshot: Snapshot, layers_to_delete: LayerRefs, /) -> Rewrite:
    """Delete layers. Where they led from one blob to another, as a block does, its readers read the first."""
    layers, layer_editor = snapshot.layers, LayerEditor(snapshot)
    deleted = set(find_layers(snapshot, layers_to_delete))
    lost = {top for index in deleted for top in layers[index].tops}
    users = {user for top in lost for user in snapshot.contents.layer_index.by_blob[top]}
    still_written = {
        top for user in users - deleted for top in layers[user].tops if top not in layers[user].bottoms
    }
    replacements: dict[str, str] = {}
    for index in sorted(deleted | users):
        bottoms, tops = layers[index].parameter.bottom, layers[index].parameter.top
        if index in deleted:
            layer_editor.remove(index)
            origins = {replacements.get(blob, blob) for blob in bottoms}
            if len(origins) == 1 and (len(tops) == 1 or len(deleted) > 1):
                origin = origins.pop()
                replacements |= {
                    top: origin for top in tops if top not in bottoms and top not in still_written
                }
            continue
        for slot in (slot for slot, blob in enumerate(bottoms) if blob in replacements):
            set_blob(layer_editor, index, "bottom", slot, replacements[bottoms[slot]])
        for slot in (slot for slot, blob in enumerate(tops) if blob in replacements):
            blob = replacements[tops[slot]]
            has_rules = layers[index].parameter.include or layers[index].parameter.exclude
            shared = list(replacements.values()).count(blob) > 1 or other_reader(
                snapshot, index, blob, deleted
            )
            if tops[slot] in bottoms and (has_rules or not shared):
                set_blob(layer_editor, index, "top", slot, blob)  # it goes on working in place
            else:
                del replacements[tops[slot]]
    nearest_kept = (
        index
        for index in chain(reversed(range(min(deleted))), range(min(deleted), len(layers)))
        if index not in deleted
    )
    title = f"Delete {layers[min(deleted)].name}" if len(deleted) == 1 else f"Delete {len(deleted)} layers"
    return layer_editor.finish(title, islice(nearest_kept, 1))
