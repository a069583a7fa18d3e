"""What Caffe's recorded cases leave out: training, later layers, and MyCaffe's differences."""

import math

import numpy as np
import pytest

import compute.layers.convolution
import params.net.rules.mycaffe  # noqa: F401 (registers the rules)
from compute.errors import ComputeError
from compute.forward_context import FORWARDS
from params.net.shape_context import SHAPE_RULES
from params.schema.catalog import LAYER_TYPES
from params.schema.declarations.state import Phase
from params.schema.dialect import Dialect
from params.schema.layer_type import Family
from tests.compute.nets import assert_close, noise, run_one, top_of

MYCAFFE = {"dialect": Dialect.MYCAFFE}
X = np.float32([[-50, -2, -0.5, 0, 0.3, 1.5, 7, 90]])
ERF = np.vectorize(math.erf)
SOFTPLUS = np.logaddexp(0, X)


def test_every_type_of_caffes_that_computes_has_a_forward_and_every_forward_a_shape_rule():
    stock = {
        kind.name for kind in LAYER_TYPES if Dialect.CAFFE in kind.known_to and kind.family is not Family.DATA
    }
    assert stock - set(FORWARDS) == {"Python"}
    assert set(FORWARDS) <= set(SHAPE_RULES)


@pytest.mark.parametrize(
    ("kind", "settings", "wanted"),
    [
        ("Swish", "swish_param { beta: 0.5 }", X / (1 + np.exp(-X / 2))),
        ("Clip", "clip_param { min: -1 max: 2 }", X.clip(-1, 2)),
        ("Clip", "clip_param { min: 3 max: 2 }", np.full_like(X, 3)),
        ("ReLU6", "", X.clip(0, 6)),
        ("Power", "power_param { power: 0 scale: 0 }", np.ones_like(X)),
        ("Dropout", "dropout_param { scale_train: false dropout_ratio: 0.25 }", X * 0.75),
    ],
)
def test_a_layer_of_one_bottom(device, kind, settings, wanted):
    assert_close(top_of(device, kind, settings, X), wanted)


@pytest.mark.parametrize(
    ("kind", "settings", "wanted"),
    [
        ("GELU", "", X / 2 * (1 + ERF(X / 2**0.5))),
        (
            "GELU",
            "gelu_param { enable_bert_version: true }",
            X / 2 * (1 + np.tanh(0.7978846 * (X + 0.044715 * X**3))),
        ),
        ("SiLU", "", X / (1 + np.exp(-X))),
        ("SoftPlus", "", SOFTPLUS),
        ("Mish", "", X * np.tanh(SOFTPLUS)),
        ("Serf", "", X * ERF(SOFTPLUS)),
        ("LeCun", "", 1.7159 * np.tanh(X / 1.5)),
        ("Scalar", "scalar_param { operation: ADD value: 2 }", X + 2),
        ("GSL", "", X),
        ("Softmax", "softmax_param { algorithm: LOG }", X - np.logaddexp.reduce(X, 1)),
        ("Reduction", "reduction_param { operation: MIN axis: 1 coeff: 2 }", [-100]),
        ("Reduction", "reduction_param { operation: MAX }", 90),
        ("ArgMax", "argmax_param { operation: MIN top_k: 2 axis: 1 }", [[0, 1]]),
    ],
)
def test_a_layer_of_one_bottom_in_mycaffe(device, kind, settings, wanted):
    assert_close(top_of(device, kind, settings, X, **MYCAFFE), wanted)


def test_a_blob_without_axes(device):
    assert_close(top_of(device, "Sigmoid", "", 0), 0.5)
    assert_close(top_of(device, "Eltwise", "", 2, 3), 5)


A, B = noise(2, 3, 2), noise(2, 3, 2, seed=1)


@pytest.mark.parametrize(
    ("settings", "bottoms", "wanted"),
    [
        ("operation: SUB coeff: 2 coeff: 3", (A, B), 2 * A - 3 * B),
        ("operation: DIV", (A, B), A / B),
        ("operation: MIN", (A, B), np.minimum(A, B)),
        ("operation: PROD", (A, [4]), 4 * A),
        ("allow_single_batch_input: true", (A, B[:1]), A + B[:1]),
        ("coeff_blob: true", (A, B, [[1, 2], [0, 3]]), np.stack([A[0], 2 * A[1] + 3 * B[1]])),
    ],
)
def test_mycaffes_eltwise(device, settings, bottoms, wanted):
    assert_close(top_of(device, "Eltwise", f"eltwise_param {{ {settings} }}", *bottoms, **MYCAFFE), wanted)


