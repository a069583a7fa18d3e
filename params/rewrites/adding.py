"""New layers, wired and named, and changing a layer's type."""

from collections.abc import Sequence

from params.net.layer import Format
from params.net.snapshot import Snapshot
from params.net.wiring import Port
from params.rewrites.naming import (
    all_names,
    fresh_name,
    give_own_top,
    name_literal,
    rename_onward,
    rival_reader,
    set_blob,
)
from params.rewrites.rewrite import START, LayerEditor, Rewrite
from params.schema.layer_type import Family, LayerType
from params.schema.schema import FileKind
from params.syntax.literals import spell_string
from params.syntax.patch import EditError
from params.syntax.style import NewEntry, parse_drafts

_USUAL_NAMES = {
    "Convolution": "conv",
    "Deconvolution": "deconv",
    "InnerProduct": "fc",
    "Pooling": "pool",
    "LRN": "norm",
    "BatchNorm": "bn",
    "Dropout": "drop",
}
_SOLE_NAMES = {"Softmax": "prob", "Accuracy": "accuracy"}
_ENDINGS = (Family.LOSS, Family.METRIC)


def file_format(snapshot: Snapshot) -> Format:
    """The format that a new layer must have."""
    if snapshot.kind is not FileKind.NET:
        raise EditError(f"A {snapshot.kind.value} has no layers.")
    return next((layer.format for layer in reversed(snapshot.layers) if layer.entry), Format.MODERN)


def last_writer(snapshot: Snapshot, blob: str) -> int:
    """In any phase; START if there is none."""
    return next(
        (i for i in reversed(range(len(snapshot.layers))) if blob in snapshot.layers[i].parameter.top), START
    )


def add_free(snapshot: Snapshot, kind: LayerType) -> Rewrite:
    """At the end of the net, unconnected; a source of data goes before the first layer that reads."""
    readers = [index for index, layer in enumerate(snapshot.layers) if layer.bottoms]
    after = readers[0] - 1 if readers and snapshot.schema.bottoms(kind)[1] == 0 else len(snapshot.layers) - 1
    layer_editor = LayerEditor(snapshot)
    _insert(layer_editor, kind, after, None)
    return layer_editor.finish(f"Add {kind.name}")


def add_after(snapshot: Snapshot, kind: LayerType, index: int) -> Rewrite:
    """Between a layer and all that read it. A loss or an accuracy only branches off."""
    layers, layer = snapshot.layers, snapshot.layers[index]
    if not layer.tops or snapshot.schema.bottoms(kind)[1] == 0:
        return add_free(snapshot, kind)
    blob, layer_editor = layer.tops[0], LayerEditor(snapshot)
    makers = [
        i
        for i, other in enumerate(layers)
        if blob in other.parameter.top and blob not in other.parameter.bottom
    ]
    rules_from = makers[0] if len(makers) == 1 else None
    if _passes_on(snapshot, kind):
        after = max([index, *makers])  # past its twin in the other phase
        if (
            top := _insert(layer_editor, kind, after, blob, _overwrites(snapshot, kind, index), rules_from)
        ) != blob:
            rename_onward(layer_editor, after + 1, blob, top)
    else:
        _insert(
            layer_editor,
            kind,
            max(last_writer(snapshot, blob), last_writer(snapshot, "label")),
            blob,
            False,
            rules_from,
        )
    return layer_editor.finish(f"Add {kind.name}")


def add_on_edge(snapshot: Snapshot, kind: LayerType, bottom: Port) -> Rewrite:
    """Between one bottom and the layer that it reads."""
    index, slot = bottom
    layer, layer_editor = snapshot.layers[index], LayerEditor(snapshot)
    blob = layer.bottoms[slot]
    if not _passes_on(snapshot, kind):
        raise EditError(f"{kind.name} does not pass its input on, so it cannot stand on an edge.")
    source = (snapshot.wiring.sources[index] or (None,) * (slot + 1))[slot]
    alone = layer.bottoms.count(blob) == 1 and (blob in layer.tops or not rival_reader(snapshot, index, blob))
    in_place = alone and source is not None and _overwrites(snapshot, kind, source[0])
    rules_from = None if blob in layer.tops else index
    if (top := _insert(layer_editor, kind, index - 1, blob, in_place, rules_from)) != blob:
        if blob in layer.tops:
            rename_onward(layer_editor, index, blob, top)
        else:
            set_blob(layer_editor, index, "bottom", slot, top)
    return layer_editor.finish(f"Add {kind.name}")


