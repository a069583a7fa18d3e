"""Running the layer of a request: alone on test tensors, or with the net before it."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

import compute.preview.layers  # noqa: F401 (registers the hooks)
from compute.arrays import HostArray, Sizes
from compute.engine.dependencies import is_fed, needed_inputs, net_inputs, obstacle
from compute.errors import Cancelled, ComputeError
from compute.inputs.arrays import holds_arrays
from compute.inputs.faults import result_warnings
from compute.inputs.feeding import checked_size, feed_net, file_tensor
from compute.inputs.memo import Memo
from compute.inputs.options import Preprocessing
from compute.inputs.preprocessing import find_preprocessing, require_known, uses_weights
from compute.inputs.sizes import assumed_shape_note, complete_shape, shape_at, time_axis, with_input_sizes
from compute.inputs.test_tensors import (
    default_shape,
    needs_valid_values,
    pattern_tensor,
    range_for,
    valid_values_tensor,
)
from compute.job import Job, LayerResult
from compute.preview.cards import Preview, Ranking
from compute.preview.hooks import needs_extras
from compute.preview.request import Request, Route, Subject
from compute.results.labels import nearby_labels
from compute.results.reporting import class_count
from compute.runner import Runner
from compute.weights import Weights
from compute.weights.matching import shape_mismatch
from params.net.inference import infer
from params.net.layer import Layer
from params.net.shape_context import LayerInference
from params.net.shapes import Shape, known
from params.net.snapshot import Snapshot
from params.wording import listed


class RunCallbacks(Struct, frozen=True):
    """Callbacks that report progress and cancel a run, as in `Job`."""

    progress: Callable[[int, int], None] | None = None
    cancelled: Callable[[], bool] | None = None


class Run(Struct, frozen=True):
    result: LayerResult
    notes: tuple[str, ...] = ()


def run_request(request: Request, runner: Runner, memo: Memo, callbacks: RunCallbacks) -> Run:
    layer = request.snapshot.layers[request.layer]
    hook = needs_extras.of(layer)
    shows_inner_values = request.view_options.shown.subject is Subject.INNER_VALUES
    job = partial(
        Job,
        weights=request.weights,
        seed=request.source.test_pattern.seed,
        generate_misfits=True,
        extras=shows_inner_values or bool(hook and hook(layer)),
        progress=callbacks.progress,
        cancelled=callbacks.cancelled,
    )
    if request.source.route is Route.ALONE and layer.bottoms:
        snapshot, bottoms, notes = _bottoms(request, memo)
        result = runner.run_layer(job(snapshot), request.layer, bottoms)
        learned = bool(result.weights)
        notes += result_warnings(layer, result.outcome)
    else:
        snapshot, inputs, notes = _inputs(request, memo)
        try:
            result = runner.run_to(job(snapshot, inputs), request.layer)
        except Cancelled:
            raise
        except ComputeError as error:
            raise _with_assumptions(error, notes[1:]) from error
        learned = False
        for index in sorted(snapshot.wiring.ancestors(request.layer)):
            outcome = snapshot.outcomes[index]
            learned = learned or bool(outcome and outcome.weights)
            notes += result_warnings(snapshot.layers[index], outcome)
    if learned:
        notes.insert(1, weights_note(result, request.weights))
    return Run(result, tuple(notes))


def with_class_names(preview: Preview, request: Request, result: LayerResult, memo: Memo) -> Preview:
    """Name the top five of a net's output, where a label file that fits is near the net or its weights."""
    model = request.weights.path if request.weights else None
    if (
        model is None
        or request.source.route is Route.ALONE
        or result.snapshot.wiring.readers.get(result.index)
    ):
        return preview
    top = result.tops[0]
    folders = (request.folder or model.parent, model.parent)
    if (
        top is None
        or not (classes := class_count(top))
        or not (labels := memo.call(nearby_labels, folders, classes))
    ):
        return preview

    def named(card: Ranking) -> Ranking:
        names = tuple(labels.names.get(index, "") for index, _ in card.entries)
        return replace(card, names=names, detail=labels.path.name)

    return replace(preview, cards=tuple(named(c) if isinstance(c, Ranking) else c for c in preview.cards))


