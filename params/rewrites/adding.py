"""Adding layers, with names and connections, and changing a layer's type."""

from collections.abc import Sequence

from params.net.change import Rewrite
from params.net.layer import Format
from params.net.snapshot import Snapshot
from params.net.wiring import Port
from params.rewrites.arguments import LayerRef, LayerRefs, find_layers, find_type, takes_net
from params.rewrites.layer_editor import START, LayerEditor
from params.rewrites.naming import (
    all_names,
    fresh_name,
    give_own_top,
    name_literal,
    other_reader,
    rename_blob_from,
    set_blob,
)
from params.schema.layer_type import LayerType
from params.schema.schema import FileKind
from params.syntax.literals import spell_string
from params.syntax.patch import EditError
from params.syntax.style import NewEntry, parse_entries


def file_format(snapshot: Snapshot) -> Format:
    """The format that a new layer must have."""
    if snapshot.kind is not FileKind.NET:
        raise EditError(f"A {snapshot.kind.value} has no layers.")
    return next((layer.format for layer in reversed(snapshot.layers) if layer.entry), Format.MODERN)


def last_writer(snapshot: Snapshot, blob: str) -> int:
    """The index of the last layer, in any phase, that writes `blob`. START if there is none."""
    return next(
        (i for i in reversed(range(len(snapshot.layers))) if blob in snapshot.layers[i].parameter.top), START
    )


@takes_net
def add_layer(snapshot: Snapshot, layer_type: LayerType | str, after: LayerRef | None = None) -> Rewrite:
    """Add a layer with working settings: connected behind the layer `after`, or else unconnected.

    The index that the new layer gets is in the result's `selection`.
    """
    kind = find_type(snapshot, layer_type)
    if after is None:
        return add_free(snapshot, kind)
    return add_after(snapshot, kind, snapshot.find_layer(after))


def add_free(snapshot: Snapshot, kind: LayerType) -> Rewrite:
    """Add an unconnected layer at the end or, if it takes no bottoms, before the first layer that has one."""
    readers = [index for index, layer in enumerate(snapshot.layers) if layer.bottoms]
    after = readers[0] - 1 if readers and _is_source(snapshot, kind) else len(snapshot.layers) - 1
    layer_editor = LayerEditor(snapshot)
    _insert(layer_editor, kind, after, None)
    return layer_editor.finish(f"Add {kind.name}")


def add_after(snapshot: Snapshot, kind: LayerType, index: int) -> Rewrite:
    """Add a layer between a layer and its readers. A loss or an accuracy is added as a branch instead."""
    layers, layer = snapshot.layers, snapshot.layers[index]
    if not layer.tops or _is_source(snapshot, kind):
        return add_free(snapshot, kind)
    blob, layer_editor = layer.tops[0], LayerEditor(snapshot)
    writers = [
        i
        for i, other in enumerate(layers)
        if blob in other.parameter.top and blob not in other.parameter.bottom
    ]
    rules_from = writers[0] if len(writers) == 1 else None
    if _passes_data_on(snapshot, kind):
        after = max([index, *writers])  # also after the layer that writes this blob in the other phase
        top = _insert(
            layer_editor, kind, after, blob, _should_work_in_place(snapshot, kind, index), rules_from
        )
        if top != blob:
            rename_blob_from(layer_editor, after + 1, blob, top)
    else:
        after = max(last_writer(snapshot, blob), last_writer(snapshot, "label"))
        _insert(layer_editor, kind, after, blob, in_place=False, rules_from=rules_from)
    return layer_editor.finish(f"Add {kind.name}")


def add_on_edge(snapshot: Snapshot, kind: LayerType, bottom: Port) -> Rewrite:
    """Add a layer between one bottom and the layer that writes its blob."""
    index, slot = bottom
    layer, layer_editor = snapshot.layers[index], LayerEditor(snapshot)
    blob = layer.bottoms[slot]
    if not _passes_data_on(snapshot, kind):
        raise EditError(f"{kind.name} cannot be inserted between two layers, because it passes no data on.")
    source = (snapshot.wiring.sources[index] or (None,) * (slot + 1))[slot]
    alone = layer.bottoms.count(blob) == 1 and (blob in layer.tops or not other_reader(snapshot, index, blob))
    in_place = alone and source is not None and _should_work_in_place(snapshot, kind, source[0])
    rules_from = None if blob in layer.tops else index
    if (top := _insert(layer_editor, kind, index - 1, blob, in_place, rules_from)) != blob:
        if blob in layer.tops:
            rename_blob_from(layer_editor, index, blob, top)
        else:
            set_blob(layer_editor, index, "bottom", slot, top)
    return layer_editor.finish(f"Add {kind.name}")


def _is_source(snapshot: Snapshot, kind: LayerType) -> bool:
    return snapshot.schema.bottoms(kind)[1] == 0 or kind.bottoms_only_when_run


