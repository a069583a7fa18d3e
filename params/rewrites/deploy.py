"""A training net turned into an inference net that loads the same weights."""

from msgspec.structs import replace

from params.net.analysis import Analysis
from params.net.inference import infer
from params.net.layer import Format, Layer
from params.net.shapes import Shape, format_shape
from params.net.snapshot import Snapshot
from params.net.wiring import Port
from params.rewrites.naming import all_names, fresh_name
from params.rewrites.porting.heads import Heads, inference_state
from params.rewrites.porting.inputs import Sizes, all_known, input_settings, new_input, quoted, restate_input
from params.rewrites.porting.pipeline import RewritePipeline, listed, remove_layers, require_net
from params.rewrites.porting.training import preprocessing, strip_training
from params.rewrites.rewrite import LayerEditor, Rewrite
from params.rewrites.upgrade import upgrade_old_layers_in
from params.schema.declarations.loss import InfogainLossParameter
from params.schema.declarations.state import Phase
from params.syntax.batch_editor import BatchEditor
from params.syntax.edits import TextEdit
from params.syntax.patch import EditError
from params.syntax.style import COMMENT, NewEntry

_NOT_LOADERS = ("Input", "Parameter", "Constant")


def deploy(snapshot: Snapshot) -> Rewrite:
    """Raises UnknownSizes unless `snapshot.shapes` gives every size that only the data could tell."""
    require_net(snapshot, "deployed")
    pipeline = RewritePipeline(snapshot)
    upgrade_old_layers_in(pipeline, "old layers have no Input type")
    pipeline.spread_listed_layers()
    pipeline.apply(
        _Deployment(pipeline.snapshot, _heads(pipeline.snapshot, pipeline.notes), pipeline.notes).edits()
    )
    pipeline.keep_recognisable()
    return pipeline.finish("Deploy")


def _heads(snapshot: Snapshot, notes: list[str]) -> Heads:
    """Where the net cannot do without a stage and names only one, that one is taken."""
    state, layers = inference_state(snapshot), snapshot.layers
    try:
        heads = Heads(layers, state)
        gated = [layers[index] for index in heads.kept if not heads.computes(index)]
    except EditError:
        if not (stages := _stages(layers)) or state.stages:
            raise
    else:
        stages = _stages(gated)
    if len(stages) > 1 or (stages and state.stages):
        raise EditError(f"This net needs a stage. Choose from {listed(stages)}.")
    if stages:
        heads = Heads(layers, replace(state, stages=tuple(stages)))
    if heads.state.stages != snapshot.analysis.state.stages:
        notes.append(f"Took the layers of the stage {listed(heads.state.stages)}.")
    return heads


def _stages(layers: list[Layer]) -> list[str]:
    rules = [rule for layer in layers if layer.bottoms for rule in layer.parameter.include]
    return sorted({stage for rule in rules if rule.phase is not Phase.TRAIN for stage in rule.stage})


