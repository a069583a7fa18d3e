"""Layers that bring values to a common scale."""

from params.schema.dialect import FORKS, MYCAFFE
from params.schema.layer_type import Family, LayerType, MyCaffeForm

TYPES = (
    LayerType(
        "BatchNorm",
        Family.NORMALIZATION,
        "Gives each channel zero mean and unit variance, by the batch's statistics in training and by "
        "stored ones in testing. In Caffe a Scale layer must follow to learn a scale and shift.",
        blocks=("batch_norm_param",),
        in_place=True,
        name_stem="bn",
        has_weights=True,
        holds_statistics=True,
        weight_names=(("Means", "Variances", "Scale factor"),),
        weight_gain=None,
        aliases=("bn", "batch normalization", "batch normalisation"),
        keeps_zero=True,
        normalizes=True,
    ),
    LayerType(
        "Scale",
        Family.NORMALIZATION,
        "Multiplies by a learned factor, by default one per channel, and can add a learned bias. A second "
        "bottom takes the place of the learned factor.",
        blocks=("scale_param",),
        bottoms=(1, 2),
        in_place=True,
        starter="scale_param { bias_term: true }",
        has_weights=True,
        weight_gain=None,
        aliases=("affine",),
        backward_reads_bottom=True,
        normalizes=True,
    ),
    LayerType(
        "Bias",
        Family.NORMALIZATION,
        "Adds a learned offset, by default one per channel. A second bottom takes the place of the learned "
        "offset.",
        blocks=("bias_param",),
        bottoms=(1, 2),
        in_place=True,
        has_weights=True,
        weight_gain=None,
        normalizes=True,
    ),
    LayerType(
        "LRN",
        Family.NORMALIZATION,
        "Local response normalisation, as in AlexNet: damps each value by the squares of its neighbours in "
        "nearby channels or at nearby pixels.",
        blocks=("lrn_param",),
        v1="LRN",
        v0="lrn",
        starter="lrn_param { local_size: 5 alpha: 0.0001 beta: 0.75 k: 1 }",
        name_stem="norm",
        keeps_units=True,
        aliases=("local response norm", "local response normalization"),
        backward_reads_bottom=True,
        backward_reads_top=True,
        keeps_zero=True,
        normalizes=True,
    ),
    LayerType(
        "MVN",
        Family.NORMALIZATION,
        "Gives each channel of each item zero mean and, optionally, unit variance. It stores and learns "
        "nothing.",
        blocks=("mvn_param",),
        v1="MVN",
        aliases=("instance norm", "instance normalization"),
        backward_reads_top=True,
        keeps_zero=True,
        normalizes=True,
    ),
    LayerType(
        "Normalize",
        Family.NORMALIZATION,
        "SSD's L2 normalisation: scales each item, or each pixel's channels, to unit length and multiplies "
        "by a learned factor.",
        blocks=("norm_param",),
        known_to=FORKS | MYCAFFE,
        mycaffe=MyCaffeForm(written="Normalization2", accepted=("normalize", "normalization2")),
        starter=(
            "norm_param { across_spatial: false channel_shared: false scale_filler { "
            'type: "constant" value: 20 } }'
        ),
        has_weights=True,
        aliases=("l2 norm",),
        backward_reads_bottom=True,
        backward_reads_top=True,
        keeps_zero=True,
        normalizes=True,
    ),
    LayerType(
        "BN",
        Family.NORMALIZATION,
        "The batch normalisation of SegNet and of PSPNet, with its scale and shift built in. PSPNet's form "
        "also stores a mean and a variance for each channel.",
        blocks=("bn_param",),
        known_to=FORKS,
        in_place=True,
        starter='bn_param { scale_filler { type: "constant" value: 1 } }',
        has_weights=True,
        weight_names=(("Scales", "Shifts"), ("Scales", "Shifts", "Means", "Variances")),
        weight_gain=None,
        normalizes=True,
    ),
    LayerType(
        "L2Norm",
        Family.NORMALIZATION,
        "Divides each item by its Euclidean length, as face embeddings need. It learns nothing.",
        known_to=FORKS,
        fork_spellings=("L2Normalize", "L2Normalization", "Normalization"),
        normalizes=True,
    ),
    LayerType(
        "LayerNorm",
        Family.NORMALIZATION,
        "Gives each item's feature vector zero mean and unit variance, whatever the rest of the batch holds.",
        blocks=("layer_norm_param",),
        known_to=MYCAFFE,
        tolerates_in_place=True,
        aliases=("layer normalization",),
        normalizes=True,
    ),
    LayerType(
        "RMSNorm",
        Family.NORMALIZATION,
        "Divides each feature vector by its root mean square, without centring it, and can multiply by "
        "learned weights. Llama models use it.",
        blocks=("rms_norm_param",),
        known_to=MYCAFFE,
        has_weights=True,
        normalizes=True,
    ),
    LayerType(
        "Normalization1",
        Family.NORMALIZATION,
        "Scales each item of the batch to an L2 length of 1, as embeddings often need.",
        blocks=("normalization_param",),
        known_to=MYCAFFE,
        normalizes=True,
    ),
    LayerType(
        "GlobResNet",
        Family.NORMALIZATION,
        "Global response normalisation: scales the channels at each pixel to an L2 length of 1. MyCaffe "
        "saves the type as GlobResNorm, which it cannot read back.",
        known_to=MYCAFFE,
        mycaffe=MyCaffeForm(written="GlobResNorm"),
        normalizes=True,
    ),
    LayerType(
        "RevIN",
        Family.NORMALIZATION,
        "Meant to remove a series' own mean and spread and to restore them later. It is unfinished: "
        "MyCaffe fails on the first pass.",
        blocks=("revin_param",),
        known_to=MYCAFFE,
        has_weights=True,
    ),
    LayerType(
        "ZScore",
        Family.NORMALIZATION,
        "Subtracts a mean and divides by a standard deviation, both looked up in a data source of "
        "MyCaffe's database.",
        blocks=("z_score_param",),
        known_to=MYCAFFE,
        mycaffe=MyCaffeForm(accepted=("z_score", "zscore")),
        tolerates_in_place=True,
        normalizes=True,
    ),
    LayerType(
        "DataNormalizer",
        Family.NORMALIZATION,
        "Meant to centre and rescale data and, as an optional second bottom, labels. MyCaffe never reads "
        "data_normalizer_param from text, so a file cannot choose the steps.",
        bottoms=(1, 2),
        tops=(1, 2),
        known_to=MYCAFFE,
        mycaffe=MyCaffeForm(accepted=("datanormalizer", "data_normalizer")),
    ),
)
