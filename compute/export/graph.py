"""An ONNX graph under construction, whose values can be combined much like NumPy's arrays.

An operation that would change nothing adds no node, and one on constants gives a constant.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from math import prod
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from onnx import TypeProto, defs, helper, numpy_helper, shape_inference

from compute.errors import ComputeError
from params.net.shapes import Dims, format_shape, known

Operand: TypeAlias = "Value | ArrayLike"
_Types: TypeAlias = "list[tuple[Dims, np.dtype[Any]]]"  # the sizes and type of each output of a node
_LONGEST_INDEX_LIST = 64  # shape inference is shown constants up to this size
_LAST = np.iinfo(np.int64).max
# Each operator's function, and the second operand with which it changes nothing.
_ARITHMETIC = {
    "Add": (np.add, 0),
    "Sub": (np.subtract, 0),
    "Mul": (np.multiply, 1),
    "Div": (np.divide, 1),
    "Pow": (np.power, 1),
}


@dataclass(eq=False)
class Node:
    operator: str
    inputs: list[Value | None]  # None is an optional input that is left out
    attributes: dict[str, Any]
    layer: int  # the index of the layer that it belongs to
    outputs: list[Value] = field(default_factory=list)
    name: str = ""


@dataclass(eq=False, repr=False)
class Value:
    """A tensor of the graph: an input, a constant, or the output of a node."""

    graph: Graph
    dims: Dims  # None for a size that depends on the data
    dtype: np.dtype[Any]
    array: NDArray[Any] | None = None  # a constant's values
    node: Node | None = None
    role: str = ""  # what a constant is, such as "weights"
    name: str = ""
    per_item: tuple[int, ...] = ()  # with an open batch size: what each further item adds to each size

    __array_ufunc__ = None  # so that `array * value` comes here too

    @property
    def shape(self) -> tuple[int, ...]:
        if self.array is not None:
            return self.array.shape
        if (shape := known(self.dims)) is None:
            raise ComputeError("the size of its bottom depends on the data")
        return shape

    @property
    def ndim(self) -> int:
        return len(self.dims)

    @property
    def size(self) -> int:
        return prod(self.shape)

    def __add__(self, other: Operand) -> Value:
        return self._arithmetic("Add", other)

    def __sub__(self, other: Operand) -> Value:
        return self._arithmetic("Sub", other)

    def __mul__(self, other: Operand) -> Value:
        return self._arithmetic("Mul", other)

    def __truediv__(self, other: Operand) -> Value:
        return self._arithmetic("Div", other)

    def __pow__(self, other: Operand) -> Value:
        return self._arithmetic("Pow", other)

    def _arithmetic(self, operator: str, other: Operand) -> Value:
        function, neutral = _ARITHMETIC[operator]
        if isinstance(other, int | float) and other == neutral:
            return self
        second = self.graph.value(other, self.dtype)
        if self.array is not None and second.array is not None:
            return self._with(function(self.array, second.array))
        return self.apply(operator, second)

    def _with(self, array: ArrayLike) -> Value:
        return self.graph.constant(array, self.role, self.dtype)

    def apply(self, operator: str, *others: Operand | None, **attributes: Any) -> Value:
        """The output of an operator whose first input this is."""
        return self.graph.add(operator, [self, *others], attributes)[0]

    def cast(self, dtype: DTypeLike) -> Value:
        return self.apply("Cast", to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def reshape(self, *sizes: int) -> Value:
        """One of the sizes may be −1."""
        shape = tuple(self.size // -prod(sizes) if size == -1 else size for size in sizes)
        if shape == self.dims:
            return self
        if prod(shape) != self.size:
            raise ComputeError(f"it would have to make {format_shape(shape)} of {format_shape(self.dims)}")
        if self.array is not None:
            return self._with(self.array.reshape(shape))
        node = self.node
        if node and node.operator in ("Reshape", "Flatten") and node.layer == self.graph.layer:
            assert node.inputs[0] is not None
            return node.inputs[0].reshape(*shape)
        if len(shape) == 2:
            for axis in range(1, self.ndim):
                if prod(self.shape[:axis]) == shape[0]:
                    return self.apply("Flatten", axis=axis)
        return self.apply("Reshape", integers(shape))

    def transpose(self, *order: int) -> Value:
        if list(order) == sorted(order):
            return self
        if self.array is not None:
            return self._with(self.array.transpose(order))
        return self.apply("Transpose", perm=order)

    def swap_axes(self, first: int, second: int) -> Value:
        order = list(range(self.ndim))
        order[first], order[second] = order[second], order[first]
        return self.transpose(*order)

    def sliced(self, ranges: dict[int, tuple[int, int]]) -> Value:
        """The part from a start up to a stop along each of some axes."""
        ranges = {axis: ends for axis, ends in ranges.items() if ends != (0, self.dims[axis])}
        if not ranges:
            return self
        if self.array is not None:
            return self._with(self.array[tuple(slice(*ranges.get(a, (None,))) for a in range(self.ndim))])
        starts, stops = zip(*ranges.values(), strict=True)
        return self.apply("Slice", integers(starts), integers(stops), integers(ranges))

    def reversed_along(self, axes: Iterable[int]) -> Value:
        if not (chosen := sorted(axes)):
            return self
        backwards = integers([-1] * len(chosen))
        return self.apply("Slice", backwards, integers([-_LAST] * len(chosen)), integers(chosen), backwards)

    def split(self, sizes: Sequence[int], axis: int) -> list[Value]:
        if len(sizes) == 1:
            return [self]
        if self.graph.opset < 13:
            return self.graph.add("Split", [self], {"axis": axis, "split": sizes}, len(sizes))
        return self.graph.add("Split", [self, integers(sizes)], {"axis": axis}, len(sizes))

    def padded(self, before: Sequence[int], after: Sequence[int], fill: float = 0) -> Value:
        """Padded along its last axes."""
        if not any((*before, *after)):
            return self
        others = [0] * (self.ndim - len(before))
        return self.apply("Pad", integers([*others, *before, *others, *after]), fill or None)

    def reduce(self, operator: str, axes: Iterable[int], keep: bool = True) -> Value:
        if not (chosen := list(axes)):
            return self
        if self.graph.opset >= (13 if operator == "ReduceSum" else 18):
            return self.apply(operator, integers(chosen), keepdims=int(keep))
        return self.apply(operator, axes=chosen, keepdims=int(keep))

    def size_along(self, axis: int) -> Value:
        """One size as a list of one integer. It is measured at run time if the batch size is open."""
        if not self.graph.open_batch:
            return self.graph.value(integers([self.shape[axis]]))
        return self.apply("Shape").sliced({0: (axis, axis + 1)})


def integers(values: Iterable[int]) -> NDArray[np.int64]:
    return np.array(list(values), np.int64)


class Graph:
    def __init__(self, opset: int, open_batch: bool = False) -> None:
        self.opset = opset
        self.open_batch = open_batch
        self.layer = -1  # the index of the layer that new nodes belong to
        self.nodes: list[Node] = []
        self.inputs: list[Value] = []
        self.outputs: list[Value] = []
        self._output_types: dict[object, _Types] = {}

    def input(self, dims: Dims, role: str = "") -> Value:
        self.inputs.append(value := Value(self, dims, np.dtype(np.float32), role=role))
        return value

    def constant(self, values: ArrayLike, role: str = "", dtype: DTypeLike = np.float32) -> Value:
        array = np.asarray(values, dtype)
        return Value(self, array.shape, array.dtype, array, role=role)

    def value(self, operand: Operand, dtype: DTypeLike | None = None) -> Value:
        """A value as it is, or numbers as a constant: by default float32, but for an array of int64."""
        if isinstance(operand, Value):
            return operand
        if dtype is None:
            dtype = np.int64 if isinstance(operand, np.ndarray) and operand.dtype == np.int64 else np.float32
        return self.constant(operand, dtype=dtype)

    def add(
        self,
        operator: str,
        operands: Sequence[Operand | None],
        attributes: dict[str, Any] | None = None,
        outputs: int | Sequence[Dims] = 1,
    ) -> list[Value]:
        """Add a node. `outputs` is their number, or the sizes of float32 outputs that onnx cannot infer."""
        inputs = [None if operand is None else self.value(operand) for operand in operands]
        while inputs and inputs[-1] is None:
            inputs.pop()
        node = Node(operator, inputs, attributes or {}, self.layer)
        if isinstance(outputs, int):
            try:
                node.outputs = self._inferred_outputs(node, outputs)
            except shape_inference.InferenceError as error:
                raise ComputeError(f"ONNX's {operator} cannot do the same: {error}") from error
        else:
            node.outputs = [Value(self, dims, np.dtype(np.float32), node=node) for dims in outputs]
        self.nodes.append(node)
        return node.outputs

    def concat(self, operands: Sequence[Operand], axis: int) -> Value:
        parts = [self.value(operand) for operand in operands]
        arrays = [part.array for part in parts if part.array is not None]
        if len(parts) == 1:
            return parts[0]
        if len(arrays) == len(parts):
            return self.constant(np.concatenate(arrays, axis), parts[0].role, parts[0].dtype)
        return self.add("Concat", parts, {"axis": axis})[0]

    def filled(self, items: Value, axis: int, rest: Sequence[int], fill: float = 0) -> Value:
        """A tensor of one number, whose first size is that of `items` along `axis`."""
        sizes = self.concat([items.size_along(axis), integers(rest)] if rest else [items.size_along(axis)], 0)
        number = numpy_helper.from_array(np.array([fill], np.float32))
        return self.add("ConstantOfShape", [sizes], {"value": number}, [(items.shape[axis], *rest)])[0]

    def needed_nodes(self) -> list[Node]:
        """The nodes that the outputs depend on, in order."""
        needed = {value.node for value in self.outputs}
        for node in reversed(self.nodes):
            if node in needed:
                needed.update(value.node for value in node.inputs if value)
        return [node for node in self.nodes if node in needed]

    def _inferred_outputs(self, node: Node, count: int) -> list[Value]:
        """onnx is asked once for each kind of node, since a deep net repeats a few kinds many times."""
        shown = [_array_for_inference(node.operator, value) for value in node.inputs]
        kind = (
            node.operator,
            count,
            repr(node.attributes),
            tuple(value and (value.dims, value.dtype) for value in node.inputs),
            tuple(None if array is None else array.tobytes() for array in shown),
        )
        if kind not in self._output_types:
            self._output_types[kind] = _infer_types(node, count, shown, self.opset)
        return [Value(self, dims, dtype, node=node) for dims, dtype in self._output_types[kind]]


def _array_for_inference(operator: str, value: Value | None) -> NDArray[Any] | None:
    """A constant's values if an output's size may depend on them: a few integers, or Resize's scales."""
    if value is None or value.array is None or value.array.size > _LONGEST_INDEX_LIST:
        return None
    return value.array if value.dtype == np.int64 or operator == "Resize" else None


