"""Layers that join, split, rearrange or combine blobs."""

from __future__ import annotations

from params.schema.dialect import FORKS, MYCAFFE
from params.schema.layer_type import NONE, Family, LayerType, MyCaffeForm, Preset

TYPES = (
    LayerType(
        "Concat",
        Family.SHAPE,
        "Joins its bottoms end to end along one axis, by default the channels. All other axes must match.",
        blocks=("concat_param",),
        bottoms=(1, None),
        v1="CONCAT",
        v0="concat",
        aliases=("cat", "concatenate"),
    ),
    LayerType(
        "Eltwise",
        Family.SHAPE,
        "Combines bottoms of the same shape value by value, as a sum, product or maximum. The sum makes a "
        "residual connection.",
        blocks=("eltwise_param",),
        bottoms=(2, None),
        v1="ELTWISE",
        starter="eltwise_param { operation: SUM }",
        weight_gain=0.2,  # or fifty residual sums would multiply the values by millions
        aliases=("add", "sum", "residual", "elementwise"),
        presets=(
            Preset("product", "eltwise_param { operation: PROD }", ("mul", "multiply")),
            Preset("maximum", "eltwise_param { operation: MAX }", ("maximum",)),
            Preset("difference", "eltwise_param { coeff: 1 coeff: -1 }", ("subtract",)),
        ),
    ),
    LayerType(
        "Flatten",
        Family.SHAPE,
        "Merges a run of axes into one, by default all but the batch. The values keep their order.",
        blocks=("flatten_param",),
        v1="FLATTEN",
        v0="flatten",
        keeps_values=True,
    ),
    LayerType(
        "Reshape",
        Family.SHAPE,
        "Gives the same values a new shape. A size of 0 copies the bottom's, and one size of −1 is worked "
        "out from the rest.",
        blocks=("reshape_param",),
        starter="reshape_param { shape { dim: 0 dim: -1 } }",
        keeps_values=True,
        aliases=("view",),
    ),
    LayerType(
        "Slice",
        Family.SHAPE,
        "Cuts the bottom along one axis into a part for each top: at the slice points, or else into equal "
        "parts.",
        blocks=("slice_param",),
        tops=(1, None),
        v1="SLICE",
        rereads_bottom=True,
        cannot_resize_in_place=True,
        aliases=("chunk",),
    ),
    LayerType(
        "Split",
        Family.SHAPE,
        "Hands the bottom to several tops and sums their gradients. It is seldom written, since the "
        "framework adds one wherever a blob has several readers.",
        tops=(1, None),
        v1="SPLIT",
        v0="split",
        keeps_values=True,
        copies_bottom=True,
    ),
    LayerType(
        "Permute",
        Family.SHAPE,
        "Puts the axes in a new order and moves the values to match. SSD uses it to bring the channels last.",
        blocks=("permute_param",),
        known_to=FORKS | MYCAFFE,
        starter="permute_param { order: 0 order: 2 order: 3 order: 1 }",
        aliases=("transpose",),
    ),
    LayerType(
        "Tile",
        Family.SHAPE,
        "Repeats the whole bottom a number of times along one axis.",
        blocks=("tile_param",),
        starter="tile_param { axis: 1 tiles: 2 }",
        aliases=("repeat",),
    ),
    LayerType(
        "Reduction",
        Family.SHAPE,
        "Collapses all axes from a given one on into a single value, such as their sum or mean.",
        blocks=("reduction_param",),
        starter="reduction_param { operation: MEAN axis: 1 }",
        aliases=("reduce",),
    ),
    LayerType(
        "ArgMax",
        Family.SHAPE,
        "Finds the indices of the largest values, in each item or along one axis. No gradient can pass "
        "through it.",
        blocks=("argmax_param",),
        v1="ARGMAX",
        starter="argmax_param { axis: 1 }",
        checks_bottom_once=True,
    ),
    LayerType(
        "ShuffleChannel",
        Family.SHAPE,
        "Interleaves groups of channels, so that ShuffleNet's next grouped convolution sees some of every "
        "group.",
        blocks=("shuffle_channel_param",),
        known_to=FORKS,
        starter="shuffle_channel_param { group: 2 }",
        aliases=("channel shuffle",),
    ),
    LayerType(
        "Axpy",
        Family.SHAPE,
        "Computes a · X + Y in one step, for squeeze-and-excitation nets. Bottoms: a, with one factor per "
        "item and channel, then X and Y.",
        bottoms=(3, 3),
        known_to=FORKS,
    ),
    LayerType(
        "BatchReindex",
        Family.SHAPE,
        "Picks, repeats or reorders the items of a batch. Bottoms: the data, and a list of indices into "
        "its first axis.",
        bottoms=(2, 2),
        mycaffe=MyCaffeForm(written="BatchReIndex"),
    ),
    LayerType(
        "Filter",
        Family.SHAPE,
        "Keeps only the items of a batch whose selector is not zero. The last bottom is the selector, and "
        "each of the others has a top.",
        bottoms=(2, None),
        tops=(1, None),
    ),
    LayerType(
        "Im2col",
        Family.SHAPE,
        "Lays out each window of the input along the channel axis: the first half of a convolution, "
        "without the weights.",
        blocks=("convolution_param",),
        mycaffe=MyCaffeForm(written="Im2Col"),
        v1="IM2COL",
        v0="im2col",
        starter="convolution_param { kernel_size: 3 pad: 1 }",
    ),
    LayerType(
        "Reverse",
        Family.SHAPE,
        "Reverses the order along an axis, as the backward half of a bidirectional LSTM needs.",
        blocks=("reverse_param",),
        known_to=FORKS,
        keeps_units=True,
    ),
    LayerType(
        "Flip",
        Family.SHAPE,
        "Mirrors each channel from left to right, from top to bottom, or both.",
        blocks=("flip_param",),
        known_to=FORKS,
        keeps_units=True,
        aliases=("mirror",),
    ),
    LayerType(
        "Transpose",
        Family.SHAPE,
        "Puts the axes in a new order, as NumPy's function of that name does. It cannot run in place.",
        blocks=("transpose_param",),
        known_to=FORKS | MYCAFFE,
        starter="transpose_param { dim: 0 dim: 2 dim: 3 dim: 1 }",
        keeps_units=True,
    ),
    LayerType(
        "Squeeze",
        Family.SHAPE,
        "Removes axes of size 1: the listed ones, or all of them if none is listed.",
        blocks=("squeeze_param",),
        known_to=MYCAFFE,
        keeps_values=True,
    ),
    LayerType(
        "Unsqueeze",
        Family.SHAPE,
        "Inserts axes of size 1 at the listed positions. The values keep their order.",
        blocks=("squeeze_param",),
        known_to=MYCAFFE,
        starter="squeeze_param { dim: 0 }",
        keeps_values=True,
    ),
    LayerType(
        "Gather",
        Family.SHAPE,
        "Picks slices along one axis, like the ONNX operator. Bottoms: the data and the indices.",
        blocks=("gather_param",),
        bottoms=(2, 2),
        known_to=MYCAFFE,
        keeps_units=True,
    ),
    LayerType(
        "Merge",
        Family.SHAPE,
        "Copies a run of steps from each of its two bottoms into one new sequence, such as the end of an "
        "encoder's output before a decoder's input.",
        blocks=("merge_param",),
        bottoms=(2, 2),
        known_to=MYCAFFE,
        starter="merge_param { copy_count: 1 copy_dim1: 1 dst_start_idx2: 1 copy_dim2: 1 }",
        keeps_units=True,
    ),
    LayerType(
        "Copy",
        Family.SHAPE,
        "Overwrites its second bottom with the first, which must hold as many values. It has no top.",
        bottoms=(2, 2),
        tops=NONE,
        known_to=MYCAFFE,
    ),
    LayerType(
        "Scalar",
        Family.SHAPE,
        "Multiplies every value by one constant, or adds it to them.",
        blocks=("scalar_param",),
        known_to=MYCAFFE,
        in_place=True,
        starter="scalar_param { operation: MUL value: 1 }",
    ),
    LayerType(
        "OneHot",
        Family.SHAPE,
        "Sorts each number into one of several equal ranges and gives a vector with a 1 for that range and "
        "zeros elsewhere.",
        blocks=("onehot_param",),
        known_to=MYCAFFE,
    ),
    LayerType(
        "Gram",
        Family.SHAPE,
        "Multiplies every channel with every other and sums over the pixels. Style transfer uses the "
        "resulting matrix as a measure of texture.",
        blocks=("gram_param",),
        known_to=MYCAFFE,
    ),
    LayerType(
        "ReshapeTemporal",
        Family.SHAPE,
        "Folds the time axis into the batch before layers that know nothing of time, or unfolds it after "
        "them. Bottoms: the series and an optional second blob, such as a static context to repeat for "
        "each step.",
        blocks=("reshape_temporal_param",),
        bottoms=(1, 2),
        tops=(1, 3),
        known_to=MYCAFFE,
    ),
)