def _passes_on(snapshot: Snapshot, kind: LayerType) -> bool:
    return (
        kind.family not in _ENDINGS
        and snapshot.schema.tops(kind)[1] != 0
        and snapshot.schema.bottoms(kind)[1] != 0
    )


def _overwrites(snapshot: Snapshot, kind: LayerType, source: int) -> bool:
    """Whether a new layer should work in place, as such layers usually do."""
    feeder = snapshot.layers[source].type
    return (
        kind.in_place
        and kind.name not in _SOLE_NAMES
        and feeder is not None
        and feeder.family is not Family.DATA
    )


def _insert(
    layer_editor: LayerEditor,
    kind: LayerType,
    after: int,
    bottom: str | None,
    in_place: bool = False,
    rules_from: int | None = None,
) -> str:
    """Returns the name of the new layer's first top."""
    snapshot = layer_editor.snapshot
    schema, taken = snapshot.schema, all_names(snapshot)
    usual = (
        "data"
        if schema.bottoms(kind)[1] == 0
        else "loss"
        if kind.family is Family.LOSS
        else _SOLE_NAMES.get(kind.name)
    )
    name = fresh_name(usual or f"{_USUAL_NAMES.get(kind.name, kind.name.lower())}1", taken)
    bottoms = [] if bottom is None else [bottom] * max(schema.bottoms(kind)[0], 1)
    if kind.family in _ENDINGS and len(bottoms) > 1 and START < last_writer(snapshot, "label") <= after:
        bottoms[-1] = "label"
    tops = [bottom if in_place and bottom else name][: schema.tops(kind)[1]]
    while len(tops) < schema.tops(kind)[0]:
        tops.append(fresh_name("label" if usual == "data" else name, {*taken, *tops}))
    rules: Sequence[NewEntry] = ()
    if rules_from is not None and snapshot.layers[rules_from].entry:
        rules = [
            draft
            for node in snapshot.node(rules_from).values("include", "exclude")
            for draft in NewEntry.of(node.entry)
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
        *_starter(snapshot, kind),
    )
    layer_editor.insert(
        after, NewEntry("layer" if file_format(snapshot) is Format.MODERN else "layers", body)
    )
    return tops[0] if tops else ""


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


def _starter(snapshot: Snapshot, kind: LayerType) -> list[NewEntry]:
    """The type's starting blocks, under this dialect's keys."""
    fields = snapshot.schema.layer.by_attribute
    return [
        NewEntry(fields[draft.key].key, draft.value)
        for draft in parse_drafts(kind.starter)
        if draft.key in fields
    ]


def change_type(snapshot: Snapshot, indices: Sequence[int], kind: LayerType) -> Rewrite:
    """Blocks that both types read stay; those of the old type alone go."""
    layer_editor = LayerEditor(snapshot)
    for index in sorted(indices):
        if snapshot.layers[index].entry is None:
            raise EditError("The net's top-level input has no type. Upgrade the net to make it a layer.")
        layer_editor.patch(index).set("type", _type_literal(snapshot, kind))
        if snapshot.layers[index].type is not kind:
            _refit(layer_editor, index, kind)
    return Rewrite(f"Change type to {kind.name}", layer_editor.edits())


def _refit(layer_editor: LayerEditor, index: int, kind: LayerType) -> None:
    snapshot = layer_editor.snapshot
    layer, schema, patch = snapshot.layers[index], snapshot.schema, layer_editor.patch(index)
    for block in schema.blocks(layer.type) if layer.type else ():
        if block not in schema.blocks(kind) and block in schema.layer.by_attribute:
            patch.remove(schema.layer.by_attribute[block].key)
    for draft in _starter(snapshot, kind):
        if patch.block.find(draft.key) is None:
            patch.set(draft.key, draft.value)
    if layer.type and kind.family not in (Family.LEARNED, Family.RECURRENT):
        for key in ("param", "blobs_lr", "weight_decay"):
            patch.remove(key)
    if layer.in_place and not kind.in_place:
        give_own_top(layer_editor, index)
