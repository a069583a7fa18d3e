"""MyCaffe's own recurrent layers: two LSTMs and the liquid networks."""

from params.net.rules.fillers import add_weights
from params.net.rules.mycaffe.attention import attend
from params.net.rules.mycaffe.parts import (
    Fillers,
    add_multiply_adds,
    needed,
    project,
    repeats,
    require_a_bottom_and_top,
    require_count,
    up_to_four,
    warn_of_misfit,
)
from params.net.shape_context import ShapeContext, shape_rule
from params.net.shapes import Dims, Shape, Size, count, shapes_conflict, sizes_conflict, total
from params.schema.declarations.mycaffe.liquid import (
    CellType,
    CfcParameter,
    CfcUnitParameter,
    LtcUnitParameter,
)
from params.schema.declarations.mycaffe.recurrent import LSTMAttentionParameter, LSTMSimpleParameter

_GATES = 4


def _learn_gates(
    context: ShapeContext, settings: LSTMSimpleParameter | LSTMAttentionParameter, rows: Size, inputs: Size
) -> int:
    """Learn the blobs of an LSTM that takes `rows` vectors in all, and give its number of cells."""
    hidden = needed(context, settings.num_output, ".num_output")
    context.receptive_field = None
    for width in (inputs, hidden):
        add_weights(context, (_GATES * hidden, width), settings.weight_filler, ".weight_filler")
        add_multiply_adds(context, rows, _GATES * hidden, width)
    add_weights(context, (_GATES * hidden,), settings.bias_filler, ".bias_filler")
    return hidden


@shape_rule("LstmSimple")
def simple_lstm(context: ShapeContext) -> list[Shape]:
    require_a_bottom_and_top(context)
    settings = context.settings(LSTMSimpleParameter)
    rows, *item = context.padded_to_four()
    streams = context.positive(settings.batch_size, ".batch_size")
    if rows and streams and rows % streams:
        message = f"The {rows} rows of {context.describe(0)} are not whole steps of {streams} streams."
        context.error("shape-mismatch", message, ".batch_size")
    if len(context.bottoms) > 1 and sizes_conflict(count(context.padded_to_four(1)[1:]), 1):
        context.error("shape-mismatch", f"{context.describe(1)} must hold one value a row.", "bottom[1]")
    return [(rows, _learn_gates(context, settings, rows, count(item)))]


@shape_rule("LstmAttention")
def attention_lstm(context: ShapeContext) -> list[Shape]:
    settings = context.settings(LSTMAttentionParameter)
    if settings.enable_attention:
        require_count(context, "bottom", (4, 5), "With attention")
    else:
        require_count(context, "bottom", (1, 2), "Without attention")
    steps, streams, *item = up_to_four(context, 2)
    rows, inputs = count((steps, streams)), count(item)
    outputs: Size
    outputs = hidden = _learn_gates(context, settings, rows, inputs)
    if settings.num_output_ip:
        outputs = None if len(context.bottoms) == 5 else settings.num_output_ip  # that bottom's value tells
        add_weights(context, (hidden, outputs), settings.weight_filler, ".weight_filler")
        add_weights(context, (1, outputs), settings.bias_filler, ".bias_filler")
        add_multiply_adds(context, rows, hidden, outputs)
    if settings.enable_attention:
        add_weights(context, (_GATES * hidden, inputs), settings.weight_filler, ".weight_filler")
        add_multiply_adds(context, rows, _GATES * hidden, inputs)
        gates, context.multiply_adds = context.multiply_adds, 0
        attend(
            context, 2, 3, (streams, hidden), hidden, Fillers(settings.weight_filler, settings.bias_filler)
        )
        context.multiply_adds = total((gates, count((steps, context.multiply_adds))))
    return [(steps, streams, outputs)]


def _closed_form_step(context: ShapeContext, batch: Size, inputs: Size) -> int:
    """Learn the blobs of a CfC cell whose `inputs` include its state, and give the size of that state."""
    settings = context.settings(CfcUnitParameter)
    hidden = needed(context, settings.hidden_size, ".hidden_size")
    if settings.backbone_dropout_ratio > 0:
        key = ".backbone_dropout_ratio"
        fix = context.fix("Remove backbone_dropout_ratio", {key: None})
        context.error("bad-value", "MyCaffe fails on a backbone_dropout_ratio above 0.", key, fix)
    units = needed(context, settings.backbone_units, ".backbone_units")
    dims: Dims = (batch, inputs)
    for _ in repeats(context, max(settings.backbone_layers, 1), ".backbone_layers"):
        dims = project(context, dims, 1, units)
    for _ in range(4):  # two candidate states, and the slope and offset of the time gate
        project(context, dims, 1, hidden)
    return hidden


def _liquid_step(context: ShapeContext, inputs: Size) -> int:
    """Learn the blobs of an LTC cell, and give the size of its state."""
    settings = context.settings(LtcUnitParameter)
    context.receptive_field = None
    sensors = needed(context, settings.input_size, ".input_size")
    hidden = needed(context, settings.hidden_size, ".hidden_size")
    if sizes_conflict(sensors, inputs):
        warn_of_misfit(context, f"input_size is {sensors}, but the cell gets {inputs} values.", ".input_size")
    for shape, blobs in (((hidden,), 3), ((hidden, hidden), 4), ((sensors, hidden), 4), ((sensors,), 2)):
        for _ in range(blobs):
            add_weights(context, shape)
    return hidden


@shape_rule("Cfc_Unit")
def closed_form_unit(context: ShapeContext) -> list[Shape]:
    inputs, state = context.at_least(2), context.at_least(2, 1)
    if shapes_conflict((inputs[0], *inputs[2:]), (state[0], *state[2:])):
        context.mismatch(0, 1, "cannot be joined along axis 1: all their other sizes must match")
    return [(inputs[0], _closed_form_step(context, inputs[0], total((count(inputs[1:]), count(state[1:])))))]


@shape_rule("Ltc_Unit")
def liquid_unit(context: ShapeContext) -> list[Shape]:
    _liquid_step(context, count(context.padded_to_four()[1:]))
    return [context.bottoms[1]]


@shape_rule("Cfc")
def liquid_network(context: ShapeContext) -> list[Shape]:
    settings = context.settings(CfcParameter)
    outputs = needed(context, settings.output_features, ".output_features")
    batch, steps, *item = up_to_four(context, 2)
    features = count(item)
    # The cell gets the features and their mask. A single feature can also come with its time since an update.
    inputs = 3 if features == 1 and settings.input_features > 2 else count((2, features))
    if settings.cell_type is CellType.LTC:
        hidden = _liquid_step(context, inputs)
    else:
        state = context.settings(CfcUnitParameter).hidden_size
        hidden = _closed_form_step(context, batch, total((inputs, state)))
    top = project(context, (batch, hidden), 1, outputs)
    context.multiply_adds = count((steps, context.multiply_adds))
    return [top]
