"""netwright draw"""

from pathlib import Path

import click

from editor.cli.options import FILE, OUTPUT, Failure, NetOptions, guard_output, net_options, print_note
from params.files import Content, is_stream
from params.schema.schema import FileKind


@click.command()
@click.argument("file", type=FILE)
@click.option(
    "-o", "--output", type=OUTPUT, required=True, help="The picture: .svg, .png or .pdf; - prints SVG."
)
@net_options
def draw_command(file: Path, output: Path, options: NetOptions) -> None:
    """Draw the graph, with its shapes and problems. It needs no display."""
    from editor.graph.export import FORMATS, export_graph
    from editor.offscreen import ensure_application

    suffix = output.suffix.lower()
    if suffix not in FORMATS and is_stream(output):
        suffix = ".svg"
    if suffix not in FORMATS:
        raise click.BadParameter(f"it must end in {', '.join(FORMATS)}.", param_hint="-o")
    guard_output(output, Content.of_picture(suffix))
    snapshot = options.open(file)
    if snapshot.kind is not FileKind.NET:
        raise Failure(f"{file} is a {snapshot.kind.value}, so it has no graph.")
    ensure_application()
    if (scale := export_graph(snapshot, output, suffix)) < 1:
        print_note(f"The graph was shrunk to {scale:.0%} to fit in a PNG. SVG and PDF keep all its detail.")
