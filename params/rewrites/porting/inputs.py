"""Writing Input layers, and changing what the net's own inputs give."""

from collections.abc import Iterable, Mapping

from params.net.layer import Format, Layer
from params.net.shapes import Shape, format_shape, known
from params.net.snapshot import Snapshot
from params.rewrites.naming import fresh_name
from params.rewrites.rewrite import UnknownSizes
from params.schema.declarations.data import InputParameter
from params.schema.values import spell_value
from params.syntax.batch_editor import BatchEditor
from params.syntax.style import NewEntry

Sizes = tuple[int, ...]


def all_known(shapes: Mapping[str, Shape]) -> dict[str, Sizes]:
    """Raises UnknownSizes, which names all that must be asked for at once."""
    sizes = {blob: dims for blob, shape in shapes.items() if (dims := known(shape)) is not None}
    if len(sizes) < len(shapes):
        raise UnknownSizes({blob: shape for blob, shape in shapes.items() if blob not in sizes})
    return sizes


def quoted(snapshot: Snapshot, name: str) -> str:
    return spell_value(snapshot.schema.layer.by_key["name"], name)


def input_settings(shapes: Iterable[Sizes]) -> NewEntry:
    return NewEntry("input_param", tuple(_shape("shape", sizes) for sizes in shapes))


def new_input(snapshot: Snapshot, blob: str, sizes: Sizes, layer_names: set[str]) -> NewEntry:
    """It takes a name that no layer had, or Caffe would try to load that layer's weights into it."""
    name = fresh_name(f"{blob}_input", layer_names)
    layer_names.add(name)
    wiring = (
        NewEntry("name", quoted(snapshot, name)),
        NewEntry("type", '"Input"'),
        NewEntry("top", quoted(snapshot, blob)),
    )
    return NewEntry("layer", (*wiring, input_settings([sizes])))


def resizing_notes(snapshot: Snapshot, index: int, slots: list[int]) -> list[str]:
    """A note for each of these tops that `restate_input` gives another size than the file states."""
    layer = snapshot.layers[index]
    each = _stated_shapes(layer)
    if len(each) != len(layer.tops):
        return []
    notes = []
    for slot in slots:
        blob, old = layer.tops[slot], each[slot]
        if (new := snapshot.shapes.get(blob, old)) != old:
            notes.append(f"{blob} is now an Input of {format_shape(new)}, not {format_shape(old)}.")
    return notes


def _stated_shapes(layer: Layer) -> list[Sizes]:
    """One for each top, unless the layer is faulty."""
    stated = [shape.dim for shape in layer.settings(InputParameter).shape]
    return stated * len(layer.tops) if len(stated) == 1 else stated


def restate_input(editor: BatchEditor, snapshot: Snapshot, index: int, slots: list[int]) -> None:
    """Keep only these tops of an Input or of the top-level input, with any sizes that the user gave."""
    layer, node = snapshot.layers[index], snapshot.node(index)
    top_level = layer.format is Format.TOP_LEVEL_INPUT
    for slot, top in enumerate(node.values("input" if top_level else "top")):
        if slot not in slots:
            editor.remove(top)
    each = _stated_shapes(layer)
    if len(each) != len(layer.tops):
        return  # it was faulty, and `check` says how
    wanted = {slot: snapshot.shapes.get(layer.tops[slot], each[slot]) for slot in slots}
    blocks = node.find_all("input_shape" if top_level else "input_param.shape")
    if len(layer.settings(InputParameter).shape) < len(each):
        if set(wanted.values()) - {each[0]}:
            editor.replace(blocks[0], [_shape("shape", sizes) for sizes in wanted.values()])
    elif blocks:
        for slot, block in enumerate(blocks):
            if slot not in wanted:
                editor.remove(block)
            elif wanted[slot] != each[slot]:
                editor.replace(block, [_shape(block.key, wanted[slot])])
    elif list(wanted.values()) != each:
        _restate_input_dims(editor, snapshot, list(wanted.values()))


def _restate_input_dims(editor: BatchEditor, snapshot: Snapshot, shapes: list[Sizes]) -> None:
    nodes = snapshot.node(None).values("input_dim")
    if all(len(sizes) == 4 for sizes in shapes):
        sizes = [size for shape in shapes for size in shape]
        for node, size in zip(nodes, sizes, strict=False):
            editor.set(node, str(size))
        spare = nodes[len(sizes) :]
    else:
        editor.replace(nodes[0], [_shape("input_shape", sizes) for sizes in shapes])
        spare = nodes[1:]
    for node in spare:
        editor.remove(node)


def _shape(key: str, sizes: Sizes) -> NewEntry:
    return NewEntry(key, tuple(NewEntry("dim", str(size)) for size in sizes))
