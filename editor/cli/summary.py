"""netwright summary"""

import json
from pathlib import Path

import click

from editor.cli.options import FILE, Failure, NetOptions, net_options, print_note, write_stdout
from params.net.summary import COLUMNS, Summary
from params.schema.findings import Severity
from params.schema.schema import FileKind
from params.syntax.literals import printable
from params.wording import counted

_WIDEST_COLUMN = 60


@click.command()
@click.argument("file", type=FILE)
@click.option("--json", "as_json", is_flag=True, help="Print JSON. An unknown size is null.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, with exact numbers.")
@net_options
def summary_command(file: Path, as_json: bool, as_csv: bool, options: NetOptions) -> None:
    """List layers with their shapes, parameter counts, multiply-adds, memory and receptive field."""
    if as_json and as_csv:
        raise click.UsageError("Give --json or --csv, not both.")
    snapshot = options.open(file)
    if snapshot.kind is not FileKind.NET:
        raise Failure(f"{file} is a {snapshot.kind.value}, so it has no layers.")
    summary = Summary(snapshot)
    if as_csv:
        write_stdout(summary.as_csv())
    else:
        click.echo(json.dumps(summary.as_json()) if as_json else _table(summary))
    if errors := sum(problem.severity is Severity.ERROR for problem in snapshot.problems):
        print_note(f"{file} has {counted(errors, 'error')}; see 'netwright check'.")


def _table(summary: Summary) -> str:
    rows = [[column.title for column in COLUMNS]]
    rows += ([printable(column.text(row)) for column in COLUMNS] for row in summary.rows)
    rows.append(["Total", *map(summary.total_text, COLUMNS[1:])])
    widths = [min(max(map(len, cells)), _WIDEST_COLUMN) for cells in zip(*rows, strict=True)]
    layout = "  ".join(
        f"{{:{'>' if column.total else '<'}{width}}}" for column, width in zip(COLUMNS, widths, strict=True)
    )
    return "\n".join(layout.format(*row).rstrip() for row in rows)
