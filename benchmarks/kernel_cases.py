"""The Pooling and LRN layers that the benchmarks time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import compute.layers  # noqa: F401 (registers the forward functions)
from comparisons.peers import Case
from compute.arrays import Array
from compute.device import Device
from compute.forward_context import FORWARDS, ForwardContext
from compute.weights import Weights
from params.net.shapes import format_shape
from params.net.snapshot import Snapshot

TOLERANCE = 1e-4  # as a share of a result's largest value
# From this size on, a tensor outgrows the caches and a plain copy is the floor.
LARGE_VALUES = 2_000_000


@dataclass(frozen=True)
class Work:
    name: str
    shape: tuple[int, ...]
    text: str
    target: float  # on the CPU, against the fastest peer

    @property
    def title(self) -> str:
        return f"{self.name}, {format_shape(self.shape)}"

    def case(self) -> Case:
        dims = " ".join(f"input_dim: {size}" for size in self.shape)
        snapshot = Snapshot.parse(
            f'input: "x" {dims}\nlayer {{ name: "y" bottom: "x" top: "y" {self.text} }}\n'
        )
        return Case(
            snapshot, {"x": np.random.default_rng(0).standard_normal(self.shape, np.float32)}, Weights({})
        )


def pool(method: str, shape: tuple[int, ...], kernel: int = 0, stride: int = 1, pad: int = 0) -> Work:
    """Without a kernel, it is global."""
    window = f"kernel_size: {kernel} stride: {stride} pad: {pad}" if kernel else "global_pooling: true"
    padding = f" pad {pad}" if pad else ""
    name = f"{method} {kernel}×{kernel}/{stride}{padding}" if kernel else f"{method} global"
    target_of_max = 1 if np.prod(shape) >= LARGE_VALUES else 1.2
    target = 2 if method == "AVE" else target_of_max
    return Work(name, shape, f'type: "Pooling" pooling_param {{ pool: {method} {window} }}', target)


def lrn(region: str, shape: tuple[int, ...], size: int, beta: float) -> Work:
    full = {"across": "ACROSS_CHANNELS", "within": "WITHIN_CHANNEL"}[region]
    text = f'type: "LRN" lrn_param {{ norm_region: {full} local_size: {size} alpha: 0.5 beta: {beta} }}'
    return Work(f"LRN {region} {size}, β {beta}", shape, text, 3)


def forward_pass(case: Case, device: Device) -> Callable[[], Array]:
    """A function that computes the case's one layer, from an input that is on the device already."""
    snapshot, bottom = case.snapshot, device.to_device(case.inputs["x"])
    layer, outcome = snapshot.layers[-1], snapshot.outcomes[-1]
    assert outcome is not None
    step = ForwardContext(layer, outcome, [bottom], [], device=device, phase=snapshot.state.phase)
    return lambda: FORWARDS[layer.type_name](step)[0]
