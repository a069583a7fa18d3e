"""MyCaffe's own two LSTMs."""

import numpy as np

from compute.export.context import ExportContext, exporter
from compute.export.graph import Value, integers
from compute.export.layers.functions import linear, where
from compute.export.layers.mycaffe.attention import additive_attention
from compute.export.layers.mycaffe.parts import InnerLayers
from compute.export.layers.recurrent import FROM_CAFFE, native_layer, scanned
from params.schema.declarations.mycaffe.recurrent import LSTMAttentionParameter, LSTMSimpleParameter


def _lstm(context: ExportContext, sequence: Value, cont: Value | None, extra: Value | None = None) -> Value:
    """Every step's h, from a state of zeros. `extra` is added to the gates' inputs."""
    if cont is None and extra is None:
        matrix, feedback, biases = context.arrays[:3]
        return native_layer(sequence, [(matrix, feedback, biases)], FROM_CAFFE)[0]
    graph, (steps, streams, _) = context.graph, sequence.shape
    sums = linear(sequence, context.weights[0], context.weights[2].reshape(-1))
    cont = graph.constant(np.ones((steps, streams))) if cont is None else cont
    zeros = graph.filled(sequence, 1, context.weights[1].shape[1:2])
    sums = sums if extra is None else sums + extra
    return scanned(sums, cont.reshape(steps, streams, 1), [zeros, zeros], context.weights[1])[0]


@exporter("LstmSimple")
def simple_lstm(context: ExportContext) -> list[Value]:
    streams = context.settings(LSTMSimpleParameter).batch_size
    steps, cont = context.top_shape()[0] // streams, None
    if len(context.bottoms) > 1:
        # With each step MyCaffe moves on by one value, not by one for each stream.
        places = integers(range(steps))[:, None] + integers(range(streams))
        cont = context.bottoms[1].reshape(-1).apply("Gather", places)
    return [_lstm(context, context.bottom.reshape(steps, streams, -1), cont)]


@exporter("LstmAttention")
def attention_lstm(context: ExportContext) -> list[Value]:
    settings, graph, inner = context.settings(LSTMAttentionParameter), context.graph, InnerLayers(context)
    steps, streams = context.bottom.shape[:2]
    if steps * streams > 1 and (settings.enable_attention or settings.num_output_ip):
        context.refuse(
            "with attention or num_output_ip, MyCaffe stays within its blobs only for a single step"
        )
    output_blobs = [inner.next_blob() for _ in range(5 if settings.num_output_ip else 3)][3:]
    extra = None
    if settings.enable_attention:
        matrix, state = inner.next_blob(), graph.constant(np.zeros((streams, settings.num_output)), "state")
        extra = linear(additive_attention(inner, context.bottoms[2], state, context.bottoms[3]), matrix)
    cont = context.bottoms[1].reshape(steps, streams) if len(context.bottoms) > 1 else None
    outputs = _lstm(context, context.bottom.reshape(steps, streams, -1), cont, extra)
    if steps > 1 and cont is not None:  # MyCaffe stops after the longest sequence, as the clip counts them
        longest = cont.reduce("ReduceSum", [0]).reduce("ReduceMax", [1]).apply("Floor")
        starts_afresh = cont.sliced({0: (0, 1), 1: (0, 1)}).cast(np.bool_).apply("Not").cast(np.float32)
        step_numbers = np.arange(steps, dtype=np.float32).reshape(-1, 1, 1)
        outputs = where((longest + starts_afresh).apply("Greater", step_numbers), outputs, 0)
    if output_blobs:
        return [outputs.apply("MatMul", output_blobs[0]) + output_blobs[1].reshape(-1)]
    return [outputs]
