"""What real Caffe computed."""

import numpy as np
import pytest

from compute.job import Job
from compute.weights import load_weights, weight_problems
from params.net.snapshot import Snapshot
from tests.compute.nets import CASES, assert_close, blobs_of


def test_no_case_is_missing():
    assert len(CASES) == 177
    assert sum(case.name.startswith(("pool_", "lrn_")) for case in CASES) == 59


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_every_blob_is_as_in_caffe(case, device):
    snapshot = Snapshot.open(case / "net.prototxt")
    weights = load_weights(path) if (path := case / "weights.caffemodel").exists() else None
    with np.load(case / "inputs.npz") as inputs, np.load(case / "expected.npz") as expected:
        blobs = blobs_of(device, Job(snapshot, dict(inputs), weights))
        for name, wanted in expected.items():
            assert blobs[name].dtype == np.float32
            assert_close(blobs[name], wanted, name)
    assert not (weights and weight_problems(snapshot, weights))
