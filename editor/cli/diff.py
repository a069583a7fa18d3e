"""netwright diff"""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from editor.cli.messages import Unreadable
from editor.cli.options import FILE, NetOptions, net_options
from params.files import FileError, is_weights_file
from params.net.diff.comparison import Comparison
from params.net.diff.report import report
from params.net.snapshot import Snapshot
from params.syntax.literals import printable
from params.syntax.patch import EditError
from params.wording import counted

if TYPE_CHECKING:
    from compute.weights import Weights
    from compute.weights.distance import BlobChange

_BLOBS_SHOWN = 20
_NO_FILE = (Path("/dev/null"), Path(os.devnull))  # what git gives for a file that was added or deleted


@click.command()
@click.argument("old", type=FILE)
@click.argument("new", type=FILE)
@click.option(
    "--weights",
    type=FILE,
    nargs=2,
    metavar="OLD NEW",
    help="Also rank the layers by how far their weights moved.",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with a record for each change.")
@click.option("--all", "each", is_flag=True, help="Print each change on a line of its own.")
@net_options
def diff_command(
    old: Path, new: Path, weights: tuple[Path, Path] | None, as_json: bool, each: bool, options: NetOptions
) -> None:
    """Compare two nets or solvers by meaning. Exit status: 0 if they mean the same, 1 if not.

    Layout, comments, spelling, defaults that are written out and old formats make no difference.
    Given two .caffemodel files, it compares the nets that they hold, and their weights.
    """
    try:
        if is_weights_file(old) and is_weights_file(new) and not weights:
            models = _load_both(old, new)
            comparison = Comparison(*(_stored_net(model, options) for model in models))
        else:
            comparison = Comparison(*_open_both(old, new, options))
            models = _load_both(*weights) if weights else []
        blobs = _blob_changes(comparison, *models) if models else []
    except (EditError, FileError) as error:
        raise Unreadable(error) from error
    if as_json:
        click.echo(json.dumps([*comparison.as_json(), *(blob.as_json() for blob in blobs)]))
    elif lines := [*report(comparison, each=each), *_blob_lines(blobs, each)]:
        click.echo("\n".join(map(printable, lines)))
    raise SystemExit(int(bool(comparison or blobs)))


def _open_both(old: Path, new: Path, options: NetOptions) -> tuple[Snapshot, Snapshot]:
    first, second = (None if path in _NO_FILE else _open(path, options) for path in (old, new))
    nothing = Snapshot.parse("")
    return first or nothing, second or nothing


def _open(path: Path, options: NetOptions) -> Snapshot:
    """A broken file is refused, since what could not be read might hide a difference."""
    net = options.open(path)
    for item, start in zip(net.document.items, net.document.starts, strict=False):
        for problem in item.syntax_problems:
            if problem.damaging:
                line = net.document.position(start + problem.start)[0]
                raise Unreadable(f"{path} cannot be compared until line {line} is fixed. {problem.message}")
    return net


def _load_both(old: Path, new: Path) -> "list[Weights]":
    from compute.weights import load_weights

    return [load_weights(old), load_weights(new)]


def _stored_net(model: "Weights", options: NetOptions) -> Snapshot:
    from compute.weights.extracting import extract

    return extract(model).net.viewed(dialect=options.schema, shapes=options.shapes)


def _blob_changes(comparison: Comparison, old: "Weights", new: "Weights") -> "list[BlobChange]":
    from compute.weights.distance import blob_changes

    for model, net in ((old, comparison.old), (new, comparison.new)):
        if any(model.layers.values()) and not any(model.layers.get(layer.name) for layer in net.layers):
            raise FileError(
                f"{model.source} holds nothing for any layer of its net, so it belongs to another."
            )
    return blob_changes(comparison, old, new)


def _blob_lines(blobs: "list[BlobChange]", each: bool) -> list[str]:
    if not blobs:
        return []
    shown = blobs if each else blobs[:_BLOBS_SHOWN]
    lines = [f"Weights differ in {counted(len(blobs), 'blob')}, the furthest first:"]
    lines += (f"  {blob.layer} blobs[{blob.slot}]: {blob}" for blob in shown)
    if len(shown) < len(blobs):
        lines.append(f"  and {len(blobs) - len(shown):,} more; --all lists them.")
    return lines
