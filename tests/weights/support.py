"""Small nets with random weights."""

import numpy as np

import netwright
from compute.weights import StoredBlob, Weights
from tests.compute.nets import input_layer, noise


def net_of(*layers, shape=(2, 4, 5, 5), dialect=None):
    return netwright.parse(input_layer("x", *shape) + "".join(layers), dialect)


def random_weights(net, count=2.5):
    """Every layer's blobs, with positive variances and this count for each BatchNorm."""
    layers = {}
    for index, (layer, outcome) in enumerate(zip(net.layers, net.outcomes, strict=True)):
        if outcome and outcome.weights:
            blobs = [
                np.array(noise(*shape, seed=10 * index + slot)) for slot, shape in enumerate(outcome.weights)
            ]
            if layer.traits.holds_statistics:
                blobs[1:3] = np.abs(blobs[1]) + 0.1, np.full_like(blobs[2], count)
            layers[layer.name] = tuple(map(StoredBlob, blobs))
    return Weights(layers)


def outputs(net, weights):
    blobs = netwright.run(net, noise(*net.outcomes[0].tops[0], seed=99), weights=weights, device="cpu")
    return {name: blobs[name] for name in blobs.outputs}


def assert_same_outputs(net, weights, model):
    expected, got = outputs(net, weights), outputs(model.net, model.weights)
    assert list(got) == list(expected)
    for name, values in expected.items():
        np.testing.assert_allclose(got[name], values, rtol=1e-4, atol=1e-5 * np.abs(values).max())


def values_of(weights):
    return {name: [blob.values.tolist() for blob in blobs] for name, blobs in weights.layers.items()}
