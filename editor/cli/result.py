"""Writing the result of a rewrite: the net and, if asked for, the weights that go with it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from editor.cli.messages import print_note, reading_files
from editor.cli.options import FILE, Command
from editor.cli.output import OUTPUT, Destination, guard_output, is_terminal
from params.files import Content, descriptor_named
from params.net.change import Rewrite
from params.net.snapshot import Snapshot
from params.rewrites.porting.pipeline import require_net
from params.syntax.edits import apply_edits

if TYPE_CHECKING:  # NumPy is imported only when weights are given
    from compute.porting import Model
    from compute.weights import Weights

_QUICK_BYTES = 32 * 2**20  # less is read or written before a progress bar could be seen


class Result:
    """Where a rewritten net goes, the weights that it starts from, and where the new weights go."""

    def __init__(self, destination: Destination, weights_path: Path | None, weights_out: Path | None) -> None:
        if weights_out:
            if not weights_path:
                raise click.UsageError("--weights-out requires --weights.")
            if destination.diff:
                raise click.UsageError("--diff writes nothing, so it cannot go with --weights-out.")
            if destination.takes_stdout and descriptor_named(weights_out) == 1:
                raise click.UsageError("The net and the weights cannot both go to standard output.")
            guard_output(weights_out, Content.WEIGHTS)
        self.destination, self.weights_path, self.weights_out = destination, weights_path, weights_out

    @cached_property
    def weights(self) -> "Weights | None":
        if self.weights_path is None:
            return None
        from compute.weights import load_weights

        with reading_files(), _progress_bar("Reading weights") as progress:
            return load_weights(self.weights_path, progress)

    def write(self, file: Path, snapshot: Snapshot, rewrite: Rewrite, *, with_net: bool = True) -> None:
        """Raises EditError or FileError, and then nothing has been written."""
        notes, weights_change = list(rewrite.notes), False
        if self.weights is None:
            self.destination.write(file, snapshot.text, apply_edits(snapshot.text, rewrite.edits))
        else:
            from compute.porting import rewrite_model

            require_net(snapshot, "given weights")
            model = rewrite_model(snapshot, rewrite, self.weights)
            notes += model.notes
            weights_change = model.weights is not self.weights
            if self.weights_out:
                self._write_both(file, snapshot, model, self.weights_out)
            elif with_net:
                self.destination.write(file, snapshot.text, model.net.text)
            if weights_change and not self.weights_out:
                notes.append("The new weights were not written. To write them, give --weights-out.")
        for note in notes:
            print_note(note)
        if not (rewrite.edits or weights_change):
            print_note("Nothing to change.")

    def _write_both(self, file: Path, snapshot: Snapshot, model: "Model", weights_out: Path) -> None:
        from compute.weights import save_weights

        destination = self.destination
        with _progress_bar("Writing weights") as progress:
            if destination.output or (destination.in_place and model.net.text != snapshot.text):
                model.save(destination.output or file, weights_out, progress)
                return
            save_weights(model.weights, weights_out, progress)
        destination.write(file, snapshot.text, model.net.text)


@contextmanager
def _progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function that takes the bytes done and the bytes in all. Only a terminal shows the bar."""
    with ExitStack() as stack:
        bar: Any = None

        def report(done: int, total: int) -> None:
            nonlocal bar
            if bar is None and total > _QUICK_BYTES and is_terminal(sys.stderr):
                bar = stack.enter_context(click.progressbar(length=total, label=label, file=sys.stderr))
            if bar is not None:
                bar.update(done - bar.pos)

        yield report


def weights_options(command: Command) -> Command:
    """Adds --weights and --weights-out. Goes under `output_options`, and passes both on as `result`."""

    @click.option("--weights", type=FILE, help="The net's trained weights. This file is never written.")
    @click.option(
        "--weights-out", type=OUTPUT, help="Write the weights that go with the result to this file."
    )
    @wraps(command)
    def with_result(
        destination: Destination, weights: Path | None, weights_out: Path | None, **rest: Any
    ) -> None:
        command(result=Result(destination, weights, weights_out), **rest)

    return with_result
