"""The session remembers the text as it was last saved."""

from params.schema.dialect import Dialect
from params.syntax.edits import TextEdit

NET = """\
layer { name: "a" type: "ReLU" bottom: "x" top: "a" }
layer { name: "b" type: "ReLU" bottom: "a" top: "b" }
"""


def test_saved_stays_until_the_next_save_and_follows_the_dialect(user):
    session = user.open(NET).session
    session.apply("Comment", [TextEdit(0, 0, "# new\n")])
    session.view(dialect=Dialect.MYCAFFE)
    assert (session.saved.text, session.saved.dialect) == (NET, Dialect.MYCAFFE)
    user.press("Ctrl+S", "Ctrl+Z")
    assert session.saved.text == "# new\n" + NET


def test_a_layer_is_found_after_a_rename_or_an_insertion(user):
    session = user.open(NET).session
    user.select_layer("b").type_into("name", "c")
    assert session.saved_layer(1) == 1
    user.press("Ctrl+Z")
    session.apply("Add", [TextEdit(0, 0, 'layer { name: "x" type: "Input" top: "x" }\n')])
    assert [session.saved_layer(index) for index in range(3)] == [None, 0, 1]
