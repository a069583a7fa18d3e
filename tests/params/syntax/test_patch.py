"""Edits change only the bytes that they must, and new text looks like its neighbours."""

import random
import shutil
import subprocess

import pytest

from params.files import encode, read_text
from params.syntax.diff import unified_diff
from params.syntax.document import Document
from params.syntax.edits import TextEdit, apply_edits, difference, inverse
from params.syntax.nodes import Node
from params.syntax.patch import EditError, Patch
from params.syntax.style import parse_entries, style_near
from tests.shared import CORPUS, CORPUS_FILES, needs_shared


def patched(text, change):
    patch = Patch(Node.root(Document(text)).find("layer"))
    change(patch)
    return apply_edits(text, patch.edits())


@pytest.mark.parametrize(
    ("before", "path", "after"),
    [
        ("layer { a:  1 } # x\r\n", "a", "layer { a:  7 } # x\r\n"),
        ("layer { a: 1 }", "b", "layer { a: 1 b: 7 }"),
        ("layer { a: 1, }", "b", "layer { a: 1, b: 7 }"),
        ("layer {}", "b", "layer { b: 7 }"),
        ("layer < >", "p.b", "layer < p { b: 7 } >"),
        ("layer { a: [1, 2] }", "a[1]", "layer { a: [1, 7] }"),
        ("layer { a: [1, 2] }", "a[2]", "layer { a: [1, 2, 7] }"),
        ("layer {\n\ta: 1  # why\n}\n", "b", "layer {\n\ta: 1  # why\n\tb: 7\n}\n"),
        ("layer {\r\n  a: 1\r\n}\r\n", "p.b", "layer {\r\n  a: 1\r\n  p {\r\n    b: 7\r\n  }\r\n}\r\n"),
        ("layer {\r  a: 1\r}", "b", "layer {\r  a: 1\r  b: 7\r}"),
        ("layer \n{\n   a: 1\n}\n", "p.b", "layer \n{\n   a: 1\n   p \n   {\n      b: 7\n   }\n}\n"),
        ("layer {\n  p {\n  }\n}", "p.b", "layer {\n  p {\n    b: 7\n  }\n}"),
        ("layer {\n  a: 1\n  p { c: 2 }\n}", "b", "layer {\n  a: 1\n  b: 7\n  p { c: 2 }\n}"),
        ('layer {\n  name: "n"\n  top: "t"\n}', "bottom", 'layer {\n  name: "n"\n  bottom: 7\n  top: "t"\n}'),
        ("layer: [{ a: 1 }, { a: 2 }]", "a", "layer: [{ a: 7 }, { a: 2 }]"),
    ],
)
def test_set(before, path, after):
    assert patched(before, lambda patch: patch.set(path, "7")) == after


@pytest.mark.parametrize(
    ("before", "path", "after"),
    [
        ("layer {\r\n  a: 1\r\n  b: 2\r\n}", "a", "layer {\r\n  b: 2\r\n}"),
        ("layer {\n  a: 1  # why\n}", "a", "layer {\n  # why\n}"),
        ("layer { a: 1 b: 2 }", "a", "layer { b: 2 }"),
        ("layer { a: 1; b: 2; }", "b", "layer { a: 1; }"),
        ("layer {\n  a: 1 b: 2\n}", "b", "layer {\n  a: 1\n}"),
        ("layer { a: 1 a: [2, 3] a: [] b: 4 }", "a", "layer { b: 4 }"),
        ("layer { a: [1, 2, 3] }", "a[0]", "layer { a: [2, 3] }"),
        ("layer { a: [1, 2, 3] }", "a[2]", "layer { a: [1, 2] }"),
        ("layer { a: [1, # x, y\n 2, # z\n 3] }", "a[0]", "layer { a: [# x, y\n 2, # z\n 3] }"),
        ("layer { a: [1, # x, y\n 2, # z\n 3] }", "a[1]", "layer { a: [1, # x, y\n # z\n 3] }"),
        ("layer { a: [1, # x, y\n 2, # z\n 3] }", "a[2]", "layer { a: [1, # x, y\n 2 # z\n ] }"),
        ("layer {\n  a: 1 a: 2 a: 3\n  a: 4\n  a: [5, 6, 7, 8]\n}", "a", "layer {\n}"),
        ("layer {\n  p {\n    a: 1\n  }\n  b: 2\n}", "p", "layer {\n  b: 2\n}"),
        ("layer { b: 2 }", "a", "layer { b: 2 }"),
    ],
)
def test_remove(before, path, after):
    assert patched(before, lambda patch: patch.remove(path)) == after


