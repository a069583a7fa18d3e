"""DetectionOutput against OpenCV 4 (recorded by comparisons/record_detections.py), and on plain numbers."""

import json

import numpy as np
import pytest

from compute.device import Device
from compute.errors import ComputeError
from compute.kernels.cpu import CellKernels
from compute.kernels.suppression import suppression_kernel
from tests.compute.nets import assert_close, top_of
from tests.shared import DATA

RECORDED = json.loads((DATA / "detections" / "opencv.json").read_text())


def rows_of(device, settings, *bottoms):
    top = top_of(device, "DetectionOutput", f"detection_output_param {{ {settings} }}", *bottoms)
    assert top.shape[:2] == (1, 1)
    return top[0, 0]


def detect(device, settings, boxes, scores, offsets=None):
    """One class and no background. `scores` has a row for each image."""
    priors = np.reshape([boxes, [[0.1, 0.1, 0.2, 0.2]] * len(boxes)], (1, 2, -1))
    offsets = offsets or np.zeros((len(scores), 4 * len(boxes)))
    return rows_of(device, f"num_classes: 1 background_label_id: -1 {settings}", offsets, scores, priors)


@pytest.mark.parametrize("case", RECORDED, ids=range(len(RECORDED)))
def test_it_agrees_with_opencv(device, case):
    # OpenCV orders an image's rows by score alone, where SSD goes class by class.
    in_ssd_order = sorted(case["rows"], key=lambda row: (row[0], row[1], -row[2]))
    assert_close(rows_of(device, case["settings"], *case["bottoms"]), in_ssd_order)


def test_corner_size_offsets_are_shares_of_the_prior(device):
    box, offsets = [[0, 0, 0.5, 0.2]], [[1, 1, 1, -1]]
    rows = detect(device, "code_type: CORNER_SIZE", box, [[0.9]], offsets)
    assert_close(rows, [[0, 0, 0.9, 0.05, 0.02, 0.6, 0.16]])
    rows = detect(device, "code_type: CORNER_SIZE variance_encoded_in_target: true", box, [[0.9]], offsets)
    assert_close(rows, [[0, 0, 0.9, 0.5, 0.2, 1, 0]])


@pytest.mark.parametrize(
    ("eta", "kept"), [(1, [0.9, 0.8, 0.7, 0.6]), (0.8, [0.9, 0.8, 0.6]), (0.5, [0.9, 0.8, 0.6])]
)
def test_eta_lowers_the_threshold_for_boxes_kept_earlier_too_until_it_is_a_half(device, eta, kept):
    # The third box overlaps the first by 0.6, and the fourth overlaps it by 0.4.
    boxes = [[0, 0, 1, 1], [2, 2, 3, 3], [0, 0, 1, 0.6], [0, 0.6, 1, 1]]
    rows = detect(device, f"nms_param {{ nms_threshold: 0.9 eta: {eta} }}", boxes, [[0.9, 0.8, 0.7, 0.6]])
    assert_close(rows[:, 2], kept)


def test_an_eta_above_one_does_not_raise_the_threshold(device):
    boxes = [[0, 0, 1, 1], [0, 0, 1, 0.7]]
    rows = detect(device, "nms_param { nms_threshold: 0.6 eta: 1.5 }", boxes, [[0.9, 0.8]])
    assert_close(rows[:, 2], [0.9])


def test_an_eta_of_zero_is_refused(device):
    with pytest.raises(ComputeError, match="eta"):
        detect(device, "nms_param { eta: 0 }", [[0, 0, 1, 1]], [[1]])


def test_of_equal_scores_the_first_prior_wins(device):
    assert_close(detect(device, "", [[0, 0, 1, 0.9], [0, 0, 1, 1]], [[0.5, 0.5]])[:, 6], [0.9])


@pytest.mark.parametrize("settings", ["confidence_threshold: 0.2", "keep_top_k: 0", "nms_param { top_k: 0 }"])
def test_a_batch_without_detections_has_a_placeholder_for_each_image(device, settings):
    assert_close(detect(device, settings, [[0, 0, 1, 1]], [[0.2], [0.1]]), [[0] + [-1] * 6, [1] + [-1] * 6])


def test_an_image_without_detections_has_no_row_if_another_has_one(device):
    rows = detect(device, "confidence_threshold: 0.5", [[0, 0, 1, 1]], [[np.nan], [0.7]])
    assert_close(rows, [[1, 0, 0.7, 0, 0, 1, 1]])


def crowded_scene(random):
    """Settings and bottoms with many overlaps and ties, and some boxes that are inverted or not finite."""
    priors, classes = random.choice([1, 7, 40, 150]), random.integers(1, 4)
    shared = random.random() < 0.5
    lows = random.integers(0, 16, (priors, 2)) / 16
    corners = np.hstack([lows, lows + random.integers(-1, 8, (priors, 2)) / 16])
    offsets = random.integers(0, 2, (2, priors * (1 if shared else classes) * 4)) / 16
    odd = random.random(offsets.shape) < random.choice([0, 0.1])
    offsets[odd] = random.choice([np.nan, np.inf, -np.inf], odd.sum())
    settings = (
        f"num_classes: {classes} share_location: {shared} background_label_id: {random.integers(-1, 1)} "
        f"variance_encoded_in_target: true confidence_threshold: {random.choice([-1, 0.5])} "
        f"keep_top_k: {random.choice([-1, 3, 20])} nms_param {{ top_k: {random.choice([-1, 5, 100])} "
        f"nms_threshold: {random.choice([0, 0.25, 0.5, 0.9])} eta: {random.choice([1, 0.95])} }}"
    )
    scores = random.integers(-2, 9, (2, priors * classes)) / 8
    return settings, offsets, scores, np.reshape([corners, corners], (1, 2, -1))


def test_the_kernel_keeps_the_same_boxes_as_numpy():
    tuned, plain, random = Device(), Device(), np.random.default_rng(0)
    plain.kernels = CellKernels()
    for _ in range(200):
        scene = crowded_scene(random)
        np.testing.assert_array_equal(rows_of(tuned, *scene), rows_of(plain, *scene), scene[0])
    assert suppression_kernel.address


def test_top_k_takes_the_first_of_equal_scores_in_each_class(device):
    boxes = [[step, 0, step + 1, 1] for step in range(4)]
    priors = np.reshape([boxes, boxes], (1, 2, -1))
    scores = [[0.5, 0.1, 0.5, 0.3, 0.5, 0.3, 0.9, 0.3]]
    settings = "num_classes: 2 background_label_id: -1 nms_param { top_k: 2 }"
    rows = rows_of(device, settings, np.zeros((1, 16)), scores, priors)
    assert_close(rows[:, 1:4], [[0, 0.9, 3], [0, 0.5, 0], [1, 0.3, 1], [1, 0.3, 2]])
