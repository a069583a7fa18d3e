"""The registry of problem codes. A module declares the codes that it raises, and the manual lists them."""

from collections.abc import Mapping

from msgspec import Struct


class ProblemCode(Struct, frozen=True):
    """A kind of problem, under the name that `check` prints in brackets and that scripts rely on."""

    name: str
    topic: str  # its section in docs/checks.md
    meaning: str  # one line of Markdown


CODES: dict[str, ProblemCode] = {}


def declare_codes(topic: str, meanings: Mapping[str, str]) -> None:
    """Register codes with their meanings. Each is declared once, however many checks raise it."""
    for name, meaning in meanings.items():
        if name in CODES:
            raise ValueError(f"The problem code {name} is already declared, under {CODES[name].topic}.")
        CODES[name] = ProblemCode(name, topic, meaning)
