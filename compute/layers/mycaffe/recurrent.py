"""MyCaffe's own two LSTMs. Every run starts from a state of zeros, as its first batch does."""

import numpy as np

from compute.arrays import Array
from compute.forward_context import ForwardContext, forward
from compute.kernels.matmul import matmul
from compute.layers.mycaffe.attention import additive_attention
from compute.layers.mycaffe.parts import InnerLayers
from compute.layers.recurrent import run_lstm
from params.schema.declarations.mycaffe.recurrent import LSTMAttentionParameter, LSTMSimpleParameter


def _gate_inputs(inner: InnerLayers, steps: int, streams: int) -> tuple[Array, Array]:
    """What the bottom and the biases add to each step's gates, and the feedback matrix."""
    sums = inner.project(inner.context.bottom.reshape(steps, streams, -1), bias=False)
    feedback, biases = inner.next_blob(), inner.next_blob()
    return sums + biases, feedback


@forward("LstmSimple")
def simple_lstm(context: ForwardContext) -> list[Array]:
    xp, streams = context.xp, context.settings(LSTMSimpleParameter).batch_size
    steps = context.top_shape()[0] // streams
    cont = xp.ones((steps, streams), np.float32)
    if len(context.bottoms) > 1:
        if (clip := context.bottoms[1].ravel()).size < steps + streams - 1:
            context.refuse(f"{context.layer.bottoms[1]} must hold a value for each row")
        # With each step MyCaffe moves on by one value, not by one for each stream.
        cont = clip[xp.arange(steps)[:, None] + xp.arange(streams)]
    return [run_lstm(context, *_gate_inputs(InnerLayers(context), steps, streams), cont)]


@forward("LstmAttention")
def attention_lstm(context: ForwardContext) -> list[Array]:
    settings, xp, inner = context.settings(LSTMAttentionParameter), context.xp, InnerLayers(context)
    steps, streams = context.bottom.shape[:2]
    if steps * streams > 1 and (settings.enable_attention or settings.num_output_ip):
        context.refuse("with attention or num_output_ip, MyCaffe computes only a single step rightly")
    sums, feedback = _gate_inputs(inner, steps, streams)
    output_blobs = [inner.next_blob(), inner.next_blob()] if settings.num_output_ip else []
    if settings.enable_attention:
        matrix, state = inner.next_blob(), xp.zeros((streams, settings.num_output), np.float32)
        mixed = additive_attention(inner, context.bottoms[2], state, context.bottoms[3])
        if mixed.size != matrix.shape[1]:
            context.refuse(f"a step of {context.layer.bottoms[2]} must hold {matrix.shape[1]} values")
        sums = sums + matmul(xp, mixed, matrix.T)
    cont = context.bottoms[1] if len(context.bottoms) > 1 else xp.ones((steps, streams), np.float32)
    if cont.size != steps * streams:
        context.refuse(f"{context.layer.bottoms[1]} must hold {steps}×{streams} values")
    cont = cont.reshape(steps, streams)
    outputs = run_lstm(context, sums, feedback, cont)
    if steps > 1:  # MyCaffe takes the clip for the sequences' lengths too, and stops after the longest
        length = xp.trunc(cont.sum(0).max()) + (cont[0, 0] == 0)
        outputs = xp.where(xp.arange(steps)[:, None, None] < length, outputs, 0)
    if output_blobs:
        matrix, biases = output_blobs
        return [matmul(xp, outputs[0], matrix) + biases]
    return [outputs]
