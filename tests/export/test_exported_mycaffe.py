"""MyCaffe's own types."""

import numpy as np
import pytest

from compute.device import Device
from compute.export.exporting import export_net
from compute.export.options import DEFAULT_OPSET, NEWEST_OPSET, OLDEST_OPSET
from params.schema.dialect import Dialect
from tests.compute.nets import assert_close, noise, stored
from tests.compute.test_mycaffe_layers import CASES, run_case
from tests.export.models import assert_file_agrees, export, one_layer, run_file

STEPS = noise(2, 5, 8)
OTHER_STEPS = noise(2, 5, 8, seed=1)
IMAGES = noise(2, 3, 4, 5)
PADDING = np.float32([[1, 1, 1, 0, 0], [1, 1, 1, 1, 0]])
CAUSAL = np.tile(np.tri(5), (2, 1, 1))
HEADS = "embed: 8 heads: 2 block_size: 5 layers: 1"
ROTARY = "enable_rotary_positional_embedding: true"
LLAMA = f"normaliation: RMS_NORM enable_llama_style_head: true activation: SILU bias_term: false {ROTARY}"
NUMBERS = "numeric_trans_param { num_input: 2 state_size: 3 }"
CATEGORIES = "categorical_trans_param { num_input: 2 state_size: 3 cardinality: 4 cardinality: 3 }"
INDICES = np.float32([[0, 2], [3, 1], [1, 0]])
GRN = "grn_param { input_dim: 8 hidden_dim: 6 output_dim: 4 context_dim: 8 axis: 1 }"


def block(settings):
    return f"transformer_block_param {{ {HEADS} {settings} }}"


# Each has a type, its settings, its bottoms and its number of tops.
LAYERS = [
    ("LayerNorm", "", [STEPS], 1),
    ("LayerNorm", "", [STEPS[0]], 1),
    ("LayerNorm", "", [IMAGES], 1),
    ("RMSNorm", "rms_norm_param { axis: 2 enable_weights: true }", [STEPS], 1),
    ("Normalization1", "", [IMAGES], 1),
    ("Decode", "decode_param { ignore_label: 1 }", [IMAGES], 1),
    ("Squeeze", "squeeze_param { dim: 1 }", [IMAGES[:, :1]], 1),
    ("Unsqueeze", "squeeze_param { dim: 1 }", [STEPS], 1),
    ("Gram", "gram_param { axis: 2 alpha: 0.5 }", [IMAGES], 1),
    ("Gather", "", [STEPS[0], [4, -1, 0]], 1),
    ("OneHot", "onehot_param { num_output: 4 min: -1 max: 1 }", [[[[-3], [-0.5], [0], [0.2], [1], [7]]]], 1),
    (
        "Merge",
        "merge_param { copy_count: 1 copy_dim1: 1 dst_start_idx2: 1 copy_dim2: 1 }",
        [STEPS, OTHER_STEPS],
        1,
    ),
    ("ReshapeTemporal", "reshape_temporal_param { mode: BEFORE }", [STEPS, OTHER_STEPS[:, 0]], 2),
    ("UnPooling", "unpooling_param { pool: MAX kernel_size: 2 stride: 2 }", [IMAGES], 1),
    ("UnPooling", "unpooling_param { pool: AVE kernel_size: 3 stride: 2 }", [IMAGES], 1),
    ("UnPooling1", "unpooling_param { pool: MAX kernel_size: 2 stride: 2 }", [IMAGES], 1),
    (
        "UnPooling1",
        "unpooling_param { kernel_size: 2 stride: 2 }",
        [IMAGES[..., :1, :2], np.tile([5, 2], (2, 3, 1, 1))],
        1,
    ),
    ("GLU", "glu_param { input_dim: 8 axis: 2 }", [STEPS], 1),
    ("GateAddNorm", "glu_param { input_dim: 8 axis: 2 }", [STEPS, OTHER_STEPS], 1),
    ("GRN", GRN, [STEPS[0], OTHER_STEPS[0]], 1),
    ("VarSelNet", "varselnet_param { num_inputs: 2 input_dim: 4 hidden_dim: 4 axis: 1 }", [STEPS[0]], 2),
    ("NumericTrans", NUMBERS, [noise(3, 2)], 2),
    ("CategoricalTrans", CATEGORIES, [INDICES], 2),
    ("ChannelEmbedding", f"{NUMBERS} {CATEGORIES}", [noise(3, 2), INDICES], 1),
    ("LstmSimple", "lstm_simple_param { num_output: 3 batch_size: 2 }", [noise(6, 4)], 1),
    ("LstmSimple", "lstm_simple_param { num_output: 3 batch_size: 2 }", [noise(6, 4), [0, 1, 1, 0, 1, 1]], 1),
    ("LstmAttention", "lstm_attention_param { num_output: 3 }", [noise(5, 2, 4), PADDING.T], 1),
    ("LstmAttention", "lstm_attention_param { num_output: 3 num_output_ip: 4 }", [noise(1, 1, 4), [[1]]], 1),
    (
        "LstmAttention",
        "lstm_attention_param { num_output: 3 enable_attention: true }",
        [noise(1, 1, 3), [[1]], noise(5, 1, 3), PADDING[:1].T],
        1,
    ),
    ("Attention", "attention_param { dim: 3 }", [noise(5, 1, 3), noise(1, 3), PADDING[:1].T], 1),
    ("PositionalEncoder", "positional_encoder_param { embed: 8 block_size: 5 }", [STEPS], 1),
    ("CausalSelfAttention", f"causal_self_attention_param {{ {HEADS} }}", [STEPS], 1),
    (
        "MultiheadAttention",
        f"multihead_attention_param {{ {HEADS} {ROTARY} }}",
        [STEPS, OTHER_STEPS, -STEPS, PADDING],
        1,
    ),
    ("TransformerBlock", block("block_type: CAUSAL_SELF_ATTENTION activation: GELU"), [STEPS], 1),
    ("TransformerBlock", block(f"block_type: CAUSAL_SELF_ATTENTION2 {LLAMA}"), [STEPS], 1),
    ("TransformerBlock", block("block_type: ENCODER activation: GELU_BERT"), [STEPS, PADDING], 1),
    (
        "TransformerBlock",
        block("block_type: DECODER normaliation: RMS_NORM"),
        [STEPS, CAUSAL, OTHER_STEPS, PADDING],
        1,
    ),
    (
        "MultiheadAttentionInterp",
        "multihead_attention_interp_param { embed_dim: 8 num_heads: 2 "
        "num_historical_steps: 2 num_future_steps: 2 }",
        [STEPS[:, :4]],
        3,
    ),
]


