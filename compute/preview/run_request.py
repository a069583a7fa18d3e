"""Running the layer of a request: alone on test tensors, or with the net before it."""

from collections.abc import Callable
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

import compute.preview.layers  # noqa: F401 (registers the hooks)
from compute.engine.dependencies import is_fed, needed_inputs, net_inputs
from compute.errors import Cancelled, ComputeError
from compute.inputs.colour_coding import ColourCoding, coding_of_preprocessing, keeps_pixels
from compute.inputs.faults import result_warnings
from compute.inputs.feeding import Feed, feed_net
from compute.inputs.memo import Memo
from compute.inputs.sizes import complete_shape, expected_shape, with_picture_size
from compute.job import Job, LayerResult
from compute.preview.bottoms import count_misfits, make_bottoms, with_assumptions
from compute.preview.cards import Preview
from compute.preview.hooks import needs_extras
from compute.preview.request import Request, Route, Subject
from compute.preview.streams import bottoms_of_one_stream, inputs_of_one_stream
from compute.runner import Runner
from compute.weights import Weights
from params.net.snapshot import Snapshot
from params.wording import listed


class RunCallbacks(Struct, frozen=True):
    """Callbacks that report progress and cancel a run, as in `Job`."""

    progress: Callable[[int, int], None] | None = None
    cancelled: Callable[[], bool] | None = None
    # Gets a slow layer's own picture before the variants of a comparison are computed.
    interim: Callable[[Preview], None] | None = None


class Run(Struct, frozen=True):
    result: LayerResult
    notes: tuple[str, ...] = ()
    feed: Feed | None = None  # None where the layer ran alone
    coding: ColourCoding | None = None  # of the first bottom, or a data layer's top, if an image was fed
    streams: int = 1  # how many there are, where only the one on show was run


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
    feed = None
    if _runs_alone(request):
        made = make_bottoms(request, memo)
        bottoms, streams = bottoms_of_one_stream(request, made.tensors, memo)
        notes, coding = made.notes, made.coding
        result = runner.run_layer(job(made.snapshot), request.layer, bottoms)
        learned = bool(result.weights)
        notes += result_warnings(layer, result.outcome)
    else:
        feed, notes = _inputs(request, memo)
        snapshot, inputs, streams = inputs_of_one_stream(request, feed.snapshot, feed.tensors, memo)
        try:
            result = runner.run_to(job(snapshot, inputs), request.layer)
        except Cancelled:
            raise
        except ComputeError as error:
            raise with_assumptions(error, notes[1:]) from error
        learned, coding = False, _net_coding(snapshot, request.layer, feed, memo)
        for index in sorted(snapshot.wiring.ancestors(request.layer)):
            outcome = snapshot.outcomes[index]
            learned = learned or bool(outcome and outcome.weights)
            notes += result_warnings(snapshot.layers[index], outcome)
    if learned:
        notes.insert(1, weights_note(result, request.weights))
    if streams > 1:
        notes.append(f"only stream {min(request.view_options.item, streams - 1)} of {streams} is computed")
    return Run(result, tuple(notes), feed, coding, streams)


def _runs_alone(request: Request) -> bool:
    """A data layer shows the values that stand in for its tops, and some layers read the ones before them."""
    layer, outcome = request.snapshot.layers[request.layer], request.snapshot.outcomes[request.layer]
    if not layer.bottoms or is_fed(layer) or (outcome and outcome.reads_lineage):
        return False
    return request.route is Route.ALONE


def _inputs(request: Request, memo: Memo) -> tuple[Feed, list[str]]:
    snapshot, source = request.snapshot, request.source
    if snapshot.outcomes[request.layer] is None:
        return Feed(snapshot, {}, {}, (), frozenset(), {}, {}), []  # the runner says why it is left out
    if source.size:
        snapshot = _resized(snapshot, source.batch, source.size)
    feed = feed_net(
        snapshot,
        request.layer,
        source.files,
        test_pattern=source.test_pattern,
        options=source.image_options,
        weights=request.weights,
        folder=request.folder,
        batch=source.batch,
        misfits=partial(count_misfits, request),
        memo=memo,
    )
    blobs = (needed.blob for needed in needed_inputs(snapshot, request.layer))
    origins = ", ".join(f"{blob}: {feed.origins[blob]}" for blob in blobs)
    fed = origins if is_fed(snapshot.layers[request.layer]) else f"Through the net from {origins}"
    # One note, so that the preparation comes before whatever the caption has no room for.
    fed = " · ".join([fed, *feed.preprocessing_notes()])
    return feed, [fed, *feed.notes] if origins else list(feed.notes)


def _resized(snapshot: Snapshot, batch: int, size: tuple[int, int]) -> Snapshot:
    """The net with its input images at this batch, height and width."""
    ports = net_inputs(snapshot)
    shapes = [complete_shape(expected_shape(snapshot, port)) for port in ports.values()]
    resized = zip(ports, with_picture_size(shapes, size), strict=True)
    images = {blob: (batch, *shape[1:]) for blob, shape in resized if shape[2:] == size}
    return snapshot.viewed(shapes={**snapshot.shapes, **images})


def _net_coding(snapshot: Snapshot, index: int, feed: Feed, memo: Memo) -> ColourCoding | None:
    """That of the net's image. It is exact for the layer's bottom if the layers before keep the pixels."""
    if (steps := next(iter(feed.preprocessing.values()), None)) is None:
        return None
    before = (snapshot.layers[each] for each in snapshot.wiring.ancestors(index) if each != index)
    is_exact = len(feed.preprocessing) == 1 and all(map(keeps_pixels, before))
    return replace(coding_of_preprocessing(steps, memo), is_exact=is_exact)


def weights_note(result: LayerResult, weights: Weights | None) -> str:
    generated = [result.snapshot.layers[index].name for index in result.generated_layers()]
    if weights is None:
        return "random weights (no .caffemodel is loaded)" if generated else "weights from the net's text"
    file = weights.source if weights.path else "the loaded file"
    if not generated:
        return f"weights from {file}"
    return f"random weights for {listed(generated, 3)}: {file} has none that fit"
