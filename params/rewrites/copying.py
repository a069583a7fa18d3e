"""Layers and parameter blocks as text for the clipboard, and back."""

from collections.abc import Sequence

from msgspec.structs import replace

from params.net.change import Rewrite
from params.net.field_paths import fields_along
from params.net.rules.convolution import LIST_KEYS
from params.net.snapshot import Snapshot
from params.rewrites.adding import file_format
from params.rewrites.arguments import LayerRef, LayerRefs, find_layers, takes_net
from params.rewrites.blob_users import last_writer
from params.rewrites.layer_editor import START, LayerEditor
from params.rewrites.naming import fresh_name, name_literal, named_blobs, set_blob
from params.rewrites.taken_names import TakenNames
from params.rewrites.values import entries_from_text
from params.schema.fields import Kind
from params.syntax.document import Document
from params.syntax.patch import EditError, Patch
from params.syntax.paths import FieldPath
from params.syntax.style import NewEntry, copies_of, inline, style_near
from params.wording import listed


@takes_net
def copy_layers(snapshot: Snapshot, layers: LayerRefs) -> str:
    """The text of the layers with their comments, in file order."""
    indices, layer_editor = find_layers(snapshot, layers), LayerEditor(snapshot)
    newline = style_near(snapshot.document, snapshot.node(indices[0]).start).newline
    return "".join(layer_editor.text_of(index) + newline for index in indices)


@takes_net
def paste_layers(snapshot: Snapshot, text: str, after: LayerRef | None = None) -> Rewrite:
    """Insert the layers in `text` behind the layer `after`, or at the end.

    Names that clash get a number. A first bottom that this net lacks is connected to `after`.
    """
    after = None if after is None else snapshot.find_layer(after)
    pasted = Snapshot.parse(text, snapshot.schema)
    indices = [index for index, layer in enumerate(pasted.layers) if layer.entry]
    syntax_problems = (problem for item in pasted.document.items for problem in item.syntax_problems)
    if not indices or any(problem.damaging for problem in syntax_problems):
        raise EditError("There is no complete layer to paste.")
    own_format, has_layers = file_format(snapshot), any(layer.entry for layer in snapshot.layers)
    if has_layers and any(pasted.layers[index].format is not own_format for index in indices):
        raise EditError(
            "These layers are in another format than this file's. Upgrade the older of the two nets first."
        )
    copies, tops = LayerEditor(pasted), () if after is None else snapshot.layers[after].tops
    names = _rename_layers(snapshot, copies, indices)
    outside = _rename_blobs(snapshot, copies, names, tops[0] if tops else None)
    # Insert after every layer that works in place on a blob which the copies read or `after` writes.
    writers = [last_writer(snapshot, blob) for blob in {*outside, *tops}]
    place = max([len(snapshot.layers) - 1 if after is None else after, *writers])
    layer_editor = LayerEditor(snapshot)
    for index in indices:
        layer_editor.insert(place, copies.text_of(index))
    title = f"Paste {len(indices)} layers" if len(indices) > 1 else "Paste a layer"
    return layer_editor.finish(title, notes=_sharing_notes(snapshot, pasted))


@takes_net
def duplicate(snapshot: Snapshot, layers: LayerRefs) -> Rewrite:
    """Insert copies of layers behind the last of them."""
    indices = find_layers(snapshot, layers)
    pasting = paste_layers(snapshot, copy_layers(snapshot, indices), max(indices))
    return replace(pasting, title="Duplicate")


def _sharing_notes(snapshot: Snapshot, pasted: Snapshot) -> list[str]:
    """The names of learned blobs stay as they are, since the twin of a siamese net is made this way."""
    present = named_blobs(snapshot)
    if not (names := [name for name in named_blobs(pasted) if name in present]):
        return []
    return [
        f"The copy shares the weights named {listed(names)}. To give it its own, change those param names."
    ]


