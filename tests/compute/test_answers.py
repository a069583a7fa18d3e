"""A net's answer in the preview's cards, on the command line and in Python."""

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image

import netwright
from compute.inputs.options import Fit, ImageOptions
from compute.preview.cards import Ranking, Role
from compute.preview.previewer import Previewer
from compute.preview.request import Comparison, InputOptions, Request, Route, Shown, Subject, ViewOptions
from compute.results.answers import answer_layer
from compute.results.labels import holds_labels
from compute.weights import load_weights
from params.net.snapshot import Snapshot
from params.syntax.paths import parse_path
from tests.compute.nets import input_layer, layer
from tests.compute.test_preprocessing import DEPLOY, STORED_DENSE
from tests.compute.test_run_command import run
from tests.shared import ROOT


def constant(name, value, *shape):
    dims = " ".join(f"dim: {size}" for size in shape)
    return layer(
        "DummyData", name, "", f"dummy_data_param {{ shape {{ {dims} }} data_filler {{ value: {value} }} }}"
    )


def detector(score=0.9, settings="", data=None):
    """It finds class 1 in the middle half of its input."""
    return (
        (data or input_layer("data", 1, 3, 8, 8))
        + constant("offsets", 0, 1, 4)
        + constant("scores", score, 1, 2)
        + constant("cell", 0, 1, 1, 1, 1)
        + layer("PriorBox", "priors", "cell data", "prior_box_param { min_size: 4 }")
        + layer(
            "DetectionOutput",
            "found",
            "offsets scores priors",
            f"detection_output_param {{ num_classes: 2 {settings} }}",
        )
    )


LABEL_MAP = 'item { name: "background" label: 0 }\nitem { name: "f" label: 1 display_name: "face" }\n'
# Its classes are the colours: blue, green and red.
SEGMENTER = input_layer("data", 1, 3, 4, 8) + layer("Softmax", "prob", "data")
OVERLAY = ViewOptions(Shown(Subject.OVERLAY))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """With photo.png, 200 wide and 100 high: a quarter green, and then red."""
    monkeypatch.chdir(tmp_path)
    photo = Image.new("RGB", (200, 100), "red")
    photo.paste("green", (0, 0, 50, 100))
    photo.save("photo.png")
    return tmp_path


def printed(folder, net, *options):
    (folder / "net.prototxt").write_text(net)
    result = run("--input", "photo.png", *options)
    assert result.exit_code == 0, result.stderr
    return [" ".join(line.split()) for line in result.stdout.splitlines()]


def preview_of(folder, net, view=ViewOptions(), weights=None, **source):  # noqa: B008 (frozen)
    snapshot = Snapshot.parse(net)
    options = replace(InputOptions(route=Route.NET, files=((None, folder / "photo.png"),)), **source)
    request = Request(snapshot, len(snapshot.layers) - 1, options, view, weights, folder=folder, device="cpu")
    preview = Previewer().preview(request)
    assert not preview.fault
    return preview


@pytest.mark.parametrize(
    ("file", "names"),
    [("labelmap.prototxt", LABEL_MAP), ("labels.txt", "background\nface\n"), ("voc.names", "face\n")],
)
def test_run_prints_named_boxes_in_the_pixels_of_the_photo(folder, file, names):
    (folder / file).write_text(names)
    assert printed(folder, detector()) == [
        "found (1×1×1×7), in pixels of photo.png:",
        "0.9000 face (class 1) left 50, top 25, right 150, bottom 75",
    ]


def test_the_label_map_that_the_layer_names_is_used(folder):
    (folder / "data").mkdir()
    (folder / "data" / "map.prototxt").write_text(LABEL_MAP)
    net = detector(settings='save_output_param { label_map_file: "data/map.prototxt" }')
    assert "face" in printed(folder, net)[1]


def test_weak_detections_and_none_are_told_apart(folder):
    assert printed(folder, detector(0.2))[1:] == [
        "0.2000 class 1 left 50, top 25, right 150, bottom 75",
        "(none of 1 reaches 0.5; these are the best)",
    ]
    assert len(printed(folder, detector(0.2, "visualize_threshold: 0.1"))) == 2
    assert printed(folder, detector(0.2, "confidence_threshold: 0.3"))[1:] == ["(nothing is detected)"]


@pytest.mark.parametrize(
    ("resizing", "box"),
    [("", (75, 25, 125, 75)), ("new_height: 16 new_width: 32", (87.5, 37.5, 112.5, 62.5))],
)
def test_boxes_are_placed_in_the_part_that_was_cropped(resizing, box):
    data = f"# Preprocessing: crop_size: 8 {resizing}\n" + input_layer("data", 1, 3, 8, 8)
    (found,) = netwright.run(Snapshot.parse(detector(data=data)), "photo.png").detections()
    assert found.box == pytest.approx(box)


def test_python_gives_detections_and_top_classes(folder):
    (folder / "map").write_text(LABEL_MAP)
    blobs = netwright.run(Snapshot.parse(detector()), np.zeros((1, 3, 8, 8)), labels="map")
    (found,) = blobs.detections(0.5)
    assert (found.item, found.label, found.name, found.box) == (0, 1, "face", (2, 2, 6, 6))
    assert blobs.detections(0.95) == []
    with pytest.raises(ValueError, match="class scores"):
        blobs.top_classes()
    classifier = Snapshot.parse(input_layer("data", 1, 2) + layer("ReLU", "relu", "data"))
    blobs = netwright.run(classifier, np.float32([[1, 3]]), labels="map")
    assert [(best.name, best.score) for best in blobs.top_classes()] == [("face", 3), ("background", 1)]
    with pytest.raises(ValueError, match="detections"):
        blobs.detections()


