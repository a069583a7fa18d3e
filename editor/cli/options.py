"""The arguments and options that say which nets to read, and how."""

import os
from collections.abc import Callable
from functools import cached_property, wraps
from glob import glob
from pathlib import Path
from typing import Any

import click

from editor.cli.messages import Unreadable, failing_on, print_note, reading_files
from params.files import (
    FileError,
)
from params.net.shapes import parse_shape
from params.net.snapshot import Snapshot
from params.net.state import State
from params.schema.declarations.state import Phase
from params.schema.dialect import DIALECTS_BY_ID, Dialect
from params.schema.schema import Schema, schema_of
from params.syntax.literals import printable
from params.syntax.patch import EditError
from params.wording import listed

FILE = click.Path(path_type=Path, readable=False)
Command = Callable[..., None]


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
        with reading_files():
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
