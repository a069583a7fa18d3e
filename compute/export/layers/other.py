"""Layers that pass on or discard their bottoms, and so need no node."""

from compute.export.context import ExportContext, exporter
from compute.export.graph import Value


@exporter("Debug", "GSL", "Silence")
def unchanged(context: ExportContext) -> list[Value]:
    return [context.bottom] * len(context.layer.tops)