def test_run_draws_the_box_on_the_photo(folder):
    printed(folder, detector(), "-o", "boxes.png")
    pixels = np.asarray(Image.open("boxes.png").convert("RGB")).astype(int)
    rows, columns = np.nonzero((pixels == (255, 0, 0)).all(2))
    photo = pixels[rows.min() : rows.max(), : columns.max()]
    assert len(photo) > 400
    outline = np.nonzero(
        (photo[len(photo) // 2] > (30, 200, 30)).all(1) & (photo[len(photo) // 2, :, 0] < 200)
    )[0]
    assert outline.max() - outline.min() == pytest.approx(len(photo), abs=12)  # half of twice the height


def test_the_preview_shows_the_whole_photo_with_the_crop_and_the_boxes(folder):
    (folder / "names").write_text(LABEL_MAP)
    options = {"image_options": ImageOptions(fit=Fit.CROP), "labels": folder / "names"}
    photo = preview_of(folder, detector(), **options).card(Role.OUTPUT)
    assert (photo.rgb.width, photo.rgb.height, photo.seen) == (200, 100, (0.25, 0, 0.75, 1))
    assert [(box.caption, box.corners) for box in photo.boxes] == [("face: 0.90", (0.375, 0.25, 0.625, 0.75))]


def test_a_detector_is_compared_and_pinned_as_boxes(folder):
    pinned = preview_of(folder, detector()).kept
    snapshot = Snapshot.parse(detector(settings="keep_top_k: 0"))
    comparison = Comparison(parse_path("detection_output_param.keep_top_k"), ("0", "1"))
    source = InputOptions(Route.NET, files=((None, folder / "photo.png"),))
    request = Request(snapshot, 5, source, device="cpu", pinned=pinned, comparison=comparison)
    before, now, *variants = Previewer().preview(request).cards
    assert [len(card.boxes) for card in (before, now, *(each.picture for each in variants))] == [1, 0, 0, 1]


@pytest.mark.parametrize("route", [Route.ALONE, Route.NET])
def test_a_detector_previews_without_a_photo(folder, route):
    assert preview_of(folder, detector(), files=(), route=route).card(Role.OUTPUT).rgb.data


def test_a_classifier_shows_the_photo_beside_its_top_classes(folder):
    (folder / "labels.txt").write_text("sky\ngrass\nrose\n")
    (folder / "w.caffemodel").write_bytes(STORED_DENSE)
    weights = load_weights(folder / "w.caffemodel")
    preview = preview_of(folder, DEPLOY, weights=weights, image_options=ImageOptions())
    assert preview.card(Role.INPUT).title == "photo.png"
    assert [row.name for row in preview.card(Role.OUTPUT).rows] == ["rose", "grass", "sky"]


@pytest.mark.parametrize("ending", ["", layer("ArgMax", "best", "prob", "argmax_param { axis: 1 }")])
def test_classes_are_laid_over_the_photo_with_a_legend(folder, ending):
    (folder / "names").write_text("sky\ngrass\nrose\n")
    assert OVERLAY.shown in dict(preview_of(folder, SEGMENTER + ending).offered)
    photo, legend = preview_of(folder, SEGMENTER + ending, OVERLAY, labels=folder / "names").cards
    assert photo.classes.data == bytes([1, 1, 2, 2, 2, 2, 2, 2] * 4)
    assert [(row.name, row.value) for row in legend.rows] == [("rose", "75.0%"), ("grass", "25.0%")]


def test_a_map_of_values_is_laid_over_the_photo_as_heat(folder):
    filters = "convolution_param { num_output: 1 kernel_size: 1 weight_filler { value: 0.001 } }"
    net = input_layer("data", 1, 3, 4, 8) + layer("Convolution", "depth", "data", filters)
    photo, output = preview_of(folder, net, OVERLAY).cards
    assert photo.heat is output


def test_run_lays_classes_over_the_photo_only_in_a_picture(folder):
    printed(folder, SEGMENTER, "-o", "plain.png")
    printed(folder, SEGMENTER, "-o", "over.png", "--overlay")
    assert (folder / "plain.png").read_bytes() != (folder / "over.png").read_bytes()
    assert "needs -o" in run("--overlay").stderr


def test_class_names_that_have_gone_do_not_hide_the_answer(folder):
    preview = preview_of(folder, detector(), labels=folder / "gone.txt")
    assert "gone.txt" in " ".join(preview.notes)
    assert preview.card(Role.OUTPUT).boxes[0].caption == "class 1: 0.90"


def test_the_answer_of_a_training_net_is_what_its_loss_reads():
    net = Snapshot.open(ROOT / "resources" / "examples" / "shapes_train.prototxt")
    assert net.layers[answer_layer(net)].name == "scores"
    assert answer_layer(Snapshot.parse(input_layer("data", 1))) is None


@pytest.mark.parametrize(
    ("name", "text", "wanted"),
    [
        ("a.txt", "cat\ndog\n", True),
        ("a.prototxt", LABEL_MAP, True),
        ("net.txt", SEGMENTER, False),
        ("solver.txt", "max_iter: 5\nbase_lr: 0.1\n", False),
        ("page", "<html>", False),
    ],
)
def test_label_files_are_told_from_nets(folder, name, text, wanted):
    (folder / name).write_text(text)
    assert holds_labels(folder / name) is wanted


def test_without_a_photo_the_usual_top_five_have_names(folder):
    (folder / "names").write_text("\n".join("abcdefgh"))
    net = input_layer("data", 1, 8) + layer("Softmax", "prob", "data")
    preview = preview_of(folder, net, files=(), labels=folder / "names")
    (ranking,) = (card for card in preview.cards if isinstance(card, Ranking))
    assert ranking.names[0] == "abcdefgh"[preview.kept.values().argmax()]
