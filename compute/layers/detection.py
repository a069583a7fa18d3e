"""The layers that make and decode SSD's boxes."""

from math import sqrt

import numpy as np

from compute.arrays import FLT_MAX, Array, HostArray, Mask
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
    corners, variances = priors[0, 0].reshape(-1, 4), priors[0, needed - 1].reshape(-1, 4)
    classes, to_host = context.xp.arange(scores[0].size // len(corners))[:, None], context.device.to_host
    found = []
    for image in range(len(offsets)):
        # These arrays have a row for each class. Only the candidates for suppression leave the device.
        by_class = scores[image].reshape(len(corners), -1).T
        order, passes = _best_priors(context, settings, suppression.top_k, by_class)
        chosen = offsets[image].reshape(len(corners), -1, 4)[order, 0 if settings.share_location else classes]
        boxes = to_host(_decode(context, settings, chosen, corners[order], variances[order]))
        confidences, candidates = to_host(by_class[classes, order]), to_host(passes).astype(bool)
        limit = settings.keep_top_k if settings.keep_top_k >= 0 else candidates.size
        kept = _suppress(context, boxes, candidates, suppression, limit)
        labels = kept.nonzero()[0]
        rows = np.column_stack([np.full(len(labels), image), labels, confidences[kept], boxes[kept]])
        found.append(rows[np.sort(np.argsort(-rows[:, 2], kind="stable")[:limit])])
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
    """The corners of the boxes that these offsets make of their priors."""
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


def _best_priors(
    context: ForwardContext, settings: DetectionOutputParameter, top_k: int | None, scores: Array
) -> tuple[Array, Array]:
    """For each class, its best priors in order, and whether each is confident enough to be a candidate."""
    xp = context.xp
    classes = xp.arange(len(scores))[:, None]
    threshold = -FLT_MAX if settings.confidence_threshold is None else settings.confidence_threshold
    passes = xp.ascontiguousarray(scores > np.float32(threshold)) & (classes != settings.background_label_id)
    keys = xp.where(passes, -scores, np.inf)
    if top_k is None or top_k < 0:
        top_k = keys.shape[1]
    # A stable sort is slow, so it gets only the priors that are among the best of some class.
    last = xp.sort(keys, axis=1)[:, max(min(top_k, keys.shape[1]), 1) - 1, None]
    contenders = xp.flatnonzero((passes & (keys <= last)).any(0))
    order = contenders[xp.argsort(keys[:, contenders], axis=1, kind="stable")[:, :top_k]]
    return order, passes[classes, order]


def _suppress(
    context: ForwardContext,
    corners: HostArray,
    candidates: Mask,
    settings: NonMaximumSuppressionParameter,
    limit: int,
) -> Mask:
    """Which candidates survive greedy suppression, up to `limit` of each class.

    Each round keeps the best remaining box of every class at once, and drops the boxes that it covers.
    """
    eta = min(settings.eta, 1)  # the threshold never rises
    factors = settings.nms_threshold, eta, LEAST_ADAPTED_THRESHOLD
    if (survivors := context.device.kernels.survivors(corners, candidates, factors, limit)) is not None:
        return survivors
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
            threshold *= np.float32(eta)
        remaining &= largest_overlap <= threshold
    return kept
