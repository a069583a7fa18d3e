"""Folding BatchNorm, Scale and Bias into the layer before them, for inference."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from typing import TypeVar

from msgspec import Struct

from params.net.change import Rewrite
from params.net.layer import Layer
from params.net.rules.normalization import batch_norm_eps, holds_averages, uses_global_stats
from params.net.shapes import Dims
from params.net.snapshot import Snapshot
from params.net.weight_operations import (
    Add,
    FoldInto,
    FoldStep,
    FoldToScale,
    Multiply,
    OutputAxis,
    Standardize,
)
from params.rewrites.arguments import takes_net
from params.rewrites.layer_editor import LayerEditor
from params.rewrites.naming import set_blob
from params.rewrites.porting.pipeline import RewritePipeline, list_names, remove_layers, require_net
from params.schema.declarations.dense import InnerProductParameter
from params.schema.declarations.kernel import ConvolutionParameter
from params.schema.declarations.normalization import BatchNormParameter, BiasParameter, ScaleParameter
from params.schema.declarations.state import Phase
from params.schema.findings import Severity
from params.syntax.style import NewEntry
from params.wording import counted


class Target(Struct, frozen=True):
    """A layer whose weights can take a factor, and whose biases an offset, for each output."""

    outputs: int | None
    axis: int  # of the outputs in its top
    has_bias: bool
    output_axis: OutputAxis = "first"
    group: int = 1


class _Step(Struct, frozen=True):
    """A layer that multiplies and shifts along one axis."""

    operation: FoldStep
    axis: int
    shifts: bool


_Function = TypeVar("_Function")
_TARGETS: dict[str, Callable[[Layer], Target]] = {}
_STEPS: dict[str, Callable[[Layer], _Step]] = {}


def _registered(table: dict[str, _Function], *type_names: str) -> Callable[[_Function], _Function]:
    def register(function: _Function) -> _Function:
        table.update(dict.fromkeys(type_names, function))
        return function

    return register


@_registered(_TARGETS, "Convolution", "ConvolutionDepthwise", "DepthwiseConvolution")
def _convolution(layer: Layer) -> Target:
    settings = layer.settings(ConvolutionParameter)
    return Target(settings.num_output, settings.axis, settings.bias_term)


@_registered(_TARGETS, "Deconvolution")
def _deconvolution(layer: Layer) -> Target:
    settings = layer.settings(ConvolutionParameter)
    return Target(settings.num_output, settings.axis, settings.bias_term, "second", settings.group)


@_registered(_TARGETS, "InnerProduct")
def _inner_product(layer: Layer) -> Target:
    settings = layer.settings(InnerProductParameter)
    return Target(
        settings.num_output, settings.axis, settings.bias_term, "last" if settings.transpose else "first"
    )


@_registered(_STEPS, "BatchNorm")
def _batch_norm(layer: Layer) -> _Step:
    settings, dialect = layer.settings(BatchNormParameter), layer.schema.dialect
    divides = not holds_averages(settings, dialect)
    return _Step(Standardize(layer.name, batch_norm_eps(settings, dialect), divides), 1, True)


@_registered(_STEPS, "Scale")
def _scale(layer: Layer) -> _Step:
    settings = layer.settings(ScaleParameter)
    return _Step(Multiply(layer.name), settings.axis, settings.bias_term)


@_registered(_STEPS, "Bias")
def _bias(layer: Layer) -> _Step:
    return _Step(Add(layer.name), layer.settings(BiasParameter).axis, True)


def output_layout(layer: Layer) -> Target | None:
    """Where the outputs lie in a layer's weights, if it has a filter for each."""
    describe = _TARGETS.get(layer.type_name)
    return describe(layer) if describe else None


