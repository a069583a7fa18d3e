"""netwright upgrade, deploy, cut and convert"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from editor.cli.options import (
    FILE,
    Destination,
    Failure,
    NetOptions,
    Unreadable,
    net_options,
    output_options,
    print_note,
)
from params.files import FileError, weights_in_folder_of
from params.net.change import Rewrite
from params.net.checks.limit import limited
from params.net.snapshot import Snapshot
from params.rewrites.convert import convert
from params.rewrites.cut import cut
from params.rewrites.deploy import deploy
from params.rewrites.porting.inputs import UnknownSizes
from params.rewrites.upgrade import upgrade
from params.schema.dialect import DIALECTS_BY_ID
from params.schema.findings import Severity
from params.schema.schema import FileKind
from params.syntax.edits import apply_edits


def _write_result(file: Path, snapshot: Snapshot, rewrite: Rewrite, destination: Destination) -> None:
    destination.write(file, snapshot.text, apply_edits(snapshot.text, rewrite.edits))
    for note in rewrite.notes:
        print_note(note)
    if not rewrite.edits:
        print_note("Nothing to change.")


@contextmanager
def _suggesting_shape_options() -> Iterator[None]:
    try:
        yield
    except UnknownSizes as unknown:
        calls = (
            f"--shape {blob}={','.join(str(size or '?') for size in shape or (None,) * 4)}"
            for blob, shape in unknown.shapes.items()
        )
        raise Failure(f"{unknown} Specify it with {' '.join(calls)}") from unknown


def _is_v1(path: Path, *, required: bool) -> bool:
    from compute.weights.reading import is_v1_file  # imports NumPy, which the rewrites do not need

    try:
        return is_v1_file(path)
    except FileError as error:
        if required:
            raise Unreadable(error) from error
        return False


@click.command()
@click.argument("file", type=FILE)
@click.option(
    "--weights",
    type=FILE,
    help="A .caffemodel to check for the V1 format. Default: those in the net's folder.",
)
@output_options
@net_options
def upgrade_command(file: Path, weights: Path | None, destination: Destination, options: NetOptions) -> None:
    """Upgrade V0 and V1 layers, top-level inputs and solver_type, keeping the comments."""
    snapshot = options.open(file)
    beside = weights_in_folder_of(file) if snapshot.kind is FileKind.NET else []
    old = [path for path in ([weights] if weights else beside) if _is_v1(path, required=bool(weights))]
    _write_result(file, snapshot, upgrade(snapshot), destination)
    for path in old:
        print_note(
            f"{path} is also in the V1 format, which converters reject. "
            "Caffe's upgrade_net_proto_binary rewrites it."
        )


@click.command()
@click.argument("file", type=FILE)
@output_options
@net_options
def deploy_command(file: Path, destination: Destination, options: NetOptions) -> None:
    """Turn a training net into an inference net that loads the same weights."""
    snapshot = options.open(file)
    with _suggesting_shape_options():
        rewrite = deploy(snapshot)
    _write_result(file, snapshot, rewrite, destination)
    # A Reshape, say, can depend on the batch size that the training net had.
    deployed = snapshot.edited(rewrite.edits).viewed(shapes={})
    for problem in limited(deployed.problems):
        if problem.severity is Severity.ERROR:
            print_note(
                f"An error remains on line {deployed.document.position(problem.start)[0]}: {problem.message}"
            )
        elif problem.code == "problems-left-out":
            print_note(problem.message)


@click.command(epilog="A layer is a name or @INDEX, counted from 0.")
@click.argument("file", type=FILE)
@click.argument("layer")
@click.option("--from", "start", metavar="LAYER", help="The first layer to keep. Inputs replace the rest.")
@output_options
@net_options
def cut_command(
    file: Path, layer: str, start: str | None, destination: Destination, options: NetOptions
) -> None:
    """Keep only LAYER and the layers that it depends on."""
    snapshot = options.open(file)
    first = None if start is None else options.layer(snapshot, start)
    with _suggesting_shape_options():
        rewrite = cut(snapshot, options.layer(snapshot, layer), first)
    _write_result(file, snapshot, rewrite, destination)


@click.command()
@click.argument("file", type=FILE)
@click.option(
    "--to", "target", type=click.Choice(list(DIALECTS_BY_ID)), required=True, help="The dialect to write."
)
@output_options
@net_options
def convert_command(file: Path, target: str, destination: Destination, options: NetOptions) -> None:
    """Translate a net or a solver between Caffe and MyCaffe. Fails if the meaning would change."""
    snapshot = options.open(file)
    _write_result(file, snapshot, convert(snapshot, target), destination)
