"""The parser loses no byte, reads what protobuf reads, and recovers from what it does not."""

import re

import pytest
from google.protobuf import text_format
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from hypothesis import given, settings
from hypothesis import strategies as st

from params.files import decode, encode
from params.net.snapshot import Snapshot
from params.rewrites.fixing import with_certain_fixes
from params.schema.declarations.layer import LayerParameter
from params.schema.dialect import Dialect
from params.syntax import literals, parser
from params.syntax.document import Document
from params.syntax.edits import apply_edits
from params.syntax.nodes import Node
from params.syntax.parser import MAX_DEPTH
from params.syntax.patch import Patch
from tests.params.net.support import faults
from tests.shared import CORPUS, CORPUS_FILES, needs_shared


def joined(document):
    return "".join(item.text for item in document.items)


def syntax_problems(text):
    return [syntax_problem.code for item in Document(text).items for syntax_problem in item.syntax_problems]


@needs_shared
@pytest.mark.parametrize("file", [row["file"] for row in CORPUS_FILES])
def test_the_corpus_comes_back_byte_for_byte(file):
    data = (CORPUS / file).read_bytes()
    document = Document(decode(data))
    assert encode(joined(document)) == data
    for item in document.items:
        for entry in item.entry.walk() if item.entry else ():
            assert entry.literal in (None, item.text[entry.value_start : entry.end])


# Protobuf's own UninterpretedOption has every kind of scalar, and FileDescriptorProto nests it.
gaps = st.sampled_from([" ", "\n", "\t", "\r\n", '  # a } " comment\n'])
optional_gaps = st.just("") | gaps
integers = st.builds(
    lambda number, form: ("-" if number < 0 else "") + form.format(abs(number)),
    st.integers(-(2**31), 2**31 - 1),
    st.sampled_from(["{}", "0x{:x}", "0X{:X}", "0{:o}"]),
)
floats = st.builds(
    "{}{}".format,
    st.sampled_from(["", "-"]),
    st.sampled_from(["1", "1.", ".5", "0.25f", "1e3", "2.5E-3F", "0", "inf", "Infinity"])
    | st.floats(0.0, 1e30).map(repr),
)
booleans = st.sampled_from(["true", "True", "t", "1", "false", "False", "f", "0"])
characters = st.sampled_from([*"a #}:é中", r"\n", r"\\", r"\"", r"\'", r"\101", r"\x41\t", r"\303\251", "//"])
pieces = st.builds(
    lambda quote, text: quote + "".join(text) + quote,
    st.sampled_from("\"'"),
    st.lists(characters, max_size=4),
)
strings = st.builds(str.join, optional_gaps, st.lists(pieces, min_size=1, max_size=2))
READERS = {
    "name": literals.read_string,
    "dependency": literals.read_string,
    "public_dependency": literals.read_int,
    "deprecated": literals.read_bool,
    "double_value": literals.read_float,
}


@st.composite
def entry(draw, key, values, repeated=False, block=False):
    value = draw(values)
    if repeated and draw(st.booleans()):
        value = (
            "["
            + f"{draw(optional_gaps)},{draw(optional_gaps)}".join(
                [value, *draw(st.lists(values, max_size=2))]
            )
            + "]"
        )
    colon = draw(st.sampled_from([":", ""])) if block and value[0] != "[" else ":"
    ending = draw(st.sampled_from(["", ",", ";"])) + draw(gaps)
    return key + draw(optional_gaps) + colon + draw(optional_gaps) + value + ending


def body(*entries):
    chosen = st.tuples(*(st.just("") | one for one in entries))
    return chosen.flatmap(st.permutations).map("".join)


def block(*entries):
    return st.builds(
        lambda ends, inner: ends[0] + inner + ends[1], st.sampled_from(["{}", "<>"]), body(*entries)
    )


option = entry("uninterpreted_option", block(entry("double_value", floats)), repeated=True, block=True)
texts = body(
    entry("name", strings),
    entry("dependency", strings, repeated=True),
    entry("public_dependency", integers, repeated=True),
    entry("options", block(entry("deprecated", booleans), option), block=True),
)


