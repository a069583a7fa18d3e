"""A net in PyTorch and in ONNX, for the layer types that GoogLeNet has."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from comparisons.peers import Case
from compute.arrays import HostArray
from params.net.geometry import Axis, convolution_axes, pool_geometry
from params.net.layer import Layer
from params.schema.declarations.kernel import ConvolutionParameter, PoolingParameter, PoolMethod
from params.schema.declarations.lrn import LRNParameter, NormRegion


def _layers(case: Case) -> Iterator[tuple[Layer, list[HostArray]]]:
    for layer in case.snapshot.layers:
        if layer.bottoms:
            yield layer, [blob.values for blob in case.weights.layers.get(layer.name, ())]


def _window(layer: Layer) -> tuple[list[int], list[int], list[int]]:
    """Kernel, stride and pad."""
    axes: Sequence[Axis] = convolution_axes(layer.settings(ConvolutionParameter), 2)
    if layer.type_name == "Pooling":
        geometry = pool_geometry(layer.settings(PoolingParameter), 0, 0)
        axes = geometry.rows, geometry.columns
    return [a.kernel for a in axes], [a.stride for a in axes], [a.pad for a in axes]


def in_pytorch(case: Case, device: str = "cpu") -> Callable[[], Any]:
    """A function that gives the net's last top."""
    import torch

    inputs = {name: torch.tensor(values, device=device) for name, values in case.inputs.items()}
    steps = [
        (layer, _torch_function(layer, [torch.tensor(blob, device=device) for blob in weights]))
        for layer, weights in _layers(case)
    ]

    def run() -> Any:
        blobs = dict(inputs)
        with torch.inference_mode():
            for layer, function in steps:
                blobs[layer.tops[0]] = top = function(*(blobs[name] for name in layer.bottoms))
        return top

    return run


def _torch_function(layer: Layer, weights: list[Any]) -> Callable[..., Any]:
    import torch
    from torch.nn import functional

    pooling, lrn = layer.settings(PoolingParameter), layer.settings(LRNParameter)
    kernel, stride, pad = _window(layer)
    size, is_max = lrn.local_size, pooling.pool is PoolMethod.MAX
    match layer.type_name:
        case "Pooling" if pooling.global_pooling:
            return lambda x: x.amax((2, 3), keepdim=True) if is_max else x.mean((2, 3), keepdim=True)
        case "Pooling":
            pool = functional.max_pool2d if is_max else functional.avg_pool2d
            return lambda x: pool(x, kernel, stride, pad, ceil_mode=True)
        case "LRN" if lrn.norm_region is NormRegion.WITHIN_CHANNEL:
            return lambda x: (
                x * (1 + lrn.alpha * functional.avg_pool2d(x * x, size, 1, size // 2)) ** -lrn.beta
            )
    functions: dict[str, Callable[..., Any]] = {
        "LRN": lambda x: functional.local_response_norm(x, size, lrn.alpha, lrn.beta, lrn.k),
        "Convolution": lambda x: functional.conv2d(x, *weights, stride=stride, padding=pad),
        "InnerProduct": lambda x: functional.linear(x.flatten(1), *weights),
        "ReLU": torch.relu_ if layer.in_place else torch.relu,
        "Concat": lambda *bottoms: torch.cat(bottoms, 1),
        "Dropout": lambda x: x,
        "Softmax": lambda x: x.softmax(1),
    }
    return functions[layer.type_name]


def in_onnx(case: Case) -> bytes:
    from onnx import TensorProto, helper, numpy_helper

    nodes: list[Any] = []
    constants: list[Any] = []

    def node(kind: str, *operands: str | float | HostArray, **attributes: Any) -> str:
        names = []
        for operand in operands:
            if not isinstance(operand, str):
                constants.append(
                    numpy_helper.from_array(np.asarray(operand, np.float32), f"c{len(constants)}")
                )
            names.append(operand if isinstance(operand, str) else constants[-1].name)
        nodes.append(helper.make_node(kind, names, [f"n{len(nodes)}"], **attributes))
        return f"n{len(nodes) - 1}"

    blobs = {name: name for name in case.inputs}
    for layer, weights in _layers(case):
        blobs[layer.tops[0]] = top = _onnx_nodes(
            node, layer, [blobs[name] for name in layer.bottoms], weights
        )
    inputs = [helper.make_tensor_value_info(n, TensorProto.FLOAT, v.shape) for n, v in case.inputs.items()]
    graph = helper.make_graph(
        nodes, "net", inputs, [helper.make_tensor_value_info(top, TensorProto.FLOAT, None)], constants
    )
    return bytes(
        helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8
        ).SerializeToString()
    )


def _onnx_nodes(node: Callable[..., str], layer: Layer, bottoms: list[str], weights: list[HostArray]) -> str:
    pooling, lrn = layer.settings(PoolingParameter), layer.settings(LRNParameter)
    kernel, stride, pad = _window(layer)
    window = {"kernel_shape": kernel, "strides": stride, "pads": pad * 2}
    size, is_max = lrn.local_size, pooling.pool is PoolMethod.MAX
    match layer.type_name:
        case "Pooling" if pooling.global_pooling:
            return node("GlobalMaxPool" if is_max else "GlobalAveragePool", *bottoms)
        case "Pooling" if is_max:
            return node("MaxPool", *bottoms, ceil_mode=1, **window)
        case "Pooling":
            return node("AveragePool", *bottoms, ceil_mode=1, count_include_pad=1, **window)
        case "LRN" if lrn.norm_region is NormRegion.WITHIN_CHANNEL:
            square = {"kernel_shape": [size] * 2, "pads": [size // 2] * 4}
            means = node("AveragePool", node("Mul", *bottoms * 2), count_include_pad=1, **square)
            return node(
                "Mul", *bottoms, node("Pow", node("Add", node("Mul", means, lrn.alpha), 1), -lrn.beta)
            )
        case "LRN":
            return node("LRN", *bottoms, size=size, alpha=lrn.alpha, beta=lrn.beta, bias=lrn.k)
        case "Convolution":
            return node("Conv", *bottoms, *weights, **window)
        case "InnerProduct":
            return node("Gemm", node("Flatten", *bottoms), *weights, transB=1)
        case "Concat" | "Softmax":
            return node(layer.type_name, *bottoms, axis=1)
    return node({"ReLU": "Relu", "Dropout": "Identity"}[layer.type_name], *bottoms)
