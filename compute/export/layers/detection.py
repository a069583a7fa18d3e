"""The layers that make and decode SSD's boxes."""

import numpy as np

from compute.arrays import FLT_MAX, HostArray
from compute.export.context import ExportContext, comparable_form, exporter
from compute.export.graph import Value, integers
from compute.export.layers.functions import where
from params.net.rules.detection import LEAST_ADAPTED_THRESHOLD
from params.schema.declarations.detection import (
    CodeType,
    DetectionOutputParameter,
    NonMaximumSuppressionParameter,
)

_ROW_VALUES = 7


@exporter("PriorBox")
def prior_box(context: ExportContext) -> list[Value]:
    return context.constant_tops("priors")


@exporter("DetectionOutput")
def detection_output(context: ExportContext) -> list[Value]:
    """SSD's rows, but of a fixed number: keep_top_k for each image, the best first, and then zeros."""
    settings = context.settings(DetectionOutputParameter)
    suppression = settings.nms_param or NonMaximumSuppressionParameter.defaults(context.dialect)
    if suppression.eta < 1 and suppression.nms_threshold > LEAST_ADAPTED_THRESHOLD:
        context.refuse("ONNX's suppression has no eta, which lowers the threshold as it goes")
    boxes = _decoded(context, settings)
    scores = context.bottoms[1].reshape(boxes.shape[0], -1, settings.num_classes)
    classes = [label for label in range(settings.num_classes) if label != settings.background_label_id]
    if not classes:
        context.refuse("its only class is the background")
    scores, boxes = _candidates(settings, suppression, classes, scores, boxes)
    # Only a known prior that is scaled about its centre cannot turn inside out.
    are_upright = settings.code_type is CodeType.CENTER_SIZE and context.bottoms[2].array is not None
    kept = _suppressed(settings, suppression, scores, boxes if are_upright else _collapsed(boxes))
    rows, found = _rows(settings, classes, kept, boxes)
    counts = found.cast(np.float32).reduce("ReduceSum", [1])  # TensorRT's second top
    return [rows.reshape(1, 1, -1, _ROW_VALUES), counts.reshape(-1, 1, 1, 1)]


@comparable_form("DetectionOutput")
def detections_only(top: HostArray) -> HostArray:
    """The rows that hold a detection, by image, class and falling score."""
    if top.shape[-1] != _ROW_VALUES:  # the counts
        return top
    rows = top.reshape(-1, _ROW_VALUES)
    rows = rows[rows.any(1) & (rows[:, 1] >= 0)]
    return rows[np.lexsort((-rows[:, 2], rows[:, 1], rows[:, 0]))]


def _decoded(context: ExportContext, settings: DetectionOutputParameter) -> Value:
    """Corners, as images × boxes × 4. Unless the classes share them, each prior has a box for each class."""
    graph, offsets, priors = context.graph, context.bottom, context.bottoms[2]
    needed = 1 if settings.variance_encoded_in_target else 2
    if priors.ndim < 3 or priors.shape[1] < needed or priors.shape[2] % 4:
        context.refuse("its third bottom must hold four corners and four variances for each prior box")
    batch, count = offsets.shape[0], priors.shape[2] // 4
    layout = (count, 4) if settings.share_location else (count, -1, 4)
    corners, variances = (
        priors.sliced({0: (0, 1), 1: (row, row + 1)}).reshape(*layout) for row in (0, needed - 1)
    )
    offsets = offsets.reshape(batch, *layout)
    if not settings.variance_encoded_in_target:
        offsets *= variances
    axis = corners.ndim - 1
    first, last = corners.sliced({axis: (0, 2)}), corners.sliced({axis: (2, 4)})
    sizes = last - first
    if settings.code_type is CodeType.CORNER:
        boxes = offsets + corners
    elif settings.code_type is CodeType.CORNER_SIZE:
        boxes = offsets * graph.concat([sizes, sizes], axis) + corners
    else:
        shifts, growths = offsets.split([2, 2], axis + 1)
        centres, halves = shifts * sizes + (first + last) / 2, growths.apply("Exp") * (sizes / 2)
        boxes = graph.concat([centres - halves, centres + halves], axis + 1)
    return boxes.reshape(batch, -1, 4)


