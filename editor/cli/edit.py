"""netwright [FILE...]"""

from pathlib import Path

import click

from editor.cli import COMMANDS
from editor.cli.messages import Failure, reading_files
from editor.cli.options import FILE, NetOptions, expand_patterns, net_options
from editor.qt_loading import load_qt
from params.files import is_weights_file
from params.net.default_phase import default_phase


@click.command()
@click.argument("files", metavar="[FILE]...", type=FILE, nargs=-1, callback=expand_patterns)
@net_options
def edit_command(files: tuple[Path, ...], options: NetOptions) -> None:
    """Open each file in a window. Without a file, open an example.

    Weights are loaded into the net that is given with them. Alone, they show the net that they hold.
    """
    _refuse_misplaced_command(files)
    try:
        load_qt()
        from editor.app import run
        from editor.storage.opening import read_file
        from editor.storage.settings import Settings
    except ImportError as error:
        if "PySide6" not in f"{error.name}{error.path}":
            raise
        raise Failure(
            f"The editor cannot load Qt: {error}. The README lists the system libraries that it needs."
        ) from error
    nets, weights = [], []
    for path in dict.fromkeys(file.absolute() for file in files):
        if is_weights_file(path) and path.is_file():
            weights.append(path)
            continue
        with reading_files():
            snapshot = read_file(path, Settings())
        snapshot = snapshot.viewed(dialect=options.schema, state=options.state, shapes=options.shapes or None)
        if not options.phase_given:
            snapshot = snapshot.viewed(phase=default_phase(snapshot.contents, snapshot.state))
        nets.append((snapshot, path))
    raise SystemExit(run(nets, weights))


def _refuse_misplaced_command(files: tuple[Path, ...]) -> None:
    """In `netwright --phase TRAIN check net.prototxt` the command would be taken for a file."""
    for path in files:
        if str(path) in COMMANDS and not path.exists():
            raise click.UsageError(f"There is no file '{path}'. A command comes first: netwright {path} ...")
