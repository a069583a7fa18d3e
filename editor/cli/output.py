"""Where a command's result goes, and the files that it must not replace."""

import os
import sys
from collections.abc import Iterable
from functools import wraps
from pathlib import Path
from typing import Any, TextIO

import click

from editor.cli.messages import Failure, failing_on
from editor.cli.options import FILE, Command
from params.files import (
    STANDARD_OUTPUT,
    Content,
    FileError,
    check_output,
    descriptor_named,
    encode,
    write_atomically,
)
from params.syntax.diff import unified_diff
from params.syntax.literals import printable


class _OutputPath(click.Path):
    """A file to write, where - is standard output."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Path:
        text = os.fspath(value)
        # Path would drop the slash, and a file would get the folder's name.
        if os.path.split(text)[1] in ("", ".", ".."):
            self.fail(printable(f"'{text}' names a folder. Give the name of a file."), param, ctx)
        return STANDARD_OUTPUT if text == "-" else Path(text)


OUTPUT = _OutputPath(dir_okay=False)


def guard_output(target: Path, content: Content, also_read: Iterable[Path | None] = ()) -> None:
    """Ends the running command if its output would destroy a file.

    Every argument of type FILE counts as being read. The one called `file` or `files` is the net.
    """
    context = click.get_current_context()
    nets: list[Path] = []
    read: list[Path] = []
    for param in context.command.params:
        if param.type is FILE and param.name and (given := context.params[param.name]):
            paths = nets if param.name in ("file", "files") else read
            paths.extend(given if isinstance(given, tuple) else [given])
    with failing_on(FileError):
        check_output(target, content, read=[*read, *also_read], net=next(iter(nets), None))


class Destination:
    """Where a changed net goes: to standard output unless told otherwise."""

    def __init__(self, output: Path | None, in_place: bool, diff: bool) -> None:
        if [bool(output), in_place, diff].count(True) > 1:
            raise click.UsageError("Give only one of -o, --in-place and --diff.")
        if output:
            guard_output(output, Content.NET)
        self.output = None if output and descriptor_named(output) == 1 else output
        self.in_place, self.diff = in_place, diff

    @property
    def takes_stdout(self) -> bool:
        return not (self.output or self.in_place)

    def write(self, source: Path, before: str, after: str) -> None:
        if self.diff:
            write_stdout(unified_diff(before, after, printable(str(source))))
        elif self.takes_stdout:
            write_stdout(after)
        elif self.output or after != before:
            write_atomically(self.output or source, encode(after))


def is_terminal(stream: TextIO | None) -> bool:
    """A standard stream is None if it was closed, or if the program has no console."""
    return stream is not None and stream.isatty()


def write_stdout(text: str) -> None:
    """Write the exact bytes of a text. On a terminal, control characters are escaped."""
    if sys.stdout is None:
        raise Failure("Standard output is closed.")
    if sys.stdout.isatty():
        text = "".join("\t".join(map(printable, line.split("\t"))) + "\n" for line in text.splitlines())
    sys.stdout.flush()
    sys.stdout.buffer.write(encode(text))
    sys.stdout.buffer.flush()


def output_options(command: Command) -> Command:
    """Adds the options of `Destination` and passes them on as `destination`."""

    @click.option("-o", "--output", type=OUTPUT, help="Write the result to this file; - is standard output.")
    @click.option("--in-place", is_flag=True, help="Overwrite the file.")
    @click.option("--diff", is_flag=True, help="Print what would change.")
    @wraps(command)
    def with_destination(output: Path | None, in_place: bool, diff: bool, **rest: Any) -> None:
        command(destination=Destination(output, in_place, diff), **rest)

    return with_destination
