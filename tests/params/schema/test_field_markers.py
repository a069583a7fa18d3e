"""The usual ranges, sides and conditions that are declared beside fields fit those fields."""

from params.schema.declarations.index import all_classes
from params.schema.dialect import Dialect
from params.schema.fields import Kind, declaring_classes, message_of
from params.schema.markers import Scale
from params.schema.values import range_error

FIELDS = [(cls, field) for cls in all_classes() for d in Dialect for field in message_of(cls, d).fields]


def test_a_usual_range_lies_within_what_the_field_accepts():
    ranged = [field for _, field in FIELDS if field.usual]
    assert len(ranged) > 100
    for field in ranged:
        usual = field.usual
        assert field.kind in (Kind.INT, Kind.FLOAT), field
        assert usual.low < usual.high, field
        assert usual.scale is Scale.LINEAR or usual.low > 0, field
        assert not range_error(field, usual.low) + range_error(field, usual.high), field


def test_a_condition_names_a_value_that_its_other_field_can_have():
    conditions = [(cls, condition) for cls, field in FIELDS for condition in field.conditions]
    assert len(conditions) > 100
    for cls, condition in conditions:
        assert condition.attribute in declaring_classes(cls), (cls, condition)
        others = [field for owner, field in FIELDS if owner is cls and field.attribute == condition.attribute]
        if options := {option.value for other in others for option in other.options}:
            values = condition.value if isinstance(condition.value, tuple) else (condition.value,)
            assert condition.value is None or set(values) <= options, (cls, condition)


def test_the_sides_of_a_square_are_fields_of_its_block():
    for cls, field in FIELDS:
        if field.sides:
            assert {field.sides.height, field.sides.width} <= declaring_classes(cls).keys()
