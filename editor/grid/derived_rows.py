"""The read-only rows: what follows from a layer's settings."""

from collections.abc import Iterator, Sequence
from functools import partial

from editor.grid.row import GridRow, Role
from params.net.shapes import format_shape, known
from params.net.snapshot import Snapshot
from params.net.standard_sources import STANDARD_SIZE_REMARK, shape_texts
from params.schema.declarations.engine import EngineParameter
from params.schema.fields import Field

_MAX_SHAPES = 8


def shape_rows(snapshot: Snapshot, index: int) -> Iterator[GridRow]:
    """The shapes of a layer's inputs, outputs and weights, and how it rounds."""
    if (outcome := snapshot.outcomes[index]) is None:
        explanation = (
            "The layer's include or exclude rules leave it out of the selected phase, level and stages."
        )
        yield GridRow(Role.DERIVED, "output", f"not in {snapshot.state.phase.name}", explanation=explanation)
        return
    unknown = "A ? is a size that the file does not specify. Use Net > Set Input Sizes to give it."
    texts = partial(shape_texts, snapshot, index)
    if outcome.bottoms:
        yield _shapes("input", texts(lambda each: each.bottoms), "its bottoms", unknown)
    yield _shapes("output", texts(lambda each: each.tops), "its tops", unknown)
    if rounding := outcome.rounding:
        rule = "Caffe rounds a pooled size up by default; PyTorch and ONNX round it down."
        text = f"{'down' if rounding.rounds_up else 'up'} gives {format_shape(rounding.other_sizes)}"
        yield GridRow(Role.DERIVED, "rounding", text, explanation=f"This layer {rounding.describe()}. {rule}")
    elif snapshot.layers[index].traits.rounds_size and all(map(known, outcome.tops)):
        # The row stays, or those below it would jump at every step of a drag.
        yield GridRow(Role.DERIVED, "rounding", "no effect", explanation="Up or down gives the same size.")
    if outcome.weights:
        weights = texts(lambda each: each.weights)
        yield _shapes("weights", weights, "its learned blobs", "A .caffemodel must match them.")


def _shapes(label: str, shapes: Sequence[str], what: str, more: str) -> GridRow:
    text = ", ".join(shapes[:_MAX_SHAPES]) or "none"
    if "≈" in text:
        more = f"{STANDARD_SIZE_REMARK} {more}"
    return GridRow(Role.DERIVED, label, text, explanation=f"The shapes of {what}: {text}. {more}")


def engine_row(snapshot: Snapshot, index: int, field: Field) -> GridRow | None:
    """The row that says whether cuDNN runs the layer, for a block that has a say in that."""
    layer, outcome = snapshot.layers[index], snapshot.outcomes[index]
    settings = getattr(layer.parameter, field.attribute or "", None) or field.message.defaults
    has_cudnn_code = "engine" in field.message.by_key or layer.traits.takes_sequences
    if not isinstance(settings, EngineParameter) or not has_cudnn_code:
        return None
    axes = len(outcome.bottoms[0]) - 2 if outcome and outcome.bottoms and outcome.bottoms[0] else 2
    reason = settings.use_caffe_reason(snapshot.dialect, tops=len(layer.tops), spatial_axes=axes)
    if reason:
        text, outcome_text = f"own code: {reason}", f"runs this layer on its own code, because {reason}"
    elif refusal := settings.cudnn_refusal():
        text = f"aborts: {refusal}"
        outcome_text = f"hands this layer to cuDNN and aborts, because {refusal}. Set engine to CAFFE"
    else:
        text, outcome_text = "cuDNN", "runs this layer on cuDNN, which supports these settings"
    return GridRow(
        Role.DERIVED,
        "runs on",
        text,
        explanation=f"A {snapshot.dialect.framework} that is built with cuDNN {outcome_text}.",
    )
