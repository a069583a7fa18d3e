"""What `run` and `export` share: the files to feed a net, and how its images are prepared."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from compute.errors import ComputeError
from compute.inputs.options import ImageOptions
from compute.inputs.preprocessing import UnknownPreprocessing
from compute.run_options import image_options
from editor.cli.messages import Failure
from params.syntax.literals import printable


def input_file(argument: str) -> tuple[str | None, Path]:
    """The blob, if one is named, and the file of `--input [BLOB=]FILE`."""
    blob, equals, path = argument.partition("=")
    is_file = os.path.isfile(argument)  # noqa: PTH113 (never raises)
    return (blob, Path(path)) if blob and equals and not is_file else (None, Path(argument))


def chosen_preprocessing(mean: str | None, scale: str | None, rgb: bool) -> ImageOptions | None:
    try:
        return image_options(mean, scale, rgb)
    except ValueError as error:
        raise click.BadParameter(printable(str(error)), param_hint=["--mean", "--scale"]) from error


@contextmanager
def running_the_net() -> Iterator[None]:
    """A ComputeError ends the command, with advice on the options if it is about preparing an image."""
    try:
        yield
    except UnknownPreprocessing as error:
        raise Failure(f"{error} {_preprocessing_advice(error)}") from error
    except ComputeError as error:
        raise Failure(error) from error


def _preprocessing_advice(error: UnknownPreprocessing) -> str:
    if error.stated.mean_file is None:
        return (
            "Give --mean (values such as 104,117,123, or a .binaryproto), with --scale and --rgb if training "
            "used them. --mean 0 feeds the image as it is."
        )
    scale = "" if error.stated.scale == 1 else f" together with --scale {error.stated.scale:.8g}"
    return (
        f"Put it in the net's folder, or give --mean FILE or --mean V,V,V{scale}. --mean 0 subtracts nothing."
    )
