"""Exports of the small nets give real Caffe's numbers in onnxruntime."""

import numpy as np
import pytest

from comparisons.compare_onnx import try_random_net
from compute.errors import ComputeError
from compute.export.exporting import export_net
from compute.export.options import DEFAULT_OPSET, NEWEST_OPSET, OLDEST_OPSET, ExportOptions
from compute.weights import load_weights
from params.net.snapshot import Snapshot
from tests.compute.nets import CASES, assert_close
from tests.export.models import run_file


@pytest.mark.parametrize("opset", [OLDEST_OPSET, DEFAULT_OPSET, NEWEST_OPSET])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_outputs_are_as_in_caffe(case, opset, tmp_path):
    net, path = Snapshot.open(case / "net.prototxt"), tmp_path / "net.onnx"
    weights = load_weights(file) if (file := case / "weights.caffemodel").exists() else None
    if any(layer.traits.is_loss or layer.traits.is_metric for layer in net.layers):
        with pytest.raises(ComputeError, match=r"only training needs.*netwright deploy"):
            export_net(net, path, weights, ExportOptions(opset=opset))
        assert not path.exists()
        return
    export_net(net, path, weights, ExportOptions(opset=opset))
    with np.load(case / "inputs.npz") as inputs, np.load(case / "expected.npz") as expected:
        for name, values in run_file(path, inputs).items():
            assert_close(values, expected[name if name in expected else name.removesuffix("_out")], name)


def test_random_nets_are_exported_or_refused_but_never_differ(tmp_path):
    verdicts = [try_random_net(seed, tmp_path / "net.onnx") for seed in range(300)]
    assert [verdict for verdict in verdicts if verdict.startswith("wrong")] == []
    assert verdicts.count("exported") > 50
