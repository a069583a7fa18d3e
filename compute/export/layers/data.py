"""The data layers whose tops are constants."""

from compute.export.context import ExportContext, exporter
from compute.export.graph import Value
from params.schema.declarations.data import DummyDataParameter


@exporter("DummyData")
def dummy_data(context: ExportContext) -> list[Value]:
    if any(filler.type != "constant" for filler in context.settings(DummyDataParameter).data_filler):
        context.refuse("it makes up random data; use an Input layer in its place")
    return context.constant_tops("values")


@exporter("Parameter")
def parameter(context: ExportContext) -> list[Value]:
    return [context.weights[0]]
