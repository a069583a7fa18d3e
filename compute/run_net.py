"""Running a net from a script: inputs, weights and options as Python values, and blobs by name back."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from PIL.Image import Image

from compute.arrays import HostArray
from compute.device import Preference, choose_device
from compute.errors import ComputeError
from compute.forward_pass import ForwardPass, run_forward_pass
from compute.inputs.feeding import InputFile
from compute.inputs.preprocessing import UnknownPreprocessing
from compute.inputs.sources import InMemory, Source
from compute.results.detections import Detection, detector_behind, read_detections
from compute.results.framing import frame_of
from compute.results.labels import Labels, Naming, read_labels
from compute.results.reporting import labels_for, ranked_classes, shown_blobs
from compute.results.scores import ClassScore, top_classes
from compute.run_options import image_options
from compute.weights import Weights, load_weights
from params.net.shapes import format_shape
from params.net.snapshot import Snapshot
from params.rewrites.arguments import takes_net
from params.wording import counted, listed

PREPROCESSING_ADVICE = "Pass mean=, with scale= and rgb= if training used them. mean=0 subtracts nothing."


class Blobs(Mapping[str, HostArray]):
    """The blobs of one forward pass by name. A blob that is written in place has its last value."""

    def __init__(self, result: ForwardPass, naming: Naming) -> None:
        self._result, self._naming = result, naming
        self._arrays = result.blobs
        self.outputs = result.outputs  # the names of the blobs that no layer reads
        self.notes = result.notes  # what was assumed, such as random weights or an image's preprocessing

    def top_classes(self, count: int = 5, item: int = 0) -> list[ClassScore]:
        """The best classes for one item of the batch. Raises ValueError if no output has class scores."""
        for blob in reversed(shown_blobs(self._result)):
            if ranked_classes(self._result, blob):
                are_distances = self._result.writers[blob].traits.gives_distances
                return top_classes(self[blob][item], self._labels(blob), count, are_distances=are_distances)
        raise ValueError(f"No output is a list of class scores: {self!r}")

    def detections(self, min_score: float = 0.0) -> list[Detection]:
        """What a detector found, by image and the best first. Raises ValueError if the net is no detector.

        Boxes are in the pixels of the image that was given, or else of the net's input.
        """
        for blob in reversed(self.outputs):
            if detector_behind(self._result.writers[blob], blob):
                found = read_detections(self[blob], frame_of(self._result.feed), self._labels(blob))
                return [detection for detection in found if detection.score >= min_score]
        raise ValueError(f"No output is a list of detections: {self!r}")

    def _labels(self, blob: str) -> Labels | None:
        labels, note = labels_for(self._result, blob, self._naming)
        if labels is None and note:
            warnings.warn(f"{note}.", stacklevel=3)
        return labels

    def __getitem__(self, name: str) -> HostArray:
        if name not in self._arrays:
            raise KeyError(f"There is no blob named {name}. The blobs are {listed(self._arrays)}.")
        return self._arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def __repr__(self) -> str:
        outputs = listed(f"{name} {format_shape(self[name].shape)}" for name in self.outputs)
        return f"<Blobs: {counted(len(self), 'blob')}, ending in {outputs}>"


@takes_net
def run_net(
    net: Snapshot,
    inputs: object = None,
    *,
    weights: Weights | PathLike[str] | str | None = None,
    layer: str | int | None = None,
    mean: float | Sequence[float] | PathLike[str] | str | None = None,
    scale: float | None = None,
    rgb: bool = False,
    labels: PathLike[str] | str | None = None,
    folder: PathLike[str] | str | None = None,
    device: Preference = "auto",
    seed: int = 0,
) -> Blobs:
    """Run a net, or only `layer` and what it depends on, and return every blob as a NumPy array.

    `inputs` is an array, a PIL image, the path of an image or an array file, or a dict of these by blob
    name. An input that is not given gets a test pattern, and without `weights` they are generated.

    Arrays are fed as they are. Images are preprocessed as `mean`, `scale` and `rgb` say or, without any of
    them, as the net or its weights say; a mean file that those name is also looked for in `folder`.
    `labels` is a file of class names, by default one that fits in `folder` or beside the weights.

    Raises ComputeError if a layer cannot run, and FileError for unusable inputs or weights.
    """
    weights = given_weights(weights)
    places = (folder, weights.path.parent if weights and weights.path else None)
    naming = Naming(
        read_labels(Path(labels)) if labels else None, tuple(Path(place) for place in places if place)
    )
    try:
        result = run_forward_pass(
            net,
            choose_device(device),
            layer=None if layer is None else net.find_layer(layer, by_phase=True),
            files=input_sources(inputs),
            weights=weights,
            image_options=image_options(mean, scale, rgb),
            folder=None if folder is None else Path(folder),
            seed=seed,
        )
    except UnknownPreprocessing as error:
        raise ComputeError(f"{error} {PREPROCESSING_ADVICE}") from error
    if weights is not None and (missing := result.last.generated_layers()):
        names = listed(net.layers[index].name for index in missing)
        warnings.warn(f"The weights have no values for {names}, so those were generated.", stacklevel=3)
    return Blobs(result, naming)


def given_weights(weights: Weights | PathLike[str] | str | None) -> Weights | None:
    """A script's weights argument, loaded if it is a path."""
    if isinstance(weights, str | PathLike):
        return load_weights(Path(weights))
    if not isinstance(weights, Weights | None):
        raise TypeError(f"weights must be a path or come from load_weights, not {type(weights).__name__}.")
    return weights


def input_sources(inputs: object) -> list[InputFile]:
    if inputs is None:
        return []
    by_blob = inputs if isinstance(inputs, Mapping) else {None: inputs}
    return [(blob, _source(blob, value)) for blob, value in by_blob.items()]


def _source(blob: str | None, value: Any) -> Source:
    if isinstance(value, str | PathLike):
        return Path(value)
    if isinstance(value, list | tuple) and any(isinstance(item, str | PathLike | Image) for item in value):
        raise TypeError("An input takes one file or image. Give several inputs as a dict by blob name.")
    kind = "image" if isinstance(value, Image) else "array"
    return InMemory(f"the {kind}" if blob is None else f"the {kind} for {blob}", value)
