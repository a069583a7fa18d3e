"""RNN and LSTM.

ONNX's own operators cannot reset the state in mid-sequence, as `cont` can. They are used where that cannot
happen, and elsewhere the cell is the body of a Scan.
"""

from collections.abc import Sequence

import numpy as np

from compute.arrays import HostArray
from compute.export.context import ExportContext, exporter
from compute.export.graph import Graph, Value
from compute.export.layers.functions import linear
from compute.layers.recurrent import cudnn_weights
from params.schema.declarations.recurrent import RecurrentParameter

# ONNX's order of gates is input, output, forget, candidate. These are their places in the other orders.
FROM_CAFFE, _FROM_CUDNN = (0, 2, 1, 3), (0, 3, 1, 2)


def _lstm_step(summed: Value, memory: Value, cont: Value) -> list[Value]:
    """The next h and c, from the gates' inputs in Caffe's order."""
    axis, units = summed.ndim - 1, memory.dims[-1] or 0
    gates, candidate = summed.split([3 * units, units], axis)
    admit, forget, emit = gates.apply("Sigmoid").split([units] * 3, axis)
    memory = cont * forget * memory + admit * candidate.apply("Tanh")
    return [emit * memory.apply("Tanh"), memory]


@exporter("LSTMUnit")
def lstm_unit(context: ExportContext) -> list[Value]:
    memory, summed, cont = context.bottoms
    return _lstm_step(summed, memory, cont.reshape(1, -1, 1))[::-1]


@exporter("LSTM", "RNN")
def recurrent(context: ExportContext) -> list[Value]:
    settings, is_lstm = context.settings(RecurrentParameter), context.layer.type_name == "LSTM"

    def swapped(tensor: Value) -> Value:
        return tensor.swap_axes(0, 1) if settings.batch_first else tensor

    leading = context.bottom.shape[:2]
    sequence = swapped(context.bottom.reshape(*leading, -1))
    if settings.use_cudnn(context.dialect):
        outputs, *state = _on_cudnn(context, settings, is_lstm, sequence)
    else:
        cont = swapped(context.bottoms[1].reshape(*leading, 1))
        outputs, *state = _on_own_engine(context, settings, is_lstm, sequence, cont)
    return [swapped(outputs), *state]


def _on_own_engine(
    context: ExportContext, settings: RecurrentParameter, is_lstm: bool, sequence: Value, cont: Value
) -> list[Value]:
    """Every step's output, and then the last state."""
    streams, units, states = sequence.shape[1], settings.num_output, 2 if is_lstm else 1
    others, (matrix, bias, *weights) = list(context.bottoms[2:]), context.weights
    static = None
    if len(others) > (states if settings.takes_state else 0):
        static = linear(others.pop(0).reshape(streams, -1), weights.pop(0))
    if cont.array is not None and (cont.array[1:] == 1).all() and static is None and not others:
        direction = context.arrays[0], context.arrays[2], context.arrays[1]
        outputs, *state = native_layer(sequence, [direction], FROM_CAFFE if is_lstm else (0,))
    else:
        sums = linear(sequence, matrix, bias.reshape(-1))
        state = [first.reshape(streams, units) for first in others]
        if len(state) < states:
            state += [context.graph.filled(sequence, 1, [units])] * (states - len(state))
        outputs, *state = scanned(sums if static is None else sums + static, cont, state, weights[0])
    if not is_lstm:
        outputs = linear(outputs, weights[1], weights[2].reshape(-1)).apply("Tanh")
    return [outputs, *state]


