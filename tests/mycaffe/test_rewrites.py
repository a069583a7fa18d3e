"""Converting to MyCaffe, deploying its nets, and adding its layers."""

import numpy as np
import pytest

import netwright
from params.net.snapshot import Snapshot
from params.syntax.patch import EditError
from tests.compute.nets import stored
from tests.mycaffe.support import case
from tests.params.net.support import DATA, conv, errors, faults, layer, source

NOT_WHEN_RUN = "exclude { phase: RUN }"
LOADER = (
    "data_param { batch_size: 4 %s } transform_param { scale: 0.5 mask_param { option { active: false } } }"
)


def converted(net):
    return net.apply(netwright.convert(net, "mycaffe"))


@pytest.mark.parametrize(
    ("name", "written"),
    [("relu5d", "relu_param { engine: CAFFE }"), ("coeff", "{ operation: MAX }"), ("pad_w", "pad_h: 0")],
)
def test_convert_mends_what_mycaffe_would_throw_on(name, written):
    before = case(name, "caffe")
    assert errors(case(name))
    after = converted(before)
    assert not errors(after)
    assert written in after.text
    assert after.outcomes[-1].tops == before.outcomes[-1].tops


@pytest.mark.parametrize("rule", ["phase: TRAIN", 'stage: "fine"', "min_level: 2"])
def test_convert_looks_at_layers_that_are_left_out_now(rule):
    data = source("data", 1, 2, 3, 4, 5)
    mended = converted(Snapshot.parse(data + layer("TanH", f"include {{ {rule} }}"), "caffe"))
    assert "engine: CAFFE" in mended.text
    dropout = layer("Dropout", f"dropout_param {{ dropout_ratio: 0 }} include {{ {rule} }}")
    with pytest.raises(EditError, match="dropout_ratio above 0"):
        converted(Snapshot.parse(data + dropout, "caffe"))


def test_convert_replaces_characters_that_only_caffe_takes_for_space():
    net = converted(Snapshot.parse(DATA.replace(" type", " \ftype").replace(" top", "\rtop"), "caffe"))
    assert not faults(net)


def test_convert_refuses_noise_that_mycaffe_would_lose():
    settings = 'data_param { source: "a" batch_size: 1 } transform_param { noise_param { erode: true } }'
    with pytest.raises(EditError, match="erode"):
        converted(Snapshot.parse(layer("Data", settings, ""), "caffe-forks"))


def deployed(text, **shapes):
    net = Snapshot.parse(text, "mycaffe", shapes=shapes)
    assert not errors(net)
    result = Snapshot.parse(net.apply(netwright.deploy(net)).text)
    assert not faults(result)
    return result


def outline(net):
    return [
        (each.type_name, each.bottoms, outcome.tops)
        for each, outcome in zip(net.layers, net.outcomes, strict=True)
    ]


def tower(bottom, top, rules=""):
    return conv("num_output: 2 kernel_size: 8", bottom, top, f'param {{ name: "w" }} {rules}')


SIAMESE = (
    layer("Data", LOADER % "images_per_blob: 2 output_all_labels: true", "", "pairs labels")
    + layer("Slice", f"slice_param {{ slice_point: 1 }} {NOT_WHEN_RUN}", "pairs", "data other")
    + tower("data", "x")
    + layer("Decode", "", "x labels", "distances")
    + layer("Silence", NOT_WHEN_RUN, "distances", "")
    + tower("other", "y", NOT_WHEN_RUN)
    + layer("ContrastiveLoss", NOT_WHEN_RUN, "x y labels", "loss")
)
TRIPLET = (
    layer("Data", LOADER % "", "", "images label")
    + layer(
        "DataSequence", f"data_sequence_param {{ k: 1 }} {NOT_WHEN_RUN}", "images label", "data p n labels"
    )
    + tower("data", "x")
    + layer("Decode", "", "x labels", "distances")
    + tower("p", "y", NOT_WHEN_RUN)
    + tower("n", "z", NOT_WHEN_RUN)
    + layer("TripletLoss", NOT_WHEN_RUN, "x y z labels", "loss")
    + layer("AccuracyDecode", "include { phase: TEST }", "distances labels", "accuracy")
)


@pytest.mark.parametrize(
    ("text", "shapes"),
    [
        (SIAMESE, {"pairs": (4, 2, 8, 8)}),
        (SIAMESE, {"data": (4, 1, 8, 8)}),
        (TRIPLET, {"images": (4, 1, 8, 8)}),
    ],
)
def test_a_net_of_pairs_or_triplets_deploys_as_one_tower(text, shapes):
    net = deployed(text, **shapes)
    assert outline(net) == [
        ("Input", (), ((1, 1, 8, 8),)),
        ("Convolution", ("data",), ((1, 2, 1, 1),)),
        ("Decode", ("x",), ((1, None, 1, 1),)),
    ]
    assert "# Preprocessing: scale: 0.5, color_order: RGB\n" in net.text


GPT = (
    layer("TokenizedData", "tokenized_data_param { batch_size: 4 block_size: 5 }", "", "tokens pos targets")
    + layer("Embed", "embed_param { num_output: 6 input_dim: 9 }", "tokens", "words")
    + layer("Embed", "embed_param { num_output: 6 input_dim: 5 }", "pos", "places")
    + layer("Eltwise", "eltwise_param { allow_single_batch_input: true }", "words places", "sum")
    + layer("TransformerBlock", "transformer_block_param { embed: 6 }", "sum", "block")
    + layer("InnerProduct", "inner_product_param { num_output: 9 axis: 2 }", "block", "logits")
    + layer("SoftmaxCrossEntropy2Loss", "softmax_param { axis: 2 }", "logits targets", "loss")
)


def test_a_gpt_deploys_with_one_row_of_positions_for_any_batch():
    first, *_, last = outline(deployed(GPT))
    assert (first, last) == (("Input", (), ((1, 5), (1, 5))), ("Softmax", ("logits",), ((1, 5, 9),)))
    net = Snapshot.parse(GPT, "mycaffe", shapes={"tokens": (3, 5)})
    assert net.apply(netwright.deploy(net)).outcomes[0].tops == ((3, 5), (1, 5))


@pytest.mark.parametrize(
    "kind",
    [
        "TokenizedData",
        "TokenizedDataPairs",
        "TokenizedDataPairsPy",
        "TextData",
        "ModelData",
        "DataTemporal",
        "MemoryData",
    ],
)
def test_a_new_data_layer_has_no_bottom_and_all_its_tops(kind):
    net = Snapshot.parse(DATA, "mycaffe")
    net = net.apply(netwright.add_layer(net, kind, after="data"))
    assert not faults(net)
    assert net.layers[-1].bottoms == ()


def test_a_deployed_tower_answers_with_its_nearest_class():
    net = Snapshot.parse(source("x", 1, 1) + layer("Decode", "", "x", "distances"), "mycaffe")
    weights = stored(**{net.layers[-1].name: [np.float32([[9], [1], [4]]), np.ones(3), np.ones(3)]})
    result = netwright.run(net, {"x": np.float32([[0]])}, weights=weights)
    assert [(best.label, best.score) for best in result.top_classes()] == [(1, 1), (2, 16), (0, 81)]
