"""The rows of a detector's top as named boxes in the picture."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from compute.arrays import HostArray
from compute.inputs.preprocessing import find_file
from compute.registry import Hook
from compute.results.framing import Corners, Frame
from compute.results.labels import Labels, Naming, class_title, read_labels
from params.files import FileError
from params.net.layer import Layer
from params.schema.declarations.detection import DetectionOutputParameter

_LEAST_SHOWN_SCORE = 0.5
_MOST_WEAK = 5


class Detection(Struct, frozen=True):
    """One object that a detector found."""

    item: int  # which image of the batch
    label: int
    name: str  # such as "class 3" where no class names are known
    score: float
    box: Corners  # left, top, right and bottom in the picture's pixels; it may reach outside


class Detector(Struct, frozen=True):
    """What is needed to make sense of a layer's rows of image, class, score and four corners."""

    classes: int
    background: int
    label_map: str  # the file that the layer names
    least_shown_score: float


detector = Hook[Callable[[Layer], Detector]]()


@detector("DetectionOutput")
def _ssd(layer: Layer) -> Detector:
    settings = layer.settings(DetectionOutputParameter)
    return Detector(
        settings.num_classes,
        settings.background_label_id,
        settings.save_output_param.label_map_file if settings.save_output_param else "",
        _LEAST_SHOWN_SCORE if settings.visualize_threshold is None else settings.visualize_threshold,
    )


def detector_of(layer: Layer) -> Detector | None:
    describe = detector.of(layer)
    return describe(layer) if describe else None


def detector_behind(layer: Layer, blob: str) -> Detector | None:
    """Like `detector_of`, if the blob holds the layer's boxes. Only its first top does."""
    return detector_of(layer) if layer.tops[:1] == (blob,) else None


def detector_labels(settings: Detector, naming: Naming) -> Labels | None:
    """The given class names, or those of the layer's own label map, or those in a file nearby.

    A list that leaves out the background names the other classes in order.
    """
    objects = [label for label in range(settings.classes) if label != settings.background]
    if naming.given and naming.given.is_label_map:  # its numbers are the detector's own
        return naming.given
    if naming.given is None and settings.label_map:
        with suppress(FileError):
            return read_labels(find_file(settings.label_map, naming.folders))
    labels = naming.for_classes(settings.classes) or naming.for_classes(len(objects))
    if labels and labels.fits(len(objects)):
        return replace(labels, names={label: labels.names[line] for line, label in enumerate(objects)})
    return labels


def read_detections(top: HostArray, frame: Frame | None, labels: Labels | None) -> list[Detection]:
    """By image, the best first. Without a frame, the boxes stay fractions of the input."""
    found = []
    for item, label, score, left, upper, right, lower in top.reshape(-1, 7).tolist():
        if label >= 0:  # −1 marks an image without detections
            corners = left, upper, right, lower
            box = frame.in_pixels(corners) if frame else corners
            found.append(Detection(int(item), int(label), class_title(labels, int(label)), score, box))
    return sorted(found, key=lambda detection: (detection.item, -detection.score))


def worth_showing(detections: Sequence[Detection], least_score: float) -> tuple[Sequence[Detection], str]:
    """Those of one image that score enough or, if none does, its best few; and words for the others."""
    strong = [detection for detection in detections if detection.score >= least_score]
    if len(strong) == len(detections):
        return strong, "" if strong else "nothing is detected"
    if strong:
        return strong, f"{len(detections) - len(strong):,} more below {least_score:g}"
    return detections[:_MOST_WEAK], f"none of {len(detections):,} reaches {least_score:g}; these are the best"
