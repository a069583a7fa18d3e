"""netwright draw"""

from pathlib import Path

import click

from editor.cli.messages import Failure, print_note
from editor.cli.options import FILE, NetOptions, net_options
from editor.cli.output import OUTPUT, guard_output
from editor.qt_loading import load_qt
from params.files import Content, is_stream
from params.schema.schema import FileKind


@click.command()
@click.argument("file", type=FILE)
@click.option(
    "-o", "--output", type=OUTPUT, required=True, help="The picture: .svg, .png or .pdf; - prints SVG."
)
@click.option(
    "--fold", is_flag=True, help="Draw each outermost block, such as a stage of a ResNet, as one node."
)
@click.option(
    "--unfold",
    metavar="LAYER",
    multiple=True,
    help="Like --fold, but the blocks around this layer stay open. It may be given several times.",
)
@click.option(
    "--colour-by",
    "--color-by",
    "colour_by",
    type=click.Choice(["parameters", "multiply-adds", "memory"]),
    help="Colour the nodes by this cost.",
)
@net_options
def draw_command(
    file: Path, output: Path, fold: bool, unfold: tuple[str, ...], colour_by: str | None, options: NetOptions
) -> None:
    """Draw the graph, with its shapes and problems. It needs no display."""
    load_qt()
    from editor.graph.export import FORMATS, export_graph
    from editor.offscreen import ensure_application
    from params.net.blocks.block import outline_of
    from params.net.blocks.finding import find_blocks
    from params.net.measures import Measure

    suffix = output.suffix.lower()
    if suffix not in FORMATS and is_stream(output):
        suffix = ".svg"
    if suffix not in FORMATS:
        raise click.BadParameter(f"it must end in {', '.join(FORMATS)}.", param_hint="-o")
    guard_output(output, Content.of_picture(suffix))
    snapshot = options.open(file)
    if snapshot.kind is not FileKind.NET:
        raise Failure(f"{file} is a {snapshot.kind.value}, so it has no graph.")
    shown = [snapshot.find_layer(name, by_phase=True) for name in unfold]
    blocks = find_blocks(snapshot) if fold or unfold else ()
    outline = outline_of(blocks, lambda block: any(layer in block.layers for layer in shown))
    measure = Measure(colour_by.replace("-", "_")) if colour_by else None
    ensure_application()
    if (scale := export_graph(snapshot, output, suffix, outline=outline, measure=measure)) < 1:
        print_note(f"The graph was shrunk to {scale:.0%} to fit in a PNG. SVG and PDF keep all its detail.")