def scanned(sums: Value, cont: Value, state: list[Value], feedback: Value) -> list[Value]:
    """`sums` is what the inputs and biases contribute to each step's gate inputs."""
    graph, (steps, streams, gates), units = sums.graph, sums.shape, feedback.shape[1]
    body, rows = Graph(graph.opset), None  # any number of streams
    before = [body.input((rows, units), role) for role in ("h", "c")[: len(state)]]
    summed, carried = body.input((rows, gates), "gate_inputs"), body.input((rows, 1), "cont")
    assert feedback.array is not None
    summed = linear(before[0] * carried, body.constant(feedback.array, "feedback"), summed)
    after = _lstm_step(summed, before[1], carried) if len(state) > 1 else [summed.apply("Tanh")]
    body.outputs = [*after, after[0].apply("Identity")]  # h goes both to the next step and to the output
    shapes = [*[(streams, units)] * len(state), (steps, streams, units)]
    *last, outputs = graph.add("Scan", [*state, sums, cont], {"body": body, "num_scan_inputs": 2}, shapes)
    return [outputs, *last]


def native_layer(
    sequence: Value,
    directions: Sequence[tuple[HostArray, HostArray, HostArray]],
    order: Sequence[int],
    state: Sequence[Value] = (),
    **attributes: object,
) -> list[Value]:
    """ONNX's LSTM or, for one gate, its RNN: the outputs with directions side by side, and the last state.

    Each direction has an input matrix, a feedback matrix and a bias. `order` picks their gates.
    """
    graph, (steps, streams, _), units = sequence.graph, sequence.shape, directions[0][1].shape[1]
    matrices, feedbacks, biases = (
        np.stack([blob.reshape(len(order), units, -1)[list(order)] for blob in blobs]).reshape(
            len(directions), len(order) * units, -1
        )
        for blobs in zip(*directions, strict=True)
    )
    biases = np.concatenate([biases, np.zeros_like(biases)], 1)[..., 0]
    is_lstm = len(order) > 1
    outputs, *last = graph.add(
        "LSTM" if is_lstm else "RNN",
        [sequence, matrices, feedbacks, biases, None, *state],
        {
            "hidden_size": units,
            "direction": "bidirectional" if len(directions) > 1 else "forward",
            **attributes,
        },
        3 if is_lstm else 2,
    )
    if len(directions) > 1:
        outputs = outputs.swap_axes(1, 2)
    return [outputs.reshape(steps, streams, -1), *last]


def _on_cudnn(
    context: ExportContext, settings: RecurrentParameter, is_lstm: bool, sequence: Value
) -> list[Value]:
    if context.training and settings.dropout_ratio and settings.num_layers > 1:
        context.refuse_random()
    graph, (steps, streams, width), layers = context.graph, sequence.shape, settings.num_layers
    directions, order = 2 if settings.bidirectional else 1, _FROM_CUDNN if is_lstm else (0,)
    weights = cudnn_weights(context.arrays[0].ravel(), settings, width, len(order))
    states = 2 if is_lstm else 1
    given = [_initial_state(context, settings, first, streams) for first in context.bottoms[2:][:states]]
    attributes = {} if is_lstm else {"activations": ["Relu"] * directions}
    finals = []
    for layer in range(layers):
        state = [first.sliced({0: (layer * directions, (layer + 1) * directions)}) for first in given]
        own = [next(weights) for _ in range(directions)]
        sequence, *last = native_layer(sequence, own, order, state, **attributes)
        finals.append(last)
    # MyCaffe sizes its tops for one direction, so each shows the first half of the memory that cuDNN fills.
    if settings.bidirectional:
        sequence = sequence.reshape(2, steps, streams, -1).sliced({0: (0, 1)}).reshape(steps, streams, -1)
    return [
        sequence,
        *(graph.concat(parts, 0).sliced({0: (0, layers)}) for parts in zip(*finals, strict=True)),
    ]


def _initial_state(context: ExportContext, settings: RecurrentParameter, given: Value, streams: int) -> Value:
    """MyCaffe takes a state for one direction only, so with two the second half stays zero."""
    layers, one = settings.num_layers, streams * settings.num_output
    if given.size == one and settings.auto_repeat_hidden_states_across_layers:
        given = context.graph.concat([given.reshape(1, streams, -1)] * layers, 0)
    elif given.size != layers * one:
        context.refuse(f"an initial state must hold {layers}×{streams}×{settings.num_output} values")
    return given.reshape(layers, streams, -1).padded(
        [0, 0, 0], [layers if settings.bidirectional else 0, 0, 0]
    )
