import numpy as np
import pytest
from PIL import Image

from compute.errors import ComputeError
from compute.inputs.arrays import UNNAMED, read_arrays
from compute.inputs.feeding import feed_net
from compute.inputs.images import image_blob, read_image, resized_image
from compute.inputs.memo import Memo
from compute.inputs.options import Fit, ImageOptions, Pattern, Preprocessing, TestPattern
from compute.inputs.patterns import unit_pattern
from compute.inputs.test_tensors import valid_values_tensor
from params.files import FileError
from params.net.snapshot import Snapshot
from tests.compute.nets import layer

TRAINING = """
layer { name: "d" type: "Data" top: "data" top: "label" data_param { source: "db" batch_size: 64 }
        transform_param { %s } }
layer { name: "fc" type: "InnerProduct" bottom: "data" top: "fc" inner_product_param { num_output: 7 } }
layer { name: "loss" type: "SoftmaxWithLoss" bottom: "fc" bottom: "label" top: "loss" }
"""


def inputs_net(**shapes):
    return Snapshot.parse(
        "".join(
            f'layer {{ name: "{blob}" type: "Input" top: "{blob}" '
            f"input_param {{ shape {{ dim: {list(shape)} }} }} }}"
            for blob, shape in shapes.items()
        )
    )


def saved(image, path, **options):
    image.save(path, **options)
    return path


@pytest.mark.parametrize("pattern", Pattern)
@pytest.mark.parametrize("shape", [(), (5,), (2, 10), (6, 1, 4), (1, 8, 1, 1), (2, 3, 9, 7), (1, 2, 3, 4, 5)])
def test_patterns_fill_any_shape_from_0_to_1(pattern, shape):
    values = unit_pattern(pattern, shape)
    assert (values.shape, values.dtype) == (shape, np.float32)
    assert 0 <= values.min() <= values.max() <= 1


def test_the_default_pattern_differs_by_channel():
    assert len({plane.tobytes() for plane in unit_pattern(Pattern.SCENE, (1, 96, 13, 13))[0]}) == 96


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("ROIPooling", "roi_pooling_param { pooled_h: 2 pooled_w: 2 spatial_scale: 0.125 }"),
        ("PSROIPooling", "psroi_pooling_param { output_dim: 1 group_size: 2 spatial_scale: 0.125 }"),
    ],
)
def test_regions_lie_in_the_image_at_the_layers_scale(kind, settings):
    pool = Snapshot.parse(layer(kind, "pool", "x rois", settings)).layers[0]
    regions = valid_values_tensor(pool, 1, [(1, 4, 11, 11), (6, 5)])
    assert not regions[:, 0].any()
    assert 0 <= regions[:, 1:3].min() <= regions[:, 1:3].max() < 40 < regions[:, 3:].min()
    assert regions.max() <= 80


def test_noise_follows_its_seed_and_amplitude():
    net = inputs_net(x=(1, 500))
    first, again, other = (
        feed_net(net, test_pattern=TestPattern(Pattern.NOISE, 7, seed)).tensors["x"] for seed in (1, 1, 2)
    )
    assert (first == again).all() and (first != other).any()
    assert 6.9 < abs(first).max() <= 7


@pytest.mark.parametrize("dtype", ["?", "u1", ">i2", "i8", "f2", ">f8"])
@pytest.mark.parametrize("order", "CF")
def test_arrays_of_any_numeric_type_and_order(tmp_path, dtype, order):
    values = np.arange(6).reshape(2, 3).astype(dtype, order=order)
    np.save(tmp_path / "a.npy", values)
    read = read_arrays(tmp_path / "a.npy")[UNNAMED]
    assert (read == values).all() and read.dtype == np.float32 and read.flags.c_contiguous


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: np.save(path, np.array([{}])), "pickled"),
        (lambda path: np.save(path, np.array([1j])), "real numbers"),
        (lambda path: path.write_text("1 2 3"), "not a NumPy"),
        (lambda path: path.write_bytes(b"PK\3\4"), "damaged"),
        (lambda path: (np.save(path, np.ones(99)), path.write_bytes(path.read_bytes()[:-9])), "cut short"),
        (lambda path: None, "cannot be read"),
    ],
)
def test_bad_arrays_are_refused_with_the_cause(tmp_path, write, cause):
    write(tmp_path / "a.npy")
    with pytest.raises(FileError, match=cause):
        read_arrays(tmp_path / "a.npy")


