"""netwright export"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from compute.export.exporting import export_net
from compute.export.options import DEFAULT_OPSET, NEWEST_OPSET, OLDEST_OPSET, ExportOptions
from compute.export.report import Export, Progress, UnusableInput
from compute.weights import load_weights
from editor.cli.feeding import chosen_preprocessing, input_file, running_the_net
from editor.cli.messages import Unreadable, print_note, reading_files
from editor.cli.options import FILE, NetOptions, net_options
from editor.cli.output import OUTPUT, guard_output, is_terminal
from params.files import Content, descriptor_named
from params.syntax.literals import printable

_PROGRESS_WIDTH = 30


@click.command()
@click.argument("file", type=FILE)
@click.option("--weights", type=FILE, help="The .caffemodel. It is needed if any layer learns.")
@click.option("-o", "--output", type=OUTPUT, required=True, metavar="OUT.onnx", help="The file to write.")
@click.option(
    "--opset",
    type=click.IntRange(OLDEST_OPSET, NEWEST_OPSET),
    default=DEFAULT_OPSET,
    show_default=True,
    help="The version of ONNX's operators.",
)
@click.option("--dynamic-batch", is_flag=True, help="Let the model take a batch of any size.")
@click.option(
    "--embed-preprocessing",
    is_flag=True,
    help="Put the colour order, mean and scale in the graph, which then takes RGB pixels from 0 to 255.",
)
@click.option("--mean", metavar="V[,V,V]|FILE", help="The mean of training, in the blob's order. 0 is none.")
@click.option("--scale", metavar="S", help="The scale of training, such as 0.017 or 1/255.")
@click.option("--rgb", is_flag=True, help="The net was trained on RGB, not on Caffe's BGR.")
@click.option(
    "--input",
    "inputs",
    multiple=True,
    metavar="[BLOB=]FILE",
    help="Also check the export on this image, .npy or .npz. Repeatable, for a net with several inputs.",
)
@click.option("--seed", type=click.IntRange(0), default=0, help="The seed for the input of the check.")
@net_options
def export_command(
    file: Path,
    weights: Path | None,
    output: Path,
    opset: int,
    dynamic_batch: bool,
    embed_preprocessing: bool,
    mean: str | None,
    scale: str | None,
    rgb: bool,
    inputs: tuple[str, ...],
    seed: int,
    options: NetOptions,
) -> None:
    """Export an inference net to ONNX.

    The export is first run in onnxruntime, and every blob is compared with Netwright's own. If one differs,
    nothing is written.
    """
    files = list(map(input_file, inputs))
    preprocessing = chosen_preprocessing(mean, scale, rgb)
    guard_output(output, Content.ONNX, [path for _, path in files])
    snapshot = options.open(file)
    with reading_files():
        trained = load_weights(weights) if weights else None
    chosen = ExportOptions(
        opset=opset, dynamic_batch=dynamic_batch, embed_preprocessing=embed_preprocessing, seed=seed
    )
    try:
        with running_the_net(), _progress_line() as progress:
            export = export_net(
                snapshot,
                output,
                trained,
                chosen,
                files=files,
                image_options=preprocessing,
                folder=file.parent,
                progress=progress,
            )
    except UnusableInput as error:
        raise Unreadable(error) from error
    for note in export.notes:
        print_note(f"Note: {note}.")
    for line in _report(export):
        click.echo(printable(line), err=descriptor_named(output) == 1)


@contextmanager
def _progress_line() -> Iterator[Progress]:
    """On a terminal, a line that is rewritten as the work goes on, and erased at the end."""

    def show(text: str) -> None:
        if is_terminal(sys.stderr):
            click.echo(f"{text:{_PROGRESS_WIDTH}}\r", nl=False, err=True)

    try:
        yield lambda stage, percent: show(f"{stage}: {percent}%")
    finally:
        show("")


def _report(export: Export) -> list[str]:
    return [
        export.describe_file(),
        *(f"  {line}" for line in export.describe_ports()),
        export.describe_proof(),
    ]
