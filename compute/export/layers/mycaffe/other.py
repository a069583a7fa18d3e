"""MyCaffe's Decode, which classifies by distance."""

import numpy as np

from compute.export.context import ExportContext, exporter
from compute.export.graph import Value
from compute.layers.mycaffe.other import ignored_classes


@exporter("Decode")
def decode(context: ExportContext) -> list[Value]:
    ignored, items = ignored_classes(context.as_forward()), context.bottom.shape[0]
    differences = context.bottom.reshape(items, 1, -1) - context.weights[0].reshape(len(ignored), -1)
    distances = (differences * differences).reduce("ReduceSum", [2], keep=False)
    if ignored.any():
        distances = distances.apply("Max", np.where(ignored, np.finfo(np.float32).max, 0))
    return [distances.reshape(items, len(ignored), 1, 1)]
