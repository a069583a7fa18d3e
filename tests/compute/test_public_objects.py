import numpy as np
import pytest
from PIL import Image

from compute.device import Device, choose_device
from compute.forward_pass import run_forward_pass
from compute.inputs.sources import InMemory
from compute.job import Job
from compute.runner import Runner
from params.files import FileError
from params.net.snapshot import Snapshot
from tests.compute.nets import input_layer, layer, noise, stored

NET = Snapshot.parse(input_layer("x", 1, 3, 2, 2) + layer("ReLU", "y", "x"))


def test_reprs_are_short():
    job = Job(NET, {"x": noise(1, 3, 2, 2)})
    assert repr(job) == "<Job: 2 layers, inputs: x, generated weights>"
    assert repr(Runner(Device()).run_to(job, "y")) == "<LayerResult of y on CPU: y 1×3×2×2>"
    assert repr(stored(a=[noise(4, 3), noise(4)])) == "<Weights: 1 layer, 16 values>"
    assert repr(Device()) == "<Device: CPU>"
    assert repr(run_forward_pass(NET, Device())) == "<ForwardPass: 2 blobs; outputs: y 1×3×2×2>"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Job("net.prototxt"), "netwright.open"),
        (lambda: Job(NET, noise(3)), "Name the blob"),
        (lambda: Job(NET, weights="a.caffemodel"), "load_weights"),
        (lambda: Runner("cpu"), "choose_device"),
        (lambda: Runner(Device()).run_to(NET, 1), "must be a Job"),
        (lambda: choose_device("cuda"), "'auto', 'cpu' or 'gpu'"),
        (lambda: run_forward_pass(NET, Device(), keep="some"), "'all', 'outputs' or 'last'"),
    ],
)
def test_a_wrong_argument_says_what_is_wanted(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def output_for(content):
    return run_forward_pass(NET, Device(), files=[(None, InMemory("the input", content))]).blobs["y"]


def test_arrays_and_images_can_be_fed_from_memory():
    values = noise(1, 3, 2, 2)
    assert (output_for(values) == np.maximum(values, 0)).all()
    assert output_for(Image.new("RGB", (9, 9), (10, 20, 30)))[0, :, 0, 0].tolist() == [30, 20, 10]
    with pytest.raises(FileError, match="must hold real numbers"):
        output_for(["a"])
