"""The declarations against the frameworks' own tables of fields and enums."""

from collections import defaultdict

import pytest

from params.schema.declarations.index import all_classes
from params.schema.declarations.layer import LayerParameter
from params.schema.declarations.optional import OFF, ON
from params.schema.dialect import Dialect
from params.schema.fields import Kind, message_of
from tests.shared import SPEC, table

CLASSES = all_classes()
MESSAGES = {
    dialect: {
        message_of(cls, dialect).name: message_of(cls, dialect) for cls in CLASSES if dialect in cls.known_to
    }
    for dialect in Dialect
}
IN_MYCAFFE = MESSAGES[Dialect.MYCAFFE]
in_both_caffes = pytest.mark.parametrize(
    "dialect", [Dialect.CAFFE, Dialect.FORKS], ids=lambda dialect: dialect.id
)


def grouped(name, column):
    groups = defaultdict(list)
    for row in table(SPEC / name):
        groups[row[column]].append(row)
    return dict(groups)


CAFFE_FIELDS = grouped("caffe-fields.tsv", "message")
CAFFE_ENUMS = grouped("caffe-enums.tsv", "enum")
MYCAFFE_FIELDS = grouped("mycaffe-fields.tsv", "class")
MYCAFFE_ENUMS = grouped("mycaffe-enums.tsv", "used_by")

# The deliberate deviations from the tables.

# MyCaffe's base classes, which Caffe's blocks inherit from too.
BASES = {"EngineParameter", "KernelParameter"}
# Caffe asks whether these are there, so an empty list or a stand-in says more than protobuf's zero.
CAFFE_DEFAULTS = {
    "ConvolutionParameter.pad": 0,
    "ConvolutionParameter.stride": 1,
    "ConvolutionParameter.dilation": 1,
    "PoolingParameter.kernel_size": (),
    "ReverseParameter.axis": 0,
}
# Where these are left out, the layer makes a constant filler of its own.
CONSTANT_FILLERS = {
    "ScaleParameter.filler": 1,
    "PReLUParameter.filler": 0.25,
    "NormalizeParameter.scale_filler": 1,
}
# MyCaffe stores nothing for these, and the declaration shows Caffe's default in its place.
MYCAFFE_STAND_INS = {
    "BlobProto": {"num", "channels", "height", "width"},
    "ConcatParameter": {"concat_dim"},
    "InterpParameter": {"height", "width", "zoom_factor", "shrink_factor"},
    "KernelParameter": {"pad", "pad_h", "pad_w", "stride", "dilation"},
    "LayerParameter": {"transpose_param", "tokenized_data_pairs_param"},
    "ScaleParameter": {"filler"},
}
# A layer's type is a plain string, which the catalogue of types judges.
MYCAFFE_TYPES = {"LayerParameter.type": "string"}


def rows_for(rows, dialect):
    return [row for row in rows if dialect is Dialect.FORKS or row["origin"] == "bvlc"]


def value_of(field, text):
    """What a table's way of writing a default means for this field."""
    if text == "[]":
        return ()
    if text in ("null", "''"):
        return "" if field.kind is Kind.STRING else None
    if text.startswith("["):
        return tuple(value_of(field, item.strip()) for item in text[1:-1].split(","))
    if field.kind is Kind.MESSAGE:
        return block_of(field.message, text)
    if field.kind is Kind.ENUM:
        return option_named(field, text).value
    return {Kind.BOOL: "true".__eq__, Kind.INT: int, Kind.FLOAT: float, Kind.STRING: str}[field.kind](text)


def block_of(message, text):
    changes = {}
    for entry in filter(None, text[1:-1].split(", ")):
        key, value = entry.split(": ")
        if key == "Active":
            changes["option"] = ON if value == "true" else OFF
        else:
            field = message.by_key[key]
            changes[field.attribute] = value_of(field, value)
    return message.defaults.clone(**changes)


def option_named(field, name):
    (option,) = (option for option in field.options if option.name.upper() == name.upper())
    return option


def mycaffe_rows(name):
    """A class's rows by key, with the keys that one property has in two forms taken apart."""
    rows = {}
    for row in MYCAFFE_FIELDS[name]:
        key = row["key_read"] or row["property"]
        if "key option is a block" in row["notes"]:
            default = "{active: true}" if row["default"] == "true" else "null"
            rows["option"] = row | {
                "type": "message:OptionalParameter",
                "default": default,
                "key_aliases": "",
            }
            if key == "active":
                rows[key] = row | {"key_aliases": ""}
        elif (name, key) == ("AccuracyParameter", "ignore_labels"):
            single = row | {"cardinality": "single", "default": "null", "key_aliases": ""}
            rows |= {"ignore_label": single, "ignore_labels": single | {"type": "string"}}
        else:
            rows[key] = row
    return rows


@in_both_caffes
def test_caffe_has_exactly_the_tabled_messages(dialect):
    tabled = {name for name, rows in CAFFE_FIELDS.items() if rows_for(rows, dialect)}
    assert set(MESSAGES[dialect]) - BASES == tabled