@pytest.mark.parametrize("opset", [OLDEST_OPSET, DEFAULT_OPSET, NEWEST_OPSET])
@pytest.mark.parametrize("case", LAYERS, ids=lambda case: case[0])
def test_a_layer_agrees(case, opset, tmp_path):
    kind, settings, bottoms, tops = case
    net = one_layer(kind, settings, *map(np.shape, bottoms), tops=tops, dialect=Dialect.MYCAFFE)
    export(net, path := tmp_path / "net.onnx", opset=opset)
    assert_file_agrees(net, path, {f"in{slot}": bottom for slot, bottom in enumerate(bottoms)})


def test_a_transformer_takes_any_batch(tmp_path):
    net = one_layer(
        "TransformerBlock", block("block_type: ENCODER"), (1, 5, 8), (1, 5), dialect=Dialect.MYCAFFE
    )
    export(net, path := tmp_path / "net.onnx", dynamic_batch=True)
    assert_file_agrees(net, path, {"in0": noise(3, 5, 8), "in1": PADDING[[0, 1, 0]]})


@pytest.mark.parametrize(
    "case",
    [case for case in CASES if "Loss" not in case["type"] and "Accuracy" not in case["type"]],
    ids=lambda case: case["name"],
)
def test_outputs_are_pytorchs(case, tmp_path):
    ours = run_case(Device(), case)
    export_net(ours.snapshot, path := tmp_path / "net.onnx", stored(it=ours.weights))
    outputs = run_file(path, dict(zip(ours.layer.bottoms, ours.bottoms, strict=True)))
    for top, wanted in zip(outputs.values(), case["tops"], strict=True):
        assert_close(top, np.reshape(wanted["values"], wanted["shape"]))
