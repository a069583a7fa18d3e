"""The inner layers from which MyCaffe builds its larger ones, and the checks that their rules share."""

from msgspec import Struct

from params.net.rules.fillers import add_weights
from params.net.shape_context import ShapeContext, ShapesUnknown
from params.net.shapes import Dims, Size, count, format_shape, sizes_conflict, total
from params.schema.declarations.filler import XAVIER, FillerParameter
from params.wording import counted

_MOST_REPEATS = 10_000
ZEROS = FillerParameter()
ONES = FillerParameter(value=1.0)


class Fillers(Struct, frozen=True):
    """How an inner layer starts its blobs. The defaults are those of MyCaffe's InnerProduct."""

    weights: FillerParameter | None = XAVIER
    biases: FillerParameter | None = FillerParameter(value=0.1)
    noisy: bool = False  # it also learns a spread for each weight and bias


DEFAULT_FILLERS = Fillers()


def add_multiply_adds(context: ShapeContext, *factors: Size) -> None:
    context.multiply_adds = total((context.multiply_adds, count(factors)))


def multiply(context: ShapeContext, dims: Dims, axis: int, outputs: Size) -> tuple[Dims, Size]:
    """The top of an inner product over the axes from `axis` on, and how many inputs each output has."""
    if not -len(dims) <= axis < len(dims):
        context.refuse(
            "bad-axis",
            f"{context.layer.type_name} multiplies from axis {axis} on, which {format_shape(dims)} lacks.",
            "bottom[0]",
        )
    inputs = count(dims[axis:])
    add_multiply_adds(context, *dims[:axis], inputs, outputs)
    context.receptive_field = None
    return (*dims[:axis], outputs), inputs


def project(
    context: ShapeContext,
    dims: Dims,
    axis: int,
    outputs: Size,
    fillers: Fillers = DEFAULT_FILLERS,
    *,
    bias: bool = True,
) -> Dims:
    """Learn the blobs of an inner InnerProduct, and give its top."""
    top, inputs = multiply(context, dims, axis, outputs)
    add_weights(context, (outputs, inputs), fillers.weights, ".weight_filler")
    if bias:
        add_weights(context, (outputs,), fillers.biases, ".bias_filler")
    if fillers.noisy:
        add_weights(context, (outputs, inputs))
        if bias:
            add_weights(context, (outputs,))
    return top


def needed(context: ShapeContext, value: int | None, key: str) -> int:
    """A setting of at least 1, without which the rule cannot go on."""
    if (checked := context.positive(value, key)) is None:
        raise ShapesUnknown
    return checked


def repeats(context: ShapeContext, value: int, key: str) -> range:
    """One step for each copy of an inner layer. A number too large to list leaves the layer unknown."""
    if needed(context, value, key) > _MOST_REPEATS:
        raise ShapesUnknown
    return range(value)


def up_to_four(context: ShapeContext, fewest: int, bottom: int = 0) -> Dims:
    """A bottom that MyCaffe reads as batch, channels, height and width, of which it needs the first few."""
    context.padded_to_four(bottom)
    return context.at_least(fewest, bottom)


def require_count(context: ShapeContext, key: str, allowed: tuple[int, ...], condition: str) -> None:
    """Refuse a number of bottoms or tops that the type allows, but not with these settings."""
    given = len(context.bottoms) if key == "bottom" else context.top_count
    if given not in allowed:
        numbers = " or ".join((*map(str, allowed[:-1]), counted(allowed[-1], key)))
        if allowed == (0,):
            numbers = f"no {key}s"
        context.refuse(
            "bottom-count" if key == "bottom" else "top-count",
            f"{condition}, {context.layer.type_name} takes {numbers}, but has {given or 'none'}.",
            key if given else "",
        )


def require_a_bottom_and_top(context: ShapeContext) -> None:
    """For the types whose blobs MyCaffe does not count, but uses all the same."""
    if not context.bottoms:
        context.refuse("bottom-count", f"{context.layer.type_name} needs a bottom.")
    if not context.top_count:
        context.refuse("top-count", f"{context.layer.type_name} needs a top.")


def check_dropout(context: ShapeContext, ratio: float, key: str) -> None:
    """An inner Dropout is left out at a ratio of 0."""
    if ratio >= 1:
        context.error("bad-value", f"{key.rpartition('.')[2]} must be below 1, not {ratio:g}.", key)


def warn_of_misfit(context: ShapeContext, fault: str, key: str) -> None:
    context.warn("shape-mismatch", f"{fault} MyCaffe does not check this, and computes wrong values.", key)


def expect_size(context: ShapeContext, stated: Size, key: str, actual: Size, what: str) -> None:
    """Warn of a setting that must repeat a size of the first bottom."""
    if sizes_conflict(stated, actual):
        name = key.rpartition(".")[2]
        warn_of_misfit(context, f"{name} is {stated}, but {context.describe(0)} has {actual} {what}.", key)
