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


def labels_for(result: ForwardPass, blob: str, naming: Naming) -> tuple[Labels | None, str]:
    """The class names for an output, and any note about them."""
    if detector := detector_behind(result.writers[blob], blob):
        labels = detector_labels(detector, naming)
    elif classes := class_count(result.blobs[blob]):
        labels = naming.for_classes(classes)
        if labels and len(labels.names) != classes:
            return labels, f"{labels.path.name} names {len(labels.names)} classes, but {blob} has {classes}"
    else:
        return None, ""
    return labels, f"class names are from {labels.path}" if labels and not naming.given else ""


def report(result: ForwardPass, blob: str, labels: Labels | None) -> Iterator[str]:
    values = result.blobs[blob]
    heading = f"{blob} ({format_shape(values.shape)})"
    if detector := detector_behind(result.writers[blob], blob):
        yield from _detections(heading, values, result, detector, labels)
    elif values.size == 1:
        yield f"{blob}: {values.item():.6g}"
    elif values.size == 0:
        yield f"{heading}: empty"
    elif class_count(values) is None:
        yield f"{heading}: from {values.min():.4g} to {values.max():.4g}, mean {values.mean():.4g}"
    else:
        for item, scores in enumerate(values[:_MOST_ITEMS]):
            yield f"{heading}, item {item}:" if len(values) > 1 else f"{heading}:"
            yield from (_scored(best.score, best.label, labels) for best in top_classes(scores, labels))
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
