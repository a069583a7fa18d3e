"""Settings for each of stock Caffe's layer types: mostly fitting the bottom, now and then at an edge."""

from collections.abc import Callable
from math import prod
from random import Random
from typing import NamedTuple

Dims = tuple[int, ...]


class Recipe(NamedTuple):
    settings: str = ""
    more_bottoms: tuple[Dims, ...] = ()
    tops: int = 1
    learned: int = 0


class Dice(Random):
    def chance(self, odds: float) -> bool:
        return self.random() < odds

    def maybe(self, odds: float = 0.4, **choices: object) -> str:
        """Each key by chance, with its value or with one from its list."""
        return "".join(
            f" {key}: {self.choice(values) if isinstance(values, list) else values}"
            for key, values in choices.items()
            if self.chance(odds)
        )

    def sometimes(self, odds: float, text: str) -> str:
        """The text by chance, and otherwise an empty one."""
        return text if self.chance(odds) else ""

    def given(self, **choices: object) -> str:
        return self.maybe(0.98, **choices)

    def dims(self) -> Dims:
        rank = self.choices(range(7), (1, 2, 4, 4, 22, 3, 1))[0]
        return tuple(self.choice((1, 2, 3, 4, 6) if axis < 2 else (1, 2, 5, 7, 8, 9)) for axis in range(rank))

    def axis(self, dims: Dims) -> int:
        return self.randint(-len(dims) - self.chance(0.2), max(len(dims) - self.chance(0.8), 0))

    def filler(self, key: str, odds: float = 0.25) -> str:
        kinds = ("constant", "gaussian", "uniform", "xavier", "msra", "positive_unitball", "bilinear")
        odd = self.maybe(0.06, std=[0, -1, 0.1], sparse=[-2, 0, 1, 3, 50], min=[-1, 1, 2], max=[0, 2])
        return self.sometimes(odds, f' {key} {{ type: "{self.choice(kinds)}"{odd} }}')

    def weights(self) -> str:
        own = self.given(num_output=[1, 2, 3, 4, 6])
        return own + self.filler("weight_filler") + self.filler("bias_filler", 0.1)

    def window(self, lists: int) -> str:
        text = ""
        for key, values in (("kernel", [1, 1, 2, 3, 3, 6]), ("stride", [1, 2, 3]), ("pad", [0, 1, 1, 2])):
            odds_of_none = 0 if key == "kernel" else 20
            form = self.choices(("one", "pair", "list", "any", "none"), (20, 6, 2, 1, odds_of_none))
            one, pair = (
                {key.replace("kernel", "kernel_size"): values},
                {f"{key}_h": values, f"{key}_w": values},
            )
            text += {
                "one": self.given(**one),
                "pair": self.given(**pair),
                "list": "".join(self.given(**one) for _ in range(lists)),
                "any": self.maybe(0.6, **one, **pair),
                "none": "",
            }[form[0]]
        return text


def shape(dims: Dims, key: str = "shape") -> str:
    return f" {key} {{{''.join(f' dim: {size}' for size in dims)} }}"


def _without(dims: Dims, axis: int) -> Dims:
    return tuple(size for index, size in enumerate(dims) if index not in (axis, axis + len(dims)))


def _convolution(dice: Dice, dims: Dims) -> Recipe:
    odd = dice.maybe(
        0.12, group=[1, 2, 3], dilation=[0, 1, 2, 3], axis=dice.axis(dims), force_nd_im2col="true"
    )
    text = dice.weights() + dice.window(max(len(dims) - 2, 1)) + odd + dice.maybe(0.2, bias_term="false")
    more_bottoms = (dims,) if dice.chance(0.08) else ()
    return Recipe(f"convolution_param {{{text} }}", more_bottoms, 1 + len(more_bottoms), 2)


