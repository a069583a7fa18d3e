"""A net's output as lines of text: its detections, its top five classes, or else its size and range."""

from collections.abc import Iterator

from compute.arrays import HostArray
from compute.forward_pass import ForwardPass
from compute.results.detections import (
    Detector,
    detector_behind,
    detector_labels,
    read_detections,
    worth_showing,
)
from compute.results.framing import frame_of
from compute.results.labels import Labels, Naming
from compute.results.scores import class_count, top_classes
from params.net.shapes import format_shape

_MOST_ITEMS = 10
_MOST_VALUES = 16


def shown_blobs(result: ForwardPass) -> tuple[str, ...]:
    """The outputs and, before them, a training net's scores, which otherwise only its loss would see."""
    if any(result.writers[name].traits.gives_probabilities for name in result.outputs):
        return result.outputs
    return tuple(dict.fromkeys((*result.predictions, *result.outputs)))


def ranked_classes(result: ForwardPass, blob: str) -> int | None:
    """The number of classes that an output scores, or None if it is no list of scores.

    Beside an output of probabilities, another list of numbers is taken for a box, landmarks or the like.
    """
    probabilities = [name for name in result.outputs if result.writers[name].traits.gives_probabilities]
    if probabilities and blob not in probabilities:
        return None
    return class_count(result.blobs[blob])


def labels_for(result: ForwardPass, blob: str, naming: Naming) -> tuple[Labels | None, str]:
    """The class names for an output, and any note about them."""
    if detector := detector_behind(result.writers[blob], blob):
        labels, classes = detector_labels(detector, naming), detector.classes
    elif classes := ranked_classes(result, blob) or 0:
        labels = naming.for_classes(classes)
    else:
        return None, ""
    if labels is None:
        return None, naming.misfit(classes)
    return labels, "" if naming.given else f"class names are from {labels.path}"


def report(result: ForwardPass, blob: str, labels: Labels | None) -> Iterator[str]:
    values = result.blobs[blob]
    heading = f"{blob} ({format_shape(values.shape)})"
    if detector := detector_behind(result.writers[blob], blob):
        yield from _detections(heading, values, result, detector, labels)
    elif values.size == 1:
        yield f"{blob}: {values.item():.6g}"
    elif values.size == 0:
        yield f"{heading}: empty"
    elif ranked_classes(result, blob) is None and values.size <= _MOST_VALUES and class_count(values):
        yield f"{heading}: {', '.join(f'{value:.4g}' for value in values.flat)}"
    elif ranked_classes(result, blob) is None:
        yield f"{heading}: from {values.min():.4g} to {values.max():.4g}, mean {values.mean():.4g}"
    else:
        are_distances = result.writers[blob].traits.gives_distances
        for item, scores in enumerate(values[:_MOST_ITEMS]):
            yield f"{heading}, item {item}:" if len(values) > 1 else f"{heading}:"
            for best in top_classes(scores, labels, are_distances=are_distances):
                yield _scored(best.score, best.label, labels)
        if len(values) > _MOST_ITEMS:
            yield f"and {len(values) - _MOST_ITEMS} more items"


def _detections(
    heading: str, top: HostArray, result: ForwardPass, detector: Detector, labels: Labels | None
) -> Iterator[str]:
    frame = frame_of(result.feed)
    found = read_detections(top, frame, labels)
    units = f"pixels of {frame.name}" if frame else "fractions of the input"
    digits = 0 if frame else 3
    items = sorted({detection.item for detection in found}) or [0]
    for item in items:
        which = f", item {item}" if items != [0] else ""
        yield f"{heading}{which}, in {units}:"
        of_item = [detection for detection in found if detection.item == item]
        shown, others = worth_showing(of_item, detector.least_shown_score)
        for detection in shown:
            sides = zip(("left", "top", "right", "bottom"), detection.box, strict=True)
            box = ", ".join(f"{side} {place:z.{digits}f}" for side, place in sides)
            yield f"{_scored(detection.score, detection.label, labels)}  {box}"
        if others:
            yield f"    ({others})"


def _scored(score: float, label: int, labels: Labels | None) -> str:
    name = labels.names.get(label) if labels else None
    return f"{score:10.4f}  " + (f"{name} (class {label})" if name else f"class {label}")
