"""RNN and LSTM, as the frameworks' own code computes them and as MyCaffe's cuDNN engine does.

Every run starts from a state of zeros unless one is given, as the frameworks' first batch does.
"""

from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from compute.arrays import Array
from compute.forward_context import ForwardContext, forward
from compute.layers.activation import apply_dropout
from compute.layers.functions import sigmoid
from params.schema.declarations.recurrent import RecurrentParameter

_State = list[Array]  # h and, for an LSTM, c; each is streams × units
_Gates = dict[str, Array]
# Takes a step's gate inputs, the previous state and cont. Returns the next state and the gates' values.
_Cell = Callable[[Array, _State, Array], tuple[_State, _Gates]]

_CAFFE_GATES = ("input gate", "forget gate", "output gate", "candidate")
_CUDNN_GATES = ("input gate", "forget gate", "candidate", "output gate")


def _directions(settings: RecurrentParameter) -> int:
    return 2 if settings.bidirectional else 1


def _lstm_cell(xp: Any, order: tuple[str, ...]) -> _Cell:
    def cell(summed: Array, state: _State, cont: Array) -> tuple[_State, _Gates]:
        parts = zip(order, xp.split(summed, len(order), 1), strict=True)
        gates = {name: xp.tanh(part) if name == "candidate" else sigmoid(xp, part) for name, part in parts}
        memory = cont * gates["forget gate"] * state[-1] + gates["input gate"] * gates["candidate"]
        return [gates["output gate"] * xp.tanh(memory), memory], gates | {"cell": memory}

    return cell


def _plain_cell(activation: Callable[[Array], Array]) -> _Cell:
    def cell(summed: Array, state: _State, cont: Array) -> tuple[_State, _Gates]:
        hidden = activation(summed)
        return [hidden], {"hidden": hidden}

    return cell


def _run_steps(
    context: ForwardContext, cell: _Cell, input_sums: Array, feedback: Array, cont: Array, state: _State
) -> tuple[Array, _State, _Gates]:
    """Run a cell over a sequence. Return every step's h, the last state and, if extras are wanted, the gates.

    `input_sums` is what the inputs and biases contribute to each step's gate inputs.
    """
    outputs, history = [], []
    for summed, carried in zip(input_sums, cont[..., None], strict=True):
        context.check_cancelled()
        state, gates = cell(
            summed + context.device.kernels.dense(state[0] * carried, feedback), state, carried
        )
        outputs.append(state[0])
        if context.wants_extras:
            history.append(gates)
    names = history[0] if history else ()
    return (
        context.xp.stack(outputs),
        state,
        {name: context.xp.stack([gates[name] for gates in history]) for name in names},
    )


def run_lstm(context: ForwardContext, input_sums: Array, feedback: Array, cont: Array) -> Array:
    """Every step's h of an LSTM with Caffe's order of gates, from a state of zeros. It fills the extras."""
    zeros = context.xp.zeros((cont.shape[1], feedback.shape[1]), np.float32)
    cell = _lstm_cell(context.xp, _CAFFE_GATES)
    outputs, _, gates = _run_steps(context, cell, input_sums, feedback, cont, [zeros, zeros])
    context.extras.update(gates)
    return outputs


def _projected(context: ForwardContext, sequence: Array, matrix: Array) -> Array:
    steps, streams, _ = sequence.shape
    context.require_room("its gate inputs", (steps, streams, len(matrix)))
    return context.device.kernels.dense(sequence.reshape(steps * streams, -1), matrix).reshape(
        steps, streams, -1
    )


@forward("LSTM", "RNN")
def recurrent(context: ForwardContext) -> list[Array]:
    settings = context.settings(RecurrentParameter)

    def swapped(tensor: Array) -> Array:
        return tensor.swapaxes(0, 1) if settings.batch_first else tensor

    leading = context.bottom.shape[:2]
    sequence, cont = (
        swapped(context.bottom.reshape(*leading, -1)),
        swapped(context.bottoms[1].reshape(leading)),
    )
    if settings.use_cudnn(context.dialect):
        outputs, state, gates = _on_cudnn(context, settings, sequence)
    else:
        outputs, state, gates = _on_own_engine(context, settings, sequence, cont)
    context.extras.update((name, swapped(values)) for name, values in gates.items())
    if settings.bidirectional and settings.use_cudnn(context.dialect):
        outputs, state = _truncate_to_one_direction(context, settings, outputs, state)
    return [swapped(outputs), *state]


def _on_own_engine(
    context: ForwardContext, settings: RecurrentParameter, sequence: Array, cont: Array
) -> tuple[Array, _State, _Gates]:
    xp, is_lstm = context.xp, context.layer.type_name == "LSTM"
    streams, states = sequence.shape[1], context.layer.traits.states
    others, weights = list(context.bottoms[2:]), list(context.weights)
    input_sums = _projected(context, sequence, weights.pop(0)) + weights.pop(0)
    if len(others) > (states if settings.takes_state else 0):
        static = others.pop(0)
        if static.size != streams * weights[0].shape[1]:
            context.refuse(f"its static input must have one row for each of the {streams} streams")
        input_sums += context.device.kernels.dense(static.reshape(streams, -1), weights.pop(0))
    state = [first[0] for first in others]
    state += [xp.zeros((streams, settings.num_output), np.float32)] * (states - len(state))
    cell = _lstm_cell(xp, _CAFFE_GATES) if is_lstm else _plain_cell(xp.tanh)
    outputs, state, gates = _run_steps(context, cell, input_sums, weights[0], cont, state)
    if not is_lstm:
        outputs = xp.tanh(_projected(context, outputs, weights[1]) + weights[2])
    return outputs, state, gates


