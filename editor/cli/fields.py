"""netwright fields"""

import json
import textwrap
from collections.abc import Iterator

import click

from editor.cli.messages import Failure
from editor.cli.options import NetOptions, net_options
from params.schema.declarations.index import all_classes
from params.schema.dialect import Dialect
from params.schema.fields import Field, Message, message_of
from params.schema.reference import facts, plain_default, reachable
from params.schema.schema import Schema, schema_of
from params.schema.spelling import folded, guess
from params.syntax.literals import printable

_WIDTH = 100


@click.command()
@click.argument("name", metavar="[TYPE]", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@net_options
def fields_command(name: str | None, as_json: bool, options: NetOptions) -> None:
    """Print the field reference: for one layer type, block or message, or for all.

    Without --dialect it covers every dialect, and a field that Caffe has is given with Caffe's default.
    """
    schemas = [options.schema] if options.schema else [schema_of(Dialect.FORKS), schema_of(Dialect.MYCAFFE)]
    entries: dict[tuple[str, str], tuple[Message, Field]] = {}
    chosen = [messages for schema in schemas if (messages := _messages(schema, name)) is not None]
    for message in (message for messages in chosen for message in messages):
        for field in message.fields:
            entries.setdefault((message.name, field.key), (message, field))
    if name is not None and not chosen:
        meant = guess(name, (known for schema in schemas for known in schema.layer_types))
        raise Failure(
            f"There is no layer type, block or message called {name}."
            + (f" Did you mean {meant.word}?" if meant else "")
        )
    if as_json:
        records = [
            {
                "message": m.name,
                "field": f.key,
                "type": f.type_name,
                "default": plain_default(f),
                "description": f.description,
            }
            for m, f in entries.values()
        ]
        click.echo(json.dumps(records, indent=2))
        return
    kind = next((kind for schema in schemas if (kind := schema.layer_type(name or ""))), None)
    lines = [*textwrap.wrap(f"{kind.name}: {kind.description}", _WIDTH), ""] if kind else []
    click.echo("\n".join(map(printable, [*lines, *_listing(list(entries.values()), len(schemas) > 1)])))


def _messages(schema: Schema, name: str | None) -> list[Message] | None:
    """The messages for a layer type, block or message name, or all of them. None for an unknown name."""
    every = reachable(schema.roots.values())
    if not schema.proto:
        # Base classes are MyCaffe's; Caffe's messages inherit nothing.
        listed = (
            cls for cls in all_classes() if schema.dialect is Dialect.MYCAFFE or not cls.__subclasses__()
        )
        every += (message_of(cls, schema.dialect) for cls in listed if schema.dialect in cls.known_to)
    if name is None:
        return every
    alike = (kind for kind in schema.layer_types.values() if folded(kind.name) == folded(name))
    if kind := next(alike, schema.layer_type(name)):
        return [
            field.message for block in schema.blocks(kind) if (field := schema.layer.by_attribute.get(block))
        ]
    if name.endswith("_param") and name in schema.layer.by_key:
        return [schema.layer.by_key[name].message]
    return [
        message for message in every if folded(message.name) in (folded(name), folded(name) + "parameter")
    ] or None


def _listing(entries: list[tuple[Message, Field]], several_dialects: bool) -> Iterator[str]:
    by_message: dict[str, list[str]] = {}
    for message, field in entries:
        by_message.setdefault(message.name, []).extend(_field_lines(message, field, several_dialects))
    for number, (name, lines) in enumerate(by_message.items()):
        if number:
            yield ""
        yield name
        yield from lines


def _field_lines(message: Message, field: Field, several_dialects: bool) -> Iterator[str]:
    details = facts(field, message)
    if several_dialects and field.dialect is Dialect.MYCAFFE:
        details = [*details, "MyCaffe only"]
    yield f"  {field.key}: {' · '.join(details)}"
    yield from textwrap.wrap(field.description, _WIDTH, initial_indent=" " * 6, subsequent_indent=" " * 6)
    for option in field.options:
        text = f"{option.spellings[0]}: {option.description}"
        yield from textwrap.wrap(text, _WIDTH, initial_indent=" " * 8, subsequent_indent=" " * 10)
