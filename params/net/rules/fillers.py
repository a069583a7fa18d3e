"""Declares a layer's learned blobs, and checks that its fillers suit them."""

from params.net.shape_context import ShapeContext
from params.net.shapes import Shape, format_shape, sizes_conflict
from params.schema.declarations.filler import FillerParameter, FillerType
from params.schema.dialect import Dialect
from params.schema.spelling import guess
from params.syntax.literals import shown, spell_string
from params.syntax.paths import parse_path

_CODES = ("bad-filler", "unknown-filler")

_FILLER_NAMES = {
    dialect: [each.name for each in FillerType if dialect in each.known_to] for dialect in Dialect
}


def add_weights(
    context: ShapeContext, shape: Shape, filler: FillerParameter | None = None, key: str = ""
) -> None:
    """Declare the layer's next learned blob, and check its filler, which is written at `key`."""
    assert context.weights is not None
    context.weights.append(shape)
    context.fillers.append(filler)
    check_filler(context, filler, key, shape)


def check_filler(context: ShapeContext, filler: FillerParameter | None, key: str, shape: Shape) -> None:
    """Report a filler that is unknown, has bad settings, or cannot fill a blob of this shape."""
    if filler is None or _is_reported(context, key):
        return
    names = _FILLER_NAMES[context.layer.schema.dialect]
    if filler.type not in names:
        _report_unknown_filler(context, filler, key, names)
    elif filler.type == "gaussian":
        report = context.warn if context.mycaffe else context.error  # MyCaffe draws its numbers all the same
        if not filler.std > 0:
            report("bad-filler", f"A gaussian filler needs a std above 0, not {filler.std:g}.", f"{key}.std")
        message = (
            f"sparse is {filler.sparse}, but must be −1 or at most the first size of {format_shape(shape)}."
        )
        if filler.sparse < -1 or (filler.sparse >= 0 and shape == ()):
            context.error("bad-filler", message, f"{key}.sparse")
        elif shape and shape[0] and filler.sparse > shape[0]:
            report("bad-filler", message, f"{key}.sparse")
    elif filler.sparse != -1 and not (context.mycaffe and filler.type in ("constant", "uniform", "sequence")):
        context.error(
            "bad-filler", f"Only a gaussian filler can be sparse, not a {filler.type} one.", f"{key}.sparse"
        )
    elif filler.type == "uniform" and (
        filler.min >= filler.max if context.mycaffe else not filler.min <= filler.max
    ):
        context.error(
            "bad-filler",
            f"A uniform filler needs min below max, but min is {filler.min:g} and max is {filler.max:g}.",
            f"{key}.min",
        )
    elif (
        filler.type == "bilinear"
        and shape is not None
        and (len(shape) != 4 or sizes_conflict(shape[2], shape[3]))
    ):
        context.error(
            "bad-filler",
            f"A bilinear filler needs a square blob of 4 axes, not {format_shape(shape)}.",
            f"{key}.type",
        )
    elif filler.type in ("xavier", "msra", "positive_unitball") and shape == () and not context.mycaffe:
        message = f"Caffe after 1.0 aborts when a {filler.type} filler fills a scalar blob."
        context.warn("bad-filler", message, f"{key}.type")


def _is_reported(context: ShapeContext, key: str) -> bool:
    """One filler can serve several blobs, and is reported once."""
    if not context.findings:
        return False
    path = parse_path(context.path(key)) if key else ()
    return any(finding.path[:-1] == path and finding.code in _CODES for finding in context.findings)


def _report_unknown_filler(
    context: ShapeContext, filler: FillerParameter, key: str, names: list[str]
) -> None:
    meant = guess(filler.type, names, coined=True)
    fixes = []
    if meant:
        hint = f"Did you mean {meant.word}?"
        change = {f"{key}.type": spell_string(meant.word)}
        fixes.append(context.fix(f"Change to {meant.word}", change, certain=meant.certain))
    else:
        hint = f"The fillers are {', '.join(names)}."
    # A user's .proto does not list the fillers that its fork adds, so there this is only a warning.
    report = context.warn if context.layer.schema.proto else context.error
    report("unknown-filler", f"There is no filler called {shown(filler.type)}. {hint}", f"{key}.type", *fixes)