class _Deployment:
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
        heads, fed = self._heads, self._fed_layers()
        sizes = self._sizes(fed)
        gone = []
        for index, layer in enumerate(self._layers):
            if index in fed:
                self._feed(index, {blob: sizes[blob] for blob in self._read_tops(index)})
            elif index in heads.activations:
                self._activate(index, heads.activations[index])
            elif not self._keep(index) and layer.format is not Format.TOP_LEVEL_INPUT:
                gone.append(index)
        remove_layers(self._layer_editor, gone)
        for state in self._snapshot.node(None).children("state"):
            self._editor.remove(state)
        self._tell_of_removed(gone)
        return [*self._layer_editor.edits(), *self._editor.finish()]

    def _fed_layers(self) -> set[int]:
        """The layers that give way to Inputs."""
        heads, layers = self._heads, self._layers
        sources = {index for index in heads.kept if not layers[index].bottoms}
        fed = {index for index in sources if layers[index].type_name not in _NOT_LOADERS}
        dummies = {index for index in fed if layers[index].type_name == "DummyData"}
        if fed - dummies or any(layers[index].type_name == "Input" for index in sources):
            fed -= dummies  # beside real data these are constants, such as a first state of zeros
        return fed | {index for index in heads.kept - sources if not heads.computes(index)}

    def _read_tops(self, index: int) -> list[str]:
        return [blob for slot, blob in enumerate(self._layers[index].tops) if (index, slot) in self._read]

    def _sizes(self, fed: set[int]) -> dict[str, Sizes]:
        given, shapes = self._snapshot.shapes, dict[str, Shape]()
        for index in sorted(fed):
            tops = dict(zip(self._layers[index].tops, self._top_shapes(index), strict=False))
            shapes |= {blob: tops.get(blob) for blob in self._read_tops(index)}
        # A size that repeats a data layer's own batch describes the data, and asks for no such batch.
        own = {_batch_size(layer) for layer in self._layers if not layer.bottoms}
        batches = (given[blob][0] for blob in shapes if blob in given)
        batch = next((size for size in batches if size not in own), 1)
        for blob, shape in shapes.items():
            if blob in given:
                shapes[blob] = (1, *given[blob][1:]) if given[blob][0] in own else given[blob]
            elif shape:
                shapes[blob] = (batch, *shape[1:])
        return all_known(shapes)

    def _top_shapes(self, index: int) -> tuple[Shape, ...]:
        if not self._layers[index].bottoms:
            return infer(self._layers[index], (), Phase.TEST, lambda *_: "").tops
        training = replace(self._heads.state, phase=Phase.TRAIN)
        outcome = Analysis(self._snapshot.contents, training, self._snapshot.shapes).outcomes[index]
        return outcome.tops if outcome else ()

    def _feed(self, index: int, sizes: dict[str, Sizes]) -> None:
        layer, node = self._layers[index], self._snapshot.node(index)
        self._notes += (f"{blob} is now an Input of {format_shape(dims)}." for blob, dims in sizes.items())
        if layer.bottoms:
            remove_layers(self._layer_editor, [index])
            for blob, dims in sizes.items():
                self._layer_editor.insert(index, new_input(self._snapshot, blob, dims, self._names))
            return
        for slot, top in enumerate(node.values("top")):
            if (index, slot) not in self._read:
                self._editor.remove(top)
        self._retype(index, "Input", keeping=("name", "top"))
        self._editor.add(node, input_settings(sizes.values()))
        if settings := preprocessing(layer, node):
            self._editor.insert_before(node, NewEntry(COMMENT, f" Preprocessing: {settings}"))
            self._notes.append(f"Your program must now do the preprocessing of {listed(sizes)}: {settings}")

    def _activate(self, index: int, kind: str) -> None:
        layer, node, editor = self._layers[index], self._snapshot.node(index), self._editor
        name = fresh_name(
            "prob" if len(self._heads.activations) == 1 else f"{layer.bottoms[0]}_prob", self._names
        )
        self._names.add(name)
        infogain = layer.type_name == "InfogainLoss"
        own = ("softmax_param",) * (kind == "Softmax" and not infogain)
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
        if infogain and (axis := layer.settings(InfogainLossParameter).axis) != 1:
            editor.add(node, NewEntry("softmax_param", (NewEntry("axis", str(axis)),)))
        self._notes.append(f"Replaced {listed([layer.name])} with a {kind} named {name}.")

    def _retype(self, index: int, kind: str, keeping: tuple[str, ...]) -> None:
        for child in self._snapshot.node(index).children():
            if child.key == "type":
                self._editor.set(child, f'"{kind}"')
            elif child.key not in keeping:
                self._editor.remove(child)

    def _keep(self, index: int) -> bool:
        """Strip a layer that stays, and say whether it does."""
        layer, heads, node = self._layers[index], self._heads, self._snapshot.node(index)
        stays = index in heads.kept
        if layer.type_name == "Input" and (stays or index in heads.active):
            slots = [slot for slot in range(len(layer.tops)) if (index, slot) not in heads.labels]
            stays = bool(slots) and (stays or not layer.parameter.include)
            if stays or layer.entry is None:
                restate_input(self._editor, self._snapshot, index, slots)
        elif layer.type_name == "Silence" and index in heads.active:
            # Without it, what it hides of a kept layer would become an output.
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

    def _tell_of_removed(self, gone: list[int]) -> None:
        layers, heads = self._layers, self._heads
        if heads.auxiliary:
            self._notes.append(
                f"Dropped the auxiliary heads of {listed(layers[i].name for i in heads.auxiliary)}."
            )
        staying = {layers[index].name for index in (*heads.kept, *heads.activations)}
        if names := [layers[index].name for index in gone if layers[index].name not in staying]:
            self._notes.append(f"Removed {listed(names)}.")
        if any(layers[index].type_name == "MultiBoxLoss" for index in heads.losses) and not any(
            layers[index].type_name == "DetectionOutput" for index in heads.kept
        ):
            self._notes.append(
                "The outputs are raw offsets, scores and priors. Add a DetectionOutput for boxes."
            )


def _batch_size(layer: Layer) -> int | None:
    blocks = (
        getattr(layer.parameter, name) for name in (layer.schema.blocks(layer.type) if layer.type else ())
    )
    return next((size for block in blocks if (size := getattr(block, "batch_size", None))), None)
