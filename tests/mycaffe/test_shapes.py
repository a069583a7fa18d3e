"""Shapes and costs for settings that the real answers do not reach, worked out from MyCaffe's source."""

from random import Random

import pytest

import netwright
import params.net.rules.mycaffe  # noqa: F401 (registers the rules)
from params.net.shape_context import SHAPE_RULES
from params.net.snapshot import Snapshot
from params.schema.dialect import Dialect
from params.schema.fields import Kind
from params.schema.schema import schema_of
from tests.mycaffe.support import case, one_layer
from tests.params.net.support import errors, faults, layer, source

SCHEMA = schema_of(Dialect.MYCAFFE)
OWN_TYPES = [kind for kind in SCHEMA.layer_types.values() if kind.known_to is Dialect.MYCAFFE]
STEPS = (2, 5, 8)
BLOCK = "transformer_block_param { embed: 8 heads: 2 bias_term: false "
SQUARE, IMAGE = (8, 8), (2, 4, 8, 8)


def test_every_type_has_a_rule():
    assert SCHEMA.layer_types.keys() <= SHAPE_RULES.keys()


# fmt: off
SHAPES = [
    ("Data", "data_param { batch_size: 4 }", [], [(4, None, None, None), (4, 1)], []),
    ("Data", "data_param { batch_size: 4 label_type: MULTIPLE one_hot_label_size: 6 }", [],
     [(4, None, None, None), (4, 6, 1, 1)], []),
    ("TokenizedDataPairs", "tokenized_data_pairs_param { batch_size: 2 block_size: 5 }", [],
     [(2, 5), (2, 5), (2, 5), (2, 5, 1, 1), (2, 5, 5, 1)], []),
    ("ModelData", "model_data_param { time_steps: 9 }", [],
     [(1, 1, 1), (1, 1), (9, 1, 5), (9, 1), (1,), (1, 1, 1)], []),
    ("DataTemporal", "data_temporal_param { batch_size: 2 num_historical_steps: 6 num_future_steps: 3 }", [],
     [(2, None), (2, None), (2, 6, None), (2, 6, None), (2, 3, None), (2, 3, None), (2, 3, 1)], []),
    ("TransformerBlock", BLOCK + "block_type: DECODER }", [STEPS, (2, 5, 5, 1), STEPS, (2, 5, 1, 1)],
     [STEPS], [SQUARE] * 8 + [(32, 8), (8, 32)]),
    ("TransformerBlock", BLOCK + "block_type: CAUSAL_SELF_ATTENTION2 normaliation: RMS_NORM "
     "enable_llama_style_head: true multiple_of: 8 }", [STEPS],
     [STEPS], [(8,), *[SQUARE] * 4, (8,), (24, 8), (24, 8), (8, 24)]),
    ("Attention", "attention_param { dim: 3 }", [(5, 1, 8), (1, 6), (5, 1)],
     [(1, 1, 8)], [(3, 8), (3,), (3, 6), (3,), (1, 3)]),
    ("LstmAttention", "lstm_attention_param { num_output: 2 num_output_ip: 7 enable_attention: true }",
     [(1, 1, 4), (1, 1), (5, 1, 4), (5, 1)],
     [(1, 1, 7)], [(8, 4), (8, 2), (8,), (2, 7), (1, 7), (8, 4), (2, 4), (2,), (2, 2), (2,), (1, 2)]),
    ("MultiheadAttentionInterp",
     "multihead_attention_interp_param { embed_dim: 8 num_heads: 2 num_historical_steps: 4 "
     "num_future_steps: 2 }", [(3, 6, 8)],
     [(3, 2, 8), (3, 2, 8), (3, 2, 6)], [(16, 8), (16,), (16, 8), (16,), SQUARE, (8,), SQUARE, (8,)]),
    ("ChannelEmbedding", "numeric_trans_param { num_input: 2 state_size: 4 } "
     "categorical_trans_param { num_input: 1 state_size: 4 cardinality: 9 }", [(3, 6, 2), (3, 6, 1)],
     [(3, 6, 12)], [(4, 1), (4,), (4, 1), (4,), (9, 4)]),
    ("ConvolutionOctave", "convolution_param { num_output: 6 kernel_size: 1 stride: 1 bias_term: false }",
     [IMAGE, (2, 2, 4, 4)],
     [(2, 3, 8, 8), (2, 3, 4, 4)], [(3, 4, 1, 1), (3, 4, 1, 1), (3, 2, 1, 1), (3, 2, 1, 1)]),
    ("NHitsStack", "pooling_param { kernel_size: 1 }", [(2, 30, 3, 1), (2, 7, 3, 1)],
     [(2, 30, 3, 1), (2, 7, 3, 1)], []),
    ("UnPooling", "unpooling_param { kernel_size: 2 stride: 2 unpool_h: 16 }", [IMAGE], [(2, 4, 16, 17)], []),
    ("Transpose", "", [IMAGE], [IMAGE], []),
    ("Transpose", "transpose_param { dim: 1 dim: 0 }", [(2, 3, 1, 1)], [(3, 2)], []),
    ("Squeeze", "", [(1, 3, 1, 2)], [(3, 2)], []),
    ("Squeeze", "squeeze_param { dim: 0 }", [(1, 3, 1, 2)], [(3, 1, 2)], []),
    ("Gather", "gather_param { axis: 1 }", [(3, 4), (2, 1, 1)], [(3, 2, 1)], []),
    ("OneHot", "", [(2, 3, 1)], [(2, 3, 16, 1)], []),
    ("Knn", "knn_param { max_stored_batches: 1 }", [(2, 6), (2, 1)],
     [(2, 10, 1, 1)], [(1, 1, 1, 1), (2, 6), (2, 1)]),
    ("QuantileLoss", "quantile_loss_param { desired_quantile: 0.1 desired_quantile: 0.9 }",
     [(2, 5, 2), (2, 5, 1)], [(1,)], []),
    ("SigmoidCrossEntropyLoss", "", [(2, 6), (2, 1)], [()], []),
    ("Accuracy", "accuracy_param { axis: 0 }", [(4, 1), (4, 1)], [()], []),
    ("LSTM", "recurrent_param { num_output: 3 batch_first: true engine: CUDNN }", [STEPS, (2, 5)],
     [(2, 5, 3)], [(156, 1, 1)]),
]
REFUSED = [
    ("TransformerBlock", "transformer_block_param { embed: 8 heads: 3 }", [STEPS], "uneven-groups"),
    ("TransformerBlock", BLOCK + "block_type: ENCODER }", [STEPS], "bottom-count"),
    ("LayerNorm", "", [(4,)], "wrong-rank"),
    ("RMSNorm", "rms_norm_param { axis: 0 }", [STEPS], "bad-axis"),
    ("Attention", "", [STEPS, (5, 6), (2, 5)], "shape-mismatch"),
    ("LstmSimple", "lstm_simple_param { num_output: 2 batch_size: 3 }", [(4, 6)], "shape-mismatch"),
    ("LstmSimple", "lstm_simple_param { num_output: 2 }", [], "bottom-count"),
    ("UnPooling", "unpooling_param { kernel_size: 2 stride_h: 2 stride_w: 2 }", [IMAGE], "both-forms"),
    ("Transpose", "", [STEPS], "axis-count"),
    ("Eltwise", "", [(2, 3), (2, 3, 1, 1)], "shape-mismatch"),
    ("Eltwise", "eltwise_param { allow_single_batch_input: true }", [STEPS, STEPS], "shape-mismatch"),
    ("TripletLoss", "", [(2, 4), (2, 4), (2, 5), (2, 3)], "shape-mismatch"),
    ("Slice", "slice_param { slice_dim: 1 }", [(2, 1)], "bad-axis"),
    ("RNN", "recurrent_param { num_output: 3 }", [(2, 4, 8), (2, 4), (3, 4)], "shape-mismatch"),
    ("Swish", "", [(1, *IMAGE)], "cudnn-limit"),
    ("Data", "data_param { batch_size: 1 } transform_param { use_imagedb_mean: true mean_value: 1 }", [],
     "both-forms"),
]
# fmt: on


