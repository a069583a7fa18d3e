"""What an export tells, while it runs and at its end."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from compute.errors import ComputeError
from params.files import FileError
from params.wording import counted

Progress = Callable[[str, int], None]  # gets what is being done, and the percentage of the whole
Shapes = dict[str, tuple[int | str | None, ...]]


class Remedy(NamedTuple):
    """A way round a refusal, as a sentence."""

    on_command_line: str
    in_window: str = ""  # where it differs


DEPLOY = Remedy(
    "This is a training net: make an inference net of it with `netwright deploy` first.",
    "This is a training net: make an inference net of it with Net > Deploy first.",
)


class Refusal(ComputeError):
    """The net cannot be exported as it is."""

    def __init__(self, reason: str, layer: int | None, *remedies: Remedy) -> None:
        super().__init__(" ".join([reason, *(remedy.on_command_line for remedy in remedies)]), layer)
        self.remedies = remedies
        self.in_window = " ".join([reason, *(each.in_window or each.on_command_line for each in remedies)])


class ProofFailure(Refusal):
    """The graph does not run, or computes something else than the net."""


class UnusableInput(FileError):
    """A file that was given for the proof cannot be read, or does not fit the net."""


@dataclass(frozen=True)
class Export:
    """What was written, and how closely it agrees with Netwright's own forward pass."""

    path: Path
    opset: int
    nodes: int
    inputs: Shapes  # by their names in the file; a size that is open is a formula such as "batch"
    outputs: Shapes
    difference: float  # the largest in any output
    magnitude: float  # the largest value of that output
    compared: int  # how many blobs were compared, inner ones included
    proven_on: tuple[str, ...]
    notes: tuple[str, ...]

    def describe_file(self) -> str:
        return f"Wrote {self.path}: {counted(self.nodes, 'node')}, opset {self.opset}."

    def describe_ports(self) -> list[str]:
        """A line for each input and output, such as `input data: batch×3×224×224`."""
        return [
            f"{kind} {name}: {_spelt(shape)}"
            for kind, shapes in (("input", self.inputs), ("output", self.outputs))
            for name, shape in shapes.items()
        ]

    def describe_proof(self) -> str:
        return (
            f"onnxruntime agrees with Netwright in {counted(self.compared, 'blob')}, on "
            f"{' and on '.join(self.proven_on)}. The largest difference in an output is "
            f"{self.difference:.2g}, among values up to {self.magnitude:.3g}."
        )


def _spelt(shape: tuple[int | str | None, ...]) -> str:
    return "×".join("?" if size is None else str(size) for size in shape) or "one value"