@pytest.mark.parametrize(
    ("image", "pixel"),
    [
        (Image.new("L", (2, 2), 80), [80]),
        (Image.new("1", (2, 2), 1), [255]),
        (Image.new("I;16", (2, 2), 257 * 100), [100]),
        (Image.new("LA", (2, 2), (0, 0)), [255]),
        (Image.new("RGBA", (2, 2), (255, 0, 0, 51)), [255, 204, 204]),
        (Image.new("RGB", (2, 2), (9, 20, 30)).quantize(), [9, 20, 30]),
    ],
    ids=lambda value: getattr(value, "mode", ""),
)
def test_images_of_every_mode(tmp_path, image, pixel):
    assert read_image(saved(image, tmp_path / "a.png"))[:, 0, 0].tolist() == pixel


def test_exif_turns_an_image_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    lying = Image.fromarray(np.array([[1, 2, 3]], np.uint8))
    assert read_image(saved(lying, tmp_path / "a.png", exif=exif)).tolist() == [[[1], [2], [3]]]


def test_a_file_that_is_no_image_says_so(tmp_path):
    (tmp_path / "a.jpg").write_text("<html>")
    with pytest.raises(FileError, match="neither an image"):
        read_image(tmp_path / "a.jpg")


def test_cropping_keeps_the_middle_and_grey_fills_three_channels(tmp_path):
    wide = saved(Image.fromarray(np.uint8([[0, 0, 0, 9, 9, 9, 9, 0, 0, 0]] * 2)), tmp_path / "a.png")
    planes = resized_image(wide, (3, 2, 2), Fit.CROP, None)
    assert (image_blob(planes, (2, 3, 2, 2), Preprocessing(Fit.CROP)) == np.full((2, 3, 2, 2), 9)).all()


def test_an_image_is_prepared_as_transform_param_says(tmp_path):
    net = Snapshot.parse(TRAINING % "crop_size: 4 scale: 0.5 mean_value: [1, 2, 3]")
    photo = saved(Image.new("RGB", (9, 6), (13, 22, 31)), tmp_path / "a.png")
    feed = feed_net(net, files=[(None, photo)])
    assert feed.tensors["data"].shape == (1, 3, 4, 4)
    assert feed.tensors["data"][0, :, 2, 2] == pytest.approx([15, 10, 5])
    assert feed.origins["data"] == "a.png"


def test_a_mean_file_is_found_above_the_net_and_cropped(tmp_path):
    mean = np.arange(16, dtype="<f4")
    (tmp_path / "data").mkdir()
    (tmp_path / "data/mean.binaryproto").write_bytes(b"\x08\1\x10\1\x18\4\x20\4\x2a\x40" + mean.tobytes())
    net = Snapshot.parse(TRAINING % 'crop_size: 2 mean_file: "data/mean.binaryproto"')
    files = [(None, saved(Image.new("L", (2, 2), 20), tmp_path / "a.png"))]
    feed = feed_net(net, files=files, folder=tmp_path / "models")
    assert feed.tensors["data"][0, 0].tolist() == [[15, 14], [11, 10]]
    assert "mean.binaryproto is not found" in feed_net(net, files=files, folder=tmp_path.parent).notes[-1]


def test_an_unknown_size_is_that_of_the_mean_or_else_the_crop_of_another_phase(tmp_path):
    cropped = """layer { name: "d" type: "Data" top: "data" top: "label" include { phase: TRAIN }
        data_param { source: "db" batch_size: 64 } transform_param { crop_size: 3 } }"""
    tested = (TRAINING % 'mean_file: "mean.binaryproto"').replace(
        "data_param", "include { phase: TEST } data_param"
    )
    net = Snapshot.parse(cropped + tested)
    assert feed_net(net, folder=tmp_path).tensors["data"].shape[2:] == (3, 3)
    (tmp_path / "mean.binaryproto").write_bytes(b"\x08\1\x10\1\x18\4\x20\4\x2a\x40" + bytes(64))
    assert feed_net(net, folder=tmp_path).tensors["data"].shape[2:] == (4, 4)
    chosen = ImageOptions(
        mean_file=str((tmp_path / "mean.binaryproto").rename(tmp_path / "mine.binaryproto"))
    )
    assert feed_net(net, folder=tmp_path, options=chosen).tensors["data"].shape[2:] == (4, 4)


