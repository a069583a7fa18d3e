"""Hidden temporary files for atomic saves. Each is locked while in use, so abandoned ones can be found."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl

_PATTERN = ".netwright-" + "[0-9a-f]" * 12 + ".tmp"
_CLOSED_SECONDS = 600


@contextmanager
def temporary_in(folder: Path, mode: int) -> Iterator[Path]:
    """Yield a new empty file, locked during the block and then removed unless it was renamed."""
    remove_abandoned(folder)
    with ExitStack() as stack:
        while True:
            path = folder / f".netwright-{os.urandom(6).hex()}.tmp"
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
            stack.callback(path.unlink, missing_ok=True)
            if sys.platform == "win32":  # an open file can be neither removed nor renamed there
                os.close(descriptor)
            else:
                stack.callback(os.close, descriptor)
                with suppress(OSError):  # without locks, `remove_abandoned` removes nothing
                    fcntl.flock(descriptor, fcntl.LOCK_EX)
            if path.exists():  # another save may have removed it just before it was locked
                break
        yield path


def remove_abandoned(folder: Path) -> None:
    """Remove the temporary files that killed processes have left in a folder."""
    with suppress(OSError):
        for path in folder.glob(_PATTERN):
            with suppress(OSError):
                _remove_unless_locked(path)


def _remove_unless_locked(path: Path) -> None:
    if sys.platform == "win32":
        # An open file cannot be removed there, but a save closes its file for a moment before renaming it.
        if time.time() - path.stat().st_mtime > _CLOSED_SECONDS:
            path.unlink()
    elif path.is_file():
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            path.unlink()
