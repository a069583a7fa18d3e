"""MyCaffe's two ways to undo a pooling."""

import numpy as np

from compute.export.context import ExportContext, exporter
from compute.export.graph import Value
from compute.export.layers.functions import with_axes
from compute.export.layers.resizing import scattered
from compute.layers.mycaffe.pooling import spreading_matrices
from params.schema.declarations.kernel import PoolMethod
from params.schema.declarations.mycaffe.learned import UnPoolingParameter


@exporter("UnPooling", "UnPooling1")
def unpooling(context: ExportContext) -> list[Value]:
    image, shape = with_axes(context.bottom, 4), context.top_shape()
    if context.settings(UnPoolingParameter).pool is not PoolMethod.MAX:
        down, across = spreading_matrices(context.as_forward())
        top = context.graph.constant(down.T, "rows").apply("MatMul", image.apply("MatMul", across))
        # MyCaffe fills only as many cells as its bottom has.
        return [top * (np.arange(top.size) < image.size).reshape(shape)]
    if len(context.bottoms) > 1:
        return [scattered(image, context.bottoms[1], shape)]
    planes = image.reshape(*image.shape[:2], -1).padded([1], [0])
    return [planes.apply("Gather", context.origins()[0, 0], axis=2)]