def _best(scores: Value, count: int) -> list[Value]:
    """The highest scores along the last axis, and their places."""
    return scores.graph.add("TopK", [scores, integers([count])], {"axis": scores.ndim - 1}, 2)


def _picked(boxes: Value, places: Value) -> Value:
    """For each image, the boxes at its own places."""
    places = places.reshape(boxes.shape[0], -1, 1).apply("Tile", integers([1, 1, 4]))
    return boxes.apply("GatherElements", places, axis=1)


def _candidates(
    settings: DetectionOutputParameter,
    suppression: NonMaximumSuppressionParameter,
    classes: list[int],
    scores: Value,
    boxes: Value,
) -> tuple[Value, Value]:
    """The top_k of each class, taken before suppression as in SSD: images × classes × k, and their boxes."""
    count = scores.shape[1]
    if suppression.top_k is not None and suppression.top_k >= 0:
        count = min(count, suppression.top_k)
    by_class = scores.transpose(0, 2, 1)
    if len(classes) < settings.num_classes:
        by_class = by_class.apply("Gather", integers(classes), axis=1)
    scores, places = _best(by_class, count)
    if not settings.share_location:
        places = places * settings.num_classes + integers(classes)[:, None]
    return scores, _picked(boxes, places)


def _collapsed(boxes: Value) -> Value:
    """A box that is inside out overlaps nothing in SSD, where ONNX would swap its corners."""
    first, last = boxes.split([2, 2], 2)
    return boxes.graph.concat([first, last.apply("Max", first)], 2)


def _suppressed(
    settings: DetectionOutputParameter,
    suppression: NonMaximumSuppressionParameter,
    scores: Value,
    boxes: Value,
) -> Value:
    """The scores, with −FLT_MAX for each candidate that is suppressed or below the threshold."""
    graph, (batch, classes, count) = scores.graph, scores.shape
    threshold = settings.confidence_threshold
    # Each class has its own candidates, so it goes in as an image with one class.
    selected = boxes.reshape(-1, count, 4).apply(
        "NonMaxSuppression",
        scores.reshape(-1, 1, count),
        integers([min(count, settings.keep_top_k) if settings.keep_top_k > 0 else count]),
        [suppression.nms_threshold],
        None if threshold is None else [threshold],
    )
    lists, _, ranks = selected.split([1, 1, 1], 1)
    places = lists * count + ranks
    column = scores.reshape(-1, 1)
    dropped = graph.filled(column, 0, [1], -FLT_MAX)
    kept = dropped.apply("ScatterElements", places, column.apply("GatherElements", places, axis=0), axis=0)
    return kept.reshape(batch, classes * count)


def _rows(
    settings: DetectionOutputParameter, classes: list[int], kept: Value, boxes: Value
) -> tuple[Value, Value]:
    """Images × keep_top_k × 7, and which of those rows hold a detection."""
    graph, (batch, candidates) = kept.graph, kept.shape
    wanted = settings.keep_top_k if settings.keep_top_k >= 0 else candidates
    scores, places = _best(kept, min(wanted, candidates))
    scores, places = scores.reshape(batch, -1, 1), places.reshape(batch, -1, 1)
    labels = graph.constant(np.repeat(classes, candidates // len(classes)), "classes").apply("Gather", places)
    images = graph.filled(kept, 0, [scores.shape[1], 1], 1 if batch > 1 else 0)
    if batch > 1:
        images = images.apply("CumSum", graph.constant(0, "axis", np.int64), exclusive=1)
    rows = graph.concat([images, labels, scores, _picked(boxes, places)], 2)
    found = scores.apply("Greater", -FLT_MAX)
    return where(found, rows, 0).padded([0, 0], [wanted - scores.shape[1], 0]), found
