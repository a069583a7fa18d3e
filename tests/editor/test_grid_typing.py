"""What can be typed into a number's box, and how a slider moves."""

import pytest

from editor.grid.stepping import slid
from editor.grid.typed import number_literal, number_literals
from params.schema.declarations.blob import BlobShape
from params.schema.declarations.kernel import ConvolutionParameter
from params.schema.declarations.lrn import LRNParameter
from params.schema.declarations.solver import SolverParameter
from params.schema.declarations.transformation import TransformationParameter
from params.schema.dialect import Dialect
from params.schema.fields import message_of
from params.syntax.literals import BadLiteral

CLASSES = (BlobShape, ConvolutionParameter, LRNParameter, SolverParameter, TransformationParameter)
FIELDS = {field.key: field for cls in CLASSES for field in message_of(cls, Dialect.CAFFE).fields}


@pytest.mark.parametrize(
    ("key", "typed", "literal"),
    [
        ("num_output", "96*2", "192"),
        ("num_output", "2^10 - (3+1)", "1020"),
        ("max_iter", "1e5*2", "200000"),
        ("scale", "1/255", "0.00392156863"),
        ("alpha", "0.1*3", "0.3"),
        ("alpha", "1e-4", "1e-4"),
        ("axis", "-1", "-1"),
    ],
)
def test_arithmetic(key, typed, literal):
    assert number_literal(FIELDS[key], typed) == literal


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ("7/2", "3.5, which is not a whole number"),
        ("1/0", "no finite value"),
        ("9^9^9", "no finite value"),
        ("2*", "not a number"),
        ("len('a')*2", "not a number"),
        ("(1)(2)", "not a number"),
        ("3-3", "≥ 1"),
    ],
)
def test_bad_arithmetic_is_refused(typed, reason):
    with pytest.raises(BadLiteral, match=reason):
        number_literal(FIELDS["num_output"], typed)


@pytest.mark.parametrize(
    ("key", "typed", "literals"),
    [
        ("stepvalue", "1000, 5000", ["1000", "5000"]),
        ("kernel_size", "3,5", ["3", "5"]),
        ("kernel_size", "3 x 5", ["3", "5"]),
        ("dim", "[1 3 112 * 2 -1]", ["1", "3", "224", "-1"]),
        ("mean_value", "104,117,123", ["104", "117", "123"]),
        ("mean_value", "0.5,0.25", ["0.5", "0.25"]),
    ],
)
def test_lists(key, typed, literals):
    assert number_literals(FIELDS[key], typed) == literals


@pytest.mark.parametrize(
    ("key", "typed", "reason"),
    [("mean_value", "0,5", "decimal comma"), ("stepvalue", "10,000", "thousands separator")],
)
def test_a_comma_within_a_number_does_not_make_a_list(key, typed, reason):
    with pytest.raises(BadLiteral, match=reason):
        number_literals(FIELDS[key], typed)


@pytest.mark.parametrize(
    ("key", "text", "distance", "result"),
    [
        ("max_iter", "200000", 0.2, "2000000"),
        ("momentum", "0.9", 0.7, "0.99"),
        ("k", "1", -0.7, "0.1"),
        ("local_size", "5", 0.15, "7"),
        ("num_output", "96", 1 / 12, "192"),
        ("alpha", "1e-4", 1 / 7, "1e-3"),
        ("beta", "5", 0.5, "5"),  # beyond the usual range, it moves only towards it
        ("beta", "5", -0.5, "4"),
        ("base_lr", "0", -0.5, "0"),
        ("base_lr", "0", 0.5, "0.001"),
    ],
)
def test_a_slider_moves_on_the_scale_of_its_field(key, text, distance, result):
    assert slid(FIELDS[key], text, distance) == result