def _on_cudnn(
    context: ForwardContext, settings: RecurrentParameter, sequence: Array
) -> tuple[Array, _State, _Gates]:
    """Directions lie side by side in the outputs. States are (layers · directions) × streams × units."""
    xp, is_lstm = context.xp, context.layer.type_name == "LSTM"
    directions = _directions(settings)
    cell = _lstm_cell(xp, _CUDNN_GATES) if is_lstm else _plain_cell(lambda summed: xp.maximum(summed, 0))
    state_slots = (2, 3) if is_lstm else (2,)
    initial_states = [_initial_state(context, settings, slot, sequence.shape[1]) for slot in state_slots]
    weights = cudnn_weights(
        context.weights[0].ravel(), settings, sequence.shape[2], len(_CUDNN_GATES) if is_lstm else 1
    )
    cont = xp.ones(sequence.shape[:2], np.float32)  # cuDNN never resets in mid-sequence
    final_states: list[_State] = []
    all_gates: _Gates = {}
    for layer in range(settings.num_layers):
        if layer and context.training and settings.dropout_ratio:
            sequence = apply_dropout(context, sequence, settings.dropout_ratio, settings.dropout_seed, layer)
            sequence = sequence / (1 - settings.dropout_ratio or 1)
        halves = []
        for step, title in ((1, "forwards"), (-1, "backwards"))[:directions]:
            input_matrix, feedback, offsets = next(weights)
            input_sums = _projected(context, sequence, input_matrix) + offsets
            outputs, last, gates = _run_steps(
                context,
                cell,
                input_sums[::step],
                feedback,
                cont,
                [first[len(final_states)] for first in initial_states],
            )
            halves.append(outputs[::step])
            final_states.append(last)
            suffix = f", layer {layer + 1}" if settings.num_layers > 1 else ""
            if settings.bidirectional:
                suffix += f", {title}"
            all_gates.update((name + suffix, values[::step]) for name, values in gates.items())
        sequence = xp.concatenate(halves, 2)
    return sequence, [xp.stack(parts) for parts in zip(*final_states, strict=True)], all_gates


def _initial_state(context: ForwardContext, settings: RecurrentParameter, slot: int, streams: int) -> Array:
    """MyCaffe takes a state for one direction only, so with two the second half stays zero."""
    shape = (settings.num_layers, streams, settings.num_output)
    state = context.xp.zeros((shape[0] * _directions(settings), *shape[1:]), np.float32)
    if slot >= len(context.bottoms):
        return state
    given, one = context.bottoms[slot], streams * settings.num_output
    if given.size != shape[0] * one and not (
        given.size == one and settings.auto_repeat_hidden_states_across_layers
    ):
        context.refuse(
            f"the initial state {context.layer.bottoms[slot]} must hold {'×'.join(map(str, shape))} values"
        )
    state[: shape[0]] = given.reshape(-1, *shape[1:])
    return state


def cudnn_weights(
    blob: Array, settings: RecurrentParameter, inputs: int, gates: int
) -> Iterator[tuple[Array, Array, Array]]:
    """The input matrix, feedback matrix and bias of each layer and direction.

    cuDNN stores all the matrices first, and then two biases for each layer and direction.
    """
    units, directions = settings.num_output, _directions(settings)
    rows = gates * units
    widths = [inputs] * directions + [directions * units] * (directions * (settings.num_layers - 1))
    edges = list(accumulate((rows * (width + units) for width in widths), initial=0))
    offsets = blob[edges[-1] :].reshape(-1, 2, rows).sum(1)
    for (first, stop), offset in zip(pairwise(edges), offsets, strict=True):
        middle = stop - rows * units
        yield blob[first:middle].reshape(rows, -1), blob[middle:stop].reshape(rows, -1), offset


def _truncate_to_one_direction(
    context: ForwardContext, settings: RecurrentParameter, outputs: Array, state: _State
) -> tuple[Array, _State]:
    """MyCaffe sizes its tops for one direction, so each shows the first half of the memory that cuDNN fills.

    The extras hold the whole output.
    """
    if context.wants_extras:
        context.extras["both directions"] = outputs.swapaxes(0, 1) if settings.batch_first else outputs
    steps, streams, _ = outputs.shape
    first_half = outputs.ravel()[: outputs.size // 2].reshape(steps, streams, -1)
    return first_half, [last[: settings.num_layers] for last in state]


@forward("LSTMUnit")
def lstm_unit(context: ForwardContext) -> list[Array]:
    memory, summed, cont = (bottom[0] for bottom in context.bottoms)
    (hidden, memory), gates = _lstm_cell(context.xp, _CAFFE_GATES)(summed, [memory], cont[:, None])
    if context.wants_extras:
        context.extras.update((name, values[None]) for name, values in gates.items())
    return [memory, hidden]