def our_reading(entries):
    found = {}
    for value in (value for one in entries for value in one.values()):
        read = our_reading(value.children) if value.is_block else READERS[value.key](value.literal)
        found.setdefault(value.key, []).append(read)
    return found


def their_reading(message):
    return {
        field.name: [
            their_reading(one) if field.message_type else one
            for one in (value if field.is_repeated else [value])
        ]
        for field, value in message.ListFields()
    }


@settings(derandomize=True, deadline=None, database=None, max_examples=250)
@given(texts)
def test_every_spelling_is_read_as_protobuf_reads_it(text):
    document = Document(text)
    assert (joined(document), syntax_problems(text)) == (text, [])
    ours = our_reading(item.entry for item in document.items if item.entry)
    assert ours == their_reading(text_format.Parse(text, FileDescriptorProto()))


def scalars(node):
    return [node] if node.literal else [leaf for child in node.children() for leaf in scalars(child)]


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(texts, st.data())
def test_changing_one_value_of_any_spelling_changes_only_that_value(text, data):
    layer = Node.root(Document(text := f"layer {{ {text} last: 0 }}")).find("layer")
    node = data.draw(st.sampled_from(scalars(layer)))
    edits = Patch(layer).set(node.path_from(layer), "12345").edits()
    assert apply_edits(text, edits) == text[: node.value_start] + "12345" + text[node.end :]


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.text("a1 \n\r:{}[]<>,;\"'\\#/*“\xa0-", max_size=40))
def test_any_text_is_kept_whole(text):
    assert joined(Document(text)) == text


FRAGMENTS = [
    "a",
    "b1",
    ": ",
    "a: ",
    " { ",
    "1.5e-3",
    '"x"',
    "'y'",
    "#c\n",
    "//",
    "{1,2}",
    *':{}1- \r\n"#,[<\xa0',
]


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join))
def test_the_pattern_for_plain_tokens_agrees_with_the_full_one(text):
    for position in range(len(text) + 1):
        if plain := parser._PLAIN_TOKEN.match(text, position):
            full = re.compile(parser._TOKEN).match(text, position)
            assert (plain.regs, plain.lastindex) == (full.regs[:-1], full.lastindex)


@pytest.mark.parametrize(
    ("broken", "code"),
    [
        ('layer { name: "a"', "unclosed-block"),
        ("layer { a { b { c: 1", "unclosed-block"),
        ("layer { name: }", "no-value"),
        ("layer { name }", "no-value"),
        ("layer { top: [1, 2 }", "unclosed-list"),
        ("layer { top: [1 2] }", "missing-comma"),
        ("layer { top: [1, ] }", "stray-comma"),
        ("layer { a { b: 1 > }", "wrong-bracket"),
        ("layer { @@@ }", "unexpected-text"),
        ("layer { } }", "stray-brace"),
        ("layer\n  name: 1\n}", "missing-brace"),
    ],
)
def test_the_next_layer_is_read_whatever_is_wrong_above_it(broken, code):
    text = f'{broken}\nlayer {{ name: "next" }}\n'
    assert syntax_problems(text) == [code]
    assert [child.literal for child in Document(text).items[-2].entry.children] == ['"next"']


def test_nesting_is_limited():
    assert syntax_problems("a {" * MAX_DEPTH + "}" * MAX_DEPTH) == []
    assert syntax_problems("a {" * (MAX_DEPTH + 1) + "}" * (MAX_DEPTH + 1)) == ["too-deep"]
    assert syntax_problems("a: [{" * 50_000) == ["too-deep"]


