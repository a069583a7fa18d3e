"""The part of the public API that needs NumPy: weights, and running a net."""

from compute.run_net import Blobs
from compute.run_net import run_net as run
from compute.weights import load_weights

__all__ = ["Blobs", "load_weights", "run"]
