"""Why the layers that need more than a batch of test values have no picture."""

from compute.preview.hooks import why_not_computed
from params.net.layer import Layer


@why_not_computed("Knn", "AccuracyEncoding")
def needs_earlier_batches(layer: Layer) -> str:
    return f"{layer.type_name} compares with what it has collected from earlier batches of real data"


@why_not_computed("MultiBoxLoss", "DetectionEvaluate")
def needs_true_boxes(layer: Layer) -> str:
    return f"{layer.type_name} needs the true boxes of an annotated data set"


@why_not_computed("MemoryLoss")
def needs_the_program(layer: Layer) -> str:
    return "The program that runs the net computes this loss"
