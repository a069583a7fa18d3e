"""Write docs/checks.md from the registry of problem codes: python -m tools.write_checks_page."""

from importlib import import_module
from pathlib import Path

from params.problem_codes import CODES

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "checks.md"
_PACKAGES = ("params", "compute", "editor")
_INTRODUCTION = """\
# Problem codes

Every problem has a code, which `netwright check` prints in brackets and gives as `code` in its JSON. A code
can be an error in one case and a warning in another: see
[Dialects and checks](dialects.md#what-is-checked).

This page is written by `python -m tools.write_checks_page`, from the codes that the checks declare.
"""


def source_files() -> list[Path]:
    return sorted(path for package in _PACKAGES for path in (ROOT / package).rglob("*.py"))


def load_codes() -> None:
    """Import every module that declares codes."""
    for path in source_files():
        if "declare_codes(" in path.read_text(encoding="utf-8"):
            import_module(".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"))


def page_text() -> str:
    load_codes()
    lines = [_INTRODUCTION]
    for topic in sorted({code.topic for code in CODES.values()}):
        rows = [
            f"| `{name}` | {code.meaning} |" for name, code in sorted(CODES.items()) if code.topic == topic
        ]
        lines += [f"## {topic}", "", "| Code | Meaning |", "|---|---|", *rows, ""]
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page_text(), encoding="utf-8")
