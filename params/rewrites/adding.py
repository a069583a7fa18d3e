"""Adding layers, with names and connections, and changing a layer's type."""

from collections.abc import Sequence

from msgspec.structs import replace

from params.net.change import Rewrite
from params.net.layer import Format
from params.net.snapshot import Snapshot
from params.net.wiring import Port
from params.rewrites.arguments import LayerRefs, find_layers, find_type, layers_in_order, takes_net
from params.rewrites.blob_users import first_writers, is_needed_elsewhere, last_writer, other_reader, users_of
from params.rewrites.layer_editor import LayerEditor
from params.rewrites.naming import (
    fresh_name,
    give_own_top,
    name_literal,
    rename_blob_from,
    set_blob,
)
from params.rewrites.new_bottoms import (
    completed_bottoms,
    label_blobs,
    label_shape,
    label_slot,
)
from params.rewrites.porting.inputs import input_settings
from params.rewrites.safe_in_place import protect_top, spoils_gradient
from params.rewrites.taken_names import TakenNames
from params.schema.catalog.data import INPUT
from params.schema.dialect import Dialect
from params.schema.layer_type import LayerType, Preset
from params.schema.schema import FileKind
from params.syntax.literals import spell_string
from params.syntax.patch import EditError
from params.syntax.style import NewEntry, inline, parse_entries


def file_format(snapshot: Snapshot) -> Format:
    """The format that a new layer must have."""
    if snapshot.kind is not FileKind.NET:
        raise EditError(f"A {snapshot.kind.value} has no layers.")
    return next((layer.format for layer in reversed(snapshot.layers) if layer.entry), Format.MODERN)


@takes_net
def add_layer(snapshot: Snapshot, layer_type: LayerType | str, after: LayerRefs | None = None) -> Rewrite:
    """Add a layer with working settings: connected behind the layer `after`, or else unconnected.

    Several layers become its bottoms, in the order given. The index that the new layer gets is in the
    result's `selection`.
    """
    kind = find_type(snapshot, layer_type)
    return add_reading(snapshot, kind, [] if after is None else layers_in_order(snapshot, after))


def add_reading(
    snapshot: Snapshot, kind: LayerType, sources: Sequence[int], preset: Preset | None = None
) -> Rewrite:
    """Add a layer that reads the layers `sources`. A type that takes one bottom follows the last of them."""
    if not sources:
        return add_free(snapshot, kind, preset)
    most = snapshot.schema.bottoms(kind)[1]
    blobs = _blobs_read_from(snapshot, kind, sources)
    if len(blobs) < 2 or most == 1 or kind.bottom_per_top or _is_source(snapshot, kind):
        return add_after(snapshot, kind, sources[-1], preset)
    if most is not None and len(blobs) > most:
        raise EditError(f"{kind.name} takes at most {most} bottoms, but the layers give {len(blobs)}.")
    return _add_branch(snapshot, kind, blobs, preset)


def add_free(snapshot: Snapshot, kind: LayerType, preset: Preset | None = None) -> Rewrite:
    """Add an unconnected layer at the end or, if it takes no bottoms, before the first layer that has one."""
    place = len(snapshot.layers)
    if _is_source(snapshot, kind):
        place = next((index for index, layer in enumerate(snapshot.layers) if layer.bottoms), place)
    new = _NewLayer(snapshot, kind, preset)
    new.insert(place - 1, [])
    return new.finish()


def add_after(snapshot: Snapshot, kind: LayerType, index: int, preset: Preset | None = None) -> Rewrite:
    """Add a layer between a layer and its readers. A loss or an accuracy is added as a branch instead."""
    blobs = _blobs_read_from(snapshot, kind, [index])
    if not blobs or _is_source(snapshot, kind):
        return add_free(snapshot, kind, preset)
    blob = blobs[0]
    if not _passes_data_on(snapshot, kind) or blob not in snapshot.layers[index].tops:
        return _add_branch(snapshot, kind, blobs, preset)
    new = _NewLayer(snapshot, kind, preset)
    after = max([index, *first_writers(snapshot, blob)])  # also after its writer in the other phase
    next_user = next((user for user in users_of(snapshot, blob) if user > after), len(snapshot.layers))
    in_place = _should_work_in_place(snapshot, kind, index, blob)
    top = new.insert(after, blobs, label_limit=next_user, in_place=in_place)
    if top != blob:
        rename_blob_from(new.layer_editor, after + 1, blob, top)
    protect_top(new.layer_editor, kind, blob, after + 1, top == blob)
    return new.finish()