def _pooling(dice: Dice, dims: Dims) -> Recipe:
    whole = " global_pooling: true" + dice.maybe(0.1, kernel_size=2, pad=[0, 1], stride=[1, 2], pad_h=0)
    text = (whole if dice.chance(0.2) else dice.window(1)) + dice.maybe(
        pool=["MAX", "AVE", "AVE", "STOCHASTIC"]
    )
    return Recipe(f"pooling_param {{{text} }}", (), 2 if dice.chance(0.15) else 1)


def _broadcast(block: str) -> Callable[[Dice, Dims], Recipe]:
    def recipe(dice: Dice, dims: Dims) -> Recipe:
        axis = dice.choice((1, dice.axis(dims)))
        text = f" axis: {axis}" + dice.maybe(num_axes=[-2, -1, 0, 1, 2]) + dice.filler("filler")
        bias = dice.maybe(bias_term="true") + dice.filler("bias_filler")
        if block == "scale_param":
            text += bias
        operand = dims[axis:][: dice.randint(0, 3)]
        return Recipe(f"{block} {{{text} }}", (operand,) if dice.chance(0.4) else (), 1, 1)

    return recipe


def _labelled(block: str, matrix: bool = False) -> Callable[[Dice, Dims], Recipe]:
    def recipe(dice: Dice, dims: Dims) -> Recipe:
        axis = dice.choice((1, 1, dice.axis(dims)))
        top_k = dice.maybe(top_k=[0, 1, 2, 5])
        text = f"{block} {{ axis: {axis}{top_k if block == 'accuracy_param' else ''} }}"
        text += dice.sometimes(0.2, f" loss_param {{{dice.maybe(normalize='true', ignore_label=0)} }}")
        labels, classes = _without(dims, axis), dims[axis:][:1]
        bottoms = (labels, classes * 2) if matrix else (labels,)
        return Recipe(text, bottoms, dice.choice((0, 1, 1, 1, 1, 2)))

    return recipe


def _concat(dice: Dice, dims: Dims) -> Recipe:
    axis = dice.choice((1, dice.axis(dims)))
    other = tuple(2 if index in (axis, axis + len(dims)) else size for index, size in enumerate(dims))
    text = dice.choice((f" axis: {axis}", f" axis: {axis}", dice.maybe(axis=axis, concat_dim=abs(axis))))
    return Recipe(f"concat_param {{{text} }}", (other,) * dice.choice((0, 1, 1, 2)))


def _slice(dice: Dice, dims: Dims) -> Recipe:
    tops = dice.randint(1, 3)
    points = "".join(f" slice_point: {point}" for point in sorted(dice.sample(range(5), tops - 1)))
    text = dice.maybe(axis=dice.axis(dims)) + dice.maybe(0.1, slice_dim=[0, 1, 4])
    return Recipe(f"slice_param {{{text}{dice.sometimes(0.6, points)} }}", (), tops)


def _reshape(dice: Dice, dims: Dims) -> Recipe:
    wanted = [dice.choice((0, 0, 1, 2, *dims[:1])) for _ in range(dice.randint(0, 3))]
    wanted.insert(dice.randint(0, len(wanted)), dice.choice((-1, -1, -1, -2, 1, prod(dims))))
    text = shape(tuple(wanted)) + dice.maybe(0.3, axis=dice.axis(dims), num_axes=[-2, -1, 0, 1, 2])
    return Recipe(f"reshape_param {{{text} }}")


def _crop(dice: Dice, dims: Dims) -> Recipe:
    offsets = "".join(dice.given(offset=[0, 0, 1, 2]) for _ in range(dice.choice((0, 1, 1, 2, 3))))
    smaller = tuple(max(size - dice.randint(0, 3), 1) for size in dims)
    return Recipe(f"crop_param {{{dice.maybe(axis=dice.axis(dims))}{offsets} }}", (smaller,))


