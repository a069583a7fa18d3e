"""netwright [FILE...]"""

from pathlib import Path

import click

from editor.cli.options import FILE, Failure, NetOptions, Unreadable, expand_patterns, net_options
from editor.qt_loading import load_qt
from params.files import FileError, is_weights_file
from params.net.default_phase import default_phase


@click.command()
@click.argument("files", metavar="[FILE]...", type=FILE, nargs=-1, callback=expand_patterns)
@net_options
def edit_command(files: tuple[Path, ...], options: NetOptions) -> None:
    """Open each file in a window. Without a file, open an example.

    Weights are loaded into the net that is given with them. Alone, they show the net that they hold.
    """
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
        try:
            snapshot = read_file(path, Settings())
        except FileError as error:
            raise Unreadable(error) from error
        snapshot = snapshot.viewed(dialect=options.schema, state=options.state, shapes=options.shapes or None)
        if not options.phase_given:
            snapshot = snapshot.viewed(phase=default_phase(snapshot.contents, snapshot.state))
        nets.append((snapshot, path))
    raise SystemExit(run(nets, weights))
