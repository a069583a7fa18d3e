"""The trained example: it is small, it is right, and it gives the numbers that real Caffe gives."""

import numpy as np
import pytest

import netwright
from tools.train_shapes import CLASSES, EXAMPLES, draw

WEIGHTS = EXAMPLES / "shapes.caffemodel"


def classify(picture, net="shapes_deploy.prototxt"):
    return netwright.run(netwright.open(EXAMPLES / net), picture, weights=WEIGHTS, device="cpu")


def test_it_is_small():
    assert sum(path.stat().st_size for path in EXAMPLES.glob("shapes*")) < 200_000


@pytest.mark.parametrize("name", ["shapes_train", "shapes_deploy", "shapes_solver"])
def test_it_has_no_problems(name):
    assert not netwright.open(EXAMPLES / f"{name}.prototxt").problems


@pytest.mark.parametrize("net", ["shapes_deploy.prototxt", "shapes_train.prototxt"])
def test_the_star_is_prepared_as_in_training_and_scores_as_in_caffe(net):
    caffe_scores = [-11.925, 1.139, 2.944, -1.536, 7.469, 1.843]
    scores = classify(EXAMPLES / "shapes_star.png", net)["scores"][0]
    np.testing.assert_allclose(scores, caffe_scores, atol=0.02)  # resizing differs by up to a grey level


def test_it_names_pictures_that_it_has_not_seen():
    random = np.random.default_rng(123)
    assert [CLASSES[classify(draw(shape, random))["prob"].argmax()] for shape in CLASSES] == list(CLASSES)
    assert (EXAMPLES / "shapes_labels.txt").read_text().split() == list(CLASSES)