def test_unknown_sizes_get_a_stand_in_and_labels_are_valid():
    feed = feed_net(Snapshot.parse(TRAINING % ""), batch=50)
    assert feed.notes == ("the shape of data is unknown, so 50×3×32×32 is assumed",)
    assert set(feed.tensors["label"].tolist()) == set(range(7))


def test_a_sequence_keeps_its_steps_and_starts_once():
    lstm = 'layer { name: "l" type: "LSTM" bottom: "x" bottom: "cont" top: "h" '
    lstm += "recurrent_param { num_output: 2 } }"
    net = Snapshot.parse(inputs_net(x=(3, 2, 4), cont=(3, 2)).text + lstm)
    assert feed_net(net).tensors["cont"].tolist() == [[0, 0], [1, 1], [1, 1]]


def test_class_names_beside_the_tensors_are_passed_over(tmp_path):
    np.savez(tmp_path / "a.npz", data=np.ones(2), names=np.array(["cat"]))
    assert list(read_arrays(tmp_path / "a.npz")) == ["data"]


def test_an_npz_names_its_blobs_and_sets_their_sizes(tmp_path):
    np.savez(tmp_path / "in.npz", b=np.ones((3, 5, 5)), other=np.ones(1))
    feed = feed_net(inputs_net(a=(10, 4), b=(10, 3, 8, 8)), files=[(None, tmp_path / "in.npz")])
    assert {blob: tensor.shape for blob, tensor in feed.tensors.items()} == {"a": (1, 4), "b": (1, 3, 5, 5)}
    assert feed.snapshot.outcomes[1].tops == ((1, 3, 5, 5),)


def test_a_file_for_no_input_names_the_inputs(tmp_path):
    with pytest.raises(FileError, match="inputs are a"):
        feed_net(inputs_net(a=(1, 4)), files=[("b", tmp_path / "in.npy")])


def test_an_unchanged_input_stays_the_same_array(tmp_path):
    net, memo = inputs_net(a=(1, 3, 4, 4), b=(1, 2)), Memo()
    files = [("a", saved(Image.new("L", (2, 2)), tmp_path / "a.png"))]
    first = feed_net(net, files=files, memo=memo).tensors
    memo.next_round()
    assert all(
        first[blob] is tensor for blob, tensor in feed_net(net, files=files, memo=memo).tensors.items()
    )


def test_a_huge_input_is_refused_before_it_is_made():
    with pytest.raises(ComputeError, match=r"4\.8 GB"):
        feed_net(inputs_net(a=(1, 3, 20000, 20000)))


def fed_array(tmp_path, net, values):
    np.save(tmp_path / "a.npy", values)
    feed = feed_net(net, files=[(None, tmp_path / "a.npy")])
    return feed.tensors["data"], " ".join(feed.notes)


