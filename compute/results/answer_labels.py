"""Finding the class names of a net's answer, without running the net."""

from pathlib import Path

from compute.results.answers import answer_layer
from compute.results.detections import detector_labels, detector_of
from compute.results.labels import Labels, Naming
from params.net.snapshot import Snapshot


def answer_labels(snapshot: Snapshot, folders: tuple[Path, ...]) -> Labels | None:
    """The file in these folders that names the classes of the net's last answer, if there is one."""
    if (index := answer_layer(snapshot)) is None:
        return None
    naming = Naming(None, folders)
    if detector := detector_of(snapshot.layers[index]):
        return detector_labels(detector, naming)
    outcome = snapshot.outcomes[index]
    shape = outcome.tops[0] if outcome and outcome.tops else None
    classes = shape[1] if shape and len(shape) > 1 else None
    return naming.for_classes(classes) if classes else None