@takes_net
def fold(snapshot: Snapshot) -> Rewrite:
    """Merge BatchNorm, Scale and Bias into the Convolution, Deconvolution or InnerProduct before them.

    A BatchNorm that has no such layer to itself becomes one Scale. The result needs the folded weights,
    which `carry_weights` makes.
    """
    require_net(snapshot, "folded")
    pipeline = RewritePipeline(snapshot)
    pipeline.spread_top_level_lists()
    folder = _Folder(pipeline.snapshot)
    folder.fold_all()
    pipeline.apply(folder.editor.edits())
    pipeline.notes += folder.notes()
    pipeline.keep_dialect_detectable()
    return pipeline.finish("Fold").with_weights(*folder.operations)


class _Folder:
    """Finds each chain of layers that can become one, and collects its edits and its operation."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._layers = snapshot, snapshot.layers
        self._index = snapshot.contents.layer_index
        self._param_uses = Counter(spec.name for layer in self._layers for spec in layer.parameter.param)
        self._folded: set[int] = set()
        self._left: dict[str, list[str]] = {}  # layers' names, by why they stay as they are
        self.editor = LayerEditor(snapshot)
        self.operations: list[FoldInto | FoldToScale] = []

    def fold_all(self) -> None:
        for index in self._snapshot.wiring.active:
            layer = self._layers[index]
            if layer.type_name in _TARGETS:
                self._fold_into(index, _TARGETS[layer.type_name](layer))
            elif layer.type_name in _STEPS and layer.traits.holds_statistics and index not in self._folded:
                self._fold_to_scale(index)

    def notes(self) -> list[str]:
        notes = []
        if targets := [step for step in self.operations if isinstance(step, FoldInto)]:
            layers = counted(sum(len(target.steps) for target in targets), "layer")
            notes.append(f"Folded {layers} into {list_names(target.layer for target in targets)}.")
        if scales := [step.layer for step in self.operations if isinstance(step, FoldToScale)]:
            notes.append(f"Made one Scale of each BatchNorm that no layer can take in: {list_names(scales)}.")
        if not (self.operations or self._left):
            notes.append(
                "Nothing was folded: the net has no BatchNorm in this phase, and no Scale or Bias to merge."
            )
        notes += (f"Left {list_names(names)} alone: {reason}." for reason, names in self._left.items())
        if self.operations and any(layer.traits.is_loss for layer in self._layers):
            notes.append("The folded net is for inference: it would not train as this one does.")
        return notes

    def _fold_into(self, index: int, target: Target) -> None:
        layer = self._layers[index]
        if not target.outputs or not (steps := self._steps_after(index, target.axis)):
            return
        reason = self._obstacle(index)
        if not reason and len(self._weight_shapes(index)) != 1 + target.has_bias:
            reason = "there are other learned blobs than weights and biases"
        if reason:
            self._left.setdefault(reason, []).append(layer.name)
            return
        if not target.has_bias and any(step.shifts for step in steps.values()):
            self.editor.patch(index).set(f"{self._block_key(layer)}.bias_term", "true")
        self._absorb(index, list(steps))
        operations = tuple(step.operation for step in steps.values())
        self.operations.append(
            FoldInto(layer.name, operations, target.outputs, target.output_axis, target.group)
        )

    def _fold_to_scale(self, index: int) -> None:
        layer = self._layers[index]
        if reason := self._obstacle(index):
            self._left.setdefault(reason, []).append(layer.name)
            return
        own = _STEPS[layer.type_name](layer)
        steps = self._steps_after(index, own.axis)
        patch = self.editor.patch(index).set("type", '"Scale"')
        for key in (self._block_key(layer), "param", "scale_param"):
            if patch.block.find(key):
                patch.remove(key)
        patch.set("scale_param", (NewEntry("bias_term", "true"),))
        self._absorb(index, list(steps))
        self.operations.append(FoldToScale((own.operation, *(step.operation for step in steps.values()))))

    def _absorb(self, index: int, followers: list[int]) -> None:
        """Remove the followers. The layer writes the last one's top, so no other layer changes."""
        if followers and (top := self._layers[followers[-1]].tops[0]) != self._layers[index].tops[0]:
            set_blob(self.editor, index, "top", 0, top)
        remove_layers(self.editor, followers)
        self._folded.update(followers)

    def _steps_after(self, first: int, axis: int) -> dict[int, _Step]:
        """The layers, by index, that follow one after another and each work along this axis alone."""
        steps: dict[int, _Step] = {}
        last = first
        while (index := self._sole_reader(first, last)) is not None:
            layer = self._layers[index]
            if layer.type_name not in _STEPS:
                break
            if reason := self._obstacle(index):
                self._left.setdefault(reason, []).append(layer.name)
                break
            step = _STEPS[layer.type_name](layer)
            if not self._works_along(index, step, axis):
                break
            steps[last := index] = step
        return steps

    def _sole_reader(self, first: int, last: int) -> int | None:
        """The one layer, of all phases, that reads the top of `last`, if `first` could write its top."""
        layers, own = self._layers, self._layers[last].parameter
        if len(own.top) != 1 or any(own.loss_weight):
            return None
        users = self._users(own.top[0], after=last)
        if not users or (reader := layers[users[0]]).bottoms != own.top or len(reader.tops) != 1:
            return None
        if (reader.parameter.include, reader.parameter.exclude) != (own.include, own.exclude):
            return None
        if reader.in_place:
            return users[0]
        is_fresh = self._users(reader.tops[0], after=first - 1)[0] == users[0]
        return users[0] if len(users) == 1 and is_fresh else None

    def _users(self, blob: str, after: int) -> tuple[int, ...]:
        users = self._index.by_blob[blob]
        return users[bisect_right(users, after) :]

    def _works_along(self, index: int, step: _Step, axis: int) -> bool:
        """Whether a layer has one value for each place along the axis, or one for all."""
        outcome, shapes = self._snapshot.outcomes[index], self._weight_shapes(index)
        if not shapes or shapes[0] is None or any(size != 1 for size in shapes[0][1:]):
            return False
        if shapes[0] == () or step.axis == axis:
            return True
        top = outcome.tops[0] if outcome else None
        return bool(top and (step.axis - axis) % len(top) == 0)

    def _weight_shapes(self, index: int) -> tuple[Dims | None, ...]:
        outcome = self._snapshot.outcomes[index]
        return (outcome.weights or ()) if outcome else ()

    def _obstacle(self, index: int) -> str:
        """Why a layer must stay as it is; empty if it need not."""
        layer, outcome = self._layers[index], self._snapshot.outcomes[index]
        parameter = layer.parameter
        findings = (*layer.findings, *(outcome.findings if outcome else ()))
        if layer.has_bad_values or any(finding.severity is Severity.ERROR for finding in findings):
            return "the settings have errors"
        if len(layer.bottoms) != 1 or len(layer.tops) != 1 or any(parameter.loss_weight):
            return "there is a second bottom or top, or a loss weight"
        if not layer.name or len(self._index.by_name[layer.name]) > 1:
            return "another layer has the same name. If it is in another phase, deploy the net first"
        if any(spec.name and self._param_uses[spec.name] > 1 for spec in parameter.param):
            return "the weights are shared"
        if parameter.blobs:
            return "the weights are written in the text"
        if self._has_fork_settings(index):
            return "a fork's own settings may change what is computed"
        if layer.traits.holds_statistics and self._uses_batch(layer):
            return "each batch's own statistics are used. To use the stored ones, deploy the net first"
        return ""

    def _has_fork_settings(self, index: int) -> bool:
        """Whether its block has a key that only the user's caffe.proto knows, such as a fused ReLU."""
        layer = self._layers[index]
        if not layer.schema.proto or not (block := self._snapshot.node(index).find(self._block_key(layer))):
            return False
        fields = layer.message.by_key[block.key].message.by_key
        return any(child.key in fields and not fields[child.key].attribute for child in block.children())

    def _uses_batch(self, layer: Layer) -> bool:
        training = layer.phase_in(self._snapshot.state.phase) is Phase.TRAIN
        return not uses_global_stats(layer.settings(BatchNormParameter), training)

    @staticmethod
    def _block_key(layer: Layer) -> str:
        return layer.schema.layer.by_attribute[layer.traits.blocks[0]].key
