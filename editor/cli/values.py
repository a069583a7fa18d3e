"""netwright get and netwright set"""

from pathlib import Path

import click

from editor.cli.messages import print_errors, print_note
from editor.cli.options import FILE, NetOptions, net_options
from editor.cli.output import Destination, output_options
from params.net.dialect_detection import detect
from params.net.effective import effective_value
from params.net.patterns import is_pattern
from params.net.snapshot import Snapshot
from params.rewrites.arguments import layers_meant
from params.rewrites.values import set_fields
from params.schema.dialect import Dialect
from params.schema.findings import Severity
from params.syntax.literals import printable
from params.syntax.patch import EditError
from params.syntax.paths import parse_path

_ADDRESSING = """LAYER is a name, @INDEX (counted from 0), or . for the file's top level.
PATH is a field path, such as pooling_param.stride or input_param.shape[0].dim[2]."""

_PATTERNS = """LAYER may also be a glob such as 'relu*', or a type such as type:ReLU, to change every layer
that matches. An exact name wins."""


def _find_block(snapshot: Snapshot, reference: str, options: NetOptions) -> int | None:
    layer = None if reference == "." else options.layer(snapshot, reference)
    if layer is not None and snapshot.layers[layer].entry is None:
        raise EditError(
            f"{reference} is declared by top-level fields. Use . as the layer, as in . input_dim[0]."
        )
    return layer


def _find_blocks(snapshot: Snapshot, reference: str, options: NetOptions) -> list[int] | int | None:
    if is_pattern(reference):
        return layers_meant(snapshot, reference, by_phase=options.phase_given)
    return _find_block(snapshot, reference, options)


def _checked_path(text: str) -> str:
    try:
        parse_path(text)
    except ValueError as error:
        raise click.UsageError(printable(str(error))) from error
    return text


@click.command(epilog=_ADDRESSING)
@click.argument("file", type=FILE)
@click.argument("layer")
@click.argument("path", type=_checked_path)
@net_options
def get_command(file: Path, layer: str, path: str, options: NetOptions) -> None:
    """Print a field's effective value: as written, or its default. A list prints one value per line."""
    snapshot = options.open(file)
    for value in effective_value(snapshot, _find_block(snapshot, layer, options), path).texts:
        click.echo(printable(value))


@click.command(epilog=f"{_ADDRESSING}\n\n{_PATTERNS}")
@click.argument("file", type=FILE)
@click.argument("layer")
@click.argument("assignments", metavar="PATH=VALUE...", nargs=-1)
@click.option(
    "--unset", multiple=True, type=_checked_path, metavar="PATH", help="Remove a field. Repeatable."
)
@output_options
@net_options
def set_command(
    file: Path,
    layer: str,
    assignments: tuple[str, ...],
    unset: tuple[str, ...],
    destination: Destination,
    options: NetOptions,
) -> None:
    """Change fields, leaving the rest of the file as it is. Write a list as [1,3,224,224]."""
    if not (assignments or unset) or not all("=" in assignment for assignment in assignments):
        raise click.UsageError("Give each change as PATH=VALUE or --unset PATH.")
    values: dict[str, str | None] = dict.fromkeys(unset)
    values |= {
        _checked_path(path): value
        for path, _, value in (assignment.partition("=") for assignment in assignments)
    }
    snapshot = options.open(file)
    rewrite = set_fields(snapshot, _find_blocks(snapshot, layer, options), values)
    changed = snapshot.apply(rewrite)
    destination.write(file, snapshot.text, changed.text)
    for note in rewrite.notes:
        print_note(note)
    detected_mycaffe = options.schema is None and snapshot.dialect is Dialect.MYCAFFE
    if detected_mycaffe and detect(changed.document).schema.dialect is not Dialect.MYCAFFE:
        print_note("The result is no longer detected as MyCaffe. Read it with --dialect mycaffe.")
    _print_new_errors(snapshot, changed)


def _print_new_errors(before: Snapshot, after: Snapshot) -> None:
    if any(problem.severity is Severity.ERROR for problem in after.problems):
        known = {(problem.layer, problem.code) for problem in before.problems}
        print_errors(
            "New error", after, (new for new in after.problems if (new.layer, new.code) not in known)
        )
