"""The previews of MyCaffe's own types, and the stand-ins for its data."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from compute.inputs.options import ImageOptions
from compute.inputs.preprocessing import UnknownPreprocessing, find_preprocessing, require_known
from compute.inputs.sizes import with_input_sizes
from compute.preview.cards import Role
from compute.preview.previewer import Previewer
from compute.preview.request import InputOptions, Request, Route, Shown, Subject, ViewOptions
from params.net.snapshot import Snapshot
from params.net.standard_sources import shape_texts
from params.schema.declarations.mycaffe.activation import MathFunction
from tests.compute.nets import input_layer, layer, stored
from tests.mycaffe.support import one_layer
from tests.params.net.support import errors

HEADS = "embed: 8 heads: 2 block_size: 4"
STEPS = (2, 4, 8)


def preview_of(net, **options):
    return Previewer().preview(Request(net, len(net.layers) - 1, device="cpu", **options))


def cards_of(net, **options):
    preview = preview_of(net, **options)
    assert not preview.fault
    return {card.title: card for card in preview.cards}


def test_a_decoder_shows_both_its_maps_and_each_head():
    settings = f"transformer_block_param {{ {HEADS} block_type: DECODER }}"
    net = one_layer("TransformerBlock", settings, STEPS, (2, 4, 4), STEPS, (2, 4))
    cards = cards_of(net)
    assert cards["Attention"].detail == cards["Cross-attention"].detail == "2 heads"
    heads = cards_of(net, view_options=ViewOptions(shown=Shown(Subject.INNER_VALUES), channel=1))
    assert heads["Attention"].detail == "head 1"


def test_a_positional_encoder_shows_its_codes():
    net = one_layer("PositionalEncoder", "positional_encoder_param { embed: 8 block_size: 4 }", STEPS)
    assert "Codes" in cards_of(net)


def test_lstm_simple_shows_its_gates():
    net = one_layer("LstmSimple", "lstm_simple_param { num_output: 3 batch_size: 2 }", (8, 5), (8,))
    assert "Output" in cards_of(net)
    assert "Forget gate" in cards_of(net, view_options=ViewOptions(shown=Shown(Subject.INNER_VALUES)))


@pytest.mark.parametrize("kind", ["UnPooling", "UnPooling1"])
def test_unpooling_gets_a_valid_mask(kind):
    net = one_layer(kind, "unpooling_param { kernel_size: 2 stride: 2 }", (1, 2, 3, 3), (1, 2, 3, 3))
    assert "Output" in cards_of(net)


@pytest.mark.parametrize(
    ("settings", "shape"),
    [
        ('source: "MNIST.training"', (1, 1, 28, 28)),
        ('source: "MNIST.testing" images_per_blob: 2', (1, 2, 28, 28)),
        ('source: "CIFAR-10.training"', (1, 3, 32, 32)),
        ('source: "CIFAR-10_56x56.training"', (1, 3, 56, 56)),
    ],
)
def test_a_standard_source_has_its_own_size(settings, shape):
    text = f'layer {{ name: "d" type: "Data" top: "data" data_param {{ batch_size: 8 {settings} }} }}'
    net, _ = with_input_sizes(Snapshot.parse(text, "mycaffe"))
    assert net.shapes["data"] == shape


def parsed(*layers, **options):
    return Snapshot.parse("".join(layers), "mycaffe", **options)


def data(settings, tops="data label"):
    return layer("Data", "data", "", f"data_param {{ batch_size: 4 {settings} }}", tops)


@pytest.mark.parametrize("function", [each.name for each in MathFunction if each is not MathFunction.NOP])
def test_math_shows_the_written_function_within_its_domain_and_warns(function):
    net = one_layer("MATH", f"math_param {{ function: {function} }}", (1, 1, 8, 8))
    preview = preview_of(net)
    assert np.isfinite(preview.kept.tensor).all() and preview.card(Role.DETAIL).title == "Curve"
    assert f"applies {function} as written, but MyCaffe" in preview.notes[-1]
    assert any("fails in its first pass" in problem.message for problem in net.problems)


@pytest.mark.parametrize(
    ("kind", "settings", "shapes", "reason"),
    [
        ("MATH", "", [(2, 4)], "names no function"),
        ("Knn", "", [(2, 4), (2, 1)], "earlier batches"),
        ("Decode", "decode_param { target: KNN }", [(2, 4), (2, 1)], "target: KNN"),
        ("SoftmaxWithLoss", "softmax_param { algorithm: LOG }", [(2, 4), (2, 1)], "setting algorithm"),
    ],
)
@pytest.mark.parametrize("route", Route)
def test_what_is_not_computed_is_said_calmly(kind, settings, shapes, reason, route):
    preview = preview_of(one_layer(kind, settings, *shapes), source=InputOptions(route))
    assert preview.is_limit and reason in preview.fault


def test_a_regrouping_layer_shows_what_stands_in_for_its_tops():
    net = parsed(
        data('source: "MNIST.training"'), layer("DataSequence", "it", "data label", "", "a b labels")
    )
    assert preview_of(net).kept.tensor.shape == (1, 1, 28, 28)


def test_unstacking_steps_needs_no_choice_of_route():
    net = parsed(
        input_layer("x", 2, 3, 4),
        layer("ReshapeTemporal", "before", "x", "reshape_temporal_param { mode: BEFORE }"),
        layer("ReshapeTemporal", "after", "before", "reshape_temporal_param { mode: AFTER }"),
    )
    assert preview_of(net, source=InputOptions(Route.ALONE)).kept.tensor.shape == (1, 3, 4)


@pytest.mark.parametrize("streams", [2, 5])
def test_one_stream_of_a_batch_first_lstm_keeps_every_layer_of_its_state(streams):
    settings = "num_output: 3 num_layers: 2 engine: CUDNN batch_first: true expose_hidden_input: true"
    state = (2, streams, 3, 1)
    net = one_layer("LSTM", f"recurrent_param {{ {settings} }}", (streams, 4, 6), (streams, 4), state, state)
    preview = preview_of(net)
    assert not preview.fault and preview.extents.items == streams


@pytest.mark.parametrize("route", Route)
@pytest.mark.parametrize("loss", ["SoftmaxWithLoss", "EuclideanLoss"])
def test_labels_of_unknown_shape_are_made_to_fit_the_loss(loss, route):
    net = parsed(data("label_type: MULTIPLE"), layer(loss, "loss", "data label"))
    assert "Output" in cards_of(net, source=InputOptions(route))


def test_two_data_layers_with_one_top_are_named_as_the_cause():
    net = parsed(data(""), data(""), layer("ReLU", "it", "data"))
    assert "Two layers of this phase write data" in preview_of(net, source=InputOptions(Route.NET)).fault


def test_a_layer_is_not_blamed_for_a_shape_that_was_only_assumed():
    reshape = "reshape_param { shape { dim: 0 dim: -1 dim: 7 } }"
    preview = preview_of(parsed(layer("Reshape", "it", "absent", reshape)))
    assert preview.is_limit and "gives absent no shape" in preview.fault


def test_a_standard_size_is_shown_as_such_and_decides_no_problem():
    pooling = layer("Pooling", "pool", "data", "pooling_param { kernel_size: 2 stride: 2 }")
    too_large = layer("Reshape", "it", "pool", "reshape_param { shape { dim: 4 dim: 999 } }")
    net = parsed(data('source: "MNIST.training"'), pooling, too_large)
    texts = [shape_texts(net, index, lambda outcome: outcome.tops) for index in range(3)]
    assert texts == [["≈4×1×28×28", "4×1"], ["≈4×1×14×14"], ["4×999"]]
    assert not errors(net)
    given = net.viewed(shapes={"data": (4, 1, 10, 10)})
    assert shape_texts(given, 1, lambda outcome: outcome.tops) == ["4×1×5×5"]
    assert shape_texts(parsed(data('source: "mine"')), 0, lambda outcome: outcome.tops)[0] == "4×?×?×?"


def test_the_three_bottoms_of_a_triplet_loss_differ():
    cards = cards_of(one_layer("TripletLoss", "", (2, 6), (2, 6), (2, 6), (2, 3)))
    assert len({cards[name].spans for name in "abc"}) == 3


@pytest.mark.parametrize("route", Route)
def test_positions_count_up(route):
    net = parsed(
        layer("TokenizedData", "text", "", "tokenized_data_param { batch_size: 2 block_size: 4 }", "x pos y"),
        layer("Embed", "it", "pos", "embed_param { num_output: 3 input_dim: 4 }"),
    )
    assert cards_of(net, source=InputOptions(route))["Input"].values == (0, 1, 2, 3)


@pytest.mark.parametrize("route", Route)
def test_a_chosen_size_keeps_the_sources_channels_and_leaves_labels_alone(route):
    net = parsed(
        data('source: "MNIST.training"'),
        layer("DataSequence", "pairs", "data label", "", "a b labels"),
        layer("Debug", "it", "a labels"),
    )
    cards = cards_of(net, source=InputOptions(route, size=(10, 12)))
    assert (cards["a"].detail, cards["labels"].detail) == ("1×1×10×12", "1×2×1×1")


def loader(transform):
    return layer(
        "Data", "data", "", f"data_param {{ batch_size: 4 }} transform_param {{ {transform} }}", "x y"
    )


def test_regrouped_images_are_prepared_as_their_data_layer_says():
    net = parsed(loader("scale: 0.5"), layer("DataSequence", "pairs", "x y", "", "a b labels"))
    assert find_preprocessing(net, (1, 1), (1, 1, 8, 8)).scale == 0.5


def test_a_resize_that_is_switched_off_is_not_applied():
    net = parsed(loader("crop_size: 8 resize_param { active: false height: 30 width: 30 }"))
    assert find_preprocessing(net, (0, 0), (1, 1, 8, 8)).uncropped is None


def test_trained_weights_get_no_photo_without_the_databases_mean():
    net, photo = parsed(loader("use_imagedb_mean: true")), Path("photo.png")
    with pytest.raises(UnknownPreprocessing, match="use_imagedb_mean"):
        require_known(find_preprocessing(net, (0, 0), (1, 1, 8, 8)), photo)
    chosen = find_preprocessing(net, (0, 0), (1, 1, 8, 8), ImageOptions(mean=(33,)))
    require_known(chosen, photo)
    assert chosen.mean == (33,)


@pytest.mark.parametrize("route", Route)
def test_the_features_of_lstm_simple_are_not_taken_for_streams(route):
    net = one_layer("LstmSimple", "lstm_simple_param { num_output: 3 }", (8, 5))
    assert cards_of(net, source=InputOptions(route))["Input"].detail == "8×5"


def test_decode_ranks_the_nearest_class_first(tmp_path):
    net = one_layer("Decode", "", (1, 3, 1, 2))
    centroids = np.float32([900, 100, 0, 500]).reshape(4, 1, 1, 1).repeat(6, 1)
    name = net.layers[-1].name
    weights = stored(**{name: [centroids, np.ones(4), np.ones(4)]})
    ranking = preview_of(net, weights=weights).card(Role.DETAIL)
    assert (ranking.title, [label for label, _ in ranking.entries]) == ("Nearest", [1, 2, 3, 0])
    Image.new("RGB", (2, 1)).save(photo := tmp_path / "black.png")
    source = InputOptions(files=((None, photo),), image_options=ImageOptions())
    rows = preview_of(net, weights=weights, source=source).card(Role.OUTPUT).rows
    assert [row.label for row in rows] == [2, 1, 3, 0] and rows[0].share == 1
