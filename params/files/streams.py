"""Paths such as /dev/stdout, which name an open descriptor rather than the file behind it."""

import os
import re
from pathlib import Path

STANDARD_OUTPUT = Path("/dev/stdout")
_DESCRIPTOR = re.compile(r"(?:/dev|/proc/(?P<process>\d+)(?:/task/\d+)?)/fd/(?P<number>\d{1,9})")
_MAX_LINKS = 40


def _descriptor_link(path: Path) -> re.Match[str] | None:
    """Match the /dev/fd or /proc path that `path` links to. `resolve` would go past it, to the file."""
    for _ in range(_MAX_LINKS):
        path = Path(os.path.realpath(path.parent), path.name)
        if found := _DESCRIPTOR.fullmatch(path.as_posix()):
            return found
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def descriptor_named(path: Path) -> int | None:
    """The number of this process's descriptor that the path leads to, if it leads to one."""
    if path == STANDARD_OUTPUT:
        return 1
    link = _descriptor_link(path)
    if link and link["process"] in (None, Path("/proc/self").resolve().name):
        return int(link["number"])
    return None


def is_stream(path: Path) -> bool:
    """Whether the path is a descriptor, a device or a pipe: something to append to, never to replace."""
    if path == STANDARD_OUTPUT or _descriptor_link(path):
        return True
    return path.exists() and not path.is_file() and not path.is_dir()
