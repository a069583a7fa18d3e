"""MyCaffe's dense layers, among them those of the temporal fusion transformer and of N-HiTS."""

from params.net.geometry import pool_geometry
from params.net.rules.fillers import add_weights
from params.net.rules.mycaffe.parts import (
    DEFAULT_FILLERS,
    Fillers,
    check_dropout,
    expect_size,
    multiply,
    needed,
    project,
    repeats,
    require_count,
    up_to_four,
    warn_of_misfit,
)
from params.net.rules.pooling import has_valid_window
from params.net.shape_context import ShapeContext, ShapesUnknown, shape_rule
from params.net.shapes import Dims, Shape, Size, count, format_shape, shapes_conflict, sizes_conflict
from params.schema.declarations.activation import DropoutParameter
from params.schema.declarations.kernel import PoolingParameter
from params.schema.declarations.mycaffe.forecasting import (
    DataOrder,
    FcParameter,
    NHitsBlockParameter,
    NHitsStackParameter,
)
from params.schema.declarations.mycaffe.fusion import (
    CategoricalTransformationParameter,
    GateAddNormParameter,
    GluParameter,
    GrnParameter,
    NumericTransformationParameter,
    VarSelNetParameter,
)
from params.schema.declarations.mycaffe.learned import LinearParameter


@shape_rule("Linear")
def linear(context: ShapeContext) -> list[Shape]:
    settings, dims = context.settings(LinearParameter), context.at_least(2)
    outputs = context.positive(settings.num_output, ".num_output")
    top, inputs = multiply(context, dims, context.axis(settings.axis), outputs)
    weights = (inputs, outputs) if settings.transpose else (outputs, inputs)
    add_weights(context, weights, settings.weight_filler, ".weight_filler")
    if settings.bias_term:
        add_weights(context, (outputs,), settings.bias_filler, ".bias_filler")
    return [top]


def _fully_connected(context: ShapeContext, dims: Dims) -> Dims:
    """MyCaffe keeps this part's weights out of the layer's blobs, so they are neither trained nor saved."""
    settings = context.settings(FcParameter)
    check_dropout(context, settings.dropout_ratio, ".dropout_ratio")
    return multiply(context, dims, settings.axis, needed(context, settings.num_output, ".num_output"))[0]


@shape_rule("FC")
def fully_connected(context: ShapeContext) -> list[Shape]:
    context.axis(context.settings(FcParameter).axis)
    return [_fully_connected(context, context.dims())]


def _gate(
    context: ShapeContext, dims: Dims, axis: int, width: Size, fillers: Fillers, bias: bool = True
) -> Dims:
    """A gated linear unit: two projections of one input."""
    project(context, dims, axis, width, fillers, bias=bias)
    return project(context, dims, axis, width, fillers, bias=bias)


def _normalized(context: ShapeContext, dims: Dims) -> Dims:
    """The top of an inner LayerNorm."""
    if not 2 <= len(dims) <= 4:
        message = f"This axis gives {format_shape(dims)}, but the result is normalised and needs 2 to 4 axes."
        context.refuse("bad-axis", message, ".axis")
    return dims


@shape_rule("GLU")
def gated_linear_unit(context: ShapeContext) -> list[Shape]:
    settings = context.settings(GluParameter)
    fillers = Fillers(settings.weight_filler, settings.bias_filler, settings.enable_noise)
    width = context.positive(settings.input_dim, ".input_dim")
    return [_gate(context, context.dims(), context.axis(settings.axis), width, fillers, settings.bias_term)]


@shape_rule("GateAddNorm")
def gate_add_norm(context: ShapeContext) -> list[Shape]:
    check_dropout(context, context.settings(DropoutParameter).dropout_ratio, ".dropout_ratio")
    top = _normalized(context, gated_linear_unit(context)[0] or ())
    if len(context.bottoms) == 1 or (residual := context.bottoms[1]) is None:
        return [top]
    if (offset := context.settings(GateAddNormParameter).residual_channel_offset) > 0:
        batch, steps, *rest = context.padded_to_four(1)
        if steps and (steps <= offset or steps % (steps - offset)):
            message = f"The steps of {context.describe(1)} after the first {offset} must divide all of them."
            context.refuse("bad-value", message, ".residual_channel_offset")
        residual = (batch, steps and steps - offset, count(rest))
    if sizes_conflict(count(residual), count(top)):
        fault = f"A residual of {format_shape(residual)} cannot be added to {format_shape(top)}."
        warn_of_misfit(context, fault, "bottom[1]")
    return [top]


def _gated_residual(
    context: ShapeContext,
    settings: GrnParameter | VarSelNetParameter,
    dims: Dims,
    widths: tuple[int, int],
    extra: Dims | None = None,
) -> Dims:
    """A gated residual network from one width to another. `extra` is the shape of its context input."""
    axis, hidden, (inputs, outputs) = settings.axis, settings.hidden_dim, widths
    fillers = Fillers(settings.weight_filler, settings.bias_filler, settings.enable_noise)
    if inputs != outputs:
        project(context, dims, axis, outputs, fillers)
    inner = project(context, dims, axis, hidden, fillers)
    if extra is not None:
        added = project(context, extra, axis, hidden, fillers, bias=False)
        if shapes_conflict(added, inner):
            fault = f"{context.describe(1)} and {context.describe(0)} differ before axis {axis}."
            warn_of_misfit(context, fault, "bottom[1]")
        inner = added
    inner = project(context, inner, axis, outputs, fillers)
    return _normalized(
        context, _gate(context, inner, axis, outputs, Fillers(fillers.weights, fillers.biases))
    )