def _infer_types(node: Node, count: int, arrays: Sequence[NDArray[Any] | None], opset: int) -> _Types:
    inputs = [f"in{slot}" if value else "" for slot, value in enumerate(node.inputs)]
    outputs = [f"out{slot}" for slot in range(count)]
    types = shape_inference.infer_node_outputs(
        defs.get_schema(node.operator, opset),
        helper.make_node(node.operator, inputs, outputs, **node.attributes),
        {
            inputs[slot]: tensor_type(value.dtype, value.dims)
            for slot, value in enumerate(node.inputs)
            if value
        },
        {
            inputs[slot]: numpy_helper.from_array(array)
            for slot, array in enumerate(arrays)
            if array is not None
        },
    )
    return [
        (
            tuple(size.dim_value if size.HasField("dim_value") else None for size in tensor.shape.dim),
            helper.tensor_dtype_to_np_dtype(tensor.elem_type),
        )
        for tensor in (types[name].tensor_type for name in outputs)
    ]


@lru_cache(maxsize=1024)
def tensor_type(dtype: np.dtype[Any], dims: tuple[int | str | None, ...]) -> TypeProto:
    """The result is shared, so it must not be changed."""
    return helper.make_tensor_type_proto(helper.np_dtype_to_tensor_dtype(dtype), dims)


def constants_of(nodes: Iterable[Node]) -> list[Value]:
    """The constants that these nodes read, each once."""
    read = (value for node in nodes for value in node.inputs)
    return list(dict.fromkeys(value for value in read if value and value.array is not None))
