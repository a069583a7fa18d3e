"""The catalogue of layer types, held against the tables of both frameworks."""

import re
from collections import Counter

import pytest

from params.schema.catalog import LAYER_TYPES
from params.schema.dialect import CAFFE, FORKS, MYCAFFE, Dialect
from params.schema.layer_type import Family
from tests.shared import SPEC, table

CAFFE_ROWS = table(SPEC / "caffe-layers.tsv")
MYCAFFE_ROWS = [row for row in table(SPEC / "mycaffe-layers.tsv") if row["accepted_any_case"]]
BY_NAME = {kind.name: kind for kind in LAYER_TYPES}
IN_MYCAFFE = [kind for kind in LAYER_TYPES if MYCAFFE in kind.known_to]
ATTRIBUTE_OF_KEY = {"normalization2_param": "norm_param", "multiboxloss_param": "multibox_loss_param"}


def count(text):
    fewest, dots, most = text.partition("..")
    if most:
        return int(fewest), int(most)
    return int(fewest), None if dots else int(fewest)


def listed(text):
    return text.split(",") if text else []


def in_mycaffe(kind, fact):
    different = getattr(kind.mycaffe, fact)
    return getattr(kind, fact) if different is None else different


def spellings(kind):
    return kind.mycaffe.accepted or (kind.name.lower(),)


def outermost_blocks(text):
    while (shorter := re.sub(r"\{[^{}]*\}", "", text)) != text:
        text = shorter
    return text.split()


def test_no_type_is_missing_or_invented():
    in_caffe = {kind.name for kind in LAYER_TYPES if kind.known_to & CAFFE}
    assert in_caffe == {row["type"] for row in CAFFE_ROWS}
    assert {",".join(spellings(kind)) for kind in IN_MYCAFFE} == {
        row["accepted_any_case"] for row in MYCAFFE_ROWS
    }


@pytest.mark.parametrize("row", CAFFE_ROWS, ids=lambda row: row["type"])
def test_type_is_as_in_caffe(row):
    kind = BY_NAME[row["type"]]
    assert kind.known_to & CAFFE == (CAFFE if row["origin"] == "bvlc" else FORKS)
    assert list(kind.blocks) == listed(row["param_blocks"])
    assert (kind.bottoms, kind.tops) == (count(row["bottoms"]), count(row["tops"]))
    assert kind.auto_top == bool(row["auto_top"])
    assert kind.v1 == row["v1_enum"]


@pytest.mark.parametrize("row", MYCAFFE_ROWS, ids=lambda row: row["written"])
def test_type_is_as_in_mycaffe(row):
    (kind,) = (kind for kind in IN_MYCAFFE if list(spellings(kind)) == listed(row["accepted_any_case"]))
    assert (kind.mycaffe.written or kind.name) == row["written"]
    assert set(in_mycaffe(kind, "blocks")) == {
        ATTRIBUTE_OF_KEY.get(key, key) for key in listed(row["param_keys"])
    }
    for side in ("bottoms", "tops"):
        if row[side] != "varies":
            assert in_mycaffe(kind, side) == count(row[side])


def test_every_spelling_names_one_type():
    for words in (
        [kind.name.lower() for kind in LAYER_TYPES],
        [word for kind in IN_MYCAFFE for word in spellings(kind)],
        [kind.v1 for kind in LAYER_TYPES if kind.v1],
        [kind.v0 for kind in LAYER_TYPES if kind.v0],
    ):
        assert [word for word, uses in Counter(words).items() if uses > 1] == []


def test_mycaffe_reads_the_names_of_its_own_types():
    for kind in LAYER_TYPES:
        if kind.known_to is MYCAFFE:
            assert kind.name.lower() in spellings(kind)


def test_v0_types_upgrade_by_way_of_v1():
    oldest = [kind for kind in LAYER_TYPES if kind.v0]
    assert len(oldest) == 24  # the branches of Caffe's UpgradeV0LayerType
    assert all(kind.v1 and Dialect.CAFFE in kind.known_to for kind in oldest)


def test_every_family_has_a_type():
    assert {kind.family for kind in LAYER_TYPES} == set(Family)


def test_descriptions_are_sentences_of_their_own():
    descriptions = {kind.description for kind in LAYER_TYPES}
    assert len(descriptions) == len(LAYER_TYPES)
    assert all(text[0].isupper() and text.endswith(".") for text in descriptions)


def test_starters_hold_only_blocks_that_the_type_reads():
    for kind in LAYER_TYPES:
        assert set(outermost_blocks(kind.starter)) <= set(kind.blocks), kind.name


def test_traits_that_name_a_type_name_a_real_one():
    named = {name for kind in LAYER_TYPES for name in (kind.deploys_as, kind.decoded_by) if name}
    assert named <= BY_NAME.keys()


@pytest.mark.parametrize(
    ("trait", "implied"),
    [
        ("is_input", "is_data"),
        ("is_constant", "is_data"),
        ("generates_data", "is_data"),
        ("loads_batches", "is_data"),
        ("has_label_tops", "loads_batches"),
        ("deploys_as", "is_loss"),
        ("copies_bottom", "keeps_values"),
        ("is_projection", "has_weights"),
        ("holds_statistics", "has_weights"),
        ("weight_names", "has_weights"),
        ("states", "takes_sequences"),
    ],
)
def test_a_trait_comes_with_the_one_that_it_implies(trait, implied):
    assert {getattr(kind, implied) for kind in LAYER_TYPES if getattr(kind, trait)} == {True}


def test_weights_are_named_by_their_number():
    assert BY_NAME["Convolution"].names_of_weights(2) == ("Weights", "Biases")
    assert BY_NAME["LSTM"].names_of_weights(4)[2] == "Static weights"
    assert BY_NAME["BatchNorm"].names_of_weights(5)[4] == "Weights 4"
