"""Writing Input layers, and changing the tops and shapes of existing inputs."""

from collections.abc import Iterable, Mapping

from params.net.layer import Format, Layer
from params.net.shapes import Shape, format_shape, known
from params.net.snapshot import Snapshot
from params.rewrites.naming import fresh_name
from params.schema.catalog.data import INPUT
from params.schema.declarations.data import InputParameter
from params.schema.values import spell_value
from params.syntax.batch_editor import BatchEditor
from params.syntax.patch import EditError
from params.syntax.style import NewEntry

KnownShape = tuple[int, ...]  # a shape with every dimension known


class UnknownSizes(EditError):
    """An Input layer must be written for blobs whose shapes cannot be inferred."""

    def __init__(self, shapes: dict[str, Shape]) -> None:
        listing = ", ".join(f"{blob} ({format_shape(shape)})" for blob, shape in shapes.items())
        super().__init__(f"Cannot infer the shape of {listing}.")
        self.shapes = shapes  # by blob, with None for each unknown dimension


def require_known_shapes(shapes: Mapping[str, Shape]) -> dict[str, KnownShape]:
    """The shapes, if all are fully known. Otherwise raises one UnknownSizes that names every unknown one."""
    sizes = {blob: dims for blob, shape in shapes.items() if (dims := known(shape)) is not None}
    if len(sizes) < len(shapes):
        raise UnknownSizes({blob: shape for blob, shape in shapes.items() if blob not in sizes})
    return sizes


def quoted(snapshot: Snapshot, name: str) -> str:
    return spell_value(snapshot.schema.layer.by_key["name"], name)


def input_settings(shapes: Iterable[KnownShape]) -> NewEntry:
    return NewEntry("input_param", tuple(_shape("shape", sizes) for sizes in shapes))


def new_input(snapshot: Snapshot, blob: str, sizes: KnownShape, layer_names: set[str]) -> NewEntry:
    """An Input layer for a blob. Its name is new, or Caffe would load another layer's weights into it."""
    name = fresh_name(f"{blob}_input", layer_names)
    layer_names.add(name)
    wiring = (
        NewEntry("name", quoted(snapshot, name)),
        NewEntry("type", f'"{INPUT.name}"'),
        NewEntry("top", quoted(snapshot, blob)),
    )
    return NewEntry("layer", (*wiring, input_settings([sizes])))


def resizing_notes(snapshot: Snapshot, index: int, slots: list[int]) -> list[str]:
    """A note for each of these tops that `rewrite_input` gives another size than the file states."""
    layer = snapshot.layers[index]
    stated_shapes = _stated_shapes(layer)
    if len(stated_shapes) != len(layer.tops):
        return []
    notes = []
    for slot in slots:
        blob, old = layer.tops[slot], stated_shapes[slot]
        if (new := snapshot.shapes.get(blob, old)) != old:
            notes.append(f"{blob} is now an Input of {format_shape(new)}, not {format_shape(old)}.")
    return notes


def _stated_shapes(layer: Layer) -> list[KnownShape]:
    """The shapes in an Input's text: one for each top, unless the layer has an error."""
    stated = [shape.dim for shape in layer.settings(InputParameter).shape]
    return stated * len(layer.tops) if len(stated) == 1 else stated


def rewrite_input(editor: BatchEditor, snapshot: Snapshot, index: int, slots: list[int]) -> None:
    """Keep only these tops of an Input or of the top-level input, with any sizes that the user gave."""
    layer, node = snapshot.layers[index], snapshot.node(index)
    top_level = layer.format is Format.TOP_LEVEL_INPUT
    for slot, top in enumerate(node.values("input" if top_level else "top")):
        if slot not in slots:
            editor.remove(top)
    stated_shapes = _stated_shapes(layer)
    if len(stated_shapes) != len(layer.tops):
        return  # the layer has an error, which `check` reports
    wanted = {slot: snapshot.shapes.get(layer.tops[slot], stated_shapes[slot]) for slot in slots}
    blocks = node.find_all("input_shape" if top_level else "input_param.shape")
    if len(layer.settings(InputParameter).shape) < len(stated_shapes):
        if set(wanted.values()) - {stated_shapes[0]}:
            editor.replace(blocks[0], [_shape("shape", sizes) for sizes in wanted.values()])
    elif blocks:
        for slot, block in enumerate(blocks):
            if slot not in wanted:
                editor.remove(block)
            elif wanted[slot] != stated_shapes[slot]:
                editor.replace(block, [_shape(block.key, wanted[slot])])
    elif list(wanted.values()) != stated_shapes:
        _rewrite_input_dims(editor, snapshot, list(wanted.values()))


def _rewrite_input_dims(editor: BatchEditor, snapshot: Snapshot, shapes: list[KnownShape]) -> None:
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


def _shape(key: str, sizes: KnownShape) -> NewEntry:
    return NewEntry(key, tuple(NewEntry("dim", str(size)) for size in sizes))