def _add_branch(snapshot: Snapshot, kind: LayerType, blobs: list[str], preset: Preset | None) -> Rewrite:
    """Add a layer that reads the final values of blobs, and leaves their other readers as they are."""
    new = _NewLayer(snapshot, kind, preset)
    new.insert(max(last_writer(snapshot, blob) for blob in blobs), blobs, label_limit=len(snapshot.layers))
    return new.finish()


def add_on_edge(snapshot: Snapshot, kind: LayerType, bottom: Port, preset: Preset | None = None) -> Rewrite:
    """Add a layer between one bottom and the layer that writes its blob."""
    index, slot = bottom
    layer, new = snapshot.layers[index], _NewLayer(snapshot, kind, preset)
    blob = layer.bottoms[slot]
    if not _passes_data_on(snapshot, kind):
        raise EditError(f"{kind.name} cannot be inserted between two layers, because it passes no data on.")
    source = (snapshot.wiring.sources[index] or (None,) * (slot + 1))[slot]
    alone = layer.bottoms.count(blob) == 1 and (blob in layer.tops or not other_reader(snapshot, index, blob))
    in_place = alone and source is not None and _should_work_in_place(snapshot, kind, source[0], blob)
    rules_from = [] if blob in layer.tops else [index]
    top = new.insert(index - 1, [blob], label_limit=index, in_place=in_place, rules_from=rules_from)
    if top != blob:
        if blob in layer.tops:
            rename_blob_from(new.layer_editor, index, blob, top)
        else:
            set_blob(new.layer_editor, index, "bottom", slot, top)
    if blob in layer.tops:
        protect_top(new.layer_editor, kind, blob, index, top == blob)
    return new.finish()


def _blobs_read_from(snapshot: Snapshot, kind: LayerType, sources: Sequence[int]) -> list[str]:
    """The blob that a new layer reads from each source, in order and without repeats."""
    blobs: list[str] = []
    slot = label_slot(kind)
    for layer in (snapshot.layers[index] for index in sources):
        offered = layer.tops[:1]
        if slot is not None and (layer.traits.is_loss or layer.traits.is_metric):
            offered = layer.bottoms[:1]  # a score is no use to it, but what was scored is
        elif slot == len(blobs) and len(layer.tops) > 1:
            offered = tuple(blob for blob in label_blobs(snapshot) if blob in layer.tops)[:1] or offered
        blobs += [blob for blob in offered if blob not in blobs]
    return blobs


def _is_source(snapshot: Snapshot, kind: LayerType) -> bool:
    return snapshot.schema.bottoms(kind)[1] == 0 or kind.bottoms_only_when_run


def _passes_data_on(snapshot: Snapshot, kind: LayerType) -> bool:
    return (
        not (kind.is_loss or kind.is_metric)
        and snapshot.schema.tops(kind)[1] != 0
        and not _is_source(snapshot, kind)
    )


def _should_work_in_place(snapshot: Snapshot, kind: LayerType, source: int, blob: str) -> bool:
    """Whether a new layer should work in place on a top of `source`, as such layers usually do."""
    source_type = snapshot.layers[source].type
    is_usual = kind.in_place and not kind.sole_name and source_type is not None and not source_type.is_data
    return is_usual and not (
        is_needed_elsewhere(snapshot, source, blob) or spoils_gradient(snapshot, kind, source)
    )


