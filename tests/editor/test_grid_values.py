"""The grid shows the value in effect for every field, as `netwright get` prints it."""

from pathlib import Path

import pytest

from editor.grid.row import Role
from editor.grid.rows import root_row
from params.net.effective import effective_value
from params.net.snapshot import Snapshot
from params.schema.fields import Kind
from params.schema.reference import NOT_SET

EXAMPLES = Path(__file__).parents[2] / "resources" / "examples"
INPUT = 'layer { name: "x" type: "Input" top: "x" input_param { shape { dim: 1 dim: 2 dim: 8 dim: 8 } } }\n'


def rows_below(row):
    for child in row.children:
        yield child
        yield from rows_below(child)


def texts_for(settings):
    """The text of each row, by its label, with one pooling layer selected for each of `settings`."""
    layers = [
        f'layer {{ name: "p{i}" type: "Pooling" bottom: "x" top: "p{i}" pooling_param {{ {text} }} }}\n'
        for i, text in enumerate(settings)
    ]
    root = root_row(Snapshot.parse(INPUT + "".join(layers)), range(1, len(layers) + 1))
    return {row.label: row.text for row in rows_below(root)}


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.prototxt")), ids=lambda path: path.name)
def test_every_field_of_the_examples_shows_its_effective_value(path):
    snapshot = Snapshot.open(path)
    compared = 0
    for layer in (None, *(index for index, layer in enumerate(snapshot.layers) if layer.entry)):
        for row in rows_below(root_row(snapshot, () if layer is None else (layer,))):
            if row.role in (Role.VALUE, Role.LIST) and row.field.kind is not Kind.MESSAGE:
                value = effective_value(snapshot, layer, row.path)
                if row.is_set and row.field.kind is Kind.FLOAT:  # the grid keeps a spelling such as 1e-4
                    assert tuple(map(float, row.text.split(", "))) == value.values, (layer, row.path)
                else:
                    assert row.text == (", ".join(value.texts) or NOT_SET), (layer, row.path)
                compared += 1
    assert compared


def test_a_field_that_follows_another_shows_that_value():
    texts = texts_for(["kernel_h: 3 kernel_w: 3 pad: 1"])
    assert (texts["pad_h"], texts["pad_w"], texts["kernel_size"]) == ("1", "1", "3")


def test_each_selected_layer_has_its_own_effective_value():
    texts = texts_for(["kernel_size: 3 pad: 1", "kernel_size: 3 pad: 2"])
    assert (texts["kernel_h"], texts["pad_h"]) == ("3", "(several values)")


def test_the_rounding_row_gives_the_size_of_rounding_the_other_way():
    assert texts_for(["kernel_size: 3 stride: 2"])["rounding"] == "down gives 3×3"
    assert texts_for(["kernel_size: 2 stride: 2"])["rounding"] == "no effect"
