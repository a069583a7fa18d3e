"""The hidden files that saves are written to first. One that nobody holds was left by a killed save."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl

_PATTERN = ".netwright-" + "[0-9a-f]" * 12 + ".tmp"


@contextmanager
def temporary_in(folder: Path, mode: int) -> Iterator[Path]:
    """A new empty file, which is held during the block and then removed unless it was renamed."""
    remove_abandoned(folder)
    with ExitStack() as stack:
        while True:
            path = folder / f".netwright-{secrets.token_hex(6)}.tmp"
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
            stack.callback(path.unlink, missing_ok=True)
            if sys.platform == "win32":  # an open file can be neither removed nor renamed there
                os.close(descriptor)
            else:
                stack.callback(os.close, descriptor)
                with suppress(OSError):  # where there are no locks, nothing is taken for abandoned either
                    fcntl.flock(descriptor, fcntl.LOCK_EX)
            if path.exists():  # another save may have swept it away just before it was locked
                break
        yield path


def remove_abandoned(folder: Path) -> None:
    """Remove what killed saves have left in a folder."""
    with suppress(OSError):
        for path in folder.glob(_PATTERN):
            with suppress(OSError):
                _remove_unless_held(path)


def _remove_unless_held(path: Path) -> None:
    if sys.platform == "win32":
        path.unlink()
    elif path.is_file():
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            path.unlink()
