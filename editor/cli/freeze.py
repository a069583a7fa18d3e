"""netwright freeze and netwright unfreeze"""

from collections.abc import Callable
from pathlib import Path

import click

from editor.cli.messages import print_note
from editor.cli.options import FILE, NetOptions, net_options
from editor.cli.output import Destination, output_options
from params.net.change import Rewrite
from params.net.snapshot import Snapshot
from params.rewrites.arguments import layers_meant
from params.rewrites.freezing import freeze, unfreeze

_ADDRESSING = """A LAYER is a name, @INDEX (counted from 0), a glob such as 'conv*', or a type such as
type:BatchNorm. Layers without weights are passed over."""


@click.command(epilog=_ADDRESSING)
@click.argument("file", type=FILE)
@click.argument("layers", metavar="LAYER...", nargs=-1, required=True)
@output_options
@net_options
def freeze_command(
    file: Path, layers: tuple[str, ...], destination: Destination, options: NetOptions
) -> None:
    """Make training leave the weights of these layers as they are, BatchNorm's statistics too."""
    _change(freeze, file, layers, destination, options)


@click.command(epilog=_ADDRESSING)
@click.argument("file", type=FILE)
@click.argument("layers", metavar="LAYER...", nargs=-1, required=True)
@output_options
@net_options
def unfreeze_command(
    file: Path, layers: tuple[str, ...], destination: Destination, options: NetOptions
) -> None:
    """Let these layers learn again, at the rates that are usual in this net."""
    _change(unfreeze, file, layers, destination, options)


def _change(
    rewriter: Callable[[Snapshot, list[int]], Rewrite],
    file: Path,
    layers: tuple[str, ...],
    destination: Destination,
    options: NetOptions,
) -> None:
    net = options.open(file)
    chosen = [index for layer in layers for index in layers_meant(net, layer, by_phase=options.phase_given)]
    rewrite = rewriter(net, chosen)
    destination.write(file, net.text, net.apply(rewrite).text)
    for note in rewrite.notes:
        print_note(note)
    if not rewrite.edits:
        print_note("Nothing to change.")
