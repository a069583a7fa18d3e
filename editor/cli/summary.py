"""netwright summary"""

import json
import sys
from pathlib import Path

import click

from editor.cli.messages import Failure, print_note
from editor.cli.options import FILE, NetOptions, net_options
from editor.cli.output import is_terminal, write_stdout
from params.net.summary import Summary
from params.schema.findings import Severity
from params.schema.schema import FileKind
from params.wording import counted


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
        write_stdout(summary.as_csv(for_spreadsheet=not is_terminal(sys.stdout)))
    else:
        click.echo(json.dumps(summary.as_json()) if as_json else str(summary))
    if errors := sum(problem.severity is Severity.ERROR for problem in snapshot.problems):
        print_note(f"{file} has {counted(errors, 'error')}; see 'netwright check'.")
