import pytest

from params.wording import counted, listed


@pytest.mark.parametrize(
    ("number", "noun", "expected"),
    [(0, "top", "0 tops"), (1, "axis", "1 axis"), (3, "axis", "3 axes"), (1200, "layer", "1,200 layers")],
)
def test_a_count_agrees_with_its_noun(number, noun, expected):
    assert counted(number, noun) == expected


@pytest.mark.parametrize(
    ("names", "expected"), [("", ""), ("ab", "a, b"), ("abc", "a, b, c"), ("abcd", "a, b and 2 more")]
)
def test_a_long_list_of_names_is_shortened(names, expected):
    assert listed(iter(names), limit=2) == expected
