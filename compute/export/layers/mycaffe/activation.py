"""MyCaffe's MATH layer, with the function that its text names."""

from compute.export.context import ExportContext, exporter
from compute.export.graph import Value
from compute.layers.mycaffe.activation import required_function


@exporter("MATH")
def math_function(context: ExportContext) -> list[Value]:
    """ONNX has an operator of the same name for each function."""
    return [context.bottom.apply(required_function(context.layer).name.capitalize())]
