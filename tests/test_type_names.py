"""What a layer type is like is declared on the type, so the rest of the code never needs its name."""

import ast
from pathlib import Path

import pytest

from params.schema.catalog import LAYER_TYPES

ROOT = Path(__file__).parent.parent
PACKAGES = ("params", "compute", "editor", "netwright")
TYPE_NAMES = {kind.name for kind in LAYER_TYPES}
# These are also ordinary words, such as labels in the window, so they count only where they are compared.
EVERYDAY_WORDS = {"Input", "Scale", "Slice", "Event", "Parameter", "Copy"}

DECLARATIONS = ("params/schema/layer_type.py", "params/schema/catalog/", "params/schema/declarations/")
# Many of ONNX's operators are named as layer types are.
REGISTERED_FUNCTIONS = ("params/net/rules/", "compute/layers/", "compute/export/")
FORKS_AND_OLD_FORMATS = ("params/schema/forks.py", "params/net/legacy.py", "compute/weights/messages.py")
COLOUR_AND_PALETTE = ("editor/theme.py", "editor/window/palette.py")


def type_names_in(node, compared=False):
    """The string constants that name a layer type, outside the functions registered for a type."""
    if isinstance(node, ast.FunctionDef) and any(any(type_names_in(d, True)) for d in node.decorator_list):
        return
    if isinstance(node, ast.Constant) and node.value in TYPE_NAMES:
        if compared or node.value not in EVERYDAY_WORDS:
            yield node
        return
    for child in ast.iter_child_nodes(node):
        yield from type_names_in(child, compared or isinstance(node, ast.Compare | ast.MatchValue))


def family_uses_in(tree):
    for node in ast.walk(tree):
        match node:
            case ast.Name(id="Family") | ast.Attribute(attr="family"):
                yield node


def found(search, exempt):
    """Each place that a search finds in the source, as `file:line: code`."""
    places = []
    for package in PACKAGES:
        for path in sorted((ROOT / package).rglob("*.py")):
            name = path.relative_to(ROOT).as_posix()
            if not name.startswith(exempt):
                nodes = search(ast.parse(path.read_bytes()))
                places += [f"{name}:{node.lineno}: {ast.unparse(node)}" for node in nodes]
    return places


def test_types_are_named_only_where_they_are_declared_or_registered():
    places = found(type_names_in, DECLARATIONS + REGISTERED_FUNCTIONS + FORKS_AND_OLD_FORMATS)
    assert not places, "Use a trait of LayerType, or register a function:\n" + "\n".join(places)


def test_family_decides_only_colour_and_palette_section():
    places = found(family_uses_in, DECLARATIONS + COLOUR_AND_PALETTE)
    assert not places, "Use a trait of LayerType:\n" + "\n".join(places)


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ('if layer.type_name == "Pooling": pass', ["Pooling"]),
        ('GAINS = {"ReLU": 2}', ["ReLU"]),
        ('fed = layer.type_name in ("Input", "Data")', ["Input", "Data"]),
        ('label = QLabel("Input")', []),
        ('@hook("LSTM", "RNN")\ndef f(layer): return layer.type_name == "LSTM"', []),
        ('@cache\ndef f(layer): return layer.type_name == "LSTM"', ["LSTM"]),
    ],
)
def test_what_counts_as_naming_a_type(source, names):
    assert [node.value for node in type_names_in(ast.parse(source))] == names
