"""The layers that make and decode SSD's boxes."""

from math import sqrt

import numpy as np
from numpy.typing import NDArray

from compute.arrays import FLT_MAX, Array, HostArray
from compute.forward_context import ForwardContext, forward
from params.net.rules.detection import LEAST_ADAPTED_THRESHOLD, aspect_ratios
from params.schema.declarations.detection import (
    CodeType,
    DetectionOutputParameter,
    NonMaximumSuppressionParameter,
    PriorBoxParameter,
)

_DEFAULT_VARIANCE = 0.1


@forward("PriorBox")
def prior_box(context: ForwardContext) -> list[Array]:
    return [context.once(_prior_boxes)]


def _prior_boxes(context: ForwardContext) -> Array:
    """The boxes depend only on the bottoms' sizes, so the host computes them. Pairs are (x, y)."""
    settings = context.settings(PriorBoxParameter)
    rows, columns = (*context.bottom.shape, 1, 1, 1, 1)[2:4]
    image_height, image_width = (*context.bottoms[1].shape, 1, 1, 1, 1)[2:4]
    image = _pair(settings.img_size, settings.img_w, settings.img_h) or (image_width, image_height)
    spacing = _pair(settings.step, settings.step_w, settings.step_h) or np.divide(image, (columns, rows))
    centres = (np.dstack(np.meshgrid(np.arange(columns), np.arange(rows))) + settings.offset) * spacing
    halves = np.array(_box_sizes(settings)) / 2
    corners = np.concatenate([centres[:, :, None] - halves, centres[:, :, None] + halves], 3) / np.tile(
        image, 2
    )
    variances = np.broadcast_to(settings.variance or _DEFAULT_VARIANCE, corners.shape)
    return context.device.to_device([corners.clip(0, 1) if settings.clip else corners, variances])


def _pair(both: float | None, x: float | None, y: float | None) -> tuple[float, float] | None:
    if x and y:
        return x, y
    return (both, both) if both else None


def _box_sizes(settings: PriorBoxParameter) -> list[tuple[float, float]]:
    """The width and height of each box at one cell.

    Each min_size gives a square, a larger square if it has a max_size, and a box for each other aspect ratio.
    """
    sizes = []
    for index, smallest in enumerate(settings.min_size):
        sides = [smallest, *(sqrt(smallest * largest) for largest in settings.max_size[index : index + 1])]
        sizes += [(side, side) for side in sides]
        sizes += [(smallest * root, smallest / root) for root in np.sqrt(aspect_ratios(settings)[1:])]
    return sizes


@forward("DetectionOutput", sized_by_data=True)
def detection_output(context: ForwardContext) -> list[Array]:
    """Rows of image, class, score, left, top, right and bottom, ordered by image, class and falling score.

    If the whole batch has no detection, each image gets one row of its number and six times −1, as in SSD.
    The second top, which is TensorRT's, counts each image's detections.
    """
    settings = context.settings(DetectionOutputParameter)
    suppression = settings.nms_param or NonMaximumSuppressionParameter.defaults(context.dialect)
    if suppression.eta <= 0:
        context.refuse("eta must be above 0")
    offsets, scores, priors = context.bottoms[:3]
    needed = 1 if settings.variance_encoded_in_target else 2
    if (
        priors.ndim < 3
        or priors.shape[1] < needed
        or priors[0, 0].size != priors.shape[2]
        or priors.shape[2] % 4
    ):
        context.refuse("its third bottom must hold four corners and four variances for each prior box")
    corners, variances = priors[0, 0].reshape(-1, 1, 4), priors[0, needed - 1].reshape(-1, 1, 4)
    found = []
    for image in range(len(offsets)):
        boxes = _decode(context, settings, offsets[image].reshape(len(corners), -1, 4), corners, variances)
        rows = _detect(context, settings, suppression, boxes, scores[image].reshape(len(corners), -1))
        found.append(np.insert(rows, 0, image, axis=1))
    table = np.concatenate(found)
    if not len(table):
        table = np.full((len(offsets), 7), -1)
        table[:, 0] = np.arange(len(offsets))
    counts = np.reshape([len(rows) for rows in found], (-1, 1, 1, 1))
    return [context.device.to_device(top) for top in (table[None, None], counts)]