@pytest.mark.parametrize(("kind", "settings", "bottoms", "tops", "weights"), SHAPES)
def test_tops_and_weights(kind, settings, bottoms, tops, weights):
    net = one_layer(kind, settings, *bottoms, tops=len(tops))
    assert not faults(net)
    assert (list(net.outcomes[-1].tops), list(net.outcomes[-1].weights)) == (tops, weights)


@pytest.mark.parametrize(("kind", "settings", "bottoms", "code"), REFUSED)
def test_what_mycaffe_throws_on(kind, settings, bottoms, code):
    assert [problem.code for problem in errors(one_layer(kind, settings, *bottoms))] == [code]


def test_blobs_that_mycaffe_does_not_compare_give_a_warning():
    net = one_layer("CausalSelfAttention", "", STEPS)
    assert not errors(net)
    assert "embed is 192, but a (2×5×8) has 8 values for each step" in faults(net)[0].message


@pytest.mark.parametrize(
    ("kind", "settings", "bottom", "multiply_adds"),
    [
        # Twelve 8×8 products for each of 10 steps, and two of 5×5×8 for each of 2 items.
        ("TransformerBlock", BLOCK + "}", STEPS, 10 * 12 * 64 + 2 * 2 * 200),
        ("LstmSimple", "lstm_simple_param { num_output: 3 }", (4, 6), 4 * 12 * (6 + 3)),
        ("FC", "fc_param { num_output: 3 }", STEPS, 10 * 8 * 3),
        ("Gram", "", IMAGE, 2 * 4 * 4 * 64),
        ("LayerNorm", "", STEPS, 0),
    ],
)
def test_multiply_adds(kind, settings, bottom, multiply_adds):
    assert one_layer(kind, settings, bottom).outcomes[-1].multiply_adds == multiply_adds


