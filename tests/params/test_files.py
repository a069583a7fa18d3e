"""Reading whatever a user brings, and saving whole or not at all."""

import errno
import os
import stat
import struct

import pytest

from params import files
from params.files import FileError, read_document, write_atomically
from params.net.snapshot import Snapshot
from params.net.summary import Summary
from tests.params.net.support import DATA, conv

NET = "# note\n" + DATA + conv()
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and links")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "my 网 net.txt"


@pytest.mark.parametrize(
    "data",
    [
        NET.replace("\n", "\r\n").encode(),
        NET.replace("\n", "\r\n", 1).encode(),
        NET.replace("# note\n", "").replace("\n", "\r").encode(),
        NET.replace(" ", "\t").rstrip().encode(),
        NET.replace("note", "卷积层").encode("gbk"),
        NET.replace("note", "größe\x85").encode("latin-1"),
    ],
    ids=["crlf", "mixed", "cr", "tabs", "gbk", "latin-1"],
)
def test_a_file_as_people_have_it_reads_like_a_clean_one_and_is_saved_as_it_came(path, data):
    path.write_bytes(data)
    net = Snapshot.open(path)
    assert (net.problems, Summary(net).as_json()) == ([], Summary(Snapshot.parse(NET)).as_json())
    net.save(copy := path.with_name("copy"))
    assert copy.read_bytes() == data


REFUSED = [
    (NET.encode("utf-16"), "UTF-16"),
    (NET.encode("utf-16-le"), "UTF-16"),
    (NET.encode("utf-16-be"), "UTF-16"),
    (b"\n\n<!DOCTYPE html>\n<html>", "web page"),
    (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "Git LFS"),
    (b"\n\x03Net\xa2\x06\x0a\n\x02fc\x12\x04ReLU", "caffemodel"),
    (b"\n\x03Net\xa2\x06\xff\x7f:\xf0\x7f*\xe0\x7f" + struct.pack("<999f", *[0.1] * 999), "caffemodel"),
    (b'{"layers": []}', "JSON"),
    (b'node { name: "x" op: "Placeholder" }\nversions { producer: 27 }', "node, versions"),
    (b'name: "m"\nplatform: "onnx"\nmax_batch_size: 8\ninput [{ name: "x" dims: [3] }]', "another schema"),
    (b'name: "m"\ninput [{ name: "x" }]\noutput [{ name: "y" }]', "another schema"),
    (b'type: "G"\ninput_stream: "in"\nnode { calculator: "C" }', "input_stream, node"),
]


@pytest.mark.parametrize(("data", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_another_kind_of_file_is_refused_with_its_cause(path, data, cause):
    path.write_bytes(data)
    with pytest.raises(FileError, match=cause):
        read_document(path)


def test_a_folder_a_missing_file_and_a_huge_one(path):
    with pytest.raises(FileError, match="is a folder"):
        read_document(path.parent)
    with pytest.raises(FileError, match="cannot be read"):
        read_document(path)
    path.write_bytes(b"#" * (files.MAX_TEXT_BYTES + 1))
    with pytest.raises(FileError, match="32 MB"):
        read_document(path)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# only a comment",
        'name: "n"\nlay',
        "layer {",
        "layer: 3",
        'Layer { top: "a" }',
        'input: "data"',
        "\ufeff" + NET,
        NET + "\0",
        NET.replace(" ", "\xa0").replace('"', "”"),
        "base_lr: x\nwarmup_iter: 5\nwarmup_start_lr: 1",
        "item { id: 1 }",
        "/* licence " + "text " * 9000 + "*/" + NET,
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_a_faulty_caffe_file_still_opens(path, text):
    path.write_bytes(text.encode())
    assert read_document(path).text == text


@posix_only
def test_saving_keeps_the_mode_and_the_links(path):
    path.write_bytes(b"old")
    path.chmod(0o640)
    (link := path.with_name("link")).symlink_to(path)
    write_atomically(link, b"new")
    assert (link.is_symlink(), path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (True, b"new", 0o640)
    assert set(path.parent.iterdir()) == {path, link}


@posix_only
def test_a_private_file_is_for_its_owner_only(path):
    write_atomically(path, b"new", private=True)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_read_only_file_is_not_replaced(path):
    path.write_bytes(b"old")
    path.chmod(0o444)
    with pytest.raises(FileError, match="read-only"):
        write_atomically(path, b"new")
    assert path.read_bytes() == b"old"


@pytest.mark.parametrize(
    ("failure", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), FileError),
        (KeyboardInterrupt("No space"), KeyboardInterrupt),
    ],
)
def test_a_save_that_fails_midway_leaves_the_old_file_and_no_litter(path, monkeypatch, failure, raised):
    def fail(descriptor):
        raise failure

    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised, match="No space"):
        write_atomically(path, b"new")
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], b"old")


def test_saving_into_a_missing_folder_names_the_file(path):
    with pytest.raises(FileError, match="inner cannot be written"):
        write_atomically(path / "inner", b"new")


def test_the_weights_most_like_the_net_in_name_come_first(tmp_path):
    for name in ("a.caffemodel", "net_v2.caffemodel", "nin.caffemodel", "net.txt"):
        (tmp_path / name).touch()
    assert [found.stem for found in files.weights_in_folder_of(tmp_path / "net.prototxt")] == [
        "net_v2",
        "nin",
        "a",
    ]


def test_weights_named_after_another_net_come_last(tmp_path):
    for name in ("net_folded.caffemodel", "net_folded.prototxt", "model.caffemodel"):
        (tmp_path / name).touch()
    assert files.weights_in_folder_of(tmp_path / "net.prototxt")[0].stem == "model"
    assert files.weights_in_folder_of(tmp_path / "net_folded.prototxt")[0].stem == "net_folded"
