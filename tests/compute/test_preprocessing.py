"""An image reaches trained weights as it did in training, or not at all."""

import struct
import tracemalloc

import numpy as np
import pytest
from PIL import Image

from compute.inputs.feeding import feed_net
from compute.inputs.images import image_shape, read_image
from compute.inputs.memo import Memo
from compute.results.labels import read_labels
from params.net.snapshot import Snapshot
from params.rewrites.deploy import deploy
from tests.compute.nets import input_layer, layer
from tests.compute.test_run_command import run
from tests.compute.test_weights import counted, legacy_shape, shape, varint
from tests.shared import symlink

RED, GREEN, BLUE = 10, 20, 40
# Its three scores are the three channels of a one-pixel image.
DENSE = layer("InnerProduct", "fc", "data", "inner_product_param { num_output: 3 bias_term: false }")
DEPLOY = input_layer("data", 1, 3, 1, 1) + DENSE
IDENTITY = shape(3, 3) + counted(5, np.eye(3, dtype="<f4").tobytes())
STORED_DENSE = counted(100, counted(1, b"fc"), counted(7, IDENTITY))


def real(field, value):
    return varint(field << 3 | 5) + struct.pack("<f", value)


def data_layer(*transform):
    return counted(100, counted(1, b"train"), counted(4, b"data"), counted(100, *transform))


def mean_image(*values, side=1):
    return legacy_shape(1, 3, side, side) + counted(5, np.repeat(values, side * side).astype("<f4").tobytes())


MEAN_AND_SCALE = data_layer(real(1, 0.5), real(5, 2), real(5, 4), real(5, 6))


def write_model(folder, net=DEPLOY, stored=b""):
    (folder / "net.prototxt").write_text(net)
    (folder / "w.caffemodel").write_bytes(stored + STORED_DENSE)
    Image.new("RGB", (4, 4), (RED, GREEN, BLUE)).save(folder / "photo.png")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def classify(*options):
    return run("--weights", "w.caffemodel", "--input", "photo.png", *options)


def scores(*options):
    result = classify("-o", "out.npy", *options)
    assert result.exit_code == 0, result.stderr
    return np.load("out.npy")[0].tolist(), result.stderr


V1_BLOCK = counted(2, counted(3, b"data"), counted(11, real(2, 0.5)))
V1_TRANSFORM = counted(2, counted(3, b"data"), counted(36, real(1, 0.5)))
V0 = counted(2, counted(1, counted(2, b"data"), real(17, 0.5)), counted(3, b"data"))
COMMENT = "# Preprocessing: scale: 2, mean_value: 1, mean_value: 2, mean_value: 3\n"
TRAINING = layer("Data", "data", "", "transform_param { crop_size: 1 scale: 3 force_color: true }")


@pytest.mark.parametrize(
    ("net", "stored", "options", "wanted", "origin"),
    [
        (DEPLOY, MEAN_AND_SCALE, [], [19, 8, 2], "minus 2, 4, 6, times 0.5 (from w.caffemodel)"),
        (DEPLOY, V1_BLOCK, [], [20, 10, 5], "w.caffemodel"),
        (DEPLOY, V1_TRANSFORM, [], [20, 10, 5], "w.caffemodel"),
        (DEPLOY, V0, [], [20, 10, 5], "w.caffemodel"),
        (COMMENT + DEPLOY, MEAN_AND_SCALE, [], [78, 36, 14], "comment"),
        (COMMENT + 'name: "n"\r\n' + DEPLOY, b"", [], [78, 36, 14], "comment"),
        ("# Preprocessing: color_order: RGB\n" + DEPLOY, b"", [], [10, 20, 40], "RGB"),
        ("# Preprocessing: see the README\n" + DEPLOY, MEAN_AND_SCALE, [], [19, 8, 2], "w.caffemodel"),
        (TRAINING + DENSE, MEAN_AND_SCALE, [], [120, 60, 30], "transform_param"),
        (COMMENT + DEPLOY, MEAN_AND_SCALE, ["--mean", "0"], [40, 20, 10], "without the scale of 2"),
        (DEPLOY, b"", ["--mean", "1,2,3", "--scale", "1/2", "--rgb"], [4.5, 9, 18.5], "as you chose"),
    ],
)
def test_the_first_source_that_exists_decides(folder, net, stored, options, wanted, origin):
    write_model(folder, net, stored)
    got, said = scores(*options)
    assert got == wanted
    assert origin in said


def test_the_comment_that_deploy_writes_is_followed(folder):
    training = Snapshot.parse(TRAINING + DENSE, shapes={"data": (1, 3, 1, 1)})
    write_model(folder, training.edited(deploy(training).edits).text)
    assert scores("--layer", "fc")[0] == [120, 60, 30]


