"""Connecting, disconnecting and deleting layers."""

from collections import Counter
from collections.abc import Collection

from params.net.snapshot import Snapshot
from params.net.wiring import Port
from params.rewrites.adding import last_writer
from params.rewrites.naming import give_own_top, rival_reader, set_blob
from params.rewrites.rewrite import LayerEditor, Rewrite
from params.schema.layer_type import Family
from params.syntax.patch import EditError


def connect(snapshot: Snapshot, top: Port, target: int, slot: int | None = None) -> Rewrite:
    """Make `target` read a top, in the bottom `slot` or the one that most needs it."""
    layers, layer = snapshot.layers, snapshot.layers[target]
    blob = layers[top[0]].tops[top[1]]
    slot = _open_slot(snapshot, target) if slot is None else slot
    if target == top[0] or (top[0] > target and top[0] in _dependants(snapshot, target, top[0])):
        raise EditError(f"{layers[top[0]].name} depends on {layer.name}, so this would make a cycle.")
    layer_editor, title = LayerEditor(snapshot), f"Connect {blob} to {layer.name}"
    if layer.bottoms[slot : slot + 1] == (blob,) and (blob in layer.tops or top[0] < target):
        return Rewrite(title, [])
    if blob in layer.tops:
        raise EditError(f"{layer.name} writes {blob} itself, so this would make a cycle.")
    # Every layer that works in place on the blob must be done with it first.
    writer = last_writer(snapshot, blob)
    late = _dependants(snapshot, target, writer) if writer > target else []
    if writer in late:
        raise EditError(f"{layers[writer].name} depends on {layer.name}, so this would make a cycle.")
    _leave_place(layer_editor, target, slot)
    set_blob(layer_editor, target, "bottom", slot, blob)
    for index in late:
        layer_editor.move(index, writer)
    return layer_editor.finish(title, [target])


def _open_slot(snapshot: Snapshot, index: int) -> int:
    """A bottom that reads nothing or repeats another; else a new one, if there is room; else the last."""
    layer = snapshot.layers[index]
    most = snapshot.schema.bottoms(layer.type)[1] if layer.type else None
    if most == 0:
        raise EditError(f"{layer.type_name} takes no bottoms.")
    if layer.type and layer.type.family is Family.LEARNED and most is None:
        most = max(len(layer.tops), 1)  # a convolution has one bottom for each top
    for slot, source in enumerate(snapshot.wiring.sources[index] or ()):
        if source is None or layer.bottoms[slot] in layer.bottoms[:slot]:
            return slot
    return len(layer.bottoms) if most is None or len(layer.bottoms) < most else len(layer.bottoms) - 1


def _dependants(snapshot: Snapshot, index: int, last: int) -> list[int]:
    """A layer and those up to `last` that must stay after it, in any phase."""
    found, blobs = [index], set(snapshot.layers[index].tops)
    for later in range(index + 1, last + 1):
        parameter = snapshot.layers[later].parameter
        if not (blobs.isdisjoint(parameter.bottom) and blobs.isdisjoint(parameter.top)):
            found.append(later)
            blobs.update(parameter.top)
    return found


def _leave_place(layer_editor: LayerEditor, index: int, slot: int) -> None:
    layer = layer_editor.snapshot.layers[index]
    if slot < len(layer.bottoms) and layer.tops[slot : slot + 1] == layer.bottoms[slot : slot + 1]:
        give_own_top(layer_editor, index, slot)


def disconnect(snapshot: Snapshot, bottom: Port) -> Rewrite:
    index, slot = bottom
    layer, layer_editor = snapshot.layers[index], LayerEditor(snapshot)
    _leave_place(layer_editor, index, slot)
    layer_editor.patch(index).remove((("bottom", slot),))
    return layer_editor.finish(f"Disconnect {layer.bottoms[slot]} from {layer.name}", [index])


def delete(snapshot: Snapshot, indices: Collection[int]) -> Rewrite:
    """Where a deleted layer had one bottom and one top, its readers now read its bottom."""
    layers, doomed, layer_editor = snapshot.layers, set(indices), LayerEditor(snapshot)
    makers = Counter(
        top
        for i, layer in enumerate(layers)
        if i not in doomed
        for top in layer.parameter.top
        if top not in layer.parameter.bottom
    )
    stand_ins: dict[str, str] = {}
    for index in range(min(doomed), len(layers)):
        bottoms, tops = layers[index].parameter.bottom, layers[index].parameter.top
        if index in doomed:
            layer_editor.remove(index)
            if len(bottoms) == len(tops) == 1 and bottoms != tops and not makers[tops[0]]:
                stand_ins[tops[0]] = stand_ins.get(bottoms[0], bottoms[0])
            continue
        for slot in (slot for slot, blob in enumerate(bottoms) if blob in stand_ins):
            set_blob(layer_editor, index, "bottom", slot, stand_ins[bottoms[slot]])
        for slot in (slot for slot, blob in enumerate(tops) if blob in stand_ins):
            blob = stand_ins[tops[slot]]
            ruled = layers[index].parameter.include or layers[index].parameter.exclude
            shared = list(stand_ins.values()).count(blob) > 1 or rival_reader(snapshot, index, blob, doomed)
            if tops[slot] in bottoms and (ruled or not shared):
                set_blob(layer_editor, index, "top", slot, blob)  # it goes on working in place
            else:
                del stand_ins[tops[slot]]
    survivors = (
        index
        for index in (*reversed(range(min(doomed))), *range(min(doomed), len(layers)))
        if index not in doomed
    )
    title = f"Delete {layers[min(doomed)].name}" if len(doomed) == 1 else f"Delete {len(doomed)} layers"
    return layer_editor.finish(title, [index for index in [next(survivors, None)] if index is not None])
