"""Numbers are written as they were given."""

import numpy as np
import pytest

import netwright
from tests.params.rewrites.test_structure import INPUT, layer

CONV = "convolution_param { num_output: 4 kernel_size: 1 }"


@pytest.mark.parametrize(
    ("path", "value", "written"),
    [
        ("loss_weight", np.float32(0.1), "loss_weight: 0.1 "),
        ("loss_weight", np.array([0.1], np.float32), "loss_weight: 0.1 "),
        ("propagate_down", [np.False_], "propagate_down: false "),
        ("convolution_param.num_output", np.array(7), "num_output: 7 "),
    ],
)
def test_numpy_values(path, value, written):
    net = netwright.parse(INPUT + layer("a", "Convolution", "x", "a", CONV))
    assert written in net.apply(netwright.set_fields(net, "a", {path: value})).text


def test_unfreezing_copies_every_digit_of_the_usual_rate():
    rates = {"a": "0.12345678", "b": "0"}
    layers = (
        layer(name, "Convolution", "x", name, f"param {{ lr_mult: {rate} }} {CONV}")
        for name, rate in rates.items()
    )
    net = netwright.parse(INPUT + "".join(layers))
    assert net.apply(netwright.unfreeze(net, "b")).text.count("lr_mult: 0.12345678 ") == 2
