"""One pass through a net, from the user's files to blobs on the host."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from compute.arrays import HostArray
from compute.device import Device
from compute.errors import ComputeError
from compute.forward_context import DEFAULT_BUDGET
from compute.inputs.faults import check_fed_layers, result_warnings
from compute.inputs.feeding import Feed, InputFile, feed_net
from compute.inputs.options import ImageOptions, TestPattern
from compute.job import Job, LayerResult
from compute.runner import Runner
from compute.weights import Weights, weight_problems
from params.files import FileError
from params.net.layer import Layer
from params.net.shapes import format_shape
from params.net.snapshot import Snapshot
from params.schema.findings import Severity
from params.schema.forks import HARMLESS_KEYS
from params.schema.schema import FileKind
from params.wording import counted, listed

Keep = Literal["all", "outputs", "last"]


@dataclass(frozen=True)
class ForwardPass:
    """What a net computed. A blob that is written in place has its last value."""

    feed: Feed
    blobs: Mapping[str, HostArray]  # those that were kept, in the order of their last writing
    outputs: tuple[str, ...]  # the computed blobs that no later layer reads
    last: LayerResult
    notes: tuple[str, ...]  # what was assumed, such as random weights
    writers: Mapping[str, Layer]  # for each blob, the layer that wrote it last
    predictions: tuple[str, ...] = ()  # the scores that a training net's losses read; kept with the outputs

    @property
    def last_top(self) -> str:
        return self.last.layer.tops[0]

    def __repr__(self) -> str:
        outputs = (name for name in self.outputs if name in self.blobs)
        shapes = listed(f"{name} {format_shape(self.blobs[name].shape)}" for name in outputs)
        return f"<ForwardPass: {counted(len(self.blobs), 'blob')}; outputs: {shapes}>"


def run_forward_pass(
    snapshot: Snapshot,
    device: Device,
    *,
    layer: int | None = None,
    files: Sequence[InputFile] = (),
    weights: Weights | None = None,
    image_options: ImageOptions | None = None,
    folder: Path | None = None,
    seed: int = 0,
    budget: int = DEFAULT_BUDGET,
    keep: Keep = "all",
) -> ForwardPass:
    """Run the net, or the net up to a layer. Raises ComputeError, or FileError for a bad input.

    `keep` says which blobs are wanted: all, the net's outputs, or the last layer's. The others are freed.
    """
    if keep not in get_args(Keep):
        raise ValueError(f"keep must be 'all', 'outputs' or 'last', not {keep!r}.")
    require_net(snapshot)
    feed = feed_net(
        snapshot,
        layer,
        files,
        test_pattern=TestPattern(seed=seed),
        options=image_options,
        weights=weights,
        folder=folder,
        misfits=lambda net: _misfit_count(net, weights),
    )
    _require_given_shapes(snapshot, feed)
    notes = check_fed_layers(snapshot, layer, feed.arrays)
    blobs = dict(feed.tensors)
    outputs: dict[str, None] = {}
    writers: dict[str, Layer] = {}
    predictions: dict[str, HostArray] = {}
    last, generated = None, []
    for result in Runner(device, budget).run_each(Job(feed.snapshot, feed.tensors, weights, seed), layer):
        last = result if result.tops and result.tops[0] is not None else None
        notes += result_warnings(result.layer, result.outcome)
        if result.generated:
            generated.append(result.layer.name)
        if result.layer.traits.deploys_as and keep != "last" and result.layer.bottoms[0] in writers:
            predictions[result.layer.bottoms[0]] = device.to_host(result.bottoms[0])
        for name in result.layer.bottoms:
            outputs.pop(name, None)
            if keep == "outputs":
                blobs.pop(name, None)
        if keep == "last":
            blobs.clear()
        for name, top in zip(result.layer.tops, result.tops, strict=True):
            if top is not None:
                blobs.pop(name, None)
                blobs[name] = device.to_host(top)
                writers[name] = result.layer
                if result.layer.bottoms or name not in feed.tensors:
                    outputs[name] = None
    if last is None:
        raise ComputeError(
            "The net has no layer that gives a top."
            if layer is None
            else f"{snapshot.layers[layer].name} gives no top."
        )
    notes += _notes(feed, files, generated, weights)
    if image_options and feed.arrays and not feed.images:
        notes.append("the mean, scale and colour order that you gave are not used: an array is fed as it is")
    blobs |= {name: values for name, values in predictions.items() if name not in blobs}
    ends = tuple(outputs) or last.layer.tops[:1]
    return ForwardPass(feed, blobs, ends, last, tuple(notes), writers, tuple(predictions))


def _misfit_count(snapshot: Snapshot, weights: Weights | None) -> int:
    """Where the net leaves an input's size to its data, the trained weights often settle it."""
    if weights is None:
        return 0
    return sum(problem.code == "weight-shape" for problem in weight_problems(snapshot, weights))


def require_net(snapshot: Snapshot) -> None:
    if snapshot.kind is not FileKind.NET:
        raise ComputeError(f"This file is a {snapshot.kind.value}, so there is nothing to run.")
    # A layer's own errors are raised when it is reached. These can mean that whole layers were not read.
    for problem in snapshot.problems_by_layer.get(None, ()):
        is_harmless = problem.code == "unknown-field" and problem.path[-1][0] in HARMLESS_KEYS
        if problem.severity is Severity.ERROR and not is_harmless:
            raise ComputeError(f"Line {snapshot.document.position(problem.start)[0]}: {problem.message}")


def _require_given_shapes(snapshot: Snapshot, feed: Feed) -> None:
    for blob, given in snapshot.shapes.items():
        if blob in feed.arrays and blob in feed.tensors and (own := feed.tensors[blob].shape) != given:
            raise FileError(
                f"--shape makes {blob} {format_shape(given)}, "
                f"but {feed.origins[blob]} makes it {format_shape(own)}."
            )


def _notes(
    feed: Feed, files: Sequence[InputFile], generated: list[str], weights: Weights | None
) -> list[str]:
    notes = [*feed.preprocessing_notes(), *feed.notes]
    names = {path.name for _, path in files}
    if made_up := [f"{blob} ({origin})" for blob, origin in feed.origins.items() if origin not in names]:
        notes.append(f"no --input was given for {listed(made_up)}")
    if generated:
        cause = "no --weights were given"
        if weights:
            cause = f"{weights.path.name if weights.path else 'the weights file'} holds none for them"
        notes.append(f"the output rests on random or filler weights in {listed(generated)}, because {cause}")
    return notes
