"""DetectionOutput against OpenCV 4 (recorded by comparisons/record_detections.py), and on plain numbers."""

import json

import numpy as np
import pytest

from compute.errors import ComputeError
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