def _decode(
    context: ForwardContext,
    settings: DetectionOutputParameter,
    offsets: Array,
    priors: Array,
    variances: Array,
) -> Array:
    """The corners of one image's boxes, by prior and then by class unless the classes share them."""
    xp = context.xp
    if not settings.variance_encoded_in_target:
        offsets = offsets * variances
    if settings.code_type is CodeType.CORNER:
        return priors + offsets
    sizes = priors[..., 2:] - priors[..., :2]
    if settings.code_type is CodeType.CORNER_SIZE:
        return priors + offsets * xp.concatenate([sizes, sizes], -1)
    centres = offsets[..., :2] * sizes + (priors[..., :2] + priors[..., 2:]) / 2
    halves = xp.exp(offsets[..., 2:]) * sizes / 2
    return xp.concatenate([centres - halves, centres + halves], -1)


def _detect(
    context: ForwardContext,
    settings: DetectionOutputParameter,
    suppression: NonMaximumSuppressionParameter,
    boxes: Array,
    scores: Array,
) -> HostArray:
    """One image's rows of class, score and corners. Only the candidates for suppression leave the device."""
    xp, to_host = context.xp, context.device.to_host
    classes = xp.arange(scores.shape[1])[:, None]
    threshold = -FLT_MAX if settings.confidence_threshold is None else settings.confidence_threshold
    confident = (scores > np.float32(threshold)).T
    passes = confident & (classes != settings.background_label_id)
    most = int(to_host(passes.sum(1).max()))
    if suppression.top_k is not None and suppression.top_k >= 0:
        most = min(most, suppression.top_k)
    # From here on, the arrays have a row for each class, with its best candidates first.
    order = xp.argsort(xp.where(passes, -scores.T, np.inf), axis=1, kind="stable")[:, :most]
    corners = to_host(boxes[order, 0 if settings.share_location else classes])
    confidences = to_host(scores[order, classes])
    limit = settings.keep_top_k if settings.keep_top_k >= 0 else passes.size
    kept = _suppress(context, corners, to_host(passes[classes, order]).astype(bool), suppression, limit)
    rows: HostArray = np.column_stack([kept.nonzero()[0], confidences[kept], corners[kept]])
    return rows[np.sort(np.argsort(-rows[:, 1], kind="stable")[:limit])]


def _suppress(
    context: ForwardContext,
    corners: HostArray,
    candidates: NDArray[np.bool_],
    settings: NonMaximumSuppressionParameter,
    limit: int,
) -> NDArray[np.bool_]:
    """Which candidates survive greedy suppression, up to `limit` of each class.

    Each round keeps the best remaining box of every class at once, and drops the boxes that it covers.
    """
    kept, remaining = np.zeros(candidates.shape, bool), candidates.copy()
    boxes = np.empty((5, *candidates.shape), corners.dtype)
    lows, highs, areas = boxes[:2], boxes[2:4], boxes[4]
    boxes[:4] = np.moveaxis(corners, 2, 0)
    areas[:] = (highs - lows).prod(0)
    # A round is many calls on small arrays, so it uses flat indices, which NumPy takes fastest.
    flat_boxes, flat_kept, flat_remaining = boxes.reshape(5, -1), kept.ravel(), remaining.ravel()
    starts, threshold = np.arange(len(corners)) * candidates.shape[1], np.float32(settings.nms_threshold)
    # As eta lowers the threshold, a box can be dropped for its overlap with one that was kept long before.
    largest_overlap = np.zeros_like(areas)
    for _ in range(min(limit, candidates.shape[1])):
        best = starts + remaining.argmax(1)
        best_remains = best[flat_remaining[best]]
        if not len(best_remains):
            break
        context.check_cancelled()
        flat_kept[best_remains], flat_remaining[best_remains] = True, False
        chosen = flat_boxes.take(best[:, None], 1)
        sides = np.minimum(highs, chosen[2:4]) - np.maximum(lows, chosen[:2])
        width, height = sides[0], sides[1]
        shared = width * height
        overlap = shared / (areas + chosen[4] - shared)
        np.maximum(largest_overlap, overlap, out=largest_overlap, where=np.minimum(width, height) > 0)
        if threshold > LEAST_ADAPTED_THRESHOLD:
            threshold *= np.float32(settings.eta)
        remaining &= largest_overlap <= threshold
    return kept