def test_mycaffes_batch_norm_scales_and_shifts(device):
    weights = [[1, 2, 3], [4, 4, 4], [1, 1, 1], [2, 2, 6], [0, 0, 1]]
    top = top_of(
        device,
        "BatchNorm",
        "batch_norm_param { scale_bias: true eps: 0 }",
        [[3, 2, 5]],
        weights=weights,
        **MYCAFFE,
    )
    assert_close(top, [[2, 0, 7]])


def test_mycaffes_batch_norm_divides_by_the_first_count(device):
    weights = [[2, 4, 6], [8, 8, 8], [2, 0, 0]]
    settings = "batch_norm_param { engine: CAFFE eps: 0 }"
    assert_close(top_of(device, "BatchNorm", settings, [[3, 2, 5]], weights=weights, **MYCAFFE), [[1, 0, 1]])


@pytest.mark.parametrize(("engine", "wanted"), [("CAFFE", 1), ("DEFAULT", 2)])
def test_mycaffes_batch_norm_caps_eps_on_cudnn(device, engine, wanted):
    settings = f"batch_norm_param {{ engine: {engine} eps: 300 }}"
    assert_close(
        top_of(device, "BatchNorm", settings, [[20]], weights=[[0], [100], [1]], **MYCAFFE), [[wanted]]
    )


def test_mycaffes_inner_product_pads_its_top(device):
    settings = "inner_product_param { num_output: 1 min_top_axes: 4 }"
    assert_close(top_of(device, "InnerProduct", settings, [[1, 2]], weights=[[[3, 4]], [1]]), [[[[12]]]])


def test_mycaffes_mvn_takes_fewer_axes_and_a_top_that_is_not_computed_is_named(device):
    assert_close(top_of(device, "MVN", "mvn_param { across_channels: true }", [[1, 3]], **MYCAFFE), [[-1, 1]])
    with pytest.raises(ComputeError, match="does not compute its top out1"):
        run_one(device, "SigmoidCrossEntropyLoss", "loss_weight: 1 loss_weight: 0", X, X, tops=2, **MYCAFFE)


def test_lrn_takes_its_dialects_defaults(device):
    tensor = np.full((1, 1, 1, 1), 10)
    assert_close(top_of(device, "LRN", "", tensor), tensor * (1 + 100 / 5) ** -0.75)
    assert_close(top_of(device, "LRN", "", tensor, **MYCAFFE), tensor * (2 + 0.01 / 5) ** -0.75)


def test_debug_passes_its_data_through(device):
    assert_close(top_of(device, "Debug", "", A, [0, 1], **MYCAFFE), A)


def test_filter_keeps_the_chosen_items(device):
    assert_close(top_of(device, "Filter", "", A, [0, 0.5]), A[1:])
    assert top_of(device, "Filter", "", A, [0, 0]).shape == (0, 3, 2)


def test_batch_norm_measures_the_batch_in_training_or_when_its_own_phase_says_so(device):
    for settings, phase in (("", Phase.TRAIN), ("phase: TRAIN", Phase.TEST)):
        top = top_of(device, "BatchNorm", settings, noise(4, 3, 5) * 9 + 7, phase=phase)
        assert_close(top.mean((0, 2)), [0, 0, 0])
        assert_close(top.std((0, 2)), [1, 1, 1])


def test_dropout_in_training_is_seeded_and_keeps_the_mean(device):
    def dropped(seed):
        settings = "dropout_param { dropout_ratio: 0.75 }"
        return top_of(device, "Dropout", settings, np.ones((100, 100)), phase=Phase.TRAIN, seed=seed)

    assert set(dropped(1).ravel()) == {0, 4}
    assert dropped(1).mean() == pytest.approx(1, abs=0.06)
    assert np.array_equal(dropped(1), dropped(1))
    assert not np.array_equal(dropped(1), dropped(2))


STOCHASTIC = "pooling_param { pool: STOCHASTIC kernel_size: 2 stride: 2 }"


def test_stochastic_pooling_weights_each_value_by_itself_in_testing(device):
    tensor = [[[[1, 3, 0, 0, -1, 0], [0, 4, 0, 0, 0, 0]]]]
    assert_close(top_of(device, "Pooling", STOCHASTIC, tensor), [[[[26 / 8, 0, 0]]]])


def test_stochastic_pooling_draws_in_proportion_in_training(device):
    def drawn(seed):
        return top_of(
            device,
            "Pooling",
            STOCHASTIC,
            np.tile([[1, 3], [0, 4]], (1, 1, 30, 30)),
            phase=Phase.TRAIN,
            seed=seed,
        )

    first = drawn(1)
    assert [(first == value).mean() for value in (0, 1, 3, 4)] == pytest.approx(
        [0, 1 / 8, 3 / 8, 1 / 2], abs=0.05
    )
    assert np.array_equal(first, drawn(1))
    assert not np.array_equal(first, drawn(2))


