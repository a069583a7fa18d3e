"""netwright upgrade, deploy, cut, convert, rename and fold"""

from collections.abc import Mapping
from pathlib import Path

import click

from editor.cli.messages import Failure, Unreadable, print_errors, print_note
from editor.cli.options import FILE, NetOptions, net_options
from editor.cli.output import output_options
from editor.cli.result import Result, weights_options
from params.files import FileError, weights_in_folder_of
from params.net.shapes import Shape
from params.net.snapshot import Snapshot
from params.rewrites.convert import convert
from params.rewrites.cut import cut
from params.rewrites.deploy import deploy
from params.rewrites.fold import fold
from params.rewrites.naming import rename_layer
from params.rewrites.porting.inputs import UnknownSizes
from params.rewrites.upgrade import upgrade
from params.schema.dialect import DIALECTS_BY_ID
from params.schema.schema import FileKind
from params.wording import listed


def _asking_for_shapes(unknown: UnknownSizes, shapes: Mapping[str, Shape], remark: str = "") -> Failure:
    calls = (
        f"--shape {blob}={','.join(str(size or '?') for size in shape or (None,) * 4)}"
        for blob, shape in shapes.items()
    )
    return Failure(f"{unknown} Specify it with {' '.join(calls)}{remark}")


def _suggesting_sizes(unknown: UnknownSizes, file: Path, snapshot: Snapshot, result: Result) -> Failure:
    from compute.porting.sizes import suggest_sizes

    found = suggest_sizes(snapshot, unknown.shapes, result.weights, file.parent)
    reasons = listed(dict.fromkeys(suggestion.reason for suggestion in found.values() if suggestion.reason))
    shapes = {blob: suggestion.shape for blob, suggestion in found.items()}
    return _asking_for_shapes(unknown, shapes, f" ({reasons})" if reasons else "")


def _is_v1(path: Path, *, required: bool) -> bool:
    from compute.weights.reading import is_v1_file  # imports NumPy, which the text does not need

    try:
        return is_v1_file(path)
    except FileError as error:
        if required:
            raise Unreadable(error) from error
        return False


@click.command()
@click.argument("file", type=FILE)
@output_options
@weights_options
@net_options
def upgrade_command(file: Path, result: Result, options: NetOptions) -> None:
    """Upgrade V0 and V1 layers, top-level inputs and solver_type, keeping the comments."""
    snapshot = options.open(file)
    if result.weights_out:
        result.write(file, snapshot, upgrade(snapshot))
        return
    given = result.weights_path
    beside = weights_in_folder_of(file) if snapshot.kind is FileKind.NET else []
    old = [path for path in ([given] if given else beside) if _is_v1(path, required=bool(given))]
    Result(result.destination, None, None).write(file, snapshot, upgrade(snapshot))
    for path in old:
        print_note(
            f"{path} is also in the V1 format, which converters reject. "
            "To upgrade it, give --weights and --weights-out."
        )


@click.command()
@click.argument("file", type=FILE)
@output_options
@weights_options
@net_options
def deploy_command(file: Path, result: Result, options: NetOptions) -> None:
    """Turn a training net into an inference net that loads the same weights."""
    snapshot = options.open(file)
    try:
        rewrite = deploy(snapshot)
    except UnknownSizes as unknown:
        raise _suggesting_sizes(unknown, file, snapshot, result) from unknown
    result.write(file, snapshot, rewrite)
    # A Reshape, say, can depend on the batch size that the training net had.
    deployed = snapshot.edited(rewrite.edits).viewed(shapes={})
    print_errors("An error remains", deployed, deployed.problems)


@click.command(epilog="A layer is a name or @INDEX, counted from 0.")
@click.argument("file", type=FILE)
@click.argument("layers", metavar="LAYER...", nargs=-1, required=True)
@click.option("--from", "start", metavar="LAYER", help="The first layer to keep. Inputs replace the rest.")
@output_options
@weights_options
@net_options
def cut_command(
    file: Path, layers: tuple[str, ...], start: str | None, result: Result, options: NetOptions
) -> None:
    """Keep only these layers and those that they depend on."""
    snapshot = options.open(file)
    first = None if start is None else options.layer(snapshot, start)
    try:
        rewrite = cut(snapshot, [options.layer(snapshot, layer) for layer in layers], first)
    except UnknownSizes as unknown:
        raise _asking_for_shapes(unknown, unknown.shapes) from unknown
    result.write(file, snapshot, rewrite)


@click.command()
@click.argument("file", type=FILE)
@click.option(
    "--to", "target", type=click.Choice(list(DIALECTS_BY_ID)), required=True, help="The dialect to write."
)
@output_options
@weights_options
@net_options
def convert_command(file: Path, target: str, result: Result, options: NetOptions) -> None:
    """Translate a net or a solver between Caffe and MyCaffe. Fails if the meaning would change."""
    snapshot = options.open(file)
    result.write(file, snapshot, convert(snapshot, target))


@click.command(epilog="A layer is a name or @INDEX, counted from 0.")
@click.argument("file", type=FILE)
@click.argument("layer")
@click.argument("new")
@click.option(
    "--top/--no-top",
    default=None,
    help="Rename its top blob too. Default: if the top bears the layer's name.",
)
@click.option("--afresh", is_flag=True, help="Drop its trained weights, as for a new number of classes.")
@output_options
@weights_options
@net_options
def rename_command(
    file: Path, layer: str, new: str, top: bool | None, afresh: bool, result: Result, options: NetOptions
) -> None:
    """Rename LAYER to NEW. With --weights and --weights-out, its trained weights follow."""
    snapshot = options.open(file)
    index = snapshot.find_layer(layer, by_phase=True)
    old = snapshot.layers[index]
    with_top = old.tops[:1] == (old.name,) if top is None else top
    rewrite = rename_layer(snapshot, index, new, with_top=with_top, afresh=afresh)
    result.write(file, snapshot, rewrite)
    if rewrite.edits and old.traits.has_weights and not (afresh or result.weights):
        print_note(
            f"Caffe finds weights by name. To keep those of {old.name}, give --weights and --weights-out."
        )


@click.command()
@click.argument("file", type=FILE)
@output_options
@weights_options
@net_options
def fold_command(file: Path, result: Result, options: NetOptions) -> None:
    """Fold BatchNorm, Scale and Bias into the layer before them. Needs --weights.

    Without --weights-out it writes nothing, and reports what it would fold and the difference that makes.
    """
    if not result.weights:
        raise click.UsageError("Give the trained weights with --weights.")
    if not (result.weights_out or result.destination.takes_stdout):
        raise click.UsageError("A folded net does not work with the old weights. Give --weights-out too.")
    snapshot = options.open(file)
    result.write(file, snapshot, fold(snapshot), with_net=bool(result.weights_out or result.destination.diff))
