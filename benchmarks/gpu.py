"""Pooling and LRN on a GPU, against PyTorch and against the card's copy bandwidth. It needs no Qt.

    python -m benchmarks.gpu

The target is twice PyTorch's speed, or 70% of the bandwidth of a plain copy.
"""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from benchmarks.kernel_cases import TOLERANCE, Work, forward_pass, lrn, pool
from benchmarks.timing import OURS, Table, Timer, race, timed
from benchmarks.translation import in_pytorch
from comparisons.peers import relative_error
from compute.device import Device, choose_device
from compute.errors import ComputeError

WORK = (
    pool("MAX", (64, 64, 112, 112), 3, 2),
    pool("MAX", (32, 64, 224, 224), 2, 2),
    pool("MAX", (64, 256, 57, 57), 5, 1, 2),
    pool("AVE", (64, 256, 56, 56), 3, 1, 1),
    pool("AVE", (64, 64, 97, 131), 7, 2, 3),
    pool("AVE", (512, 2048, 7, 7)),
    lrn("across", (128, 96, 55, 55), 5, 0.75),
    lrn("across", (64, 192, 56, 56), 5, 0.6),
    lrn("within", (64, 32, 128, 128), 3, 0.75),
)
TARGET, BANDWIDTH_TARGET = 2, 0.7
TABLE = Table(("PyTorch",), ("Copy",))
_LAUNCHES = 20  # for each wait, so that the wait itself counts for little


def _per_launch(launch: Callable[[], Any], device: Device) -> Timer:
    def burst() -> None:
        for _ in range(_LAUNCHES):
            launch()
        device.xp.cuda.runtime.deviceSynchronize()

    timer = timed(burst)
    return lambda: timer() / _LAUNCHES


def _pytorch_has_cuda() -> bool:
    if not find_spec("torch"):
        return False
    import torch

    return bool(torch.cuda.is_available())


def measure(work: Work, device: Device) -> None:
    case = work.case()
    wanted, bottom = case.blobs()["y"], device.to_device(case.inputs["x"])
    launches = {OURS: forward_pass(case, device), "Copy": bottom.copy}
    if relative_error(device.to_host(launches[OURS]()), wanted) >= TOLERANCE:
        raise SystemExit(f"{work.title}: the GPU's result differs from the CPU's.")
    remarks = {}
    if _pytorch_has_cuda():
        peer = in_pytorch(case, "cuda")
        remarks["PyTorch"] = "differs"
        if relative_error(peer().cpu().numpy(), wanted) < TOLERANCE:
            launches["PyTorch"] = peer
    seconds = race({name: _per_launch(launch, device) for name, launch in launches.items()})
    TABLE.print_row(work.title, seconds, TARGET, remarks)
    ours, copy = (bottom.nbytes + wanted.nbytes) / seconds[OURS], 2 * bottom.nbytes / seconds["Copy"]
    verdict = "met" if ours / copy >= BANDWIDTH_TARGET else "MISSED"
    print(
        f"    {ours / 1e9:.0f} GB/s, {ours / copy:.0%} of a copy's; target {BANDWIDTH_TARGET:.0%} {verdict}"
    )


def main() -> None:
    try:
        device = choose_device("gpu")
    except ComputeError as error:
        print(f"Nothing was measured. {error}")
        return
    print(device.name)
    TABLE.print_head()
    for work in WORK:
        measure(work, device)


if __name__ == "__main__":
    main()
