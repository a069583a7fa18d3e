"""RNN and LSTM, on the framework's own code and on MyCaffe's cuDNN engine."""

from params.net.rules.fillers import add_weights
from params.net.shape_context import ShapeContext, shape_rule
from params.net.shapes import Dims, Shape, Size, count, format_shape, shapes_conflict, sizes_conflict
from params.schema.declarations.recurrent import RecurrentParameter
from params.wording import counted

# The keys that MyCaffe reads only with engine: CUDNN.
NEED_CUDNN = (
    "num_layers",
    "bidirectional",
    "dropout_ratio",
    "dropout_seed",
    "cudnn_enable_tensor_cores",
    "use_cudnn_rnn8_if_supported",
)


@shape_rule("LSTM", "RNN")
def recurrent(context: ShapeContext) -> list[Shape]:
    settings = context.settings(RecurrentParameter)
    context.receptive_field = None
    gates, states = 4 if context.layer.type_name == "LSTM" else 1, context.layer.traits.states
    on_cudnn = settings.use_cudnn(context.layer.schema.dialect)
    hidden = context.positive(settings.num_output, ".num_output")
    if not on_cudnn:
        _check_cudnn_keys(context, settings)
    has_static = _check_counts(context, settings, states, on_cudnn)
    dims: Dims = (None, None, None) if context.bottoms[0] is None else context.at_least(2)
    cont = context.bottoms[1]
    if shapes_conflict(cont and cont[:2] if settings.batch_first else cont, dims[:2]):
        context.error(
            "shape-mismatch",
            f"{context.describe(1)} must be {format_shape(dims[:2])}: "
            f"one value for each step of each stream of {context.describe(0)}.",
            "bottom[1]",
        )
    streams = dims[0] if settings.batch_first else dims[1]
    inputs = count(dims[2:])
    if on_cudnn:
        if settings.bidirectional:
            context.warn(
                "half-result",
                "MyCaffe sizes the top for one direction, so it holds only half of this layer's result: "
                "both directions of the first half of the steps, in alternating rows.",
                ".bidirectional",
            )
        _add_cudnn_weights(context, settings, gates, inputs, hidden)
        context.multiply_adds = count((*dims[:2], count((context.weights or [None])[0])))
        top = (
            _batch_first_top(context, (*dims[:2], hidden, 1))
            if settings.batch_first
            else (*dims[:2], hidden, 1)
        )
        return [top, *[(settings.num_layers, streams, hidden, 1)] * states]
    if context.bottoms[0] is not None:
        context.at_least(3)
    _add_caffe_weights(
        context, settings, gates, inputs, hidden, _static_size(context, streams) if has_static else 0
    )
    matrices = [count(shape) for shape in context.weights or () if shape and len(shape) == 2]
    context.multiply_adds = None if None in matrices else count((*dims[:2], sum(filter(None, matrices))))
    state = (1, streams, hidden)
    for index in range(3 if has_static else 2, len(context.bottoms)):
        if settings.takes_state and shapes_conflict(context.bottoms[index], state):
            context.error(
                "shape-mismatch",
                f"The initial state {context.describe(index)} must be {format_shape(state)}.",
                f"bottom[{index}]",
            )
    top = (*dims[:2], hidden)
    return [_batch_first_top(context, top) if settings.batch_first else top, *[state] * states]


def _batch_first_top(context: ShapeContext, top: Dims) -> Shape:
    """MyCaffe swaps the top's first two axes back with the Transpose that it made for the first bottom."""
    if (dims := context.bottoms[0]) is None:
        return None
    axes = min(len(dims), 4)
    if len(top) < axes or any(sizes_conflict(size, 1) for size in (*top[axes:], *dims[axes:])):
        message = f"With batch_first, MyCaffe needs 3 axes, but {context.describe(0)} has {len(dims)}."
        context.refuse("wrong-rank", message, ".batch_first")
    return top[:axes]


