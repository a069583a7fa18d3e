"""What MyCaffe refuses or overlooks in a file, and the values that it uses where the file gives none."""

import pytest

from params.net.effective import effective_value
from params.net.snapshot import Snapshot
from params.schema.declarations.mycaffe.recurrent import LSTMSimpleParameter
from params.schema.findings import Severity
from tests.mycaffe.support import case, one_layer
from tests.params.net.support import DATA, conv, errors, faults, layer, only_fault, with_fix

IMAGE = (2, 4, 8, 8)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("labels", "must have the same batch size"),
        ("params", "3 learned blobs, but this layer has 2"),
        ("excluded_type", "MyCaffe has no layer type Poolling"),
        ("tvloss", "only as a whole number"),
        ("buckets", "only as a whole number"),
        ("mapping", "only as OLD->NEW"),
        ("memorydata1", "needs a top for its labels"),
        ("tokenized", "takes no bottoms"),
        ("batch_first", "With batch_first, MyCaffe needs 3 axes"),
    ],
)
def test_a_known_fault_is_one_error(name, words):
    (problem,) = errors(case(name))
    assert words in problem.message


def test_one_batch_item_in_an_eltwise_keeps_the_shape_and_has_a_fix():
    net = one_layer("Eltwise", "", (4, 5, 6), (1, 5, 6))
    (problem,) = errors(net)
    assert net.outcomes[-1].tops == ((4, 5, 6),)
    assert not faults(with_fix(net, problem, problem.fixes[0]))


def test_a_window_larger_than_its_input_gives_one_cell():
    net = case("bigwindow")
    assert [problem.severity for problem in faults(net)] == [Severity.WARNING]
    assert net.outcomes[-1].tops == ((2, 1, 1, 1),)


@pytest.mark.parametrize(
    ("kind", "settings", "allowed"),
    [
        ("Convolution", "convolution_param { num_output: 1 kernel_size: 1 bias_term: false }", 2),
        ("Deconvolution", "convolution_param { num_output: 1 kernel_size: 1 bias_term: false }", 2),
        ("InnerProduct", "inner_product_param { num_output: 1 bias_term: false }", 2),
        ("InnerProduct", "inner_product_param { num_output: 1 }", 2),
        ("Embed", "embed_param { num_output: 1 input_dim: 2 bias_term: false }", 1),
        ("ReLU", "", 0),
    ],
)
def test_one_extra_param_block_is_forgiven_only_for_a_missing_bias(kind, settings, allowed):
    assert not errors(one_layer(kind, settings + " param { }" * allowed, IMAGE))
    assert errors(one_layer(kind, settings + " param { }" * (allowed + 1), IMAGE))[0].code == "param-count"


@pytest.mark.parametrize(
    ("first", "second", "builds"), [("", "lr_mult: 0", False), ("lr_mult: 0", "lr_mult: 1", True)]
)
def test_the_first_user_of_a_shared_blob_decides_its_rate(first, second, builds):
    text = DATA + "".join(
        conv(tops=top, more=f'param {{ name: "w" {rate} }}') for top, rate in (("x", first), ("y", second))
    )
    assert bool(errors(Snapshot.parse(text, "mycaffe"))) != builds


@pytest.mark.parametrize("mapping", ["3->1", "3->1?boost=1", "3->1?0,boost=1"])
def test_the_forms_of_a_label_mapping(mapping):
    assert not faults(one_layer("LabelMapping", f'labelmapping_param {{ mapping: "{mapping}" }}', (2, 1)))


@pytest.mark.parametrize("stray", ["\v", "\f", "\ufeff"])
def test_a_stray_character_is_an_error_outside_comments(stray):
    net, problem = only_fault(DATA.replace(" type", f" {stray}type"), "mycaffe")
    assert (problem.code, net.text[problem.start]) == ("mycaffe-syntax", stray)
    assert not faults(with_fix(net, problem, problem.fixes[0]))
    assert not faults(Snapshot.parse(f"\ufeff# a{stray}b\n{DATA}", "mycaffe"))


def test_lone_carriage_returns_join_words_unless_the_file_has_a_comment():
    text = DATA.replace(" type", "\rtype").replace(" top", "\rtop")
    net, problem = only_fault(text, "mycaffe")
    assert with_fix(net, problem, problem.fixes[0]).text == text.replace("\r", "\r\n")
    for harmless in (f"{text}# the end", text.replace("\r", "\r  ")):
        assert not faults(Snapshot.parse(harmless, "mycaffe"))


@pytest.mark.parametrize(
    ("kind", "settings", "dropped"),
    [
        ("LstmSimple", "lstm_simple_param { num_output: 2 enable_clockwork_forgetgate_bias: true }", 1),
        ("LstmAttention", "lstm_attention_param { num_output: 2 enable_clockwork_forgetgate_bias: true }", 0),
        ("ReLU", "transform_param { noise_param { prob: 0.5 erode: true jpeg: 80 clahe: false } }", 2),
    ],
)
def test_values_that_mycaffe_loses_give_a_warning(kind, settings, dropped):
    assert [problem.code for problem in faults(one_layer(kind, settings, IMAGE))] == [
        "dropped-value"
    ] * dropped


def test_a_parameter_object_keeps_such_a_value():
    text = "enable_clockwork_forgetgate_bias: true"
    assert LSTMSimpleParameter.parse(text, "mycaffe").enable_clockwork_forgetgate_bias


@pytest.mark.parametrize(
    ("name", "path", "texts"),
    [
        ("x", "loss_param.normalization", ["BATCH_SIZE"]),
        ("q", "loss_param.normalization", ["BATCH_SIZE"]),
        ("t", "transpose_param.dim", ["0", "1", "2", "3"]),
        ("k", "tokenized_data_pairs_param.vocabulary_type", ["SENTENCEPIECE"]),
    ],
)
def test_the_defaults_of_a_missing_block(name, path, texts):
    net = case("defaults")
    assert effective_value(net, net.find_layer(name), path).texts == texts


@pytest.mark.parametrize(
    ("kind", "settings", "path", "text"),
    [
        ("PairwiseLoss", "", "loss_param.normalization", "BATCH_SIZE"),
        ("SoftmaxCrossEntropyLoss", "", "loss_param.normalization", "BATCH_SIZE"),
        ("SoftmaxCrossEntropyLoss", "loss_param { }", "loss_param.normalization", "VALID"),
        (
            "TokenizedDataPairs",
            "tokenized_data_pairs_param { }",
            "tokenized_data_pairs_param.vocabulary_type",
            "CHARACTER",
        ),
        ("Data", 'transform_param { mean_file: "mean" }', "transform_param.use_imagedb_mean", "true"),
        ("Data", "transform_param { }", "transform_param.use_imagedb_mean", "false"),
    ],
)
def test_a_value_that_others_decide(kind, settings, path, text):
    assert effective_value(one_layer(kind, settings), 0, path).texts == [text]


@pytest.mark.parametrize(("kind", "name"), [("ReLU", "RELU"), ("SoftmaxWithLoss", "SOFTMAXWITH_LOSS")])
def test_a_nameless_layer_is_named_after_its_type(kind, name):
    text = layer(kind, name="x").replace('name: "x" ', "")
    net = Snapshot.parse(text, "mycaffe")
    assert effective_value(net, net.find_layer(name), "name").texts == [name]
    assert Snapshot.parse(text, "caffe").layers[0].name == ""
