"""Learned values: read, held against a net, changed and written, or generated where there are none."""

from compute.weights.operations import apply_operations
from compute.weights.problems import weight_problems
from compute.weights.reading import load_blob, load_weights
from compute.weights.stored import StoredBlob, Weights
from compute.weights.writing import save_pair, save_weights

__all__ = [
    "StoredBlob",
    "Weights",
    "apply_operations",
    "load_blob",
    "load_weights",
    "save_pair",
    "save_weights",
    "weight_problems",
]
