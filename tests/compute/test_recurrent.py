"""MyCaffe's forms of RNN and LSTM, held against the plain form that Caffe's cases pin down."""

import numpy as np
import pytest

from compute.errors import ComputeError
from params.schema.declarations.state import Phase
from params.schema.dialect import Dialect
from tests.compute.nets import assert_close, noise, run_one, top_of

STEPS, STREAMS, INPUTS, UNITS = 5, 2, 4, 3
SEQUENCE, CONT = noise(STEPS, STREAMS, INPUTS), np.ones((STEPS, STREAMS))
MYCAFFE = {"dialect": Dialect.MYCAFFE}


def settings(text=""):
    return f"recurrent_param {{ num_output: {UNITS} {text} }}"


def own_weights(inputs, seed):
    return [noise(*shape, seed=seed) for shape in ((4 * UNITS, inputs), (4 * UNITS,), (4 * UNITS, UNITS))]


def plain(device, sequence, weights):
    return top_of(device, "LSTM", settings(), sequence, CONT, weights=weights)


def cudnn_blob(*sets):
    def reordered(values):
        return values.reshape(4, -1)[[0, 1, 3, 2]].ravel()

    matrices = [reordered(matrix) for entry, _, feedback in sets for matrix in (entry, feedback)]
    biases = [reordered(bias) * share for _, bias, _ in sets for share in (0.25, 0.75)]
    return [np.concatenate(matrices + biases).reshape(-1, 1, 1)]


def test_batch_first_swaps_steps_and_streams(device):
    weights = own_weights(INPUTS, 1)
    top = top_of(
        device,
        "LSTM",
        settings("batch_first: true"),
        SEQUENCE.swapaxes(0, 1),
        CONT.T,
        weights=weights,
        dialect=Dialect.MYCAFFE,
    )
    assert_close(top.swapaxes(0, 1), plain(device, SEQUENCE, weights))


def test_cudnn_stacks_layers_in_both_directions(device):
    sets = [own_weights(inputs, seed) for seed, inputs in enumerate((INPUTS, INPUTS, 2 * UNITS, 2 * UNITS))]
    wanted = SEQUENCE
    for forwards, backwards in (sets[:2], sets[2:]):
        wanted = np.dstack([plain(device, wanted, forwards), plain(device, wanted[::-1], backwards)[::-1]])
    text = settings("engine: CUDNN num_layers: 2 bidirectional: true expose_hidden_output: true")
    result = run_one(device, "LSTM", text, SEQUENCE, CONT, tops=3, weights=cudnn_blob(*sets), extras=True)
    output, hidden, _ = map(device.to_host, result.tops)
    assert_close(device.to_host(result.extras["both directions"]), wanted)
    assert output.shape == (STEPS, STREAMS, UNITS, 1)
    assert_close(output.ravel(), wanted.ravel()[: output.size])
    # The states' first half is both directions of the first layer.
    assert_close(hidden[0, ..., 0], plain(device, SEQUENCE, sets[0])[-1])
    assert_close(hidden[1, ..., 0], plain(device, SEQUENCE[::-1], sets[1])[-1])
    assert "forget gate, layer 2, backwards" in result.extras
    assert [problem.code for problem in result.snapshot.problems] == ["half-result"]


def test_a_given_state_starts_only_the_first_of_two_directions(device):
    sets, state = [own_weights(INPUTS, seed) for seed in (1, 2)], [noise(1, STREAMS, UNITS)] * 2
    text = settings("engine: CUDNN bidirectional: true expose_hidden: true")
    result = run_one(
        device, "LSTM", text, SEQUENCE, CONT, *state, tops=3, weights=cudnn_blob(*sets), extras=True
    )
    forwards = top_of(
        device, "LSTM", settings("expose_hidden: true"), SEQUENCE, CONT, *state, tops=3, weights=sets[0]
    )
    wanted = np.dstack([forwards, plain(device, SEQUENCE[::-1], sets[1])[::-1]])
    assert_close(device.to_host(result.extras["both directions"]), wanted)


def test_cudnn_carries_on_from_a_given_state(device):
    weights, text = cudnn_blob(own_weights(INPUTS, 1)), settings("engine: CUDNN expose_hidden: true")
    blank = np.zeros((1, STREAMS, UNITS))

    def run(steps, *state):
        result = run_one(
            device, "LSTM", text, SEQUENCE[steps], CONT[steps], *state, tops=3, weights=weights, **MYCAFFE
        )
        return list(map(device.to_host, result.tops))

    _, *state = run(slice(2), blank, blank)
    assert_close(run(slice(2, None), *state)[0], run(slice(None), blank, blank)[0][2:])
    with pytest.raises(ComputeError, match="must hold 1×2×3 values"):
        run(slice(None), blank[0, 0], blank)


def test_cudnns_rnn_is_rectified_and_has_no_output_transform(device):
    text = "recurrent_param { num_output: 1 engine: CUDNN }"
    blob = np.reshape([2, 0.5, 1, 0], (4, 1, 1))
    top = top_of(device, "RNN", text, [[[1]], [[1]], [[-9]]], np.ones((3, 1)), weights=[blob], **MYCAFFE)
    assert top.ravel().tolist() == [3, 4.5, 0]


def test_dropout_between_layers_acts_in_training_only_and_follows_its_own_seed(device):
    weights = cudnn_blob(own_weights(INPUTS, 1), own_weights(UNITS, 2))

    def run(text, **options):
        text = settings(f"engine: CUDNN num_layers: 2 {text}")
        return top_of(device, "LSTM", text, SEQUENCE, CONT, weights=weights, **options).tolist()

    dropping = "dropout_ratio: 0.5 dropout_seed: 7"
    assert run(dropping) == run("")
    assert run(dropping, phase=Phase.TRAIN, seed=1) == run(dropping, phase=Phase.TRAIN, seed=2) != run("")


def test_the_gates_come_on_request_and_explain_the_output(device):
    assert not run_one(device, "LSTM", settings(), SEQUENCE, CONT).extras
    result = run_one(device, "LSTM", settings(), SEQUENCE, CONT, extras=True)
    gates = {name: device.to_host(values) for name, values in result.extras.items()}
    assert list(gates) == ["input gate", "forget gate", "output gate", "candidate", "cell"]
    assert_close(device.to_host(result.tops[0]), gates["output gate"] * np.tanh(gates["cell"]))


def test_lstm_unit_forgets_where_cont_is_zero(device):
    memory = top_of(device, "LSTMUnit", "", [[[4], [4]]], np.zeros((1, 2, 4)), [[0, 1]], tops=2)
    assert_close(memory, [[[0], [2]]])
