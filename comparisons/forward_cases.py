"""Nets on which to hold Netwright against its peers."""

from collections.abc import Iterator

import numpy as np

from comparisons.peers import Case
from comparisons.random_layers import RECIPES, Dice, Dims, shape
from compute.arrays import HostArray
from compute.engine.dependencies import needed_inputs
from compute.inputs.test_tensors import needs_valid_values, valid_values_tensor
from params.net.shapes import known
from params.net.snapshot import Snapshot
from params.schema.dialect import Dialect
from params.schema.findings import Severity

_LEFT_OUT = ("HDF5Output", "Silence")  # they give no top
_NORMALIZATIONS = ["FULL", "VALID", "BATCH_SIZE", "NONE"]


def one_layer(
    kind: str, settings: str, *bottoms: Dims, tops: int = 1, dialect: Dialect | None = None
) -> Snapshot:
    text = "".join(f'input: "in{slot}"{shape(dims, "input_shape")}\n' for slot, dims in enumerate(bottoms))
    ports = [f'bottom: "in{slot}"' for slot in range(len(bottoms))] + [
        f'top: "out{slot}"' for slot in range(tops)
    ]
    return Snapshot.parse(
        f'{text}layer {{ name: "it" type: "{kind}" {" ".join(ports)} {settings} }}\n', dialect
    )


def with_inputs(snapshot: Snapshot, seed: int = 0) -> Case:
    """Noise, but valid values where the last layer takes labels, indices or regions."""
    random, last = np.random.default_rng(seed), snapshot.layers[-1]
    shapes = {needed.blob: known(needed.shape) or () for needed in needed_inputs(snapshot)}
    inputs: dict[str, HostArray] = {
        name: random.standard_normal(dims, np.float32) for name, dims in shapes.items()
    }
    for slot, name in enumerate(last.bottoms):
        if name in inputs and needs_valid_values(last, slot):
            inputs[name] = valid_values_tensor(last, slot, [shapes[bottom] for bottom in last.bottoms], seed)
    return Case.seeded(snapshot, inputs, seed)


def random_layers(count: int, seed: int) -> Iterator[Snapshot]:
    """Nets of one layer in which Netwright finds no error, each type in turn."""
    dice, kinds = Dice(seed), [kind for kind in RECIPES if kind not in _LEFT_OUT]
    for number in range(count):
        kind = kinds[number % len(kinds)]
        while True:
            dims = (1, 2, 3) if kind == "LSTMUnit" else dice.dims()
            recipe = RECIPES[kind](dice, dims)
            settings = recipe.settings
            if kind.endswith("Loss") and "loss_param {" not in settings.replace("_loss_param", ""):
                settings += (
                    f" loss_param {{{dice.maybe(0.6, ignore_label=[0, 1], normalization=_NORMALIZATIONS)} }}"
                )
            net = one_layer(
                kind, settings, dims, *recipe.more_bottoms, tops=recipe.tops or 1, dialect=Dialect.CAFFE
            )
            if "STOCHASTIC" not in settings and not any(p.severity is Severity.ERROR for p in net.problems):
                yield net
                break


def fork_layers() -> Iterator[Snapshot]:
    """Those that OpenCV 4 has too, but for Axpy: OpenCV scales its third bottom, not its second."""
    image = (2, 6, 7, 9)
    for across in ("true", "false"):
        yield one_layer(
            "Normalize", f"norm_param {{ across_spatial: {across} channel_shared: {across} }}", image
        )
    yield one_layer("Permute", "permute_param { order: 0 order: 2 order: 3 order: 1 }", image)
    yield one_layer("ShuffleChannel", "shuffle_channel_param { group: 3 }", image)
    yield one_layer("ReLU6", "", image)
    yield one_layer("Interp", "interp_param { zoom_factor: 3 }", image)
    yield one_layer("Interp", "interp_param { height: 5 width: 20 }", image)
    depthwise = "convolution_param { num_output: 6 group: 6 kernel_size: 3 stride: 2 pad: 1 }"
    yield one_layer("ConvolutionDepthwise", depthwise, image)
    regions = "roi_pooling_param { pooled_h: 3 pooled_w: 2 spatial_scale: 0.5 }"
    yield one_layer("ROIPooling", regions, (1, 6, 17, 19), (8, 5))
    for boxes in (
        "min_size: 30 max_size: 60 aspect_ratio: 2 aspect_ratio: 3 flip: true clip: true variance: 0.1",
        "min_size: 20 aspect_ratio: 2 flip: false clip: false step: 8 offset: 0.25" + " variance: 0.2" * 4,
    ):
        yield one_layer("PriorBox", f"prior_box_param {{ {boxes} }}", (1, 6, 7, 9), (1, 3, 70, 100))
