"""Exporting small nets, and running the files as a user would."""

import numpy as np
import onnx
import onnxruntime

from comparisons.compare_onnx import random_weights
from compute.device import Device
from compute.export.exporting import export_net
from compute.export.options import ExportOptions
from compute.job import Job
from params.net.snapshot import Snapshot
from tests.compute.nets import assert_close, blobs_of, input_layer, layer


def run_file(path, inputs):
    """The outputs by name, with onnxruntime's default optimisations. The file must be valid and tidy."""
    model = onnx.load(path)
    onnx.checker.check_model(model, full_check=True)
    graph = model.graph
    declared = {value.name for value in (*graph.value_info, *graph.output)}
    read = {name for node in graph.node for name in node.input} | {value.name for value in graph.output}
    assert all(declared.issuperset(node.output) and read.intersection(node.output) for node in graph.node)
    assert read.issuperset(constant.name for constant in graph.initializer)
    assert len({node.name for node in graph.node}) == len(graph.node)
    session = onnxruntime.InferenceSession(path)
    outputs = session.run(None, {name: np.asarray(values, np.float32) for name, values in inputs.items()})
    return dict(zip((value.name for value in graph.output), outputs, strict=True))


def operators(path):
    return [node.op_type for node in onnx.load(path).graph.node]


def one_layer(kind, settings, *shapes, tops=1, dialect=None):
    """A net whose inputs are in0, in1, ... and whose outputs are out0, out1, ..."""
    names = [f"in{slot}" for slot in range(len(shapes))]
    text = "".join(input_layer(name, *shape) for name, shape in zip(names, shapes, strict=True))
    text += layer(kind, "it", " ".join(names), settings, " ".join(f"out{slot}" for slot in range(tops)))
    return Snapshot.parse(text, dialect)


def export(net, path, **options):
    return export_net(net, path, random_weights(net), ExportOptions(**options))


def assert_file_agrees(net, path, inputs):
    """The file that `export` wrote gives our own outputs on these inputs."""
    ours = blobs_of(Device(), Job(net, inputs, random_weights(net)))
    for name, values in run_file(path, inputs).items():
        assert np.ptp(values) > 0, f"{name} is constant, which proves nothing"
        assert_close(values, ours[name], name)
