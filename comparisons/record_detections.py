"""Record what OpenCV 4 makes of DetectionOutput layers with seeded random settings and bottoms.

Run it with a Python that has OpenCV 4: record_detections.py OUT.json [COUNT]. OpenCV has neither eta nor the
code type CORNER_SIZE, and gives no row for an image without detections.
"""

import json
import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np

_BOTTOMS = ("offsets", "scores", "priors")


def record(seed: int) -> dict[str, Any]:
    random = np.random.default_rng(seed)
    images, priors, classes = random.integers((1, 4, 2), (3, 12, 4))
    shared, encoded = seed % 2 == 0, seed % 8 >= 4
    settings = (
        f"num_classes: {classes} share_location: {str(shared).lower()} "
        f"code_type: {('CORNER', 'CENTER_SIZE')[seed // 2 % 2]} "
        f"variance_encoded_in_target: {str(encoded).lower()} "
        f"background_label_id: {random.integers(0 if shared else -1, classes)} "
        f"confidence_threshold: {random.choice([0.01, 0.3, 0.6])} keep_top_k: {random.choice([3, 8, 50])} "
        f"nms_param {{ nms_threshold: {random.choice([0.1, 0.3, 0.45])} top_k: {random.choice([-1, 2, 6])} }}"
    )
    centres, halves = random.uniform(0.3, 0.7, (priors, 2)), random.uniform(0.1, 0.3, (priors, 2))
    corners, variances = np.hstack([centres - halves, centres + halves]), [[0.1, 0.1, 0.2, 0.2]] * priors
    bottoms = [
        random.normal(0, 0.2, (images, priors * 4 * (1 if shared else classes))).round(2),
        random.permutation(999)[: images * priors * classes].reshape(images, -1) / 1000,
        np.reshape([corners, variances], (1, 2, -1)).round(2),
    ]
    text = "".join(f'input: "{name}" ' for name in _BOTTOMS)
    text += 'layer { name: "out" type: "DetectionOutput" top: "out" '
    text += "".join(f'bottom: "{name}" ' for name in _BOTTOMS)
    text += f"detection_output_param {{ {settings} }} }}"
    net = cv2.dnn.readNetFromCaffe(np.frombuffer(text.encode(), np.uint8))
    for name, values in zip(_BOTTOMS, bottoms, strict=True):
        is_trimmed = encoded and name == "priors"  # OpenCV refuses variances that it does not need
        net.setInput((values[:, :1] if is_trimmed else values).astype(np.float32), name)
    rows = net.forward()[0, 0].astype(float)
    found = rows[rows[:, 2] > 0]  # OpenCV fills the top up with rows of zeros
    return {"settings": settings, "bottoms": [b.tolist() for b in bottoms], "rows": found.round(6).tolist()}


if __name__ == "__main__":
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 16
    cases = (json.dumps(record(seed), separators=(",", ":")) for seed in range(count))
    Path(sys.argv[1]).write_text("[\n" + ",\n".join(cases) + "\n]\n")