@pytest.mark.parametrize(
    ("written", "place"),
    [
        (b"data/set/mean.bp", "data/set"),
        (b"/home/other/mean.bp", "."),
        (b"D:\\caffe\\data\\mean.bp", "."),
    ],
)
def test_a_stored_mean_file_is_sought_by_path_and_then_by_name(folder, written, place):
    write_model(folder, stored=data_layer(counted(4, written)))
    (folder / "mean.bp").write_bytes(mean_image(9, 9, 9))
    (folder / place).mkdir(parents=True, exist_ok=True)
    (folder / place / "mean.bp").write_bytes(mean_image(1, 2, 3))
    assert scores()[0] == [39, 18, 7]


@pytest.mark.parametrize(
    ("stored", "advice"),
    [(b"", "--mean 0"), (data_layer(real(1, 0.25), counted(4, b"lost.binaryproto")), "--scale 0.25")],
)
def test_trained_weights_refuse_an_image_that_nobody_says_how_to_prepare(folder, stored, advice):
    write_model(folder, stored=stored)
    result = classify("-o", "out.npy")
    assert (result.exit_code, advice in result.stderr) == (1, True)
    assert not (folder / "out.npy").exists()


def test_random_weights_take_the_image_as_it_is(folder):
    write_model(folder)
    result = run("--input", "photo.png", "-o", "out.npz")
    assert np.load("out.npz")["data"].ravel().tolist() == [BLUE, GREEN, RED]
    assert "0–255 with no mean" in result.stderr


def test_a_stored_crop_applies_only_to_an_input_of_its_size(folder):
    write_model(folder, stored=data_layer(varint(3 << 3) + varint(2), counted(4, b"mean")))
    (folder / "mean").write_bytes(mean_image(0, 0, 0, side=4))
    Image.fromarray(np.uint8(np.arange(16).reshape(4, 4))).save("photo.png")

    def fed(side):
        classify("--layer", "data", "--shape", f"data=1,3,{side},{side}", "-o", "out.npy")
        return np.load("out.npy")[0, 0]

    assert fed(2).tolist() == [[5, 6], [9, 10]]
    assert fed(4).tolist() == np.arange(16).reshape(4, 4).tolist()


def test_the_result_is_printed_with_the_names_of_a_nearby_label_file(folder):
    write_model(folder, stored=MEAN_AND_SCALE)
    (folder / "labels_of_others.txt").write_text("one\ntwo\n")
    (folder / "synset_words.txt").write_text("n00000001 sky\nn00000002 grass\nn00000003 rose\n")
    assert classify().stdout.splitlines()[1].split() == ["19.0000", "sky", "(class", "0)"]


@pytest.mark.parametrize(
    "content",
    [
        b"cat\nhot dog\n",
        b"\xef\xbb\xbfcat\r\nhot dog\r\n\r\n",
        b"cat \rhot dog",
        b"1 hot dog\n0 cat\n",
        b"0,cat\n1,hot dog\n",
        b"cat 0\nhot dog 1\n",
        b'item { name: "c" label: 0 display_name: "cat" }\nitem { name: "hot dog" label: 1 }',
    ],
)
def test_label_files_are_read_as_people_save_them(folder, content):
    (folder / "names").write_bytes(content)
    assert read_labels(folder / "names").names == {0: "cat", 1: "hot dog"}


@pytest.mark.parametrize("output", ["x.npy", "link.npy"])
@pytest.mark.parametrize("option", ["--input", "--compare"])
def test_an_output_never_replaces_a_file_that_is_read(folder, option, output):
    write_model(folder)
    np.save("x.npy", np.ones((1, 3, 1, 1)))
    symlink(folder / "link.npy", "x.npy")
    before = (folder / "x.npy").read_bytes()
    assert run(option, "x.npy", "-o", output).exit_code == 1
    assert (folder / "x.npy").read_bytes() == before


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_run_for_the_last_blob_frees_the_others(folder):
    chain = [layer("ReLU", f"b{n + 1}", f"b{n}") for n in range(150)]
    (folder / "net.prototxt").write_text(input_layer("b0", 1, 1, 500, 500) + "".join(chain))
    assert run("-o", "warm.npy", "--layer", "b1").exit_code == 0
    assert peak_bytes(lambda: run("-o", "out.npy")) < 50 * 10**6  # each blob is 1 MB
    assert np.load("out.npy").shape == (1, 1, 500, 500)


@pytest.mark.parametrize("name", ["large.jpg", "large.bmp"])
def test_a_large_photo_is_not_held_whole(folder, name):
    Image.linear_gradient("L").resize((4200, 4200)).convert("RGB").save(name)
    net, memo, feeds = Snapshot.parse(input_layer("data", 1, 3, 4, 4)), Memo(), []
    assert peak_bytes(lambda: feeds.append(feed_net(net, files=[(None, folder / name)], memo=memo))) < 25e6
    exact = np.asarray(Image.open(name).convert("F").resize((4, 4), Image.Resampling.BILINEAR))
    assert feeds[0].tensors["data"][0, 0] == pytest.approx(exact, abs=0.6)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp"])
def test_the_size_from_the_header_is_that_of_the_upright_image(folder, name):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (5, 3)).save(name, exif=exif)
    assert image_shape(folder / name) == read_image(folder / name).shape == (3, 5, 3)
