"""The part of the public API that needs NumPy: weights, and running a net."""

from compute.export.api import export
from compute.export.report import Export
from compute.porting import Model, carry_weights, rewrite_model
from compute.results.detections import Detection
from compute.results.scores import ClassScore
from compute.run_net import Blobs
from compute.run_net import run_net as run
from compute.weights import load_weights, save_weights
from compute.weights.extracting import extract

__all__ = [
    "Blobs",
    "ClassScore",
    "Detection",
    "Export",
    "Model",
    "carry_weights",
    "export",
    "extract",
    "load_weights",
    "rewrite_model",
    "run",
    "save_weights",
]