def counting(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


@pytest.mark.parametrize(
    ("stated", "own"),
    [
        ((1, 3, 8, 8), (8, 8, 3)),
        ((1, 3, 8, 8), (1, 8, 8, 3)),
        ((10, 3, 8, 8), (2, 5, 6, 3)),
        ((1, 3, 3, 8), (3, 8, 3)),
        ((1, 16, 4, 5), (1, 4, 5, 16)),
        ((1, 1, 8, 8), (2, 8, 8, 1)),
        (None, (8, 8, 3)),
    ],
)
def test_channels_last_are_transposed_with_a_note(tmp_path, stated, own):
    net = inputs_net(data=stated) if stated else Snapshot.parse(TRAINING % "")
    tensor, notes = fed_array(tmp_path, net, counting(*own))
    assert np.array_equal(tensor, np.moveaxis(counting(*own).reshape(-1, *own[-3:]), 3, 1))
    assert "transposed" in notes


@pytest.mark.parametrize(
    ("stated", "own", "shape", "noted"),
    [
        ((1, 3, 8, 8), (192,), (1, 3, 8, 8), False),
        ((10, 3, 8, 8), (192,), (1, 3, 8, 8), False),
        ((2, 1, 8, 8), (2, 8, 8), (2, 1, 8, 8), False),
        ((10, 1, 8, 8), (8, 8, 1), (1, 1, 8, 8), False),
        ((1, 3, 3, 3), (3, 3, 3), (1, 3, 3, 3), False),
        ((1, 3, 4, 8), (3, 8, 4), (1, 3, 8, 4), True),
        ((1, 4, 6), (6, 4), (1, 6, 4), True),
    ],
)
def test_an_array_is_never_scrambled(tmp_path, stated, own, shape, noted):
    tensor, notes = fed_array(tmp_path, inputs_net(data=stated), counting(*own))
    assert np.array_equal(tensor, counting(*shape))
    assert bool(notes) == noted


@pytest.mark.parametrize(("stated", "own"), [((1, 1, 8, 8), (8, 8, 3)), ((1, 3, 8, 8), (1, 8, 8, 4))])
def test_channels_last_that_do_not_fit_are_refused(tmp_path, stated, own):
    with pytest.raises(FileError, match="channels last"):
        fed_array(tmp_path, inputs_net(data=stated), counting(*own))


def fed_image(tmp_path, text, pixels):
    files = [(None, saved(Image.fromarray(np.uint8(pixels)), tmp_path / "a.png"))]
    return feed_net(Snapshot.parse(text), files=files, folder=tmp_path)


@pytest.mark.parametrize(
    ("size", "side", "wanted"),
    [
        ("new_height: 5 new_width: 5", 5, [[6, 7], [11, 12]]),
        ("", 6, [[14, 15], [20, 21]]),
        ("new_height: 4 new_width: 4", 12, [[52, 55], [88, 91]]),
    ],
)
def test_image_data_is_resized_and_then_cropped(tmp_path, size, side, wanted):
    text = 'layer { type: "ImageData" top: "data" top: "label" transform_param { crop_size: 2 } '
    text += f'image_data_param {{ source: "list" {size} }} }}'
    feed = fed_image(tmp_path, text, counting(side, side))
    assert (feed.tensors["data"][0, 0].tolist(), feed.notes) == (wanted, ())


def test_a_mean_file_tells_the_size_before_the_crop(tmp_path):
    text = TRAINING % 'crop_size: 2 mean_file: "mean"'
    assert "scaled to fill the crop" in fed_image(tmp_path, text, counting(4, 4)).notes[-1]
    (tmp_path / "mean").write_bytes(b"\x08\1\x10\1\x18\4\x20\4\x2a\x40" + np.ones(16, "<f4").tobytes())
    assert fed_image(tmp_path, text, counting(4, 4)).tensors["data"][0, 0].tolist() == [[4, 5], [8, 9]]


def test_a_missing_mean_file_does_not_deny_the_mean_values(tmp_path):
    feed = fed_image(tmp_path, TRAINING % 'mean_file: "mean" mean_value: 10', [[30]])
    assert feed.tensors["data"].max() == 20
    assert "only the mean values are subtracted" in feed.notes[-1]


@pytest.mark.parametrize("crop", ["", "crop_size: 2"])
def test_force_gray_feeds_one_channel(tmp_path, crop):
    feed = fed_image(tmp_path, TRAINING % f"force_gray: true {crop}", [[[100, 0, 0]]])
    assert feed.tensors["data"][0, :, 0, 0] == pytest.approx([29.9])
    assert feed.snapshot.outcomes[0].tops[0] == feed.tensors["data"].shape


@pytest.mark.parametrize(
    ("name", "pixels", "options", "wanted"),
    [
        ("a.png", np.uint16([0, 257]), {"transparency": 0}, [255, 1]),
        ("a.tif", np.int32([7, 255]), {}, [7, 255]),
        ("a.tif", np.int32([257, 65535]), {}, [1, 255]),
        ("a.tif", np.int32([0, 2**31 - 1]), {}, [0, 255]),
        ("a.pgm", np.uint16([0, 257]), {}, [0, 1]),
    ],
)
def test_deep_images(tmp_path, name, pixels, options, wanted):
    assert read_image(saved(Image.fromarray(pixels[None]), tmp_path / name, **options)).tolist() == [[wanted]]
