"""Random edits to random nets: nothing raises, and reading again in part equals reading afresh."""

import msgspec
import pytest

from comparisons.random_layers import Dice
from comparisons.random_nets import mutated, random_net
from params.net.snapshot import Snapshot
from params.net.summary import Summary
from params.rewrites.fixing import unapplied_notes, with_certain_fixes
from params.schema.catalog import LAYER_TYPES
from params.schema.dialect import Dialect
from params.schema.fields import Kind
from params.syntax.edits import TextEdit, difference
from tests.params.net.support import layer, with_fix
from tests.params.schema.test_proto import own_fork  # noqa: F401

PIECES = [
    *"{}[]<>:,;#\"'\\\n\r -“\xa0\udcff",
    "/*",
    "*/",
    "//",
    "layer {",
    "layers {",
    "layer: [{}, {}]",
    "input: ",
    "a",
]
NUMBERS = ["0", "1", "2", "3", "-1", "-3", "40", "2147483647", "nan", "inf", "0.5"]


def any_settings(dice, message, depth=0):
    text = ""
    for field in dice.sample(message.fields, min(len(message.fields), dice.randint(0, 6))):
        for _ in range(dice.randint(1, 3) if field.repeated else 1):
            if field.kind is Kind.MESSAGE:
                text += (
                    f"{field.key} {{ {any_settings(dice, field.message, depth + 1) if depth < 2 else ''}}} "
                )
            elif field.kind is Kind.STRING:
                text += f'{field.key}: "{dice.choice([option.name for option in field.options] or "wx")}" '
            else:
                words = {Kind.BOOL: ["true", "false"], Kind.INT: NUMBERS[:8], Kind.FLOAT: NUMBERS}.get(
                    field.kind
                )
                text += (
                    f"{field.key}: {dice.choice(words or [option.spellings[0] for option in field.options])} "
                )
    return text


def any_layer(dice, net):
    """A layer of any type, with any values in its own blocks."""
    kind = dice.choice(LAYER_TYPES)
    fields = [
        field for block in net.schema.blocks(kind) if (field := net.schema.layer.by_attribute.get(block))
    ]
    settings = "".join(f"{field.key} {{ {any_settings(dice, field.message)}}} " for field in fields)
    blobs = [top for own in net.layers for top in own.tops if top.isalnum()] or ["none"]
    bottoms, tops = (dice.randint(low, high or low) for low, high in (kind.bottoms, kind.tops))
    fresh = " ".join(f"t{dice.randrange(99)}" for _ in range(tops))
    return layer(kind.name, settings, " ".join(dice.choices(blobs, k=bottoms)), fresh)


def any_edits(dice, net):
    text, way = net.text, dice.random()
    if way < 0.4:
        return [TextEdit(len(text), len(text), any_layer(dice, net))]
    if way < 0.7 and text.strip():
        return difference(text, mutated(dice, text)[0])
    places = sorted(dice.randint(0, len(text)) for _ in range(dice.randint(1, 3)))
    return [
        TextEdit(start, min(start + dice.choice((0, 0, 1, 5, 90)), limit), dice.choice(("", *PIECES)))
        for start, limit in zip(places, [*places[1:], len(text)], strict=True)
    ]


def everything(net):
    items = [(item.text, item.entry, item.syntax_problems) for item in net.document.items]
    # As text, because a NaN is not equal to itself.
    return items, repr(msgspec.to_builtins(net.outcomes)), net.problems, Summary(net).as_json()


def exercise(seed, schema):
    dice = Dice(seed)
    net = Snapshot.parse(random_net(dice), schema)
    for _ in range(8):
        edited = net.edited(any_edits(dice, net))
        assert "".join(item.text for item in edited.document.items) == edited.text
        assert everything(edited) == everything(Snapshot.parse(edited.text, edited.schema, edited.state))
        assert Snapshot.parse(edited.text).text == edited.text
        for problem in edited.problems[:5]:
            assert 0 <= problem.start <= problem.end <= len(edited.text)
            for fix in problem.fixes:
                assert (with_fix(edited, problem, fix).text != edited.text) or not fix.certain
        net = edited if dice.chance(0.7) else net
    fixed = with_certain_fixes(net)[0]
    # A fix that would leave a new error is not applied, and the user is told.
    if any(fix.certain for problem in fixed.problems for fix in problem.fixes):
        assert "would leave a new error" in unapplied_notes(fixed)[-1]


@pytest.mark.parametrize("dialect", Dialect, ids=lambda dialect: dialect.id)
@pytest.mark.parametrize("seed", range(40))
def test_random_edits(seed, dialect):
    exercise(seed * 8 + dialect.value, dialect)


@pytest.mark.parametrize("seed", range(15))
def test_random_edits_with_a_users_proto(seed, own_fork):  # noqa: F811
    exercise(seed, own_fork)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('a { b: "c} d {} e {} f {} g {}', 'a { b: "c} d {} e {} f {} g {}"'),
        ('input: "a"\nname: "n"\nname: "n"', 'input: "a"\nname: "n"\nname: "n"\nname: "n"'),
        ("layers { type: RELU }", "layer { type: RELU }"),
    ],
)
def test_an_edit_that_changes_the_meaning_of_text_beside_it(before, after):
    net = Snapshot.parse(before, Dialect.CAFFE)
    everything(net)  # so that there are results to carry over
    edited = net.edited(difference(before, after))
    assert everything(edited) == everything(Snapshot.parse(after, Dialect.CAFFE))


def test_an_edit_keeps_the_layers_that_it_does_not_touch():
    net = Snapshot.parse("".join(layer("ReLU", "", f"b{index}", f"b{index + 1}") for index in range(9)))
    at = net.text.index("relu_b5")
    edited = net.edited([TextEdit(at, at, "x")])
    assert [old is new for old, new in zip(net.layers, edited.layers, strict=True)].count(False) == 1