def test_batch_norms_third_blob_has_a_value_for_each_channel():
    assert case("batchnorm").outcomes[-1].weights == ((4,), (4,), (4,))


def test_memory_data_finds_its_label_and_clip_by_name():
    settings = "memory_data_param { batch_size: 2 channels: 3 height: 1 width: 1 clip_length1: 2 }"
    text = layer("MemoryData", settings, "", "x clip label") + layer(
        "MemoryData", settings, "", "y LABEL CLIP"
    )
    first, second = Snapshot.parse(text, "mycaffe").outcomes
    assert first.tops[1:] == ((2, 1), (1, 1, 1, 1)) == second.tops[:0:-1]


def test_stacked_steps_come_apart_again_and_follow_an_edit():
    text = (
        source("data", 2, 6, 8)
        + layer("ReshapeTemporal", "", "data", "rows")
        + layer("InnerProduct", "inner_product_param { num_output: 3 }", "rows", "dense")
        + layer("ReshapeTemporal", "reshape_temporal_param { mode: AFTER }", "dense", "steps")
    )
    net = Snapshot.parse(text, "mycaffe")
    assert net.outcomes[-1].tops == ((2, 6, 3),)
    sizes = {"input_param.shape.dim[0]": 3, "input_param.shape.dim[1]": 4}  # as many rows as before
    assert net.apply(netwright.set_fields(net, "data", sizes)).outcomes[-1].tops == ((3, 4, 3),)


def random_block(random, message):
    values = {
        Kind.BOOL: ("true", "false"),
        Kind.INT: (0, 1, 1, 2, 2, 3, 4, 8, -1, -3, 2**31 - 1),
        Kind.FLOAT: (0, 0.5, 1, -1),
    }
    entries = []
    for field in message.fields:
        choices = [option.spellings[0] for option in field.options] or values.get(field.kind, ())
        choices = [value for value in choices if "uint" not in field.type_name or value >= 0]
        if not choices:
            continue
        for _ in range(random.randrange(4 if field.repeated else 2)):
            entries.append(f"{field.key}: {random.choice(choices)}")
    return " ".join(entries)


@pytest.mark.parametrize("kind", OWN_TYPES, ids=lambda kind: kind.name)
def test_no_settings_or_bottoms_break_a_rule(kind):
    random = Random(kind.name)
    (fewest, most), (fewest_tops, most_tops) = SCHEMA.bottoms(kind), SCHEMA.tops(kind)
    for _ in range(60):
        fields = [SCHEMA.layer.by_attribute[block] for block in SCHEMA.blocks(kind)]
        settings = " ".join(f"{field.key} {{ {random_block(random, field.message)} }}" for field in fields)
        dims = [random.choice((1, 2, 4)) for _ in range(random.randrange(6))]
        inputs = source("known", *dims) + layer("Data", "data_param { batch_size: 2 }", "", "partly")
        names = ("known", "known", "known", "partly", "unwritten")
        bottoms = " ".join(random.choices(names, k=random.randint(fewest, 2 if most is None else most)))
        tops = " ".join(f"out{slot}" for slot in range(random.randint(fewest_tops, most_tops or 3)))
        outcome = Snapshot.parse(inputs + layer(kind.name, settings, bottoms, tops), "mycaffe").outcomes[-1]
        sizes = [size for shape in (*outcome.tops, *(outcome.weights or ())) for size in shape or ()]
        assert outcome.findings or all(size is None or size >= 0 for size in sizes), settings
