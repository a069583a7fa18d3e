"""The previews of MyCaffe's own types, and the stand-ins for its data."""

import pytest

from compute.inputs.sizes import with_input_sizes
from compute.preview.previewer import Previewer
from compute.preview.request import Request, Shown, Subject, ViewOptions
from params.net.snapshot import Snapshot
from tests.mycaffe.support import one_layer

HEADS = "embed: 8 heads: 2 block_size: 4"
STEPS = (2, 4, 8)


def cards_of(net, **options):
    preview = Previewer().preview(Request(net, len(net.layers) - 1, device="cpu", **options))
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
