"""What the commands share: how a net is opened, how results are written, and how errors are reported."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, wraps
from glob import glob
from pathlib import Path
from typing import Any

import click

from params.files import (
    STANDARD_OUTPUT,
    Content,
    FileError,
    check_output,
    descriptor_named,
    encode,
    write_atomically,
)
from params.net.shapes import parse_shape
from params.net.snapshot import Snapshot
from params.net.state import State
from params.schema.declarations.state import Phase
from params.schema.dialect import DIALECTS_BY_ID, Dialect
from params.schema.schema import Schema, schema_of
from params.syntax.diff import unified_diff
from params.syntax.literals import printable
from params.syntax.patch import EditError
from params.wording import listed

FILE = click.Path(path_type=Path, readable=False)
Command = Callable[..., None]


class Failure(click.ClickException):
    """The command could not do its job."""

    def __init__(self, message: object) -> None:
        super().__init__(printable(str(message)))


class Unreadable(Failure):
    """A file cannot be read, or the call is wrong."""

    exit_code = 2


def expand_patterns(
    context: click.Context, param: click.Parameter, paths: tuple[Path, ...]
) -> tuple[Path, ...]:
    """A callback for a list of files. Windows' shells leave `*.prototxt` to the program.

    A file that exists as typed is never a pattern, and only `*` and `?` are special.
    """
    expanded: list[Path] = []
    for path in paths:
        pattern = os.fspath(path).replace("[", "[[]")
        matches = [] if os.path.lexists(path) else sorted(map(Path, glob(pattern)))  # noqa: PTH207
        expanded += matches or [path]
    return tuple(expanded)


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
    try:
        check_output(target, content, read=[*read, *also_read], net=next(iter(nets), None))
    except FileError as error:
        raise Failure(error) from error


def print_note(message: str) -> None:
    """Print a message on standard error, where it does not mix with the result."""
    click.echo(printable(message), err=True)


class NetOptions:
    """The dialect and the state in which to read a file."""

    def __init__(
        self,
        dialect: str | None,
        proto: Path | None,
        phase: str | None,
        stage: tuple[str, ...],
        level: int,
        shape: tuple[str, ...],
    ) -> None:
        if dialect and proto:
            raise click.UsageError("Give --dialect or --proto, not both.")
        self._dialect, self._proto = dialect, proto
        self.phase_given = phase is not None
        self.state = State(Phase[phase or "TEST"], level, stage)
        self.shapes = dict(map(_given_shape, shape))

    @cached_property
    def schema(self) -> Schema | None:
        """None where it is left to detection."""
        if self._proto is None:
            return schema_of(DIALECTS_BY_ID[self._dialect]) if self._dialect else None
        from params.schema.proto import ProtoError, load_proto

        try:
            return load_proto(self._proto)
        except ProtoError as error:
            raise Unreadable(error) from error

    def open(self, path: Path) -> Snapshot:
        try:
            phase = self.state.phase if self.phase_given else None
            snapshot = Snapshot.open(
                path,
                self.schema,
                None,
                self.shapes,
                phase=phase,
                level=self.state.level,
                stages=self.state.stages,
            )
        except FileError as error:
            raise Unreadable(error) from error
        if unknown := [blob for blob in self.shapes if blob not in snapshot.contents.layer_index.by_blob]:
            fed = dict.fromkeys(top for layer in snapshot.layers if not layer.bottoms for top in layer.tops)
            hint = f" Its inputs are {listed(fed)}." if fed else ""
            raise Unreadable(f"--shape names {', '.join(unknown)}, but {path} has no such blob.{hint}")
        if self.schema is None and snapshot.dialect is Dialect.MYCAFFE:
            print_note(f"{path} is read as MyCaffe, with MyCaffe's defaults. Use --dialect to override.")
        if snapshot.state.phase is not self.state.phase:
            print_note(f"{path} is read in phase TRAIN, since it has no data in TEST.")
        return snapshot

    def layer(self, snapshot: Snapshot, reference: str) -> int:
        """Raises EditError unless the reference picks one layer."""
        return snapshot.find_layer(reference, by_phase=self.phase_given)


def _given_shape(text: str) -> tuple[str, tuple[int, ...]]:
    blob, _, sizes = text.rpartition("=")
    try:
        if not blob:
            raise ValueError(f"'{text}' does not name a blob, as in data=1,3,224,224.")
        return blob, parse_shape(sizes)
    except ValueError as error:
        raise click.BadParameter(printable(str(error)), param_hint="--shape") from error


def net_options(command: Command) -> Command:
    """Adds the options of `NetOptions` and passes them on as `options`. An EditError ends the command."""

    @click.option(
        "--dialect", type=click.Choice(list(DIALECTS_BY_ID)), help="Default: detected from the file."
    )
    @click.option("--proto", type=FILE, help="Read the file with your fork's caffe.proto.")
    @click.option(
        "--phase",
        type=click.Choice(["TRAIN", "TEST", "RUN"], case_sensitive=False),
        metavar="TRAIN|TEST|RUN",
        help="Default: TEST, or TRAIN for a net that has data only there.",
    )
    @click.option("--stage", multiple=True, help="A stage for include and exclude rules. Repeatable.")
    @click.option("--level", type=int, default=0, help="The level for include and exclude rules.")
    @click.option(
        "--shape", multiple=True, metavar="BLOB=1,3,224,224", help="The shape of a blob. Repeatable."
    )
    @wraps(command)
    def with_options(
        dialect: str | None,
        proto: Path | None,
        phase: str | None,
        stage: tuple[str, ...],
        level: int,
        shape: tuple[str, ...],
        **rest: Any,
    ) -> None:
        with failing_on(EditError, FileError):
            command(options=NetOptions(dialect, proto, phase, stage, level, shape), **rest)

    return with_options


@contextmanager
def failing_on(*errors: type[Exception]) -> Iterator[None]:
    try:
        yield
    except errors as error:
        raise Failure(error) from error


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
