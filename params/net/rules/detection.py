"""The layers that make and decode SSD's boxes."""

from params.net.shape_context import ShapeContext, shape_rule
from params.net.shapes import Shape, count, sizes_conflict
from params.schema.declarations.detection import (
    DetectionOutputParameter,
    PriorBoxParameter,
)

_CORNERS = 4
LEAST_ADAPTED_THRESHOLD = 0.5  # eta lowers DetectionOutput's overlap threshold only while it is above this
_MOST_RATIOS = 1000


def aspect_ratios(settings: PriorBoxParameter) -> list[float]:
    """The distinct aspect ratios of the boxes: 1, then each listed one and, with flip, its inverse."""
    ratios = [1.0]
    for ratio in settings.aspect_ratio[:_MOST_RATIOS]:
        if ratio and all(abs(ratio - known) >= 1e-6 for known in ratios):
            ratios += (ratio, 1 / ratio) if settings.flip else (ratio,)
    return ratios


@shape_rule("PriorBox")
def prior_box(context: ShapeContext) -> list[Shape]:
    settings = context.settings(PriorBoxParameter)
    context.receptive_field = None
    smallest, largest = settings.min_size, settings.max_size
    if not smallest or min(smallest) <= 0:
        context.refuse(
            "missing-value", "PriorBox needs at least one min_size, and each must be above 0.", ".min_size"
        )
    if largest and (
        len(largest) != len(smallest) or any(high <= low for low, high in zip(smallest, largest, strict=True))
    ):
        context.refuse(
            "list-length",
            "If max_size is given, each min_size needs one, and it must be larger.",
            ".max_size",
        )
    if len(settings.variance) not in (0, 1, _CORNERS) or any(variance <= 0 for variance in settings.variance):
        context.error("list-length", "Give one variance or four, each above 0.", ".variance")
    if not context.mycaffe:
        _check_pair(context, "img_size", "img", settings.img_size, settings.img_h, settings.img_w)
        _check_pair(context, "step", "step", settings.step, settings.step_h, settings.step_w)
    boxes = len(aspect_ratios(settings)) * len(smallest) + len(largest)
    return [(1, 2, count((*context.padded_to_four()[2:], boxes, _CORNERS)))]


def _check_pair(context: ShapeContext, key: str, stem: str, both: float | None, *pair: float | None) -> None:
    names, given = f"{stem}_h and {stem}_w", [value for value in (both, *pair) if value is not None]
    side = "w" if pair[0] is None else "h"
    place = f".{key}" if both is not None else f".{stem}_{side}"
    if both is not None and len(given) > 1:
        context.error("both-forms", f"Give {key} or {names}, not both.", place)
    elif pair.count(None) == 1:
        context.error("half-a-pair", f"{names} must be given together.", place)
    elif given and min(given) <= 0:
        context.error("zero-size", f"{names if both is None else key} must be above 0.", place)


def check_predictions(context: ShapeContext, classes: int | None, share_location: bool) -> None:
    """Check that bottoms 0 and 1 hold the box offsets and class scores for every prior box in bottom 2."""
    classes = context.positive(classes, ".num_classes")
    corners = context.padded_to_four(2)[2]
    priors = corners and corners // _CORNERS
    needs = (
        (count((priors, _CORNERS, 1 if share_location else classes)), "box offsets"),
        (count((priors, classes)), "class scores"),
    )
    for bottom, (needed, what) in enumerate(needs):
        if sizes_conflict(needed, context.padded_to_four(bottom)[1]):
            message = (
                f"{priors} prior boxes and {classes} classes need {needed} {what} for each image, "
                f"not {context.describe(bottom)}."
            )
            context.error("shape-mismatch", message, f"bottom[{bottom}]")


@shape_rule("DetectionOutput")
def detection_output(context: ShapeContext) -> list[Shape]:
    settings = context.settings(DetectionOutputParameter)
    context.receptive_field = None
    check_predictions(context, settings.num_classes, settings.share_location)
    if context.top_count > 1:
        message = "TensorRT's plugin wants this second top, a count of the boxes. SSD's Caffe refuses it."
        context.note("needs-fork", message, "top[1]")
    return [(1, 1, None, 7), (context.padded_to_four()[0], 1, 1, 1)]
