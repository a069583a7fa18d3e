"""How commands report failures, and notes beside their result."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import click

from params.files import FileError
from params.net.checks.limit import limited
from params.net.checks.problems import Problem
from params.net.snapshot import Snapshot
from params.schema.findings import Severity
from params.syntax.literals import printable


class Failure(click.ClickException):
    """The command could not do its job."""

    def __init__(self, message: object) -> None:
        super().__init__(printable(str(message)))


class Unreadable(Failure):
    """A file cannot be read, or the call is wrong."""

    exit_code = 2


@contextmanager
def failing_on(*errors: type[Exception]) -> Iterator[None]:
    try:
        yield
    except errors as error:
        raise Failure(error) from error


@contextmanager
def reading_files() -> Iterator[None]:
    """A FileError ends the command with the status for an unreadable file."""
    try:
        yield
    except FileError as error:
        raise Unreadable(error) from error


def print_note(message: str) -> None:
    """Print a message on standard error, where it does not mix with the result."""
    click.echo(printable(message), err=True)


def print_errors(lead_in: str, net: Snapshot, problems: Iterable[Problem]) -> None:
    """Print the errors among a net's problems as notes, such as `New error on line 7: ...`."""
    for problem in limited([problem for problem in problems if problem.severity is Severity.ERROR]):
        if problem.severity is Severity.ERROR:
            print_note(f"{lead_in} on line {net.document.position(problem.start)[0]}: {problem.message}")
        else:
            print_note(problem.message)  # how many were left out
