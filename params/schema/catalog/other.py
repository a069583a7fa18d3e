"""Layers that fit no other module."""

from params.schema.dialect import CAFFE, MYCAFFE
from params.schema.layer_type import ANY, NONE, Family, LayerType

TYPES = (
    LayerType(
        "Python",
        Family.OTHER,
        "Runs a Python class, which alone decides what the bottoms and tops are. Caffe must be built with "
        "support for Python layers.",
        blocks=("python_param",),
        bottoms=ANY,
        tops=ANY,
        known_to=CAFFE,
        starter='python_param { module: "my_layers" layer: "MyLayer" }',
        runs_user_code=True,
        tolerates_in_place=True,
    ),
    LayerType(
        "Silence",
        Family.OTHER,
        "Discards blobs that nothing else reads, so that they do not count as outputs and fill the log.",
        bottoms=(1, None),
        tops=NONE,
        v1="SILENCE",
        discards_bottoms=True,
    ),
    LayerType(
        "Debug",
        Family.OTHER,
        "Passes the data on unchanged and keeps copies of recent batches for outside viewers. Bottoms: "
        "data, labels and an optional third that is not stored.",
        blocks=("debug_param",),
        bottoms=(2, 3),
        known_to=MYCAFFE,
        in_place=True,
        records_bottoms=True,
        keeps_history=True,
        tolerates_in_place=True,
    ),
    LayerType(
        "Decode",
        Family.OTHER,
        "Turns an embedding into its distance from each class, the smallest being the prediction. Bottoms: "
        "embeddings and, except in the RUN phase, labels.",
        blocks=("decode_param",),
        bottoms=(1, 2),
        tops=(1, 2),
        known_to=MYCAFFE,
        has_weights=True,
        loads_any_size=True,
        gives_distances=True,
        label_bottom_only_in_training=True,
        new_bottoms=2,
        takes_label=True,
    ),
    LayerType(
        "Knn",
        Family.OTHER,
        "Stores embeddings in training, and afterwards scores each class by the distance to its nearest "
        "stored ones. Bottoms: embeddings and, except in the RUN phase, labels.",
        blocks=("knn_param",),
        bottoms=(1, 2),
        tops=(1, None),
        known_to=MYCAFFE,
        has_weights=True,
        new_bottoms=2,
        takes_label=True,
    ),
    LayerType(
        "GSL",
        Family.OTHER,
        "Passes data on unchanged but reverses and scales the gradient, ever more strongly as training "
        "goes on. Adversarial domain adaptation uses it.",
        blocks=("gradient_scale_param",),
        known_to=MYCAFFE,
        tolerates_in_place=True,
    ),
    LayerType(
        "LabelMapping",
        Family.OTHER,
        "Replaces labels by others, for example to merge classes. A Data layer can now do the same itself.",
        blocks=("labelmapping_param",),
        known_to=MYCAFFE,
        tolerates_in_place=True,
    ),
    LayerType(
        "Event",
        Family.OTHER,
        "Calls the host program on every pass, forward or backward, so that its code can stand in for a "
        "layer.",
        bottoms=ANY,
        tops=ANY,
        known_to=MYCAFFE,
        tolerates_in_place=True,
    ),
)