def test_values_and_blocks_are_reordered_in_their_slots():
    assert (
        patched("layer { a: 1 b: 0 a: [2, 3] }", lambda p: p.move("a[2]", 0))
        == "layer { a: 3 b: 0 a: [1, 2] }"
    )
    assert patched("layer { p { x: 1 } p { } }", lambda p: p.move("p[0]", 1)) == "layer { p { } p { x: 1 } }"


def test_a_block_moves_with_the_comments_above_it():
    first, second = "  p { x: 1 }\n", "  # the plane\n  p { x: 2 }\n"
    moved = patched("layer {\n" + first + second + "}", lambda p: p.move("p[1]", 0))
    assert moved == "layer {\n" + second + first + "}"


def test_a_whole_list_keeps_the_values_that_stay():
    text = "layer {\n  a: 0x1\n  a: 2  # two\n  a: 3\n}"
    assert patched(text, lambda p: p.set_all("a", ["0x1", "9"])) == "layer {\n  a: 0x1\n  a: 9  # two\n}"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("layer { }", "layer { a: 1 a: 2 a: 3 }"),
        ("layer { a: [1] b: 0 }", "layer { a: [1, 2, 3] b: 0 }"),
        ("layer { a: [9, 8] a: [7, 6, 5, 4] }", "layer { a: [1, 2] a: [3] }"),
        ("layer {\n  a: 9\n}", "layer {\n  a: 1\n  a: 2\n  a: 3\n}"),
    ],
)
def test_a_whole_list_grows_and_shrinks_in_its_own_style(before, after):
    assert patched(before, lambda p: p.set_all("a", ["1", "2", "3"])) == after


def test_a_block_is_replaced_where_it_stands():
    text = "layer {\n  p { x: 1 }\n  q: 1\n}"
    assert patched(text, lambda p: p.set("p", parse_entries("y: 2"))) == "layer {\n  p { y: 2 }\n  q: 1\n}"


def test_a_top_level_field_goes_before_the_layers():
    text = '# head\nname: "n"\nlayer { }\n'
    edits = Patch(Node.root(Document(text))).set("force_backward", "true").edits()
    assert apply_edits(text, edits) == '# head\nname: "n"\nforce_backward: true\nlayer { }\n'


@pytest.mark.parametrize("path", ["a[2]", "a.b", "p[1].x"])
def test_a_place_that_cannot_exist_is_refused(path):
    with pytest.raises(EditError):
        patched("layer { a: 1 }", lambda patch: patch.set(path, "7"))


def test_edits_can_be_inverted_and_recovered():
    text, edits = "abcdefgh", [TextEdit(6, 8, "!"), TextEdit(0, 0, "12"), TextEdit(2, 5)]
    after = apply_edits(text, edits)
    assert after == "12abf!"
    assert apply_edits(after, inverse(text, edits)) == text
    assert difference("a1 b1 c", "a1 b22 c") == [TextEdit(4, 5, "22")]
    with pytest.raises(ValueError, match="overlap"):
        apply_edits(text, [TextEdit(0, 3), TextEdit(2, 4)])


@pytest.mark.skipif(not shutil.which("patch"), reason="patch is not installed")
@pytest.mark.parametrize("seed", range(20))
def test_a_diff_applies_with_patch(seed, tmp_path):
    chance = random.Random(seed)
    old = [chance.choice(["}\n", "a\r\n", f"line {n}\n"]) for n in range(40)] + ["end"] * (seed % 2)
    new = [chance.choice([line] * 8 + ["", "new\n" + line]) for line in old]
    if seed % 3 == 0:
        new.append("more")
    (tmp_path / "net").write_bytes("".join(old).encode())
    diff = unified_diff("".join(old), "".join(new), "net")
    subprocess.run(["patch", "--binary", "-s", "net"], input=diff.encode(), cwd=tmp_path, check=True)
    assert (tmp_path / "net").read_bytes() == "".join(new).encode()


@needs_shared
def test_changing_one_value_of_any_corpus_file_changes_only_that_value():
    chance = random.Random(0)
    for row in CORPUS_FILES:
        path = CORPUS / row["file"]
        text = read_text(path)
        top = node = chance.choice(list(Node.root(Document(text)).children()))
        while children := list(node.children()):
            node = chance.choice(children)
        if node.literal:
            holder = top if top.entry.is_block else top.parent
            edits = Patch(holder).set(node.path_from(holder), "12345").edits()
            head = len(encode(text[: node.value_start]))
            original = path.read_bytes()
            expected = original[:head] + b"12345" + original[head + len(encode(node.literal)) :]
            assert encode(apply_edits(text, edits)) == expected, path


def test_a_crlf_is_recognised_from_any_offset():
    for length in range(1950, 2010):
        text = "#\r\n#" + "x" * length + '\r\nlayer { name: "a" }\r\n'
        offsets = len(text) - 1, len(text)
        assert {style_near(Document(text), offset).newline for offset in offsets} == {"\r\n"}
