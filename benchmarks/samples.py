"""The files that features are timed on: a generated residual net of some size, and its variations."""

from functools import cached_property
from pathlib import Path

import numpy as np

from benchmarks.residual_net import residual_net
from compute.weights import StoredBlob, Weights, save_weights
from params.net.snapshot import Snapshot


class Sample:
    """Each file is written on first use."""

    def __init__(self, folder: Path, layers: int) -> None:
        self._stem = folder / f"net{layers}"
        self._text = residual_net(layers)

    @cached_property
    def net(self) -> Path:
        return self._written("", self._text)

    @cached_property
    def changed(self) -> Path:
        """The net with a value changed in two layers of every nine, and one layer renamed."""
        text = self._text.replace("bias_term: false", "bias_term: true")
        return self._written("_changed", text.replace('name: "res50a"', 'name: "renamed"'))

    @cached_property
    def fork(self) -> Path:
        """The net with a fork's BN for each BatchNorm, and a field that no dialect has in each Scale."""
        text = self._text.replace('"BatchNorm"', '"BN"').replace("batch_norm_param", "bn_param")
        text = text.replace("use_global_stats: true", "frozen: true")
        return self._written("_fork", text.replace("bias_term: true", "bias_term: true own_field: 1"))

    @cached_property
    def training(self) -> Path:
        """The net with a label and a loss, so that the checks of training apply."""
        label = 'layer { name: "label" type: "Input" top: "label" input_param { shape { dim: 1 } } }\n'
        loss = 'layer { name: "loss" type: "SoftmaxWithLoss" bottom: "fc" bottom: "label" top: "loss" }\n'
        text = self._text.replace("bias_term: false", 'bias_term: false weight_filler { type: "msra" }')
        text = text.replace("use_global_stats: true", "").replace("dim: 1 dim: 3", "dim: 8 dim: 3")
        return self._written("_training", text + label.replace("dim: 1", "dim: 8") + loss)

    @cached_property
    def weights(self) -> Path:
        """Small positive values, with which no blob overflows however deep the net is."""
        net, random = Snapshot.parse(self._text), np.random.default_rng(0)
        layers = {}
        for layer, outcome in zip(net.layers, net.outcomes, strict=True):
            if outcome and outcome.weights:
                low = 0.5 if layer.traits.holds_statistics else 0
                layers[layer.name] = tuple(
                    StoredBlob(random.uniform(low, low + 0.02, shape).astype(np.float32))
                    for shape in outcome.weights
                )
        # In a folder of their own, since some commands look into weights that lie beside a net.
        self._stem.mkdir(exist_ok=True)
        path = self._stem / "trained.caffemodel"
        save_weights(Weights(layers), path)
        return path

    def _written(self, ending: str, text: str) -> Path:
        path = self._stem.with_name(f"{self._stem.name}{ending}.prototxt")
        path.write_text(text)
        return path
