"""Keeping only what some layers need."""

from params.net.change import Rewrite
from params.net.layer import Format
from params.net.shapes import Shape, format_shape
from params.net.snapshot import Snapshot
from params.rewrites.arguments import LayerRef, LayerRefs, find_layers, takes_net
from params.rewrites.layer_editor import LayerEditor
from params.rewrites.porting.inputs import (
    KnownShape,
    new_input,
    require_known_shapes,
    resizing_notes,
    rewrite_input,
)
from params.rewrites.porting.pipeline import RewritePipeline, list_names, remove_layers, require_net
from params.rewrites.upgrade import upgrade_old_layers_in
from params.rewrites.weight_changes import keeping_used_weights
from params.syntax.batch_editor import BatchEditor
from params.syntax.literals import read_string
from params.syntax.patch import EditError


@takes_net
def cut(snapshot: Snapshot, layer: LayerRefs, start: LayerRef | None = None) -> Rewrite:
    """Keep only `layer`, which may be several, and the layers that it depends on.

    With `start`, the layers before that one are removed too, and Input layers replace their tops.
    """
    require_net(snapshot, "cut")
    ends = find_layers(snapshot, layer)
    first = None if start is None else snapshot.find_layer(start)
    pipeline, layers = RewritePipeline(snapshot), snapshot.layers
    for index in ends if first is None else (*ends, first):
        if snapshot.outcomes[index] is None:
            raise EditError(f"{layers[index].name} is not in the net in this phase and with these stages.")
    names = list_names(layers[index].name for index in ends)
    if first is not None:
        if ends[0] < first or first not in snapshot.wiring.ancestors(*ends):
            raise EditError(f"{layers[ends[0]].name} does not depend on {layers[first].name}.")
        upgrade_old_layers_in(pipeline, "old layers have no Input type")
        if len(pipeline.snapshot.layers) < len(layers):  # V0 padding layers are removed
            first, *ends = (sum(old.padding is None for old in layers[:index]) for index in (first, *ends))
    pipeline.spread_top_level_lists()
    _apply_cut(pipeline, ends, first or 0)
    pipeline.keep_dialect_detectable()
    operations = keeping_used_weights(snapshot, pipeline.snapshot)
    return pipeline.finish(f"Cut at {names}").with_weights(*operations)


def _apply_cut(pipeline: RewritePipeline, ends: list[int], first: int) -> None:
    snapshot = pipeline.snapshot
    layers, layer_editor, editor = snapshot.layers, LayerEditor(snapshot), BatchEditor(snapshot.document)
    kept, read = _needed(snapshot, ends, first)
    crossing = _blobs_across_cut(snapshot, kept, first)
    # The net's own Input layers stay, and need no replacement.
    kept |= {source for source, _ in crossing.values() if layers[source].traits.is_input}
    sizes = require_known_shapes(
        {blob: shape for blob, (source, shape) in crossing.items() if source not in kept}
    )
    _add_inputs(layer_editor, sizes, first, pipeline.notes)
    for index, layer in enumerate(layers[: ends[-1]]):
        if (
            layer.traits.is_input
            and index not in ends
            and (index in kept or layer.format is Format.TOP_LEVEL_INPUT)
        ):
            slots = [slot for slot, top in enumerate(layer.tops) if top in read and index in kept]
            rewrite_input(editor, snapshot, index, slots)
            pipeline.notes += resizing_notes(snapshot, index, slots)
    if removed := [index for index, layer in enumerate(layers) if index not in kept and layer.entry]:
        remove_layers(layer_editor, removed)
        pipeline.notes.append(f"Removed {list_names(layers[index].name for index in removed)}.")
    pipeline.apply([*layer_editor.edits(), *editor.finish()])


def _needed(snapshot: Snapshot, ends: list[int], first: int) -> tuple[set[int], set[str]]:
    """The layers that `ends` need and the blobs that they read. Matching by name covers every phase."""
    kept, read = set(ends), set[str]()
    for index in reversed(range(first, ends[-1] + 1)):
        if index in kept or not read.isdisjoint(snapshot.layers[index].tops):
            kept.add(index)
            read.update(_written_bottoms(snapshot, index))
    return kept, read


def _written_bottoms(snapshot: Snapshot, index: int) -> tuple[str, ...]:
    """A layer's bottoms as written. `Layer.bottoms` differs for a layer behind a V0 padding layer."""
    if snapshot.layers[index].format is not Format.V0:
        return snapshot.layers[index].bottoms
    nodes = snapshot.node(index).values("bottom")
    return tuple(read_string(node.literal, mycaffe=True) for node in nodes if node.literal)


def _blobs_across_cut(snapshot: Snapshot, kept: set[int], first: int) -> dict[str, tuple[int, Shape]]:
    """The blobs that kept layers take from before `first`, each with its last writer and its shape."""
    crossing: dict[str, tuple[int, Shape]] = {}
    if not first:
        return crossing
    for index in sorted(kept):
        layer = snapshot.layers[index]
        analysis = snapshot.analysis if snapshot.outcomes[index] else snapshot.other_phase
        sources = (analysis.wiring.sources[index] if analysis else None) or ()
        for blob, source in zip(layer.bottoms, sources, strict=False):
            if analysis and source and source[0] < first and (outcome := analysis.outcomes[source[0]]):
                shape = snapshot.shapes.get(blob) or outcome.tops[source[1]]
                if blob not in crossing or analysis is snapshot.analysis:
                    crossing[blob] = source[0], shape
    return crossing


def _add_inputs(
    layer_editor: LayerEditor, sizes: dict[str, KnownShape], first: int, notes: list[str]
) -> None:
    names = {layer.name for layer in layer_editor.snapshot.layers}
    for blob, shape in sizes.items():
        layer_editor.insert(first - 1, new_input(layer_editor.snapshot, blob, shape, names))
        notes.append(f"{blob} is now an Input of {format_shape(shape)}.")