def _inputs(request: Request, memo: Memo) -> tuple[Snapshot, dict[str, HostArray], list[str]]:
    snapshot, source = request.snapshot, request.source
    if snapshot.outcomes[request.layer] is None:
        return snapshot, {}, []  # the runner says why it is left out
    if source.size:
        shapes = {
            blob: complete_shape(shape_at(snapshot, port)) for blob, port in net_inputs(snapshot).items()
        }
        resized = {
            blob: (source.batch, shape[1], *source.size) for blob, shape in shapes.items() if len(shape) == 4
        }
        snapshot = snapshot.viewed(shapes={**snapshot.shapes, **resized})
    feed = feed_net(
        snapshot,
        request.layer,
        source.files,
        test_pattern=source.test_pattern,
        options=source.image_options,
        weights=request.weights,
        folder=request.folder,
        batch=source.batch,
        misfits=partial(_misfits, request),
        memo=memo,
    )
    blobs = (needed.blob for needed in needed_inputs(snapshot, request.layer))
    origins = ", ".join(f"{blob}: {feed.origins[blob]}" for blob in blobs)
    fed = origins if is_fed(snapshot.layers[request.layer]) else f"Through the net from {origins}"
    # One note, so that the preparation comes before whatever the caption has no room for.
    fed = " · ".join([fed, *feed.preprocessing_notes()])
    return feed.snapshot, feed.tensors, [fed, *feed.notes] if origins else list(feed.notes)


def _bottoms(request: Request, memo: Memo) -> tuple[Snapshot, list[HostArray], list[str]]:
    source, layer = request.source, request.snapshot.layers[request.layer]
    snapshot, shapes, notes = bottom_shapes(request)
    given = {}
    origin = f"the {source.test_pattern.pattern.value.lower()}"
    for slot, (_, path) in enumerate(source.files[: len(shapes)]):
        steps = _preprocessing_alone(request, snapshot, slot, shapes[slot], path)
        given[slot] = file_tensor(path, layer.bottoms[slot], shapes[slot], steps, notes, memo)
        shapes[slot], origin = given[slot].shape, path.name
    # Labels and indices can be made only for shapes that the layer accepts.
    checked_inference(request, shapes, notes)
    earlier = request.as_selected
    value_range = range_for(earlier if earlier and earlier.type is layer.type else layer)
    bottoms = []
    for slot, (blob, shape) in enumerate(zip(layer.bottoms, shapes, strict=True)):
        checked_size(blob, shape)
        if slot in given:
            bottoms.append(given[slot])
        elif needs_valid_values(layer, slot):
            make = partial(valid_values_tensor, layer, slot, shapes, source.test_pattern.seed)
            bottoms.append(memo.get((layer.signature, slot, *shapes, source.test_pattern.seed), make))
        else:
            bottoms.append(memo.call(pattern_tensor, source.test_pattern, shape, value_range, slot))
    return snapshot, bottoms, [f"This layer alone, on {origin}", *notes]


def _preprocessing_alone(
    request: Request, snapshot: Snapshot, slot: int, shape: Sizes, path: Path
) -> Preprocessing:
    """A layer that reads an input of the net gets the image as the net would give it."""
    ports = snapshot.wiring.sources[request.layer]
    port = ports[slot] if ports else None
    if port and not is_fed(snapshot.layers[port[0]]):
        port = None
    options = request.source.image_options
    steps = find_preprocessing(snapshot, port, shape, options, request.weights, request.folder)
    if port and not holds_arrays(path) and uses_weights(snapshot, request.layer, request.weights):
        require_known(steps, path)
    return steps


