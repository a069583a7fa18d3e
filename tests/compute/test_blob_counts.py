"""Stored layers whose number of blobs is not the net's, on which Caffe aborts."""

import pytest

from compute.errors import ComputeError
from compute.weights import load_weights, weight_problems
from params.net.checks.problems import fix_edits
from params.schema.findings import Severity
from tests.compute.nets import layer
from tests.compute.test_weights import BLOB, counted, dense, net, run


def weights_of(tmp_path, *blob_counts):
    """A file with a stored layer named it for each count."""
    path = tmp_path / "w.caffemodel"
    path.write_bytes(b"".join(counted(100, counted(1, b"it"), counted(7, BLOB) * n) for n in blob_counts))
    return load_weights(path)


@pytest.mark.parametrize(
    ("text", "blob_counts", "reason"),
    [
        (layer("PReLU", "it", "x"), [0], "needs 1 learned blob, but the stored layer of that name has none"),
        (layer("BatchNorm", "it", "x"), [0], "needs 3 learned blobs"),
        (layer("ReLU", "it", "x"), [1], "learns nothing, but the stored layer of that name has 1 blob"),
        (dense("it"), [2], "number 1, but the stored ones 2"),
        (dense("it"), [1, 0], "has none"),
    ],
)
def test_another_number_of_blobs_is_an_error_that_a_new_name_mends(tmp_path, text, blob_counts, reason):
    snapshot, weights = net(text), weights_of(tmp_path, *blob_counts)
    (problem,) = weight_problems(snapshot, weights)
    assert problem.severity is Severity.ERROR
    assert reason in problem.message
    fixed = snapshot.edited(fix_edits(snapshot, problem, problem.fixes[0]))
    assert fixed.layers[1].name == "it_new"
    assert all(left.severity is Severity.WARNING for left in weight_problems(fixed, weights))


def test_a_run_generates_no_weights_where_the_stored_layer_has_none(tmp_path):
    with pytest.raises(ComputeError, match="the stored layer of that name has none"):
        run(net(layer("PReLU", "it", "x")), weights=weights_of(tmp_path, 0))


def test_no_blobs_fit_a_layer_that_learns_nothing(tmp_path):
    assert weight_problems(net(layer("ReLU", "it", "x")), weights_of(tmp_path, 0)) == []


def test_only_the_first_layer_of_a_name_is_loaded(tmp_path):
    snapshot, weights = net(dense("it"), layer("ReLU", "it", "it")), weights_of(tmp_path, 1)
    assert weight_problems(snapshot, weights) == []
    assert run(snapshot, weights=weights).tops[0].tolist() == [[1, 4]]