@pytest.mark.parametrize("kind", ["Convolution", "Deconvolution"])
@pytest.mark.parametrize("piece", [1, 700, 4000])
def test_a_convolution_in_pieces_is_the_same(device, monkeypatch, kind, piece):
    settings = "convolution_param { num_output: 4 group: 2 kernel_size: 3 stride: 2 pad: 1 dilation: 2 }"
    whole = top_of(device, kind, settings, noise(5, 4, 11, 9))
    monkeypatch.setattr(compute.layers.convolution, "_PIECE_VALUES", piece)
    assert_close(top_of(device, kind, settings, noise(5, 4, 11, 9)), whole)


@pytest.mark.parametrize(
    ("settings", "divisor"),
    [
        ("", 2),
        ("normalization: FULL", 6),
        ("normalization: VALID", 5),
        ("normalization: NONE", 1),
        ("normalize: true", 5),
    ],
)
def test_sigmoid_cross_entropy_is_divided_as_told(device, settings, divisor):
    settings = f"loss_param {{ ignore_label: 9 {settings} }}"
    top = top_of(device, "SigmoidCrossEntropyLoss", settings, np.zeros((2, 3)), [[0, 1, 9], [1, 1, 0]])
    assert_close(top, 5 * math.log(2) / divisor)


def test_a_loss_and_an_accuracy_of_nothing_are_zero(device):
    assert top_of(device, "SoftmaxWithLoss", "loss_param { ignore_label: 9 }", noise(2, 3), [9, 9]) == 0
    assert top_of(device, "Accuracy", "accuracy_param { ignore_label: 9 }", noise(2, 3), [9, 9]) == 0


def test_dummy_data_and_parameter_need_no_input(device):
    fillers = 'data_filler { value: 3 } data_filler { type: "uniform" min: 5 max: 6 }'
    settings = f"dummy_data_param {{ shape {{ dim: 2 }} {fillers} }}"
    constant, uniform = map(device.to_host, run_one(device, "DummyData", settings, tops=2).tops)
    assert constant.tolist() == [3, 3]
    assert ((uniform >= 5) & (uniform < 6)).all()
    assert_close(
        top_of(device, "Parameter", "parameter_param { shape { dim: 2 } }", weights=[[7, 8]]), [7, 8]
    )


@pytest.mark.parametrize(
    ("kind", "settings", "bottoms", "reason"),
    [
        ("SoftmaxWithLoss", "", (noise(2, 3), [0, 3]), "each label must be from 0 to 2, but one is 3"),
        ("Embed", "embed_param { num_output: 2 input_dim: 4 }", ([1, np.nan],), "but one is nan"),
        ("BatchReindex", "", (A, [-1]), "each batch index must be from 0 to 1"),
        ("InfogainLoss", 'infogain_loss_param { source: "h" }', (noise(2, 3), [0, 1]), "third bottom"),
        (
            "Accuracy",
            "accuracy_param { enable_simple_accuracy: true enable_last_element_only: true }",
            (noise(2, 3), [0, 1]),
            "enable_last_element_only",
        ),
        (
            "InnerProduct",
            "inner_product_param { num_output: 1 } weight_adapter { enabled: true }",
            (X,),
            "weight_adapter",
        ),
        ("RevIN", "", (X,), "does not compute layers of type RevIN"),
    ],
)
def test_what_cannot_be_computed_is_refused_by_name(device, kind, settings, bottoms, reason):
    with pytest.raises(ComputeError, match=f"Layer it cannot run: .*{reason}"):
        run_one(device, kind, settings, *bottoms)


@pytest.mark.parametrize("piece_values", [1, 10**6])
def test_a_deconvolution_with_a_dilation_of_0_puts_every_tap_on_one_cell(device, monkeypatch, piece_values):
    monkeypatch.setattr(compute.layers.convolution, "_PIECE_VALUES", piece_values)
    settings = "convolution_param { num_output: 1 kernel_size: 3 dilation: 0 bias_term: false }"
    bottom, filters = noise(1, 1, 2, 2), noise(1, 1, 3, 3, seed=1)
    assert_close(top_of(device, "Deconvolution", settings, bottom, weights=[filters]), bottom * filters.sum())


def test_nvidias_batch_norm_holds_averages_whatever_its_third_blob(device):
    settings, blobs = "batch_norm_param { scale_bias: true eps: 0 }", [[1], [4], [5], [3], [10]]
    top = top_of(device, "BatchNorm", settings, [[[[7]]]], weights=blobs, dialect=Dialect.FORKS)
    assert_close(top, [[[[(7 - 1) / 2 * 3 + 10]]]])
