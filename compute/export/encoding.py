"""A named graph as an ONNX model, whose weights are written straight from their arrays."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from onnx import GraphProto, ModelProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from compute.export.graph import Graph, Node, Value, constants_of, tensor_type
from compute.weights.wire import field_start

Sizes = Callable[[Value], Sequence[int | str | None]]  # the sizes to declare for a value
_SMALL_VALUES = 1024


def is_large(constant: Value) -> bool:
    """Whether a constant is kept out of protobuf's messages, which would copy it several times."""
    return constant.size > _SMALL_VALUES and constant.dtype == np.float32


def model_of(
    nodes: Sequence[Node], inputs: Iterable[Value], outputs: Sequence[Value], opset: int, sizes: Sizes
) -> ModelProto:
    """A model that lacks its large constants, unless they are among `inputs`."""
    small = [constant for constant in constants_of(nodes) if not is_large(constant)]
    imports = [helper.make_opsetid("", opset)]
    return helper.make_model(
        _graph_of("net", nodes, inputs, outputs, small, sizes),
        opset_imports=imports,
        ir_version=helper.find_min_ir_version_for(imports),
        producer_name="Netwright",
    )


def _graph_of(
    name: str,
    nodes: Sequence[Node],
    inputs: Iterable[Value],
    outputs: Sequence[Value],
    constants: Iterable[Value],
    sizes: Sizes,
) -> GraphProto:
    def declared(value: Value) -> ValueInfoProto:
        return helper.make_value_info(value.name, tensor_type(value.dtype, sizes(value)))

    ends = set(outputs)
    return helper.make_graph(
        [_node_of(node) for node in nodes],
        name,
        [declared(value) for value in inputs],
        [declared(value) for value in outputs],
        [numpy_helper.from_array(value.array, value.name) for value in constants if value.array is not None],
        value_info=[declared(value) for node in nodes for value in node.outputs if value not in ends],
    )


def _node_of(node: Node) -> NodeProto:
    def encoded(attribute: Any) -> Any:
        if not isinstance(attribute, Graph):
            return attribute
        nodes = attribute.needed_nodes()
        return _graph_of(
            f"{node.name}/step",
            nodes,
            attribute.inputs,
            attribute.outputs,
            constants_of(nodes),
            lambda v: v.dims,
        )

    return helper.make_node(
        node.operator,
        [value.name if value else "" for value in node.inputs],
        [value.name for value in node.outputs],
        node.name,
        **{key: encoded(attribute) for key, attribute in node.attributes.items()},
    )


def file_pieces(
    graph: Graph, sizes: Sizes, title: str, metadata: Mapping[str, str]
) -> list[bytes | memoryview]:
    """The bytes of the .onnx file."""
    nodes = graph.needed_nodes()
    model = model_of(nodes, graph.inputs, graph.outputs, graph.opset, sizes)
    model.graph.name = title
    helper.set_model_props(model, dict(metadata))
    pieces: list[bytes | memoryview] = [model.graph.SerializeToString()]
    for constant in filter(is_large, constants_of(nodes)):
        data = np.ascontiguousarray(constant.array, "<f4").reshape(-1).view(np.uint8).data
        head = TensorProto(name=constant.name, dims=constant.shape, data_type=TensorProto.FLOAT)
        start = head.SerializeToString() + field_start(TensorProto.RAW_DATA_FIELD_NUMBER, len(data))
        pieces += [field_start(GraphProto.INITIALIZER_FIELD_NUMBER, len(start) + len(data)), start, data]
    model.ClearField("graph")
    start = field_start(ModelProto.GRAPH_FIELD_NUMBER, sum(map(len, pieces)))
    return [model.SerializeToString(), start, *pieces]
