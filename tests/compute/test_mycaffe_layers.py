"""The forwards of MyCaffe's own types, against PyTorch's results for the formulas in MyCaffe's source.

A case gives a bottom as values or as the shape of seeded noise. Its weights are such noise, halved.
"""

import json

import numpy as np
import pytest

from compute.errors import ComputeError
from params.schema.declarations.state import Phase
from tests.compute.nets import assert_close, noise, run_one, top_of
from tests.shared import DATA

CASES = [json.loads(line) for line in (DATA / "mycaffe_forwards.jsonl").read_text().splitlines()]
HEADS = "embed: 8 heads: 2 block_size: 4"


def run_case(device, case, **options):
    bottoms = [
        noise(*bottom["noise"], seed=slot) if "noise" in bottom else bottom["values"]
        for slot, bottom in enumerate(case["bottoms"])
    ]
    weights = [noise(*shape, seed=100 + slot) / 2 for slot, shape in enumerate(case["weights"])]
    options |= {"tops": len(case["tops"]), "weights": weights, "dialect": "mycaffe"}
    return run_one(device, case["type"], case["settings"], *bottoms, **options)


@pytest.mark.parametrize("piece_steps", [2**27, 64], ids=["whole", "in pieces"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_tops_are_pytorchs(device, case, piece_steps, monkeypatch):
    monkeypatch.setattr("compute.cancellation.PIECE_STEPS", piece_steps)
    for top, wanted in zip(run_case(device, case).tops, case["tops"], strict=True):
        assert top.dtype == np.float32
        assert_close(device.to_host(top), np.reshape(wanted["values"], wanted["shape"]))


def test_a_block_drops_values_only_in_training(device):
    case = next(case for case in CASES if case["name"] == "block_gpt")
    trained, tested = (
        device.to_host(run_case(device, case, phase=phase).tops[0]) for phase in (Phase.TRAIN, Phase.TEST)
    )
    assert not np.allclose(trained, tested)


def test_the_clip_of_lstm_simple_moves_on_by_one_value_a_step(device):
    settings, rows = "lstm_simple_param { num_output: 3 batch_size: 2 }", noise(4, 5)
    weights = [noise(12, 5), noise(12, 3), noise(12)]

    def top(clip):
        return top_of(device, "LstmSimple", settings, rows, clip, weights=weights, dialect="mycaffe")

    assert_close(top([0, 0, 1, 1]), top([0, 0, 1, 0]))
    assert not np.allclose(top([0, 0, 1, 1])[2], top([0, 1, 1, 1])[2])


@pytest.mark.parametrize(
    ("kind", "settings", "shapes", "reason"),
    [
        (
            "TransformerBlock",
            f"transformer_block_param {{ {HEADS} }}",
            [(2, 4, 6)],
            "embed is 8, but must be 6",
        ),
        (
            "MultiheadAttention",
            f"multihead_attention_param {{ {HEADS} }}",
            [*[(2, 4, 8)] * 3, (2, 3)],
            "must hold 4 or 4×4 values",
        ),
        (
            "PositionalEncoder",
            "positional_encoder_param { embed: 8 block_size: 3 }",
            [(2, 4, 8)],
            "block_size",
        ),
        ("Gather", "gather_param { axis: 1 }", [(2, 5), (1,)], "one item or from a square"),
        ("UnPooling1", "unpooling_param { pool: AVE kernel_size: 2 }", [(1, 1, 2, 2)], "only MAX"),
    ],
)
def test_what_mycaffe_would_compute_on_stray_memory_is_refused(device, kind, settings, shapes, reason):
    with pytest.raises(ComputeError, match=reason):
        run_one(device, kind, settings, *map(np.zeros, shapes), dialect="mycaffe")


def mycaffe_top(device, kind, settings, *bottoms, **options):
    return top_of(device, kind, settings, *bottoms, dialect="mycaffe", **options)


def test_simple_accuracy_gives_a_tie_to_the_first_class(device):
    scores, labels = [[[1, 1, 0], [0, 2, 2], [0, 0, 1], [5, 0, 0]]], [[0, 2, 2, 7]]
    settings = "accuracy_param { axis: 2 enable_simple_accuracy: true ignore_labels: 7 }"
    assert_close(mycaffe_top(device, "Accuracy", settings, scores, labels), 2 / 3)


def test_decoded_accuracy_takes_the_nearest_class_and_the_first_label(device):
    distances, labels = [[1, 2], [3, 0], [0, 1]], [[0, 1], [1, 0], [1, 0]]
    assert_close(mycaffe_top(device, "AccuracyDecode", "", distances, labels), 2 / 3)


def test_quantile_accuracy_widens_its_band_by_each_range(device):
    quantiles, targets = [[[0, 1, 3], [0, 1, 3], [-3, -2, -1]]], [[2.5, -0.5, -9]]
    ranges = "quantile_accuracy_param { accuracy_range: 1 accuracy_range: 2 }"
    tops = run_one(device, "QuantileAccuracy", ranges, quantiles, targets, tops=2, dialect="mycaffe").tops
    assert_close([device.to_host(top) for top in tops], [[1 / 3], [2 / 3]])
    direction = (
        "quantile_accuracy_param { accuracy_range: 1 accuracy_type: DIRECTION direction_item_count: 2 }"
    )
    assert_close(mycaffe_top(device, "QuantileAccuracy", direction, quantiles, targets), [0.5])


def test_noise_stays_within_its_spread_and_comes_only_in_training(device):
    settings = "inner_product_param { num_output: 200 bias_term: false enable_noise: true }"
    blobs = [np.full((200, 1), 5), np.full((200, 1), 0.5)]
    tested, trained = (
        mycaffe_top(device, "InnerProduct", settings, [[1]], weights=blobs, phase=phase)
        for phase in (Phase.TEST, Phase.TRAIN)
    )
    assert (tested == 5).all()
    assert 4.5 <= trained.min() < 4.6 and 5.4 < trained.max() <= 5.5


def test_accuracy_ignores_only_the_first_listed_label(device):
    settings = 'accuracy_param { ignore_labels: "0,1" }'
    assert_close(mycaffe_top(device, "Accuracy", settings, [[0, 0, 1]] * 3, [0, 1, 2]), 0.5)


def test_accuracy_compares_a_column_of_labels_directly(device):
    assert_close(mycaffe_top(device, "Accuracy", "accuracy_param { axis: 0 }", [[3], [7]], [[3], [1]]), 0.5)


def test_decode_puts_an_ignored_class_out_of_reach(device):
    blobs = [np.float32([[0, 0], [1, 0], [0, 2]]), np.ones(3), np.ones(3)]
    top = mycaffe_top(device, "Decode", "decode_param { ignore_label: 1 }", [[1, 0]], weights=blobs)
    assert top.ravel().tolist() == [1, np.finfo(np.float32).max, 5]
    with pytest.raises(ComputeError, match="each stored centroid must hold 3 values"):
        mycaffe_top(device, "Decode", "", [[1, 0, 0]], weights=blobs)
