"""Layers that measure how well a net does, without training it."""

from params.schema.dialect import FORKS, MYCAFFE
from params.schema.layer_type import Family, LayerType, MyCaffeForm

TYPES = (
    LayerType(
        "Accuracy",
        Family.METRIC,
        "The share of items whose right class is among the top_k scores; a second top gives it per class. "
        "Bottoms: scores and class indices.",
        blocks=("accuracy_param",),
        bottoms=(2, 2),
        tops=(1, 2),
        v1="ACCURACY",
        v0="accuracy",
        sole_name="accuracy",
        is_metric=True,
        rereads_bottom=True,
    ),
    LayerType(
        "DetectionEvaluate",
        Family.METRIC,
        "Marks each detection as right or wrong, from which the solver works out mean average precision. "
        "Bottoms: DetectionOutput's top and the true boxes.",
        blocks=("detection_evaluate_param",),
        bottoms=(2, 2),
        known_to=FORKS | MYCAFFE,
        mycaffe=MyCaffeForm(accepted=("detectionevaluate", "detection_evaluate")),
        starter="detection_evaluate_param { num_classes: 21 }",
        is_metric=True,
    ),
    LayerType(
        "AccuracyDecode",
        Family.METRIC,
        "The share of items for which the nearest class is the right one. Bottoms: a Decode layer's "
        "distances and the labels.",
        blocks=("accuracy_param",),
        bottoms=(2, 2),
        known_to=MYCAFFE,
        mycaffe=MyCaffeForm(accepted=("accuracydecode", "accuracy_decode")),
        is_metric=True,
    ),
    LayerType(
        "AccuracyEncoding",
        Family.METRIC,
        "Keeps a running centroid for each class and counts the embeddings that lie nearest to their own. "
        "Bottoms: embeddings and pairs of labels.",
        blocks=("accuracy_param", "decode_param"),
        bottoms=(2, 2),
        known_to=MYCAFFE,
        mycaffe=MyCaffeForm(accepted=("accuracyencoding", "accuracy_encoding")),
        is_metric=True,
        has_weights=True,
        loads_any_size=True,
    ),
    LayerType(
        "AccuracyMape",
        Family.METRIC,
        "Scores a regression by its percentage error, or by whether prediction and target fall in the same "
        "range. Bottoms: predictions and targets.",
        blocks=("accuracy_mape_param", "accuracy_param", "z_score_param"),
        bottoms=(2, 2),
        tops=(1, 2),
        known_to=MYCAFFE,
        mycaffe=MyCaffeForm(accepted=("accuracymape", "accuracy_mape")),
        is_metric=True,
    ),
    LayerType(
        "PairwiseAccuracy",
        Family.METRIC,
        "How often two items are ranked in their true order. Bottoms: predictions and targets.",
        bottoms=(2, 2),
        known_to=MYCAFFE,
        mycaffe=MyCaffeForm(accepted=("pairwise_accuracy", "pairwiseaccuracy")),
        is_metric=True,
    ),
    LayerType(
        "QuantileAccuracy",
        Family.METRIC,
        "The share of forecasts that come within a tolerance of the target, with one top per tolerance. "
        "Bottoms: the predicted quantiles and the targets.",
        blocks=("quantile_accuracy_param",),
        bottoms=(2, 2),
        tops=(1, None),
        known_to=MYCAFFE,
        mycaffe=MyCaffeForm(accepted=("quantileaccuracy", "quantile_accuracy")),
        starter="quantile_accuracy_param { accuracy_range: 0.1 }",
        is_metric=True,
    ),
    LayerType(
        "SharpeAccuracy",
        Family.METRIC,
        "Reports a trading strategy's Sharpe ratio or its returns. Bottoms: positions, true returns, and "
        "optionally times and item ids.",
        blocks=("sharpe_accuracy_param",),
        bottoms=(2, 4),
        known_to=MYCAFFE,
        mycaffe=MyCaffeForm(accepted=("sharpeaccuracy", "sharpe_accuracy")),
        is_metric=True,
    ),
)
