"""The warnings that loaded weights add, and those that they take away."""

import numpy as np
import pytest

from compute.weights import StoredBlob, Weights, load_weights
from compute.weights.mistakes import with_weights
from params.net.snapshot import Snapshot
from tests.shared import DATA

CASES = DATA / "cases"


def codes(net, weights):
    return [problem.code for problem in with_weights(net.problems, net, weights)]


def stored(**layers):
    return Weights({name: tuple(StoredBlob(np.float32(b)) for b in blobs) for name, blobs in layers.items()})


def test_loaded_weights_take_the_place_of_fillers():
    net = Snapshot.open(CASES / "no_filler.prototxt")
    first, last = (np.ones((4, 3, 3, 3)), np.ones(4)), (np.ones((3, 144)), np.ones(3))
    assert codes(net, stored(c=first, f=last)) == []
    assert codes(net, stored(c=first)) == ["no-weights"]  # a last layer learns from zeros
    assert sorted(codes(net, stored(f=last))) == ["no-weights", "zero-weights"]


def test_the_case_of_a_factor_of_zero():
    net = Snapshot.open(CASES / "nv_plain.prototxt")
    [problem] = with_weights(net.problems, net, load_weights(CASES / "nv_factor0.caffemodel"))
    assert "factor of 0" in problem.message
    assert "ignores the stored statistics" in problem.message


@pytest.mark.parametrize(
    ("mean", "variance", "factor", "words"),
    [
        (-1, 2, 999, None),
        (0, 0, 0, "never measured"),
        (1, -2, 1, "negative variance"),
        (1, 2, -1, "negative variance"),
        (1, 0, 1, "all 0"),
        (np.nan, 2, 1, "NaN"),
    ],
)
def test_stored_statistics(mean, variance, factor, words):
    net = Snapshot.open(CASES / "nv_plain.prototxt")
    weights = stored(c=(np.ones((3, 3, 1, 1)), np.ones(3)), bn=([mean] * 3, [variance] * 3, [factor]))
    found = [words in problem.message for problem in with_weights(net.problems, net, weights)]
    assert found == ([True] if words else [])


def test_the_third_blob_of_nvidias_batch_norm_is_no_factor():
    text = 'input: "x" input_shape { dim: 1 dim: 1 dim: 2 dim: 2 } '
    text += (
        'layer { name: "bn" type: "BatchNorm" bottom: "x" top: "y" batch_norm_param { scale_bias: true } }'
    )
    net = Snapshot.parse(text, "caffe-forks")
    problems = with_weights(net.problems, net, stored(bn=[[1], [4], [0], [3], [10]]))
    assert [problem.code for problem in problems] == [problem.code for problem in net.problems]
