"""The data layers that need no file. The tops of all others are supplied as inputs."""

from compute.arrays import Array
from compute.forward_context import ForwardContext, forward
from compute.weights.fillers import fill
from params.schema.declarations.data import DummyDataParameter
from params.schema.declarations.filler import FillerParameter


@forward("DummyData")
def dummy_data(context: ForwardContext) -> list[Array]:
    fillers = context.settings(DummyDataParameter).data_filler or (FillerParameter(),)
    return [
        context.device.to_device(
            fill(fillers[slot % len(fillers)], context.top_shape(slot), context.random, context.dialect)
        )
        for slot in range(len(context.layer.tops))
    ]


@forward("Parameter")
def parameter(context: ForwardContext) -> list[Array]:
    return [context.weights[0]]
