"""What an output may replace, and what a save keeps."""

import errno
import os
import struct
import subprocess
import sys

import pytest

from params.files import Content, FileError, check_output, open_atomically, remove_abandoned, write_atomically
from tests.shared import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs links, locks and extended attributes")

WEIGHTS = b"\n\x03Net\xa2\x06\x0a\n\x02fc\x12\x04ReLU"
HELD = [
    (WEIGHTS, Content.WEIGHTS),
    (b"\x89HDF\r\n\x1a\n\0\0\0\0", Content.WEIGHTS),
    (b"\x89PNG\r\n\x1a\n", Content.IMAGE),
    (b"\xff\xd8\xff\xe0", Content.IMAGE),
    (b"P2\n1 1\n255\n7\n", Content.IMAGE),
    (b'<?xml version="1.0"?>\n<svg width="1"/>', Content.SVG),
    (b"\x93NUMPY\x01\0", Content.ARRAY),
    (b"PK\x03\x04", Content.ARRAY),
]


@pytest.fixture
def path(tmp_path):
    (tmp_path / "file").write_bytes(b"old")
    return tmp_path / "file"


@pytest.fixture
def twin(path):
    path.with_name("twin").hardlink_to(path)
    return path.with_name("twin")


@pytest.mark.parametrize(("data", "held"), HELD)
def test_data_gives_way_only_to_its_own_kind_whatever_its_name(path, data, held):
    path.write_bytes(data)
    check_output(path, held)
    for content in set(Content) - {held}:
        with pytest.raises(FileError, match="it holds"):
            check_output(path, content)


@pytest.mark.parametrize("data", [b"", b"name: 'gr\xf6\xdfe'", "name: 'n'".encode("utf-16"), b"BM: 1"])
def test_text_may_be_replaced(path, data):
    path.write_bytes(data)
    check_output(path, Content.NET)


def test_a_file_that_is_read_is_known_by_any_name(path, twin):
    (link := path.with_name("link")).symlink_to(path)
    for name in (path, twin, link, path.parent / ".." / path.parent.name / "file"):
        with pytest.raises(FileError, match="being read"):
            check_output(name, Content.NET, read=[None, path])
        with pytest.raises(FileError, match="being read"):
            check_output(name, Content.TEXT, net=path)
        check_output(name, Content.NET, net=path)


def test_only_weights_get_a_name_like_weights(tmp_path):
    (tmp_path / "link").symlink_to("new.caffemodel")
    for name in ("new.CaffeModel", "new.caffemodel.h5", "link"):
        check_output(tmp_path / name, Content.WEIGHTS)
        with pytest.raises(FileError, match="named like weights"):
            check_output(tmp_path / name, Content.NET)


def test_a_save_keeps_hard_links_together(path, twin):
    write_atomically(path, b"n")
    assert (twin.read_bytes(), twin.samefile(path), set(path.parent.iterdir())) == (b"n", True, {path, twin})


@pytest.mark.parametrize("failing", [{1}, {2}, {3}, {3, 4}])
def test_a_failed_save_of_a_linked_file_keeps_the_old_text(path, twin, monkeypatch, failing):
    calls = iter(range(1, 9))

    def sync(descriptor):
        if next(calls) in failing:
            raise OSError(errno.ENOSPC, "No space")

    monkeypatch.setattr(os, "fsync", sync)
    with pytest.raises(FileError, match="No space") as raised:
        write_atomically(path, b"new and longer")
    assert {file.read_bytes() for file in path.parent.iterdir()} == {b"old"}
    backups = set(path.parent.iterdir()) - {path, twin}
    assert [str(backup) in str(raised.value) for backup in backups] == ([True] if 4 in failing else [])


def acl(user):
    entries = [(1, 6, -1), (2, 4, user), (4, 4, -1), (16, 4, -1), (32, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def set_attribute(path, name, value):
    try:
        os.setxattr(path, name, value)
    except OSError:
        pytest.skip(f"this file system has no {name}")


@pytest.mark.parametrize(("name", "value"), [("user.note", b"x"), ("system.posix_acl_access", acl(1234))])
def test_a_save_keeps_extended_attributes(path, name, value):
    set_attribute(path, name, value)
    write_atomically(path, b"new")
    assert (path.read_bytes(), os.getxattr(path, name)) == (b"new", value)


def test_a_save_does_not_add_the_folders_default_acl(path):
    set_attribute(path.parent, "system.posix_acl_default", acl(1234))
    write_atomically(path, b"new")
    assert "system.posix_acl_access" not in os.listxattr(path)


KILLED_SAVE = """
import os, pathlib, sys
from params.files import write_atomically
os.fsync = lambda descriptor: os._exit(9)
write_atomically(pathlib.Path(sys.argv[1]), b"half")
"""


def test_the_next_save_clears_away_a_killed_one(path):
    subprocess.run([sys.executable, "-c", KILLED_SAVE, path], cwd=ROOT, timeout=60)
    assert (path.read_bytes(), len(list(path.parent.iterdir()))) == (b"old", 2)
    write_atomically(path, b"new")
    assert list(path.parent.iterdir()) == [path]


def test_a_save_that_is_under_way_is_not_cleared_away(path):
    with open_atomically(path) as file:
        file.write(b"new")
        remove_abandoned(path.parent)
    assert path.read_bytes() == b"new"


def test_a_descriptor_is_added_to_and_only_with_a_whole_result(path):
    with path.open("ab") as log:
        (link := path.with_name("link")).symlink_to(f"/dev/fd/{log.fileno()}")
        with pytest.raises(KeyError), open_atomically(link) as file:
            file.write(b"half")
            raise KeyError
        with open_atomically(link) as file:
            file.write(b" now")
            file.seek(2)
            file.write(b"e")
    assert path.read_bytes() == b"old new"
