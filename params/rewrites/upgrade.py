"""Old nets and solvers brought up to date, as Caffe does on loading, but with their comments."""

from params.net.change import Rewrite
from params.net.effective import solver_type_name
from params.net.snapshot import Snapshot
from params.net.weight_operations import UpgradeFormat
from params.rewrites.arguments import takes_net
from params.rewrites.old_crops import add_crop_offsets
from params.rewrites.porting.old_layers import OldLayers, word_of
from params.rewrites.porting.pipeline import RewritePipeline
from params.schema.catalog.data import INPUT
from params.schema.declarations.net import NetParameter
from params.schema.dialect import Dialect
from params.schema.schema import FileKind
from params.syntax.batch_editor import BatchEditor
from params.syntax.nodes import Node
from params.syntax.patch import EditError
from params.syntax.style import NewEntry, copies_of

_OLD_INPUT_KEYS = ("input", "input_shape", "input_dim")
_OLD_AXES = 4


@takes_net
def upgrade(snapshot: Snapshot) -> Rewrite:
    """Rewrite V0 and V1 layers, top-level inputs and `solver_type` in the modern format."""
    pipeline = RewritePipeline(snapshot)
    upgrade_in(pipeline)
    return pipeline.finish("Upgrade").with_weights(UpgradeFormat())


def upgrade_in(pipeline: RewritePipeline) -> None:
    """Add the upgrade to a pipeline, as one of its passes."""
    if any(
        node.key in ("layers", *_OLD_INPUT_KEYS) and _holds_list(node)
        for node in _net_entries(pipeline.snapshot)
    ):
        pipeline.spread_lists()
    snapshot = pipeline.snapshot
    editor = BatchEditor(snapshot.document)
    add_crop_offsets(editor, snapshot, pipeline.notes)
    for net in _nets(snapshot):
        OldLayers(editor, snapshot.schema, pipeline.notes).upgrade(net)
        _upgrade_top_level_inputs(editor, net, pipeline.notes)
    if snapshot.kind is FileKind.SOLVER:
        _upgrade_solver_type(editor, snapshot, pipeline.notes)
    pipeline.apply(editor.finish())


def upgrade_old_layers_in(pipeline: RewritePipeline, reason: str) -> None:
    """Upgrade the file if it has V0 or V1 layers, for a rewrite whose result they cannot express."""
    if any(node.key == "layers" for node in _net_entries(pipeline.snapshot)):
        pipeline.notes.append(f"The net was upgraded first, since {reason}.")
        upgrade_in(pipeline)


def _nets(snapshot: Snapshot) -> list[Node]:
    root = snapshot.node(None)
    if snapshot.kind is FileKind.NET:
        return [root]
    fields = snapshot.message(None).fields
    keys = [field.key for field in fields if field.nested and field.message.cls is NetParameter]
    return [net for net in root.values(*keys) if net.entry.is_block]


def _net_entries(snapshot: Snapshot) -> list[Node]:
    return [node for net in _nets(snapshot) for node in net.children()]


def _holds_list(node: Node) -> bool:
    return "[" in node.text and any(entry.is_list for entry in node.entry.walk())


def _upgrade_top_level_inputs(editor: BatchEditor, net: Node, notes: list[str]) -> None:
    old = [node for node in net.children() if node.key in _OLD_INPUT_KEYS]
    names, blocks, sizes = ([node for node in old if node.key == key] for key in _OLD_INPUT_KEYS)
    if not names:
        return
    shapes = [NewEntry("shape", copies_of(block.entry.children)) for block in blocks]
    shapes_from_dims = 0 if blocks else min(len(sizes) // _OLD_AXES, len(names))
    for at in range(0, shapes_from_dims * _OLD_AXES, _OLD_AXES):
        dims: list[NewEntry] = []
        for size in sizes[at : at + _OLD_AXES]:
            dims += [*editor.take(size), NewEntry("dim", size.literal or "")]
            old.remove(size)
        shapes.append(NewEntry("shape", tuple(dims)))
    if len(shapes) < len(names):
        raise EditError(
            f"The input {names[len(shapes)].literal} needs an input_shape, or four input_dim values, first."
        )
    if len(shapes) > len(names) or len(sizes) != (0 if blocks else _OLD_AXES * len(names)):
        notes.append("Dropped input sizes that belong to no input, as Caffe does.")
    tops = (NewEntry("top", name.literal or "") for name in names)
    settings = NewEntry("input_param", tuple(shapes[: len(names)]))
    layer = NewEntry(
        "layer", (NewEntry("name", '"input"'), NewEntry("type", f'"{INPUT.name}"'), *tops, settings)
    )
    first_layer = next((node for node in net.children() if node.key in ("layer", "layers")), None)
    if first_layer and first_layer.start < names[0].start:
        editor.insert_before(first_layer, layer)
    else:
        editor.replace(names[0], [layer])
        old.remove(names[0])
    for node in old:
        editor.remove(node)


def _upgrade_solver_type(editor: BatchEditor, snapshot: Snapshot, notes: list[str]) -> None:
    root = snapshot.node(None)
    if (node := root.find("solver_type")) is None:
        return
    name = solver_type_name(node)
    if root.find("type") is None:
        editor.replace(node, [NewEntry("type", f'"{name}"')])
        if snapshot.dialect is Dialect.MYCAFFE:
            notes.append("MyCaffe ignored solver_type. As type it takes effect.")
    elif word_of(root, "type").upper() == name.upper():
        editor.remove(node)
    else:
        raise EditError(
            f"type is {word_of(root, 'type')} but solver_type is {name.upper()}. Remove one of them."
        )
