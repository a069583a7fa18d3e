"""A training net turned into an inference net that loads the same weights."""

from collections.abc import Iterable

from msgspec.structs import replace

from params.net.analysis import Analysis
from params.net.change import Rewrite
from params.net.inference import infer
from params.net.layer import Format, Layer
from params.net.shapes import Shape, format_shape, shapes_conflict
from params.net.snapshot import Snapshot
from params.net.wiring import Port
from params.rewrites.arguments import takes_net
from params.rewrites.layer_editor import LayerEditor
from params.rewrites.naming import all_names, fresh_name
from params.rewrites.porting.decoding import add_decoders
from params.rewrites.porting.heads import Heads, class_axis, inference_state
from params.rewrites.porting.inputs import (
    KnownShape,
    input_settings,
    new_input,
    quoted,
    require_known_shapes,
    rewrite_input,
)
from params.rewrites.porting.pipeline import RewritePipeline, list_names, remove_layers, require_net
from params.rewrites.porting.training import preprocessing, strip_training
from params.rewrites.upgrade import upgrade_old_layers_in
from params.rewrites.weight_changes import keeping_used_weights
from params.schema.catalog.data import INPUT
from params.schema.declarations.state import Phase
from params.syntax.batch_editor import BatchEditor
from params.syntax.edits import TextEdit
from params.syntax.patch import EditError
from params.syntax.style import COMMENT, NewEntry


@takes_net
def deploy(snapshot: Snapshot) -> Rewrite:
    """Turn a training net into an inference net that loads the same weights.

    Raises UnknownSizes if a data layer's shape is neither in the file nor in `snapshot.shapes`.
    """
    require_net(snapshot, "deployed")
    pipeline = RewritePipeline(snapshot)
    upgrade_old_layers_in(pipeline, "old layers have no Input type")
    pipeline.spread_top_level_lists()
    heads = _heads(pipeline.snapshot, pipeline.notes)
    pipeline.apply(_Deployment(pipeline.snapshot, heads, pipeline.notes).edits())
    add_decoders(pipeline, [heads.layers[index] for index in heads.losses if index not in heads.auxiliary])
    pipeline.keep_dialect_detectable()
    operations = keeping_used_weights(snapshot, pipeline.snapshot)
    return pipeline.finish("Deploy").with_weights(*operations)


def _heads(snapshot: Snapshot, notes: list[str]) -> Heads:
    """Find the net's heads. If the net needs a stage and names only one, that stage is used."""
    state, layers = inference_state(snapshot), snapshot.layers
    try:
        heads = Heads(layers, state)
        excluded = [layers[index] for index in heads.kept if not heads.computes(index)]
    except EditError:
        if not (stages := _stages(layers)) or state.stages:
            raise
    else:
        stages = _stages(excluded)
    if len(stages) > 1 or (stages and state.stages):
        raise EditError(f"This net needs a stage. Choose from {list_names(stages)}.")
    if stages:
        heads = Heads(layers, replace(state, stages=tuple(stages)))
    if heads.state.stages != snapshot.analysis.state.stages:
        notes.append(f"Used the layers of stage {list_names(heads.state.stages)}.")
    return heads


def _stages(layers: list[Layer]) -> list[str]:
    rules = [rule for layer in layers if layer.bottoms for rule in layer.parameter.include]
    return sorted({stage for rule in rules if rule.phase is not Phase.TRAIN for stage in rule.stage})


