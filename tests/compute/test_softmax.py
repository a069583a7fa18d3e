import numpy as np

from tests.compute.nets import assert_close, noise, top_of


def test_many_items_with_few_classes(device):
    scores = noise(70, 3)
    assert_close(top_of(device, "Softmax", "", scores), np.exp(scores) / np.exp(scores).sum(1, keepdims=True))
