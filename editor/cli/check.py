"""netwright check"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from editor.cli.messages import Unreadable, print_note, reading_files
from editor.cli.options import FILE, NetOptions, expand_patterns, net_options
from editor.cli.output import Destination, output_options
from params.net.checks.limit import limited
from params.net.checks.paths import missing_nets
from params.net.checks.problems import Problem
from params.net.own_proto import proto_to_offer
from params.net.snapshot import Snapshot
from params.rewrites.fixing import fix_problems
from params.schema.findings import Severity
from params.syntax.literals import printable

if TYPE_CHECKING:
    from compute.weights import Weights

_PROBLEM_LINE = "{file}:{line}:{column}: {severity}: {message} [{code}]"


@click.command()
@click.argument("files", metavar="FILE...", type=FILE, nargs=-1, callback=expand_patterns, required=True)
@click.option("--json", "as_json", is_flag=True, help="Print the problems as JSON.")
@click.option("--weights", type=FILE, help="Also compare the net with this .caffemodel.")
@click.option("--fix", is_flag=True, help="Apply the automatic fixes to one file.")
@output_options
@net_options
def check_command(
    files: tuple[Path, ...],
    as_json: bool,
    weights: Path | None,
    fix: bool,
    destination: Destination,
    options: NetOptions,
) -> None:
    """Report the errors that the framework would raise, and other mistakes.

    --fix prints the fixed net, unless -o, --in-place or --diff is given, and reports what is left.
    """
    if fix and len(files) > 1:
        raise click.UsageError("--fix takes one file.")
    if not fix and (destination.diff or not destination.takes_stdout):
        raise click.UsageError("-o, --in-place and --diff require --fix.")
    loaded = _load_weights(weights) if weights else None
    to_stderr = fix and destination.takes_stdout
    reports, status = [], 0
    for path in files:
        try:
            snapshot = options.open(path)
        except Unreadable as error:
            error.show()
            status = error.exit_code
            continue
        if fix:
            snapshot = _write_fixed(path, snapshot, destination)
        if not snapshot.text.strip():
            print_note(f"{path} is empty.")
        problems = limited(_problems(snapshot, path, loaded))
        status = status or int(any(problem.severity is Severity.ERROR for problem in problems))
        records = [_record(snapshot, problem) for problem in problems]
        reports.append({"file": str(path), "dialect": snapshot.schema.id, "problems": records})
        if records and not as_json:
            lines = (_PROBLEM_LINE.format(file=path, **record) for record in records)
            click.echo("\n".join(map(printable, lines)), err=to_stderr)
        if proto := proto_to_offer(snapshot, path):
            print_note(f"{path} lies in a tree with its own caffe.proto. To use that, add --proto {proto}")
    if as_json:
        click.echo(json.dumps(reports, indent=2), err=to_stderr)
    raise SystemExit(status)


def _write_fixed(path: Path, snapshot: Snapshot, destination: Destination) -> Snapshot:
    rewrite = fix_problems(snapshot)
    fixed = snapshot.apply(rewrite)
    destination.write(path, snapshot.text, fixed.text)
    for note in rewrite.notes:
        print_note(f"{path}: {note}")
    return fixed


def _load_weights(path: Path) -> "Weights":
    from compute.weights import load_weights

    with reading_files():
        return load_weights(path)


def _problems(snapshot: Snapshot, path: Path, weights: "Weights | None") -> list[Problem]:
    problems = snapshot.problems_with(lambda solver: missing_nets(solver.contents, path))
    if weights is None:
        return problems
    from compute.weights.mistakes import with_weights

    return with_weights(problems, snapshot, weights)


def _record(snapshot: Snapshot, problem: Problem) -> dict[str, Any]:
    line, column = snapshot.document.position(problem.start)
    return {
        "severity": problem.severity.value,
        "code": problem.code,
        "message": problem.message,
        "line": line,
        "column": column,
        "layer": None if problem.layer is None else snapshot.layers[problem.layer].name,
    }