def _eltwise(dice: Dice, dims: Dims) -> Recipe:
    others = dice.randint(1, 2)
    coefficients = " coeff: 0.5" * dice.choice((0, 0, 0, others + 1, others + 1, 1))
    text = dice.maybe(operation=["SUM", "PROD", "MAX"]) + coefficients
    return Recipe(f"eltwise_param {{{text} }}", (dims,) * others)


def _recurrent(states: int) -> Callable[[Dice, Dims], Recipe]:
    def recipe(dice: Dice, dims: Dims) -> Recipe:
        exposed, streams = states if dice.chance(0.3) else 0, dims[1:2]
        text = " num_output: 3" + dice.filler("weight_filler")
        if exposed:
            text += " expose_hidden: true"
        static_dims = (*streams, 4)[: dice.choice((1, 2, 2, 2))]
        static = (static_dims,) if dice.chance(0.3) else ()
        bottoms = (dims[:2], *static, *((1, *streams, 3),) * exposed)
        return Recipe(f"recurrent_param {{{text} }}", bottoms, 1 + exposed, 3)

    return recipe


def _plain(block: str = "", learned: int = 0, **choices: object) -> Callable[[Dice, Dims], Recipe]:
    def recipe(dice: Dice, dims: Dims) -> Recipe:
        axes = {key: dice.axis(dims) for key in choices if key in ("axis", "end_axis")}
        return Recipe(f"{block} {{{dice.maybe(0.6, **choices | axes)} }}" if block else "", learned=learned)

    return recipe


_BASES = [-1, -2, 0, 1, 2, 0.5, "inf", "nan"]
RECIPES: dict[str, Callable[[Dice, Dims], Recipe]] = {
    **dict.fromkeys(("AbsVal", "BNLL", "Sigmoid", "TanH"), _plain()),
    **dict.fromkeys(("Convolution", "Deconvolution", "Im2col"), _convolution),
    **dict.fromkeys(("EuclideanLoss", "SigmoidCrossEntropyLoss"), lambda dice, dims: Recipe("", (dims,))),
    **dict.fromkeys(("HingeLoss", "MultinomialLogisticLoss"), lambda dice, dims: Recipe("", (dims[:1],))),
    "Accuracy": _labelled("accuracy_param"),
    "ArgMax": _plain("argmax_param", axis=0, top_k=[0, 1, 1, 2, 7], out_max_val="true"),
    "BatchNorm": _plain("batch_norm_param", 3, use_global_stats=["true", "false"]),
    "BatchReindex": lambda dice, dims: Recipe("", ((5,),)),
    "Bias": _broadcast("bias_param"),
    "Concat": _concat,
    "ContrastiveLoss": lambda dice, dims: Recipe("", (dims, dims[:1])),
    "Crop": _crop,
    "Dropout": _plain("dropout_param", dropout_ratio=[0, 0.5, 1, 1.5]),
    "ELU": _plain("elu_param", alpha=[-1, 0.5]),
    "Eltwise": _eltwise,
    "Embed": lambda dice, dims: Recipe(
        f"embed_param {{{dice.weights()}{dice.given(input_dim=5)} }}", learned=2
    ),
    "Exp": _plain("exp_param", base=_BASES, shift=1),
    "Filter": lambda dice, dims: Recipe("", (dims[:1] + (1,) * dice.randint(0, 3),)),
    "Flatten": _plain("flatten_param", axis=0, end_axis=0),
    "HDF5Output": lambda dice, dims: Recipe('hdf5_output_param { file_name: "out.h5" }', (dims[:1],), 0),
    "InfogainLoss": _labelled("infogain_loss_param", matrix=True),
    "InnerProduct": lambda dice, dims: Recipe(
        f"inner_product_param {{{dice.weights()}"
        f"{dice.maybe(0.3, axis=dice.axis(dims), transpose='true', bias_term='false')} }}",
        learned=2,
    ),
    "LRN": _plain("lrn_param", local_size=[0, 1, 2, 3, 3, 5, 17], norm_region="WITHIN_CHANNEL", k=[0, 2]),
    "LSTM": _recurrent(2),
    "LSTMUnit": lambda dice, dims: Recipe("", ((*dims[:2], 4 * prod(dims[2:])), dims[:2]), 2),
    "Log": _plain("log_param", base=_BASES, shift=1),
    "MVN": _plain("mvn_param", across_channels="true", normalize_variance="false"),
    "PReLU": lambda dice, dims: Recipe(
        f"prelu_param {{{dice.maybe(channel_shared='true')}{dice.filler('filler')} }}", learned=1
    ),
    "Pooling": _pooling,
    "Power": _plain("power_param", power=[0, 2, -0.5], scale=[0, 2]),
    "RNN": _recurrent(1),
    "ReLU": _plain("relu_param", negative_slope=0.1, engine=["DEFAULT", "CAFFE"]),
    "Reduction": _plain("reduction_param", axis=0, operation=["MEAN", "ASUM", "SUMSQ"]),
    "Reshape": _reshape,
    "SPP": lambda dice, dims: Recipe(
        f"spp_param {{{dice.given(pyramid_height=[1, 2, 2, 3, 4])}{dice.maybe(pool=['AVE', 'STOCHASTIC'])} }}"
    ),
    "Scale": _broadcast("scale_param"),
    "Silence": lambda dice, dims: Recipe("", (dims,) * dice.randint(0, 1), 0),
    "Slice": _slice,
    "Softmax": _plain("softmax_param", axis=0),
    "SoftmaxWithLoss": _labelled("softmax_param"),
    "Split": lambda dice, dims: Recipe("", (), dice.randint(1, 3)),
    "Threshold": _plain("threshold_param", threshold=0.5),
    "Tile": lambda dice, dims: Recipe(
        f"tile_param {{{dice.given(tiles=[1, 2, 3])}{dice.maybe(axis=dice.axis(dims))} }}"
    ),
}