def _context_input(context: ShapeContext, settings: GrnParameter | VarSelNetParameter) -> Dims | None:
    """Check what GRN and VarSelNet share, and give the shape of the second bottom if there is one."""
    needed(context, settings.hidden_dim, ".hidden_dim")
    check_dropout(context, settings.dropout_ratio, ".dropout_ratio")
    axis = context.axis(settings.axis)
    if len(context.bottoms) == 1:
        return None
    return (*context.dims()[:axis], None) if context.bottoms[1] is None else context.dims(1)


@shape_rule("GRN")
def gated_residual_network(context: ShapeContext) -> list[Shape]:
    settings = context.settings(GrnParameter)
    outputs, extra = needed(context, settings.output_dim, ".output_dim"), _context_input(context, settings)
    if settings.input_dim == outputs:  # then the input itself is added to the result
        inputs = count(context.dims()[settings.axis :])
        expect_size(context, settings.input_dim, ".input_dim", inputs, f"values from axis {settings.axis} on")
    return [_gated_residual(context, settings, context.dims(), (settings.input_dim, outputs), extra)]


@shape_rule("VarSelNet")
def variable_selection(context: ShapeContext) -> list[Shape]:
    settings, dims = context.settings(VarSelNetParameter), up_to_four(context, 2)
    variables, extra = repeats(context, settings.num_inputs, ".num_inputs"), _context_input(context, settings)
    if context.axis(settings.axis) != 1:
        context.refuse("bad-axis", "VarSelNet selects along axis 1 only.", ".axis")
    if dims[1] and dims[1] < len(variables):
        message = f"{context.describe(0)} has fewer than {len(variables)} values along axis 1."
        context.refuse("shape-mismatch", message, ".num_inputs")
    width = len(variables) * settings.input_dim
    if sizes_conflict(width, count(dims[1:])):
        fault = (
            f"{len(variables)} inputs of {settings.input_dim} values are not a row of {context.describe(0)}."
        )
        warn_of_misfit(context, fault, ".input_dim")
    shares = _gated_residual(context, settings, dims, (width, len(variables)), extra)
    variable = (dims[0], dims[1] and dims[1] // len(variables))
    for _ in variables:
        _gated_residual(context, settings, variable, (settings.input_dim, settings.hidden_dim))
    return [(dims[0], settings.hidden_dim), shares]


def _variable(context: ShapeContext, bottom: int, variables: int) -> Dims:
    """The rows and the values of one variable, from batch × variables or batch × steps × variables."""
    if context.bottoms[bottom] is None:
        return None, None
    dims = context.at_least(2, bottom)
    leading = 1 if len(dims) == 2 else 2
    values = count(dims[leading:])
    if values is None:
        return count(dims[:leading]), 1  # the only width with which the variables can be joined again
    if values % variables:
        fault = f"The {values} values in a row of {context.describe(bottom)} are not {variables} equal parts."
        if values < variables:
            context.refuse("shape-mismatch", fault, ".num_input")
        warn_of_misfit(context, fault, ".num_input")
    return count(dims[:leading]), values // variables


def _embed_numbers(context: ShapeContext, bottom: int) -> list[Shape]:
    settings = context.settings(NumericTransformationParameter)
    variables, width = (
        repeats(context, settings.num_input, ".num_input"),
        needed(context, settings.state_size, ".state_size"),
    )
    variable = _variable(context, bottom, len(variables))
    return [project(context, variable, 1, width) for _ in variables]


def _embed_categories(context: ShapeContext, bottom: int) -> list[Shape]:
    settings = context.settings(CategoricalTransformationParameter)
    context.receptive_field = None
    variables, width = (
        needed(context, settings.num_input, ".num_input"),
        needed(context, settings.state_size, ".state_size"),
    )
    if len(settings.cardinality) != variables:
        message = f"num_input is {variables}, so give as many cardinalities, not {len(settings.cardinality)}."
        context.refuse("list-length", message, ".cardinality")
    needed(context, min(settings.cardinality), ".cardinality")
    for categories in settings.cardinality:
        add_weights(context, (categories, width), DEFAULT_FILLERS.weights)
        if settings.bias_term:
            add_weights(context, (width,), DEFAULT_FILLERS.biases)
    return [(*_variable(context, bottom, variables), width)] * variables


def _one_top_each(context: ShapeContext, tops: list[Shape]) -> list[Shape]:
    require_count(context, "top", (len(tops),), f"With num_input: {len(tops)}")
    return tops


@shape_rule("NumericTrans")
def numeric_transformation(context: ShapeContext) -> list[Shape]:
    return _one_top_each(context, _embed_numbers(context, 0))


@shape_rule("CategoricalTrans")
def categorical_transformation(context: ShapeContext) -> list[Shape]:
    return _one_top_each(context, _embed_categories(context, 0))


@shape_rule("ChannelEmbedding")
def channel_embedding(context: ShapeContext) -> list[Shape]:
    require_count(context, "bottom", (2,), "Even where one kind of input is unused")
    numbers = context.settings(NumericTransformationParameter)
    categories = context.settings(CategoricalTransformationParameter)
    if numbers.state_size != categories.state_size:
        message = (
            f"Both blocks must have one state_size, not {numbers.state_size} and {categories.state_size}."
        )
        context.refuse("bad-value", message, ".state_size")
    variables = needed(context, numbers.num_input + categories.num_input, ".num_input")
    leading: list[Dims] = []
    for bottom, embed in enumerate((_embed_numbers, _embed_categories)):
        if (numbers, categories)[bottom].num_input:
            embed(context, bottom)
            dims = up_to_four(context, 2, bottom)
            leading.append(dims[:1] if len(dims) == 2 else dims[:2])
    if shapes_conflict(leading[0], leading[-1]):
        context.mismatch(0, 1, "must have the same batch size and steps")
    return [(*leading[-1], variables * categories.state_size)]


def _forecast_block(context: ShapeContext, dims: Dims) -> None:
    """Check the inner layers of an N-HiTS block, and count their work."""
    settings, pooling = context.settings(NHitsBlockParameter), context.settings(PoolingParameter)
    if not has_valid_window(context, pooling):
        raise ShapesUnknown
    if pooling.global_pooling:
        dims = (*dims[:2], 1, 1)
    else:
        window = pool_geometry(pooling, 0, 0, at_least_one=True)
        dims = (*dims[:2], dims[2] and window.pooled(window.rows, dims[2]), window.pooled(window.columns, 1))
    if settings.num_layers:
        for _ in repeats(context, settings.num_layers, "nhits_block_param.num_layers"):
            dims = _fully_connected(context, dims)
    step = needed(context, settings.downsample_size, "nhits_block_param.downsample_size")
    for key in ("num_input_chunks", "num_output_chunks"):
        if (outputs := getattr(settings, key) // step) < 1:
            context.refuse(
                "bad-value", f"{key} must be at least downsample_size.", f"nhits_block_param.{key}"
            )
        dims, _ = multiply(context, dims, 2, outputs)


def _forecast(order: DataOrder, batch: Size, steps: int, covariates: Size) -> Dims:
    return (batch, steps, covariates, 1) if order is DataOrder.NTC else (batch, covariates, steps, 1)


def _require_width_of_one(context: ShapeContext, dims: Dims) -> None:
    if sizes_conflict(dims[3], 1):
        context.refuse("shape-mismatch", f"The width of {context.describe(0)} must be 1.", "bottom[0]")


@shape_rule("NHitsBlock")
def nhits_block(context: ShapeContext) -> list[Shape]:
    settings, dims = context.settings(NHitsBlockParameter), context.image()
    steps, values = needed(context, settings.num_input_chunks, ".num_input_chunks"), count(dims[1:])
    if values and values < steps:
        message = f"An item of {context.describe(0)} has fewer values than the {steps} input steps."
        context.refuse("shape-mismatch", message, ".num_input_chunks")
    _require_width_of_one(context, dims)
    _forecast_block(context, dims)
    return [
        dims,
        _forecast(settings.data_order, dims[0], settings.num_output_chunks, values and values // steps),
    ]


@shape_rule("NHitsStack")
def nhits_stack(context: ShapeContext) -> list[Shape]:
    require_count(context, "bottom", (2,), "To add to the forecast so far")
    block, settings = context.settings(NHitsBlockParameter), context.settings(NHitsStackParameter)
    blocks, dims = needed(context, settings.num_blocks, ".num_blocks"), context.padded_to_four()
    if settings.auto_pooling_downsample_index >= settings.num_stacks:
        message = f"This index must be below num_stacks, {settings.num_stacks}."
        context.error("bad-value", message, ".auto_pooling_downsample_index")
    _require_width_of_one(context, dims)
    if settings.data_order is DataOrder.NTC:
        batch, steps, covariates, _ = dims
        arranged: Dims = (batch, 1, count((steps, covariates)), 1)
    else:
        batch, covariates, steps, _ = arranged = dims
    if sizes_conflict(steps, block.num_input_chunks):
        message = (
            f"num_input_chunks is {block.num_input_chunks}, but {context.describe(0)} has {steps} steps."
        )
        context.error("shape-mismatch", message, "nhits_block_param.num_input_chunks")
    _forecast_block(context, arranged)
    # Automatic pooling reaches the blocks after the first, which then differ from it in their work.
    alike = blocks == 1 or settings.auto_pooling_downsample_index < 0
    context.multiply_adds = count((context.multiply_adds, blocks)) if alike else None
    return [context.bottoms[0], _forecast(settings.data_order, batch, block.num_output_chunks, covariates)]