def checked_inference(request: Request, shapes: Sequence[Sizes], assumed: Sequence[str]) -> LayerInference:
    """The layer's inference on bottoms of these shapes. Raises ComputeError if it cannot run on them."""
    layer, outcome = request.snapshot.layers[request.layer], _infer_on(request, shapes)
    if reason := obstacle(layer, outcome):
        raise _with_assumptions(ComputeError(f"Layer {layer.name} cannot run: {reason}."), assumed)
    return outcome


def _with_assumptions(error: ComputeError, assumed: Sequence[str]) -> ComputeError:
    """Add the assumed shapes to an error, since one of them may be its cause."""
    return ComputeError(f"{error} ({'; '.join(assumed[:3])})", error.layer) if assumed else error


def _infer_on(request: Request, shapes: Sequence[Sizes]) -> LayerInference:
    snapshot = request.snapshot
    return infer(
        snapshot.layers[request.layer], tuple(shapes), snapshot.state.phase, lambda first, second: ""
    )


def bottom_shapes(request: Request) -> tuple[Snapshot, list[Sizes], list[str]]:
    """The shapes of the layer's bottoms at the requested batch and size, and notes on what was assumed."""
    snapshot, index, source = request.snapshot, request.layer, request.source
    layer, notes = snapshot.layers[index], []
    if snapshot.outcomes[index] is None and snapshot.other_phase and snapshot.other_phase.outcomes[index]:
        snapshot = snapshot.viewed(state=replace(snapshot.state, phase=snapshot.other_phase.state.phase))
        notes.append(f"in phase {snapshot.state.phase.name}, as the layer is excluded from the current phase")
    stated = outcome.bottoms if (outcome := snapshot.outcomes[index]) else (None,) * len(layer.bottoms)
    if outcome and None in map(known, stated):
        snapshot, _ = with_input_sizes(snapshot, index, batch=None, misfits=partial(_misfits, request))
        outcome = snapshot.outcomes[index]
    shapes = _complete_shapes(layer, outcome.bottoms if outcome else stated)
    if (batched := _batched(request, shapes)) != shapes and not obstacle(layer, _infer_on(request, batched)):
        shapes = batched
    if source.size:
        shapes = [(*shape[:-2], *source.size) if len(shape) > 3 else shape for shape in shapes]
    notes += (
        assumed_shape_note(blob, shape)
        for blob, own, shape in zip(layer.bottoms, stated, shapes, strict=True)
        if known(own) is None
    )
    return snapshot, shapes, notes


def _complete_shapes(layer: Layer, bottoms: Sequence[Shape]) -> list[Sizes]:
    recurrent = layer.traits.takes_sequences
    shapes = [complete_shape((None,) * 3 if shape is None and recurrent else shape) for shape in bottoms]
    return [
        shape if own is not None else default_shape(layer, slot, shapes[0]) or shape
        for slot, (own, shape) in enumerate(zip(bottoms, shapes, strict=True))
    ]


def _batched(request: Request, shapes: list[Sizes]) -> list[Sizes]:
    if time_axis(request.snapshot) is not None or not shapes or len(shapes[0]) < 2:
        return shapes
    return [(request.source.batch, *shape[1:]) if shape[:1] == shapes[0][:1] else shape for shape in shapes]


def _misfits(request: Request, snapshot: Snapshot) -> int:
    stored = request.weights.layers if request.weights else {}
    return sum(
        bool(shape_mismatch(stored[layer.name], outcome.weights, snapshot.dialect))
        for layer, outcome in zip(snapshot.layers, snapshot.outcomes, strict=True)
        if outcome and outcome.weights and layer.name in stored
    )


def weights_note(result: LayerResult, weights: Weights | None) -> str:
    generated = [result.snapshot.layers[index].name for index in result.generated_layers()]
    if weights is None:
        return "random weights (no .caffemodel is loaded)" if generated else "weights from the net's text"
    file = weights.path.name if weights.path else "the loaded file"
    if not generated:
        return f"weights from {file}"
    return f"random weights for {listed(generated, 3)}: {file} has none that fit"
