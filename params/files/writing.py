"""Writing a file whole or not at all."""

import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

from params.files.outputs import same_file
from params.files.reading import FileError
from params.files.streams import descriptor_named, is_stream
from params.files.temporaries import temporary_in


def write_atomically(path: Path, data: bytes, *, private: bool = False) -> None:
    """Write `data` to `path` with the guarantees of `open_atomically`."""
    with open_atomically(path, private=private) as file:
        file.write(data)


@contextmanager
def open_pair(path: Path, small_path: Path, small_data: bytes) -> Iterator[IO[bytes]]:
    """Like `open_atomically(path)`, but also writes a small file. If either fails, neither is replaced."""
    if same_file(path, small_path):
        raise FileError(f"{path} cannot be written: two different files were given that name.")
    with ExitStack() as undo:
        with open_atomically(path) as file:
            yield file
            _sync(file)  # a full disk shows now, while the small file is still untouched
            restore = _restorer(small_path)
            write_atomically(small_path, small_data)
            undo.callback(restore)
        undo.pop_all()


def _restorer(path: Path) -> Callable[[], None]:
    """A function that puts a file back as it is now."""
    if is_stream(path):
        return lambda: None
    try:
        return partial(write_atomically, path, path.read_bytes())
    except FileNotFoundError:
        return Path(os.path.realpath(path)).unlink
    except OSError as error:
        raise FileError(f"{path} cannot be written: {error.strerror}.") from error


@contextmanager
def open_atomically(path: Path, *, private: bool = False) -> Iterator[IO[bytes]]:
    """Yields a seekable file, whose bytes reach `path` only if the block ends without an exception.

    A file keeps its owner, permissions, extended attributes and links. A descriptor, device or pipe is
    appended to. An OSError becomes a FileError. Nested blocks write all files before replacing any.
    """
    try:
        if is_stream(path):
            writing = _appending(path)
        else:
            writing = _replacing(Path(os.path.realpath(path)), 0o600 if private else 0o666)
        with writing as file:
            yield file
    except OSError as error:  # one that a library raises in the block may have no strerror
        raise FileError(f"{path} cannot be written: {error.strerror or error}.") from error


@contextmanager
def _appending(path: Path) -> Iterator[IO[bytes]]:
    import shutil
    import tempfile

    descriptor = descriptor_named(path)
    # Our own descriptor is not opened anew, which would lose its place in the file.
    with (
        path.open("ab") if descriptor is None else open(descriptor, "wb", closefd=False) as stream,
        tempfile.TemporaryFile() as file,
    ):
        yield file
        file.seek(0)
        shutil.copyfileobj(file, stream)


@contextmanager
def _replacing(target: Path, new_mode: int) -> Iterator[IO[bytes]]:
    exists = target.exists()
    # A rename would succeed on a read-only file, against its owner's wish.
    if exists and not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
        raise PermissionError(0, "it is read-only")
    with temporary_in(target.parent, 0o600 if exists else new_mode) as temporary:
        with temporary.open("wb") as file:
            yield file
            _sync(file)
        if target.is_file() and (target.stat().st_nlink > 1 or not _copy_metadata(target, temporary)):
            _overwrite(target, temporary)
        else:
            temporary.replace(target)


def _sync(file: IO[bytes]) -> None:
    file.flush()
    os.fsync(file.fileno())


def _copy_metadata(source: Path, copy: Path) -> bool:
    """Whether the copy could be given the source's owner, extended attributes and permissions."""
    old, new = source.stat(), copy.stat()
    try:
        if sys.platform != "win32" and (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
            os.chown(copy, old.st_uid, old.st_gid)
        if sys.platform == "linux":
            wanted, present = _attributes(source), _attributes(copy)
            for name in present.keys() - wanted.keys():  # such as the folder's default ACL
                os.removexattr(copy, name)
            for name, value in wanted.items() - present.items():
                os.setxattr(copy, name, value)
        copy.chmod(stat.S_IMODE(old.st_mode))
    except OSError:
        return False
    return True


def _attributes(path: Path) -> dict[str, bytes]:
    if sys.platform == "linux":
        with suppress(OSError):  # some file systems have none
            return {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return {}


def _overwrite(target: Path, new: Path) -> None:
    """Overwrite the file in place, for when a rename would lose its hard links or its metadata.

    Meanwhile the old bytes are in a visible backup, which stays only if they could not be put back.
    """
    with temporary_in(target.parent, 0o600) as copy:
        _copy_bytes(target, copy)
        backup = copy.replace(target.with_name(f"{target.name[:48]}{copy.stem}.bak"))
    try:
        _copy_bytes(new, target)
    except BaseException:
        try:
            _copy_bytes(backup, target)
        except OSError as error:
            raise OSError(error.errno, f"{error.strerror}. Its previous contents are in {backup}") from error
        backup.unlink()
        raise
    backup.unlink()


def _copy_bytes(source: Path, target: Path) -> None:
    import shutil

    # Cut to length only at the end, so that a full disk still has room for the old bytes.
    with source.open("rb") as reader, target.open("r+b") as writer:
        shutil.copyfileobj(reader, writer)
        writer.truncate()
        _sync(writer)
