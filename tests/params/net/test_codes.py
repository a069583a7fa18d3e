"""The registry of problem codes agrees with the source and with the manual."""

import ast
import re
from collections import defaultdict

import pytest

from params.problem_codes import CODES, declare_codes
from tools.write_checks_page import PAGE, load_codes, page_text, source_files


def code_positions(nodes):
    """For each function or class that takes a `code`, where it stands among the arguments."""
    positions = defaultdict(set)

    def note(name, parameters):
        parameters = [parameter for parameter in parameters if parameter != "self"]
        if "code" in parameters:
            positions[name].add(parameters.index("code"))

    for node in nodes:
        if isinstance(node, ast.FunctionDef) and node.name != "__init__":
            note(node.name, [argument.arg for argument in node.args.args])
        elif isinstance(node, ast.ClassDef):
            note(
                node.name, [ast.unparse(line.target) for line in node.body if isinstance(line, ast.AnnAssign)]
            )
            for method in node.body:
                if isinstance(method, ast.FunctionDef) and method.name == "__init__":
                    note(node.name, [argument.arg for argument in method.args.args])
    return positions


def last_name(expression):
    return getattr(expression, "attr", getattr(expression, "id", ""))


def aliases(nodes, positions):
    """The positions for variables that hold such a function, as in `report = warn if unsure else error`."""
    found = {}
    for node in nodes:
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            function = node.value.body if isinstance(node.value, ast.IfExp) else node.value
            if last_name(function) in positions:
                found[node.targets[0].id] = positions[last_name(function)]
    return found


def code_expressions(nodes, positions):
    """What is passed as a `code`, or assigned to a variable of that name."""
    for node in nodes:
        if isinstance(node, ast.Call):
            name = last_name(node.func)
            yield from (node.args[at] for at in positions.get(name, ()) if at < len(node.args))
            yield from (keyword.value for keyword in node.keywords if keyword.arg == "code")
        elif isinstance(node, ast.Assign):
            targets, values = (getattr(side, "elts", [side]) for side in (node.targets[0], node.value))
            yield from (
                v for target, v in zip(targets, values, strict=False) if getattr(target, "id", "") == "code"
            )


def words_in(expression):
    if isinstance(expression, ast.IfExp):
        return words_in(expression.body) | words_in(expression.orelse)
    if isinstance(expression, ast.Constant) and re.fullmatch(r"[a-z][\w-]*", str(expression.value)):
        return {expression.value}
    return set()


def raised_codes(sources):
    kinds = ast.FunctionDef | ast.ClassDef | ast.Assign | ast.Call
    files = [[node for node in ast.walk(ast.parse(text)) if isinstance(node, kinds)] for text in sources]
    own_positions = [code_positions(nodes) for nodes in files]
    shared = defaultdict(set)
    for positions in own_positions:
        for name, places in positions.items():
            if not name.startswith("_"):
                shared[name] |= places
    return {
        word
        for nodes, own in zip(files, own_positions, strict=True)
        for expression in code_expressions(nodes, {**shared, **own, **aliases(nodes, shared)})
        for word in words_in(expression)
    }


def test_the_search_finds_codes_however_they_are_passed():
    library = "def report(severity, code): ...\nclass Finding:\n  level: int\n  code: str"
    check = "x.report('e', 'one')\nFinding(0, 'two' if a else 'three')\nf(code='four')\na, code = 'b', 'five'"
    aliased = "tell = x.report if a else b\ntell('e', 'six')"
    assert raised_codes([library, check, aliased]) == {"one", "two", "three", "four", "five", "six"}


def test_the_declared_codes_are_those_that_are_raised():
    load_codes()
    raised = raised_codes(path.read_text(encoding="utf-8") for path in source_files())
    assert raised - CODES.keys() == set(), "Declare these with declare_codes."
    assert CODES.keys() - raised == set(), "No check passes these as its code, written as a literal."


def test_a_code_is_declared_once():
    load_codes()
    with pytest.raises(ValueError, match="already declared"):
        declare_codes("Nets", {"unknown-bottom": "Again."})


def test_the_manual_lists_the_codes():
    assert PAGE.read_text(encoding="utf-8") == page_text(), "Run python -m tools.write_checks_page."
