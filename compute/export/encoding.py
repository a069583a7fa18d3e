"""A named graph as an ONNX model, whose weights are written straight from their arrays."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from onnx import AttributeProto, GraphProto, ModelProto, TensorProto, helper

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
    imports = [helper.make_opsetid("", opset)]
    model = ModelProto(
        opset_import=imports, ir_version=helper.find_min_ir_version_for(imports), producer_name="Netwright"
    )
    small = [constant for constant in constants_of(nodes) if not is_large(constant)]
    _fill_graph(model.graph, "net", nodes, inputs, outputs, small, sizes)
    return model


def _fill_graph(
    proto: GraphProto,
    name: str,
    nodes: Sequence[Node],
    inputs: Iterable[Value],
    outputs: Sequence[Value],
    constants: Iterable[Value],
    sizes: Sizes,
) -> None:
    """The messages are made in place: onnx's helpers would copy each one, and take several times as long."""
    proto.name = name
    attributes: dict[str, list[AttributeProto]] = {}  # a deep net has a few sets of them, many times over
    for node in nodes:
        if (written := repr(node.attributes)) not in attributes:
            attributes[written] = _attributes_of(node)
        proto.node.add(
            op_type=node.operator,
            input=[value.name if value else "" for value in node.inputs],
            output=[value.name for value in node.outputs],
            name=node.name,
            attribute=attributes[written],
        )
    for constant in constants:
        proto.initializer.add(
            name=constant.name,
            dims=constant.shape,
            data_type=helper.np_dtype_to_tensor_dtype(constant.dtype),
            raw_data=bytes(_raw_data(constant)),
        )
    ends = set(outputs)
    inner = [value for node in nodes for value in node.outputs if value not in ends]
    for declared, values in ((proto.input, inputs), (proto.output, outputs), (proto.value_info, inner)):
        for value in values:
            declared.add(name=value.name, type=tensor_type(value.dtype, tuple(sizes(value))))


def _attributes_of(node: Node) -> list[AttributeProto]:
    def encoded(attribute: Any) -> Any:
        if not isinstance(attribute, Graph):
            return attribute
        proto, nodes = GraphProto(), attribute.needed_nodes()
        inputs, outputs = attribute.inputs, attribute.outputs
        _fill_graph(proto, f"{node.name}/step", nodes, inputs, outputs, constants_of(nodes), lambda v: v.dims)
        return proto

    return [helper.make_attribute(key, encoded(value)) for key, value in sorted(node.attributes.items())]


def _raw_data(constant: Value) -> memoryview:
    """A constant's bytes in ONNX's order. They are not copied if they lie that way already."""
    return (
        np.ascontiguousarray(constant.array, constant.dtype.newbyteorder("<")).reshape(-1).view(np.uint8).data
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
        data = _raw_data(constant)
        head = TensorProto(name=constant.name, dims=constant.shape, data_type=TensorProto.FLOAT)
        start = head.SerializeToString() + field_start(TensorProto.RAW_DATA_FIELD_NUMBER, len(data))
        pieces += [field_start(GraphProto.INITIALIZER_FIELD_NUMBER, len(start) + len(data)), start, data]
    model.ClearField("graph")
    start = field_start(ModelProto.GRAPH_FIELD_NUMBER, sum(map(len, pieces)))
    return [model.SerializeToString(), start, *pieces]