def _check_cudnn_keys(context: ShapeContext, settings: RecurrentParameter) -> None:
    defaults = RecurrentParameter()
    use_cudnn = context.fix("Use engine: CUDNN", {".engine": "CUDNN"})
    for key in NEED_CUDNN:
        if getattr(settings, key) != getattr(defaults, key):
            context.warn(
                "ignored-key", f"MyCaffe silently ignores {key} without engine: CUDNN.", f".{key}", use_cudnn
            )
    if settings.auto_repeat_hidden_states_across_layers:
        context.error(
            "engine",
            "auto_repeat_hidden_states_across_layers needs engine: CUDNN.",
            ".auto_repeat_hidden_states_across_layers",
            use_cudnn,
        )


def _check_counts(context: ShapeContext, settings: RecurrentParameter, states: int, on_cudnn: bool) -> bool:
    """Check the numbers of bottoms and tops. Return whether one of the bottoms is a static input."""
    bottoms = len(context.bottoms)
    tops = 1 + states if settings.gives_state else 1
    without_static = 2 + states if settings.takes_state else 2
    fewest, most = without_static, without_static + 1
    if context.mycaffe and settings.takes_state:
        fewest, most = 1 + states, 2 + states
    exposure = f"{'with' if settings.takes_state or settings.gives_state else 'without'} an exposed state"
    if not fewest <= bottoms <= most:
        context.refuse(
            "bottom-count",
            f"{context.layer.type_name} {exposure} takes {fewest} or {most} bottoms, but has {bottoms}.",
            "bottom",
        )
    if context.top_count != tops:
        context.refuse(
            "top-count",
            f"{context.layer.type_name} {exposure} takes {counted(tops, 'top')}, "
            f"but has {context.top_count}.",
            "top",
        )
    if context.mycaffe and settings.gives_state:
        return False  # it counts the state's tops among the bottoms, so it never finds one more
    return not on_cudnn and bottoms > without_static


def _static_size(context: ShapeContext, streams: Size) -> Size:
    if context.bottoms[2] is None:
        return None
    static = context.at_least(2, 2)
    # MyCaffe looks for the streams along axis 1, and then computes with them along axis 0.
    if sizes_conflict(static[0], streams) or (context.mycaffe and sizes_conflict(static[1], streams)):
        axes = "both axis 0 and axis 1" if context.mycaffe else "axis 0"
        context.error(
            "shape-mismatch",
            f"The static input {context.describe(2)} must have {streams} streams along {axes}.",
            "bottom[2]",
        )
    return count(static[1:])


def _add_caffe_weights(
    context: ShapeContext, settings: RecurrentParameter, gates: int, inputs: Size, hidden: Size, static: Size
) -> None:
    rows = count((gates, hidden))
    shapes: list[Dims] = [(rows, inputs), (rows,)]
    if static != 0:
        shapes.append((rows, static))
    shapes.append((rows, hidden))
    if gates == 1:  # an RNN also projects its hidden state to its output
        shapes += (hidden, hidden), (hidden,)
    for shape in shapes:
        name = "weight_filler" if len(shape) == 2 else "bias_filler"
        add_weights(context, shape, getattr(settings, name), f".{name}")


def _add_cudnn_weights(
    context: ShapeContext, settings: RecurrentParameter, gates: int, inputs: Size, hidden: Size
) -> None:
    directions = 2 if settings.bidirectional else 1
    layers = context.positive(settings.num_layers, ".num_layers")
    size = None
    if inputs and hidden and layers:
        all_inputs = inputs + (layers - 1) * directions * hidden
        size = directions * gates * hidden * (all_inputs + layers * (hidden + 2))
    add_weights(context, (size, 1, 1), settings.weight_filler, ".weight_filler")


@shape_rule("LSTMUnit")
def lstm_unit(context: ShapeContext) -> list[Shape]:
    cell, gates, cont = context.dims_of_rank(3), context.dims_of_rank(3, 1), context.dims_of_rank(2, 2)
    context.receptive_field = None
    if sizes_conflict(cell[0], 1):
        context.error(
            "shape-mismatch",
            f"LSTMUnit computes one step, so {context.describe(0)} must start with 1.",
            "bottom[0]",
        )
    elif shapes_conflict(gates, (*cell[:2], count((4, cell[2])))):
        context.mismatch(0, 1, "do not fit: there must be four gate inputs for each cell")
    elif shapes_conflict(cont, cell[:2]):
        context.mismatch(0, 2, "do not fit: there must be one cont value for each stream")
    return [cell, cell]