class _NewLayer:
    """Names, wires and inserts one new layer."""

    def __init__(self, snapshot: Snapshot, kind: LayerType, preset: Preset | None) -> None:
        self.layer_editor = LayerEditor(snapshot)
        self._snapshot, self._kind = snapshot, kind
        self._settings = _starter_blocks(snapshot, kind, preset)
        layer_index = snapshot.contents.layer_index
        self._taken = TakenNames(layer_index.by_name.keys(), layer_index.by_blob.keys())
        self._notes: list[str] = []

    def insert(
        self,
        after: int,
        given: Sequence[str],
        *,
        label_limit: int = 0,
        in_place: bool = False,
        rules_from: Sequence[int] | None = None,
    ) -> str:
        """Insert the layer, with `given` as its first bottoms. Returns its first top's name.

        It may move down to wait for a label, but stays before the layer `label_limit`. It takes the phase
        rules of the first layer of `rules_from` that has any: by default, of those that make its bottoms.
        """
        snapshot, kind = self._snapshot, self._kind
        is_source, (fewest_tops, most_tops) = _is_source(snapshot, kind), snapshot.schema.tops(kind)
        name = self._fresh("data" if is_source else _usual_name(kind))
        tops = [given[0] if in_place else name][:most_tops]
        tops += map(self._fresh, kind.new_tops)
        while len(tops) < fewest_tops:
            tops.append(self._fresh("label" if is_source else name))
        bottoms = self._bottoms(given, tops, after, label_limit)
        after = max([after, *(last_writer(snapshot, blob) for blob in bottoms if blob not in given)])
        if rules_from is None:
            makers = (first_writers(snapshot, blob) for blob in bottoms)
            rules_from = [writers[0] for writers in makers if len(writers) == 1]
        rules = next(filter(None, map(self._rules_of, rules_from)), [])
        self.layer_editor.insert(after, self._entry(kind, name, bottoms, tops, [*rules, *self._settings]))
        return tops[0] if tops else ""

    def finish(self) -> Rewrite:
        rewrite = self.layer_editor.finish(f"Add {self._kind.name}", notes=self._notes)
        assert rewrite.selection
        return replace(rewrite, selection=rewrite.selection[-1:])  # not the input that was added for it

    def _bottoms(self, given: Sequence[str], tops: list[str], after: int, label_limit: int) -> list[str]:
        snapshot, kind = self._snapshot, self._kind
        needed = max(snapshot.schema.bottoms(kind)[0], kind.new_bottoms)
        if not given or len(given) >= needed:
            return list(given)
        text = inline(
            self._entry(kind, "draft", [f"bottom{slot}" for slot in range(needed)], tops, self._settings)
        )
        draft = Snapshot.parse(text, snapshot.schema).layers[0]
        bottoms: list[str] = []
        for slot, blob in enumerate(completed_bottoms(snapshot, draft, given, after, label_limit)):
            if blob is None and slot == label_slot(kind):
                blob = self._add_label(after, label_shape(snapshot, draft, bottoms, after))
            elif blob is None:
                blob = given[0]
                self._notes.append(f"Bottom {slot + 1} repeats {blob} until you connect another layer to it.")
            bottoms.append(blob)
        return bottoms

    def _add_label(self, after: int, shape: tuple[int, ...] | None) -> str:
        """Name a label for a net that has none and, where that is possible, declare it as an input."""
        snapshot, name = self._snapshot, self._fresh("label")
        if shape is None or file_format(snapshot) is not Format.MODERN:
            self._notes.append(f"The net has no label. Connect one in place of the bottom {name}.")
            return name
        self.layer_editor.insert(after, self._entry(INPUT, name, [], [name], [input_settings([shape])]))
        self._notes.append(f"The net had no label, so the input {name} was added.")
        return name

    def _fresh(self, wanted: str) -> str:
        name = fresh_name(wanted, self._taken)
        self._taken.add(name)
        return name

    def _rules_of(self, index: int) -> list[NewEntry]:
        if not self._snapshot.layers[index].entry:
            return []
        rules = self._snapshot.node(index).values("include", "exclude")
        return [entry for node in rules for entry in NewEntry.of(node.entry)]

    def _entry(
        self, kind: LayerType, name: str, bottoms: list[str], tops: list[str], settings: list[NewEntry]
    ) -> NewEntry:
        snapshot = self._snapshot
        wiring = [
            NewEntry(key, name_literal(snapshot, blob))
            for key, blobs in (("bottom", bottoms), ("top", tops))
            for blob in blobs
        ]
        body = (
            NewEntry("name", spell_string(name)),
            NewEntry("type", type_literal(snapshot, kind)),
            *wiring,
            *settings,
        )
        return NewEntry("layer" if file_format(snapshot) is Format.MODERN else "layers", body)


