"""Exporting from a script, with Python values for arguments."""

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path

from compute.errors import ComputeError
from compute.export.options import DEFAULT_OPSET, ExportOptions
from compute.export.report import Export, Progress
from compute.inputs.preprocessing import UnknownPreprocessing
from compute.run_net import PREPROCESSING_ADVICE, given_weights, input_sources
from compute.run_options import image_options
from compute.weights import Weights
from params.net.snapshot import Snapshot
from params.rewrites.arguments import takes_net


@takes_net
def export(
    net: Snapshot,
    path: PathLike[str] | str,
    *,
    weights: Weights | PathLike[str] | str | None = None,
    opset: int = DEFAULT_OPSET,
    dynamic_batch: bool = False,
    embed_preprocessing: bool = False,
    inputs: object = None,
    mean: float | Sequence[float] | PathLike[str] | str | None = None,
    scale: float | None = None,
    rgb: bool = False,
    folder: PathLike[str] | str | None = None,
    seed: int = 0,
    progress: Progress = lambda stage, percent: None,
    cancelled: Callable[[], bool] | None = None,
) -> Export:
    """Write a net as ONNX, once onnxruntime has given Netwright's own results for it.

    It is run on seeded input, and on `inputs` if given. Those, `mean`, `scale`, `rgb` and `folder` are as for
    `run`. The image preparation goes in the metadata and, with `embed_preprocessing`, in the graph too.

    Raises ComputeError if a layer cannot be exported or differs, or once `cancelled` returns true, and
    FileError for a file that cannot be read or written. Nothing is then written.
    """
    from compute.export.exporting import export_net  # loads onnx

    options = ExportOptions(
        opset=opset, dynamic_batch=dynamic_batch, embed_preprocessing=embed_preprocessing, seed=seed
    )
    try:
        return export_net(
            net,
            Path(path),
            given_weights(weights),
            options,
            files=input_sources(inputs),
            image_options=image_options(mean, scale, rgb),
            folder=None if folder is None else Path(folder),
            progress=progress,
            cancelled=cancelled,
        )
    except UnknownPreprocessing as error:
        raise ComputeError(f"{error} {PREPROCESSING_ADVICE}") from error