@pytest.mark.parametrize("junk", ["@", '"', '"\\', "[", "/*", ",", "#\r", "\xa0 "])
def test_a_megabyte_of_junk_on_one_line(junk):
    text = "layer { " + junk * (2**20 // len(junk))
    document = Document(text)
    assert joined(document) == text
    assert 0 < sum(len(item.syntax_problems) for item in document.items) < 600


def test_a_number_of_100000_digits():
    digits = "9" * 100_000
    net = Snapshot.parse(f"max_iter: {digits} base_lr: {digits} solver_mode: {digits} debug_info: {digits}")
    assert [problem.path[0][0] for problem in net.problems] == ["max_iter", "solver_mode", "debug_info"]
    assert max(len(problem.message) for problem in net.problems) < 120


def test_lines_end_in_any_of_three_ways():
    document = Document("a: 1\r\nb: 2\rc: 3\n  d: 4")
    offsets = [document.text.index(key) for key in "abcd"]
    assert [document.position(offset) for offset in offsets] == [(1, 1), (2, 1), (3, 1), (4, 3)]
    assert [document.line_of(offset) for offset in offsets] == [1, 2, 3, 4]


REFUSED = None


@pytest.mark.parametrize(
    ("text", "attribute", "in_caffe", "in_mycaffe"),
    [
        ("loss_weight:1", "loss_weight", (1,), REFUSED),
        ("loss_weight : 1", "loss_weight", (1,), REFUSED),
        ("loss_weight:\n1", "loss_weight", (1,), (1,)),
        ("loss_weight: 1,", "loss_weight", (1,), REFUSED),
        ("loss_weight: [1, 2]", "loss_weight", (1, 2), REFUSED),
        ("loss_weight: 0.5f", "loss_weight", (0.5,), REFUSED),
        ("loss_weight: inf", "loss_weight", (float("inf"),), REFUSED),
        ('loss_weight: "2"', "loss_weight", REFUSED, (2,)),
        ("loss_weight: 0,5", "loss_weight", REFUSED, (0.5,)),
        ("include {}", "top", (), REFUSED),
        ("include < >", "top", (), REFUSED),
        ("include: { }", "top", (), ()),
        ("include\n{\n}", "top", (), ()),
        ("include { min_level: 1}", "top", (), REFUSED),
        ("include { min_level: 0x10 }", "top", (), REFUSED),
        ("include { phase: 1 }", "top", (), REFUSED),
        ('top: "a b"', "top", ("a b",), REFUSED),
        ('top: "a#b"', "top", ("a#b",), REFUSED),
        ('top: "a" "b"', "top", ("ab",), REFUSED),
        (r'top: "C:\temp"', "top", ("C:\temp",), (r"C:\temp",)),
        (r'top: "C:\Data"', "top", REFUSED, (r"C:\Data",)),
        ("top: bare", "top", REFUSED, ("bare",)),
        ('top: ""', "top", ("",), ()),
        ("propagate_down: t", "propagate_down", (True,), REFUSED),
        ("propagate_down: TRUE", "propagate_down", REFUSED, (True,)),
    ],
)
def test_where_the_two_frameworks_read_differently(text, attribute, in_caffe, in_mycaffe):
    text = f'type: "ReLU" {text}'
    for dialect, value in ((Dialect.CAFFE, in_caffe), (Dialect.MYCAFFE, in_mycaffe)):
        if value is REFUSED:
            with pytest.raises(ValueError):
                LayerParameter.parse(text, dialect)
        else:
            assert getattr(LayerParameter.parse(text, dialect), attribute) == value


def test_what_only_mycaffe_overlooks():
    text = "\ufeffmax_iter: 011\nmax_iter: 2\nno_such_key: 1\nlr_policy: fixed\n"
    net = Snapshot.parse(text, Dialect.MYCAFFE)
    assert net.contents.top_level.max_iter == 11
    assert [(p.severity.value, p.code) for p in net.problems] == [
        ("warning", "given-twice"),
        ("warning", "ignored-key"),
    ]


def test_tight_text_is_laid_out_for_mycaffe():
    net = Snapshot.parse(
        'layer{name:"a",type:"Input" top:["x","y"] input_param<shape{dim:1}>}', Dialect.MYCAFFE
    )
    fixed = with_certain_fixes(net)[0]
    assert (
        fixed.text == 'layer { name: "a" type: "Input" top: "x" top: "y" input_param { shape { dim: 1 } } }'
    )
    assert not faults(fixed)


def test_v0_layers_can_be_written_as_a_list():
    (item, _) = Document('layers: [{ layer { name: "a" } }, { layer { name: "b" } }]').items
    assert (len(item.entry.children), item.syntax_problems) == (2, ())