def _usual_name(kind: LayerType) -> str:
    if kind.is_loss:
        return "loss"
    return kind.sole_name or f"{kind.name_stem or kind.name.lower()}1"


def type_literal(snapshot: Snapshot, kind: LayerType) -> str:
    """The type as this file's format spells it. Raises EditError if an old format lacks it."""
    written = file_format(snapshot)
    if written is Format.MODERN:
        return spell_string(snapshot.schema.spelling(kind))
    if written is Format.V0 or not kind.v1:
        raise EditError(
            f"This file is in the old {written.value} format, in which {kind.name} cannot be added. "
            "Upgrade the net first."
        )
    return kind.v1


def _starter_blocks(snapshot: Snapshot, kind: LayerType, preset: Preset | None) -> list[NewEntry]:
    """The type's starting blocks, under this dialect's keys."""
    fields, starter = snapshot.schema.layer.by_attribute, kind.starter
    if preset:
        starter = preset.starter
    elif snapshot.dialect is Dialect.MYCAFFE and kind.mycaffe.starter:
        starter = kind.mycaffe.starter
    return [
        NewEntry(fields[entry.key].key, entry.value)
        for entry in parse_entries(starter)
        if entry.key in fields
    ]


@takes_net
def change_type(snapshot: Snapshot, layers: LayerRefs, layer_type: LayerType | str) -> Rewrite:
    """Change the type of layers. Parameter blocks that the new type does not read are removed."""
    return retype(snapshot, find_layers(snapshot, layers), find_type(snapshot, layer_type))


def retype(
    snapshot: Snapshot, indices: Sequence[int], kind: LayerType, preset: Preset | None = None
) -> Rewrite:
    """Give layers a type and, even if they have that type already, the values of a preset."""
    layer_editor = LayerEditor(snapshot)
    for index in indices:
        if snapshot.layers[index].entry is None:
            raise EditError("The net's top-level input has no type. Upgrade the net to make it a layer.")
        layer_editor.patch(index).set("type", type_literal(snapshot, kind))
        if snapshot.layers[index].type is not kind:
            _adapt_to_type(layer_editor, index, kind)
        if preset:
            _apply_preset(layer_editor, index, kind, preset)
    return Rewrite(f"Change type to {kind.name}", layer_editor.edits())


def _apply_preset(layer_editor: LayerEditor, index: int, kind: LayerType, preset: Preset) -> None:
    """Change only what sets a preset apart from its type's starter, and keep the other values."""
    snapshot, patch = layer_editor.snapshot, layer_editor.patch(index)
    starter = {block.key: block.value for block in _starter_blocks(snapshot, kind, None)}
    for block in _starter_blocks(snapshot, kind, preset):
        path, usual, wanted = ((block.key, None),), starter.get(block.key, ()), block.value
        assert not isinstance(usual, str) and not isinstance(wanted, str)
        patch.merge(path, [entry for entry in wanted if entry not in usual])
        for key in sorted({entry.key for entry in usual} - {entry.key for entry in wanted}):
            patch.remove((*path, (key, None)))


def _adapt_to_type(layer_editor: LayerEditor, index: int, kind: LayerType) -> None:
    snapshot = layer_editor.snapshot
    layer, schema, patch = snapshot.layers[index], snapshot.schema, layer_editor.patch(index)
    for block in schema.blocks(layer.type) if layer.type else ():
        if block not in schema.blocks(kind) and block in schema.layer.by_attribute:
            patch.remove(schema.layer.by_attribute[block].key)
    for entry in _starter_blocks(snapshot, kind, None):
        if patch.block.find(entry.key) is None:
            patch.set(entry.key, entry.value)
    # Only weights and biases are alike across types. BatchNorm's rates of 0 would freeze a Convolution.
    if layer.type and not (layer.type.is_projection and kind.is_projection):
        for key in ("param", "blobs_lr", "weight_decay"):
            patch.remove(key)
    if layer.traits.is_loss and not (kind.is_loss or kind.runs_user_code):
        patch.remove("loss_weight")  # or its top would still count as a loss
    if layer.in_place and not kind.in_place:
        give_own_top(layer_editor, index)
