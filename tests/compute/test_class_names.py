"""Label files as people save them, and which outputs get class names."""

import numpy as np
import pytest
from PIL import Image

import netwright
from compute.results.labels import read_labels
from tests.compute.nets import input_layer, layer, stored
from tests.compute.test_answers import detector, folder, printed  # noqa: F401 (a fixture)

CLASSIFIER = input_layer("data", 1, 3, 1, 1) + layer("Softmax", "prob", "data")


def names_in(path, text):
    path.write_text(text)
    return list(read_labels(path).names.values())


@pytest.mark.parametrize(
    "text",
    [
        "\ncat\n\nhot dog\n",
        "cat\r\r\nhot dog\r\r\n",
        "id,name\n0,cat\n1,hot dog\n",
        "0;cat;\n;;\n1;hot dog;\n",
        '"0","cat"\n"1","hot dog"\n',
        "0: 'cat',\n1: 'hot dog',\n",
    ],
)
def test_blank_lines_headings_and_quotes_shift_no_name(tmp_path, text):
    assert names_in(tmp_path / "names", text) == ["cat", "hot dog"]


@pytest.mark.parametrize(
    "names", [["grade 0", "grade 1"], ["a", ",", '"', ";"], ["background", "0 degrees"], ["0", "1"]]
)
def test_names_that_look_like_numbers_or_separators_stay_whole(tmp_path, names):
    assert names_in(tmp_path / "names", "\n".join(names)) == names


def test_a_net_is_not_a_label_file(tmp_path):
    with pytest.raises(netwright.FileError, match="is a net or a solver"):
        names_in(tmp_path / "names", CLASSIFIER)


def test_a_list_of_the_wrong_length_names_nothing(tmp_path):
    (tmp_path / "names").write_text("Colours\nblue\ngreen\nred\n")
    assert printed(tmp_path, CLASSIFIER, "--labels", "names")[1].endswith("0 class 2")
    assert " class 1 " in printed(tmp_path, detector(), "--labels", "names")[1]
    blobs = netwright.run(netwright.parse(CLASSIFIER), "photo.png", labels="names")
    with pytest.warns(UserWarning, match="4 names for 3 classes"):
        assert blobs.top_classes()[0].name == "class 2"


def test_a_box_beside_probabilities_is_not_ranked(tmp_path):
    net = CLASSIFIER + layer("Power", "box", "data", "power_param { scale: 0 shift: 0.5 }")
    assert printed(tmp_path, net)[-1] == "box (1×3×1×1): 0.5, 0.5, 0.5"
    best = netwright.run(netwright.parse(net), np.float32([0, 9, 0]).reshape(1, 3, 1, 1)).top_classes()[0]
    assert best.label == 1


def test_a_training_net_gives_its_answer_at_the_size_that_its_weights_fit(tmp_path):
    net = (
        'layer { name: "feed" type: "Data" top: "data" top: "label" data_param { batch_size: 8 } }'
        + layer("InnerProduct", "scores", "data", "inner_product_param { num_output: 2 }")
        + layer("SoftmaxWithLoss", "loss", "scores label")
    )
    netwright.save_weights(stored(scores=[np.zeros((2, 28 * 28)), [1, 3]]), "w.caffemodel")
    lines = printed(tmp_path, net, "--weights", "w.caffemodel", "--mean", "0")
    assert lines[:3] == ["scores (1×2):", "3.0000 class 1", "1.0000 class 0"]
    blobs = netwright.run(netwright.parse(net), "photo.png", weights="w.caffemodel", mean=0)
    assert (blobs["data"].shape, blobs.top_classes()[0].label) == ((1, 1, 28, 28), 1)


def test_a_mean_that_an_array_does_not_take_is_reported():
    blobs = netwright.run(netwright.parse(CLASSIFIER), np.ones((1, 3, 1, 1)), mean=128)
    assert "an array is fed as it is" in blobs.notes[-1]


def test_a_mean_may_come_from_an_iterator():
    blobs = netwright.run(netwright.parse(CLASSIFIER), Image.new("RGB", (1, 1)), mean=map(float, "123"))
    assert blobs["data"].ravel().tolist() == [-1, -2, -3]