class _Deployment:
    """Builds the edits that replace data layers and losses, and remove what only training needs."""

    def __init__(self, snapshot: Snapshot, heads: Heads, notes: list[str]) -> None:
        self._snapshot, self._layers, self._heads, self._notes = snapshot, snapshot.layers, heads, notes
        self._editor, self._layer_editor = BatchEditor(snapshot.document), LayerEditor(snapshot)
        self._names = all_names(snapshot)
        self._read: set[Port] = set()
        for index in filter(heads.computes, heads.kept):
            for blob, port in zip(self._layers[index].bottoms, heads.sources[index], strict=False):
                if port is None:
                    raise EditError(f"{self._layers[index].name} reads {blob}, which no layer writes.")
                self._read.add(port)

    def edits(self) -> list[TextEdit]:
        heads, replaced = self._heads, self._layers_to_replace()
        sizes = self._sizes(replaced)
        removed = []
        for index, layer in enumerate(self._layers):
            if index in replaced:
                self._replace_with_input(index, {blob: sizes[blob] for blob in self._read_tops(index)})
            elif index in heads.activations:
                self._replace_with_activation(index, heads.activations[index])
            elif not self._strip_if_kept(index) and layer.format is not Format.TOP_LEVEL_INPUT:
                removed.append(index)
        remove_layers(self._layer_editor, removed)
        for state in self._snapshot.node(None).children("state"):
            self._editor.remove(state)
        self._note_removed(removed)
        return [*self._layer_editor.edits(), *self._editor.finish()]

    def _layers_to_replace(self) -> set[int]:
        """The layers that are replaced by Input layers."""
        heads, layers = self._heads, self._layers
        sources = {index for index in heads.kept if not layers[index].bottoms}
        traits = {index: layers[index].traits for index in sources}
        replaced = {index for index in sources if not (traits[index].is_input or traits[index].is_constant)}
        generated = {index for index in replaced if traits[index].generates_data}
        if replaced - generated or any(traits[index].is_input for index in sources):
            replaced -= generated  # beside real data these are constants, such as a first state of zeros
        return replaced | {index for index in heads.kept - sources if not heads.computes(index)}

    def _read_tops(self, index: int) -> list[str]:
        return [blob for slot, blob in enumerate(self._layers[index].tops) if (index, slot) in self._read]

    def _sizes(self, replaced: set[int]) -> dict[str, KnownShape]:
        given, shapes = self._snapshot.shapes, dict[str, Shape]()
        unbatched = set()  # such as the positions of a text, which all items share
        for index in sorted(replaced):
            inferred = self._top_shapes(index)
            tops = dict(zip(self._layers[index].tops, inferred, strict=False))
            if not self._layers[index].traits.generates_data:
                unbatched |= {
                    blob
                    for blob, shape in tops.items()
                    if shapes_conflict(shape and shape[:1], inferred[0] and inferred[0][:1])
                }
            shapes |= {blob: tops.get(blob) for blob in self._read_tops(index)}
        # A given batch size that equals a data layer's batch_size only describes the data, so 1 is used.
        own = {_batch_size(layer) for layer in self._layers if not layer.bottoms}
        batches = (given[blob][0] for blob in shapes if blob in given)
        batch = next((size for size in batches if size not in own), 1)
        for blob, shape in shapes.items():
            if blob in given:
                shapes[blob] = (1, *given[blob][1:]) if given[blob][0] in own else given[blob]
            elif shape and blob not in unbatched:
                shapes[blob] = (batch, *shape[1:])
        return require_known_shapes(shapes)

    def _top_shapes(self, index: int) -> tuple[Shape, ...]:
        if not self._layers[index].bottoms:
            return infer(self._layers[index], (), Phase.TEST).tops
        training = replace(self._heads.state, phase=Phase.TRAIN)
        outcome = Analysis(self._snapshot.contents, training, self._snapshot.shapes).outcomes[index]
        return outcome.tops if outcome else ()

    def _replace_with_input(self, index: int, sizes: dict[str, KnownShape]) -> None:
        layer, node = self._layers[index], self._snapshot.node(index)
        self._notes += (f"{blob} is now an Input of {format_shape(dims)}." for blob, dims in sizes.items())
        comments = self._preprocessing_comments(index, sizes)
        if layer.bottoms:
            remove_layers(self._layer_editor, [index])
            inputs = [new_input(self._snapshot, blob, dims, self._names) for blob, dims in sizes.items()]
            for entry in (*comments, *inputs):
                self._layer_editor.insert(index, entry)
            return
        for slot, top in enumerate(node.values("top")):
            if (index, slot) not in self._read:
                self._editor.remove(top)
        self._retype(index, INPUT.name, keeping=("name", "top"))
        self._editor.add(node, input_settings(sizes.values()))
        for comment in comments:
            self._editor.insert_before(node, comment)

    def _preprocessing_comments(self, index: int, blobs: Iterable[str]) -> list[NewEntry]:
        """What the data layer did to these blobs, also where a layer that arranges its data lay between."""
        while self._heads.arranges_training_data(index) and (port := self._heads.sources[index][0]):
            index = port[0]
        if not (settings := preprocessing(self._layers[index], self._snapshot.node(index))):
            return []
        self._notes.append(f"Your program must now do the preprocessing of {list_names(blobs)}: {settings}")
        return [NewEntry(COMMENT, f" Preprocessing: {settings}")]

    def _replace_with_activation(self, index: int, kind: str) -> None:
        layer, node, editor = self._layers[index], self._snapshot.node(index), self._editor
        name = fresh_name(
            "prob" if len(self._heads.activations) == 1 else f"{layer.bottoms[0]}_prob", self._names
        )
        self._names.add(name)
        is_softmax = self._snapshot.schema.layer_types[kind].gives_probabilities
        axis_in_other_block = layer.traits.class_axis_block != "softmax_param"
        own = ("softmax_param",) if is_softmax and not axis_in_other_block else ()
        self._retype(index, kind, keeping=("name", "bottom", "top", *own))
        for bottom in node.values("bottom")[1:]:
            editor.remove(bottom)
        for key in ("name", "top"):
            if written := node.values(key):
                editor.set(written[0], quoted(self._snapshot, name))
            else:
                editor.add(node, NewEntry(key, quoted(self._snapshot, name)))
            for other in written[1:]:
                editor.remove(other)
        if axis_in_other_block and (axis := class_axis(layer)) != 1:
            editor.add(node, NewEntry("softmax_param", (NewEntry("axis", str(axis)),)))
        self._notes.append(f"Replaced {list_names([layer.name])} with a {kind} named {name}.")

    def _retype(self, index: int, kind: str, keeping: tuple[str, ...]) -> None:
        for child in self._snapshot.node(index).children():
            if child.key == "type":
                self._editor.set(child, f'"{kind}"')
            elif child.key not in keeping:
                self._editor.remove(child)

    def _strip_if_kept(self, index: int) -> bool:
        """Return whether a layer stays in the deploy net and, if so, remove its training settings."""
        layer, heads, node = self._layers[index], self._heads, self._snapshot.node(index)
        stays = index in heads.kept
        if layer.traits.is_input and (stays or index in heads.active):
            slots = [slot for slot in range(len(layer.tops)) if (index, slot) not in heads.labels]
            stays = bool(slots) and (stays or not layer.parameter.include)
            if stays or layer.entry is None:
                rewrite_input(self._editor, self._snapshot, index, slots)
        elif layer.traits.discards_bottoms and index in heads.active:
            # Without it, the tops of kept layers that it consumes would become outputs.
            hides = [
                bool(p and p[0] in heads.kept and self._layers[p[0]].bottoms) for p in heads.sources[index]
            ]
            stays = any(hides)
            for bottom, hidden in zip(node.values("bottom") if stays else (), hides, strict=False):
                if not hidden:
                    self._editor.remove(bottom)
        if stays and layer.entry:
            strip_training(self._editor, layer, node, self._notes)
        return stays

    def _note_removed(self, removed: list[int]) -> None:
        layers, heads = self._layers, self._heads
        if heads.auxiliary:
            self._notes.append(
                f"Dropped the auxiliary heads of {list_names(layers[i].name for i in heads.auxiliary)}."
            )
        staying = {layers[index].name for index in (*heads.kept, *heads.activations)}
        if names := [layers[index].name for index in removed if layers[index].name not in staying]:
            self._notes.append(f"Removed {list_names(names)}.")


def _batch_size(layer: Layer) -> int | None:
    blocks = (
        getattr(layer.parameter, name) for name in (layer.schema.blocks(layer.type) if layer.type else ())
    )
    return next((size for block in blocks if (size := getattr(block, "batch_size", None))), None)