def _loader(block: str, source: str, tops: tuple[int, ...], **choices: object) -> Callable[[Dice], Recipe]:
    def recipe(dice: Dice) -> Recipe:
        text = f"{block} {{ {source}{dice.given(batch_size=[1, 2, 3], **choices)} }}"
        transform = dice.given(crop_size=[4, 8, 8, 9]) + " mean_value: 9" * dice.choice((0, 0, 1, 3, 2))
        text += dice.sometimes(
            0.1 if block == "hdf5_data_param" else 0.9, f" transform_param {{{transform} }}"
        )
        return Recipe(text, tops=dice.choice(tops))

    return recipe


def _dummy(dice: Dice) -> Recipe:
    tops = dice.randint(1, 2)
    old = dice.given(num=[1, 2], channels=[1, 3], height=[5, 8], width=[5, 8])
    text = old if dice.chance(0.3) else "".join(shape(dice.dims()) for _ in range(dice.choice((1, tops, 2))))
    return Recipe(f"dummy_data_param {{{text}{dice.filler('data_filler', 0.5)} }}", tops=tops)


SOURCES: dict[str, Callable[[Dice], Recipe]] = {
    "Data": _loader("data_param", 'source: "images_lmdb" backend: LMDB', (1, 2)),
    "DummyData": _dummy,
    "HDF5Data": _loader("hdf5_data_param", 'source: "hdf5.txt"', (1, 2)),
    "ImageData": _loader(
        "image_data_param",
        'source: "images.txt"',
        (2,),
        new_height=[8, 9],
        new_width=9,
        is_color=["true", "f"],
    ),
    "MemoryData": _loader("memory_data_param", "", (2,), channels=[1, 3], height=[8, 9], width=9),
    "Parameter": lambda dice: Recipe(f"parameter_param {{{shape(dice.dims())} }}", learned=1),
    "WindowData": _loader("window_data_param", 'source: "windows.txt"', (2,)),
}