def _passes_data_on(snapshot: Snapshot, kind: LayerType) -> bool:
    return (
        not (kind.is_loss or kind.is_metric)
        and snapshot.schema.tops(kind)[1] != 0
        and not _is_source(snapshot, kind)
    )


def _should_work_in_place(snapshot: Snapshot, kind: LayerType, source: int) -> bool:
    """Whether a new layer should work in place, as such layers usually do."""
    source_type = snapshot.layers[source].type
    return kind.in_place and not kind.sole_name and source_type is not None and not source_type.is_data


def _insert(
    layer_editor: LayerEditor,
    kind: LayerType,
    after: int,
    bottom: str | None,
    in_place: bool = False,
    rules_from: int | None = None,
) -> str:
    """Insert a new layer, with the phase rules of the layer `rules_from`. Returns its first top's name."""
    snapshot = layer_editor.snapshot
    schema, taken = snapshot.schema, all_names(snapshot)
    is_source = _is_source(snapshot, kind)
    name = fresh_name("data" if is_source else _usual_name(kind), taken)
    bottoms = [] if bottom is None else [bottom] * max(schema.bottoms(kind)[0], 1)
    if (
        (kind.is_loss or kind.is_metric)
        and len(bottoms) > 1
        and START < last_writer(snapshot, "label") <= after
    ):
        bottoms[-1] = "label"
    tops = [bottom if in_place and bottom else name][: schema.tops(kind)[1]]
    for top in kind.new_tops:
        tops.append(fresh_name(top, {*taken, *tops}))
    while len(tops) < schema.tops(kind)[0]:
        tops.append(fresh_name("label" if is_source else name, {*taken, *tops}))
    rules: Sequence[NewEntry] = ()
    if rules_from is not None and snapshot.layers[rules_from].entry:
        rules = [
            entry
            for node in snapshot.node(rules_from).values("include", "exclude")
            for entry in NewEntry.of(node.entry)
        ]
    wiring = [
        NewEntry(key, name_literal(snapshot, blob))
        for key, blobs in (("bottom", bottoms), ("top", tops))
        for blob in blobs
    ]
    body = (
        NewEntry("name", spell_string(name)),
        NewEntry("type", _type_literal(snapshot, kind)),
        *wiring,
        *rules,
        *_starter_blocks(snapshot, kind),
    )
    layer_editor.insert(
        after, NewEntry("layer" if file_format(snapshot) is Format.MODERN else "layers", body)
    )
    return tops[0] if tops else ""


def _usual_name(kind: LayerType) -> str:
    if kind.is_loss:
        return "loss"
    return kind.sole_name or f"{kind.name_stem or kind.name.lower()}1"


def _type_literal(snapshot: Snapshot, kind: LayerType) -> str:
    written = file_format(snapshot)
    if written is Format.MODERN:
        return spell_string(snapshot.schema.spelling(kind))
    if written is Format.V0 or not kind.v1:
        raise EditError(
            f"This file is in the old {written.value} format, in which {kind.name} cannot be added. "
            "Upgrade the net first."
        )
    return kind.v1


def _starter_blocks(snapshot: Snapshot, kind: LayerType) -> list[NewEntry]:
    """The type's starting blocks, under this dialect's keys."""
    fields = snapshot.schema.layer.by_attribute
    return [
        NewEntry(fields[entry.key].key, entry.value)
        for entry in parse_entries(kind.starter)
        if entry.key in fields
    ]


@takes_net
def change_type(snapshot: Snapshot, layers: LayerRefs, layer_type: LayerType | str) -> Rewrite:
    """Change the type of layers. Parameter blocks that the new type does not read are removed."""
    layer_editor, kind = LayerEditor(snapshot), find_type(snapshot, layer_type)
    for index in find_layers(snapshot, layers):
        if snapshot.layers[index].entry is None:
            raise EditError("The net's top-level input has no type. Upgrade the net to make it a layer.")
        layer_editor.patch(index).set("type", _type_literal(snapshot, kind))
        if snapshot.layers[index].type is not kind:
            _adapt_to_type(layer_editor, index, kind)
    return Rewrite(f"Change type to {kind.name}", layer_editor.edits())


def _adapt_to_type(layer_editor: LayerEditor, index: int, kind: LayerType) -> None:
    snapshot = layer_editor.snapshot
    layer, schema, patch = snapshot.layers[index], snapshot.schema, layer_editor.patch(index)
    for block in schema.blocks(layer.type) if layer.type else ():
        if block not in schema.blocks(kind) and block in schema.layer.by_attribute:
            patch.remove(schema.layer.by_attribute[block].key)
    for entry in _starter_blocks(snapshot, kind):
        if patch.block.find(entry.key) is None:
            patch.set(entry.key, entry.value)
    if layer.type and not kind.is_projection:
        for key in ("param", "blobs_lr", "weight_decay"):
            patch.remove(key)
    if layer.in_place and not kind.in_place:
        give_own_top(layer_editor, index)
