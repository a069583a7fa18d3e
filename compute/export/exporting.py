"""An export from start to end: build the graph, prove it, and only then write it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from compute.cancellation import Cancellable, Pace, check_cancelled
from compute.errors import ComputeError
from compute.export.batching import Batch, build_for_any_batch, sizes_at
from compute.export.building import NetGraph, build_graph, require_exportable
from compute.export.encoding import file_pieces
from compute.export.graph import Value
from compute.export.naming import name_net
from compute.export.options import ExportOptions
from compute.export.preparation import Preparation, find_preparations
from compute.export.proof import Proof, Prover
from compute.export.report import Export, Progress, Shapes, UnusableInput
from compute.export.runtime import load_runtime
from compute.inputs.feeding import Feed, InputFile, feed_net, is_image_shape
from compute.inputs.options import ImageOptions, Pattern, Preprocessing, TestPattern
from compute.inputs.preprocessing import UnknownPreprocessing
from compute.job import Job
from compute.weights.stored import MAX_WEIGHT_BYTES, Weights
from params.files import Content, FileError, check_output, open_atomically
from params.net.shapes import format_shape
from params.net.snapshot import Snapshot
from params.schema.declarations.net import NetParameter
from params.syntax.literals import printable
from params.wording import listed

_DYNAMIC_BATCHES = (1, 2)
# A batch that takes more multiply-adds than this is proven on fewer items, where the same nodes serve both.
_HEAVY_WORK, _FEW_ITEMS = 2 * 10**10, 2
_MID_GREY = 128
_CHUNK_BYTES = 8 * 2**20
_PROOF_STARTS, _WRITING_STARTS = 5, 85  # percent


@dataclass(frozen=True)
class _Trial:
    title: str
    feed: Feed
    batch: int


def export_net(
    snapshot: Snapshot,
    path: Path,
    weights: Weights | None = None,
    options: ExportOptions = ExportOptions(),  # noqa: B008 (frozen)
    *,
    files: Sequence[InputFile] = (),
    image_options: ImageOptions | None = None,
    folder: Path | None = None,
    progress: Progress = lambda stage, percent: None,
    cancelled: Callable[[], bool] | None = None,
) -> Export:
    """Write a net as ONNX, once the graph has given our own results on seeded input and on `files`.

    Raises ComputeError if it cannot be exported or differs, FileError, or Cancelled. Nothing is then written.
    """
    read = [weights.path if weights else None, *(file for _, file in files if isinstance(file, Path))]
    check_output(path, Content.ONNX, read=read)
    if path.suffix.lower() == ".prototxt":
        raise FileError(f"{path} cannot be written: it is named like a net, but would hold an ONNX model.")
    require_exportable(snapshot, weights)
    load_runtime()
    preparations = find_preparations(snapshot, weights, image_options, folder)
    check_output(path, Content.ONNX, read=[each.steps.mean_file for each in preparations.values()])
    embedded = preparations if options.embed_preprocessing else {}
    if options.embed_preprocessing and not preparations:
        raise UnknownPreprocessing(
            "Neither the net nor its weights say how images are prepared, so the graph cannot do it.",
            Preprocessing(),
        )
    progress = _without_repeats(progress)
    with Cancellable(cancelled, Pace()):
        progress("Building the graph", 0)
        batch = Batch.of(snapshot)
        net, batches = _build(batch, weights, options, embedded)
        name_net(net)
        trials = list(_seeded_trials(batch, batches, preparations, options.seed))
        if files:
            feed = partial(
                feed_net, files=files, options=image_options, weights=weights, folder=folder, batch=None
            )
            try:
                trials.append(_users_trial(batch, batches[0], options.dynamic_batch, feed))
            except FileError as error:
                raise UnusableInput(str(error)) from error
        proof = _prove(net, trials, weights, embedded, options.seed, progress, cancelled)
        sizes = partial(sizes_at, batch=None if options.dynamic_batch else batch.size)
        metadata = {
            f"preprocessing.{net.inputs[blob].name}": preparation.as_json(blob in embedded)
            for blob, preparation in preparations.items()
        }
        stated = snapshot.contents.top_level
        title = printable(stated.name) if isinstance(stated, NetParameter) and stated.name else "net"
        _write(path, file_pieces(net.graph, sizes, title, metadata), progress)

    def shapes(values: Sequence[Value]) -> Shapes:
        return {value.name: tuple(sizes(value)) for value in values}

    return Export(
        path,
        options.opset,
        len(net.graph.needed_nodes()),
        shapes(net.graph.inputs),
        shapes(net.graph.outputs),
        proof.gap.largest,
        proof.gap.magnitude,
        len(proof.compared),
        tuple(dict.fromkeys(trial.title for trial in trials)),
        tuple(_notes(batch, preparations, bool(embedded), proof)),
    )


def _without_repeats(progress: Progress) -> Progress:
    """A deep net has many layers to each percent, and a listener may draw at every call."""
    last = None

    def report(stage: str, percent: int) -> None:
        nonlocal last
        if (stage, percent) != last:
            last = stage, percent
            progress(stage, percent)

    return report


def _build(
    batch: Batch, weights: Weights | None, options: ExportOptions, embedded: Mapping[str, Preparation]
) -> tuple[NetGraph, Sequence[int]]:
    """The graph, and the batch sizes at which to prove it."""
    build = partial(build_graph, weights=weights, opset=options.opset, embedded=embedded)
    fixed = build(batch.snapshot)  # in any case, since its refusals speak of the net as the user knows it
    if options.dynamic_batch:
        return build_for_any_batch(batch, partial(build, open_batch=True)), _DYNAMIC_BATCHES
    work = sum(outcome.multiply_adds or 0 for outcome in batch.snapshot.outcomes if outcome)
    if batch.size > _FEW_ITEMS and work > _HEAVY_WORK:
        try:
            return build_for_any_batch(batch, build), [_FEW_ITEMS]
        except ComputeError:  # then the whole batch must be run
            check_cancelled()
    return fixed, [batch.size]


def _seeded_trials(
    batch: Batch, sizes: Sequence[int], preparations: Mapping[str, Preparation], seed: int
) -> Iterator[_Trial]:
    """Noise, so that no two cells or items are alike, in the range of a prepared image."""
    options = ImageOptions(mean=(_MID_GREY,))
    if first := next(iter(preparations.values()), None):
        options = ImageOptions(mean=first.channel_means or (_MID_GREY,), scale=first.steps.scale)
    title = "seeded input"
    if list(sizes) != [batch.size]:
        title += f" at batch {' and '.join(map(str, sizes))}"
    pattern = TestPattern(Pattern.NOISE, seed=seed)
    for size in sizes:
        yield _Trial(
            title, feed_net(batch.resized(size), test_pattern=pattern, options=options, batch=None), size
        )


def _users_trial(batch: Batch, size: int, is_dynamic: bool, make_feed: Callable[[Snapshot], Feed]) -> _Trial:
    feed = make_feed(batch.resized(size))
    if arrays := [blob for blob in batch.shapes if blob in feed.arrays]:
        counts = (feed.tensors[blob].shape[batch.axes[blob] :][:1] for blob in arrays if blob in batch.axes)
        size = next((count[0] for count in counts if count and is_dynamic), batch.size)
        feed = make_feed(batch.resized(size))
    wanted = Batch.of(batch.resized(size)).shapes
    for blob in arrays:
        if (shape := feed.tensors[blob].shape) != wanted[blob]:
            raise FileError(
                f"{feed.origins[blob]} is {format_shape(shape)}, but the input {blob} is "
                f"{format_shape(wanted[blob])}. "
                f"To export for that size, give --shape {blob}={','.join(map(str, shape))}."
            )
    given = (feed.origins[blob] for blob in feed.origins if blob in feed.arrays or blob in feed.images)
    return _Trial(listed(dict.fromkeys(given)), feed, size)


def _prove(
    net: NetGraph,
    trials: Sequence[_Trial],
    weights: Weights | None,
    embedded: Mapping[str, Preparation],
    seed: int,
    progress: Progress,
    cancelled: Callable[[], bool] | None,
) -> Proof:
    proof, done, steps = Proof(), 0, len(trials) * len(net.snapshot.wiring.active)

    def advance() -> None:
        nonlocal done
        done += 1
        progress("Checking", _PROOF_STARTS + (_WRITING_STARTS - _PROOF_STARTS) * done // steps)

    for trial in trials:
        tensors = trial.feed.tensors
        pixels = {blob: preparation.pixels_of(tensors[blob]) for blob, preparation in embedded.items()}
        job = Job(trial.feed.snapshot, tensors, weights, seed, cancelled=cancelled)
        Prover(net, job, tensors | pixels, trial.batch, proof).run(advance)
    return proof


def _write(path: Path, pieces: Sequence[bytes | memoryview], progress: Progress) -> None:
    done, total = 0, sum(map(len, pieces))
    if total > MAX_WEIGHT_BYTES:
        raise FileError(f"{path} cannot be written: it would pass the limit of 2 GB for one ONNX file.")
    with open_atomically(path) as file:
        for piece in pieces:
            for start in range(0, len(piece), _CHUNK_BYTES):
                done += file.write(piece[start : start + _CHUNK_BYTES])
                progress("Writing", _WRITING_STARTS + (100 - _WRITING_STARTS) * done // total)
                check_cancelled()


def _notes(
    batch: Batch, preparations: Mapping[str, Preparation], embedded: bool, proof: Proof
) -> Iterator[str]:
    for blob, shape in batch.shapes.items():
        if blob not in preparations:
            if is_image_shape(shape):
                yield f"nothing says how an image for {blob} is prepared, so the file does not record it"
        elif embedded:
            colour = "RGB" if shape[1] == 3 else "grey"
            yield f"the graph takes {colour} pixels from 0 to 255, and {preparations[blob].describe(blob)}"
        else:
            yield f"{preparations[blob].describe(blob)}; the file records that, and your program must do it"
    if proof.chaotic:
        yield (
            f"the recurrence of {listed(proof.chaotic)} is chaotic: a change in the last bit of its input "
            "changes its result, so no two runtimes agree on it, and it was checked with smaller weights"
        )
    if proof.drifted:
        yield (
            f"rounding errors grow or tip a close choice on the way to {listed(proof.drifted)}, "
            "so the difference there is that of the last layer, given the same bottoms"
        )