@in_both_caffes
@pytest.mark.parametrize("name", CAFFE_FIELDS)
def test_caffe_fields_match_the_table(name, dialect):
    rows = rows_for(CAFFE_FIELDS[name], dialect)
    fields = MESSAGES[dialect][name].by_key if name in MESSAGES[dialect] else {}
    assert set(fields) == {row["field"] for row in rows}
    for row in rows:
        field, path = fields[row["field"]], f"{name}.{row['field']}"
        assert field.attribute == field.key, path
        assert field.type_name == row["type"], path
        assert field.repeated == (row["label"] == "repeated"), path
        assert field.required == (row["label"] == "required"), path
        assert not field.ignored, path
        if path in CAFFE_DEFAULTS:
            assert field.default == CAFFE_DEFAULTS[path], path
        elif path in CONSTANT_FILLERS:
            assert field.default == field.message.defaults.clone(value=CONSTANT_FILLERS[path]), path
        elif field.default is None:  # presence matters, and caffe.proto states no default
            assert not row["default"], path
        else:
            assert field.default == value_of(field, row["effective_default"]), path


@in_both_caffes
def test_caffe_enums_match_the_table(dialect):
    seen = set()
    for name, message in MESSAGES[dialect].items():
        for field in message.fields:
            if field.kind is Kind.ENUM and name not in BASES:
                enum = field.type_name.removeprefix("enum:")
                seen.add(enum)
                tabled = {(row["value"],): int(row["number"]) for row in rows_for(CAFFE_ENUMS[enum], dialect)}
                assert {option.spellings: option.number for option in field.options} == tabled, enum
                assert not field.any_case and not field.fallback, enum
    assert seen == {enum for enum, rows in CAFFE_ENUMS.items() if rows_for(rows, dialect)}


def test_mycaffe_has_exactly_the_tabled_classes():
    assert set(IN_MYCAFFE) == set(MYCAFFE_FIELDS)


@pytest.mark.parametrize("name", MYCAFFE_FIELDS)
def test_mycaffe_fields_match_the_table(name):
    rows = mycaffe_rows(name)
    fields = {field.key: field for field in IN_MYCAFFE[name].fields}
    assert set(fields) == set(rows)
    for key, row in rows.items():
        field, path = fields[key], f"{name}.{key}"
        assert field.type_name == MYCAFFE_TYPES.get(path, row["type"]), path
        assert field.repeated == (row["cardinality"] == "repeated"), path
        assert field.required == (row["default"] == "(required)"), path
        assert field.ignored == (not row["key_read"]), path
        assert ",".join(field.aliases) == row["key_aliases"], path
        miswritten = row["key_written"] if "written key is not read back" in row["notes"] else ""
        assert field.miswritten == miswritten, path
        if key in MYCAFFE_STAND_INS.get(row["declared_in"], MYCAFFE_STAND_INS.get(name, ())):
            assert field.unset == value_of(field, row["default"]), path
        elif not field.required:
            assert field.default == value_of(field, row["default"]), path


@pytest.mark.parametrize("path", MYCAFFE_ENUMS)
def test_mycaffe_enums_match_the_table(path):
    name, key = path.split(".")
    field, rows = IN_MYCAFFE[name].by_key[key], MYCAFFE_ENUMS[path]
    fold = str.upper if field.any_case else str
    tabled = {fold(word): row for row in rows if row["read"] != "-" for word in row["read"].split(",")}
    declared = {fold(word): option for option in field.options for word in option.spellings}
    assert set(declared) == set(tabled)
    # Two words mean the same to us exactly when they mean the same to MyCaffe.
    pairs = {(declared[word].name, tabled[word]["number"]) for word in tabled}
    assert len(pairs) == len(field.options) == len({number for _, number in pairs})
    assert field.any_case == (rows[0]["case"] == "any")
    unknown = f"becomes {field.fallback}" if field.fallback else "error"
    assert rows[0]["unknown_text"] == (
        unknown if field.kind is Kind.ENUM else "kept as a string; fails when used"
    )


@pytest.mark.parametrize("dialect", Dialect, ids=lambda dialect: dialect.id)
def test_every_field_and_option_says_more_than_its_name(dialect):
    for message in MESSAGES[dialect].values():
        for field in message.fields:
            for name, described in [(field.key, field), *((option.name, option) for option in field.options)]:
                text = described.description
                assert len(text) > len(name) + 10 and text.endswith("."), (message.name, field.key, name)


@pytest.mark.parametrize("dialect", Dialect, ids=lambda dialect: dialect.id)
def test_a_dialect_knows_the_class_of_each_block_that_it_has(dialect):
    for message in MESSAGES[dialect].values():
        for field in message.fields:
            assert field.kind is not Kind.MESSAGE or dialect in field.message.cls.known_to, (
                message.name,
                field.key,
            )


@pytest.mark.parametrize("dialect", Dialect, ids=lambda dialect: dialect.id)
def test_a_layer_starts_with_its_wiring_and_only_blocks_lack_a_category(dialect):
    fields = message_of(LayerParameter, dialect).fields
    assert [field.key for field in fields[:4]] == ["name", "type", "bottom", "top"]
    assert all(bool(field.category) != field.key.endswith("_param") for field in fields)