def _rename_layers(snapshot: Snapshot, copies: LayerEditor, indices: list[int]) -> dict[int, str]:
    """Rename the copies whose names are taken. Returns every copy's name by its index."""
    present = snapshot.contents.layer_index.by_name.keys()
    taken = TakenNames(present, copies.snapshot.contents.layer_index.by_name)
    renamed: dict[str, str] = {}
    for index in indices:
        layer = copies.snapshot.layers[index]
        if layer.name in present and layer.name:
            if layer.name not in renamed:
                renamed[layer.name] = fresh_name(layer.name, taken)
                taken.add(renamed[layer.name])
            copies.patch(index).set(layer.name_path, name_literal(snapshot, renamed[layer.name]))
    return {i: renamed.get(name := copies.snapshot.layers[i].name, name) for i in indices}


def _rename_blobs(
    snapshot: Snapshot, copies: LayerEditor, names: dict[int, str], default_bottom: str | None
) -> set[str]:
    """Rename the copies' tops that are taken. Returns the blobs of this net that the copies read."""
    copied_blobs = copies.snapshot.contents.layer_index.by_blob
    present = {blob for blob in copied_blobs if last_writer(snapshot, blob) != START}
    taken = TakenNames(snapshot.contents.layer_index.by_blob.keys(), copied_blobs)
    written: dict[str, str] = {}
    outside = set()
    for index, own_name in names.items():
        layer = copies.snapshot.layers[index]
        for slot, blob in enumerate(layer.bottoms):
            name = written.get(blob, blob)
            if blob not in written:
                if slot == 0 and blob not in present and default_bottom is not None:
                    name = default_bottom
                outside.add(name)
            if name != blob:
                set_blob(copies, index, "bottom", slot, name)
        for slot, blob in enumerate(layer.tops):
            if blob not in written:
                # A layer that worked in place had no top of its own to be named after.
                wanted = own_name if own_name and blob in layer.bottoms else blob
                written[blob] = fresh_name(wanted, taken) if blob in present else blob
                taken.add(written[blob])
            if written[blob] != blob:
                set_blob(copies, index, "top", slot, written[blob])
    return outside


def is_parameter_block(text: str) -> bool:
    keys = [item.entry.key for item in Document(text).items if item.entry]
    return len(keys) == 1 and keys[0].endswith("_param")


def paste_block(snapshot: Snapshot, layers: Sequence[int | None], text: str, path: FieldPath = ()) -> Rewrite:
    """Put a copied block at `path` or, without one, under its own key.

    If the target is a block of another class, only the fields that both have are pasted.
    """
    items = Document(text).items
    entries = copies_of(item.entry for item in items)
    if len(entries) != 1 or isinstance(entries[0].value, str) or any(item.syntax_problems for item in items):
        raise EditError("There is no parameter block to paste.")
    key, children = entries[0].key, entries[0].value
    edits = []
    for layer in layers:
        message, patch, target = snapshot.message(layer), Patch(snapshot.node(layer)), path or ((key, None),)
        field = fields_along(message, target)[-1]
        if field.kind is not Kind.MESSAGE:
            raise EditError(f"{field.key} is not a block.")
        fitting = [child for child in children if child.key in field.message.by_key]
        if key != field.key and not fitting:
            raise EditError(f"{key} has no field in common with {field.key}.")
        source = (fields_along(message, target)[-2].message if target[1:] else message).by_key.get(key)
        if source is not None and source.kind is Kind.MESSAGE and source.message is field.message:
            if field.repeated and target[-1][1] is None:
                patch.add(target, children)
            else:
                patch.set(target, children)
        else:
            _merge(patch, target, entries_from_text(field, " ".join(map(inline, fitting))))
        edits += patch.edits()
    return Rewrite("Paste block", edits)


def _merge(patch: Patch, path: FieldPath, entries: Sequence[NewEntry]) -> None:
    """Merge entries into a block. Pasting `stride` removes `stride_h` and `stride_w`, and the reverse."""
    patch.merge(path, entries)
    pasted = {entry.key for entry in entries}
    for setting, list_key in LIST_KEYS.items():
        forms = {list_key}, {f"{setting}_h", f"{setting}_w"}
        for own, other in (forms, forms[::-1]):
            if own & pasted:
                for key in sorted(other - pasted):
                    patch.remove((*path, (key, None)))
