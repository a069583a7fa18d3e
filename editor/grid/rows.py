"""The grid's rows, derived from the declarations and from what the selected blocks hold."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial

from msgspec import Struct

from editor.grid.derived_rows import engine_row, shape_rows
from editor.grid.row import MIXED, GridRow, Role
from params.net.captions import caption
from params.net.effective import effective_value
from params.net.layer import Layer
from params.net.snapshot import Snapshot
from params.schema.fields import Field, Kind, Message
from params.schema.reading import Reader
from params.schema.reference import NOT_SET, default_text
from params.schema.values import display_literal
from params.syntax.nodes import Node
from params.syntax.patch import EditError
from params.syntax.paths import FieldPath

_PER_LAYER = ("name", "bottom", "top")
_LAYER_LISTS = ("layer", "layers")
_OTHER = "Other"  # the heading for a layer's fields that have no category
_MAX_VALUES_SHOWN = 8
Blocks = Sequence[Node | None]  # one for each selected layer; None where it lacks the block


class _Selection(Struct, frozen=True):
    """The layers that the rows stand for, in the order of `Blocks`. None is the file's top level."""

    snapshot: Snapshot
    layers: Sequence[int | None]

    def unset_text(self, position: int, field: Field, path: FieldPath) -> str:
        """The value in effect for a field that one of the layers does not set."""
        if field.kind is Kind.MESSAGE:
            return caption(field.default, field.message) if field.default else default_text(field)
        try:
            value = effective_value(self.snapshot, self.layers[position], path)
        except EditError:  # it follows from a value that cannot be read
            return default_text(field)
        return ", ".join(value.texts) or NOT_SET


def root_row(snapshot: Snapshot, selected: Sequence[int]) -> GridRow:
    """The tree of rows for the selected layers or, with none selected, for the file's top level."""
    layers = [index for index in selected if snapshot.layers[index].entry]
    if not layers:
        message = snapshot.message(None)
        fields = [field for field in message.fields if field.key not in _LAYER_LISTS]
        top_level, heading = _Selection(snapshot, [None]), snapshot.kind.value.capitalize()
        rows = partial(_field_rows, message, fields, [snapshot.node(None)], (), top_level, heading)
        return GridRow(Role.HEADING, "", build_children=rows)
    return GridRow(Role.HEADING, "", build_children=partial(_layer_rows, snapshot, layers))


def distinct_layers(snapshot: Snapshot, indices: Sequence[int]) -> dict[Hashable, int]:
    """One layer for each signature, since layers with equal settings give equal rows."""
    return {snapshot.layers[index].signature: index for index in indices}


def _layer_rows(snapshot: Snapshot, indices: list[int]) -> Iterator[GridRow]:
    distinct = list(distinct_layers(snapshot, indices).values())
    layers = [snapshot.layers[index] for index in distinct]
    blocks = [snapshot.node(index) for index in distinct]
    selection = _Selection(snapshot, distinct)
    message, single = layers[0].message, len(indices) == 1
    if any(layer.message is not message for layer in layers):
        yield GridRow(
            Role.DERIVED,
            "format",
            "mixed",
            explanation="These layers are written in different formats, so they have no fields in common.",
        )
        return
    block_keys = [
        key
        for key in _block_keys(layers[0], blocks[0])
        if all(key in _block_keys(*pair) for pair in zip(layers, blocks, strict=True))
    ]
    other_fields = [
        f
        for f in message.fields
        if (f.category or f.kind is not Kind.MESSAGE)
        and f.key not in block_keys
        and (single or f.key not in _PER_LAYER)
    ]
    first, *rest = _grouped(message, other_fields, blocks, (), selection, _OTHER)
    first.starts_expanded = True
    yield first
    for key in block_keys:
        row = _row(message, message.by_key[key], blocks, (), selection)
        row.starts_expanded = row.is_set or key == block_keys[0]
        if (
            single
            and (engine := engine_row(snapshot, indices[0], message.by_key[key]))
            and row.build_children
        ):
            row.build_children = partial(_followed_by, row.build_children, engine)
        yield row
    yield from _unknown_rows(message, blocks, ())
    if single:  # below the fields, since these rows come and go while a value is dragged
        shapes = partial(shape_rows, snapshot, indices[0])
        yield GridRow(
            Role.HEADING,
            "Shapes",
            next((row.text for row in shapes() if row.label == "output"), ""),
            build_children=shapes,
            starts_expanded=True,
        )
    yield from rest


def _followed_by(build_children: Callable[[], Iterator[GridRow]], last: GridRow) -> Iterator[GridRow]:
    yield from build_children()
    yield last


def _block_keys(layer: Layer, block: Node) -> list[str]:
    """The blocks that the layer's type reads, and any others that the file gives it."""
    message = layer.message
    given = [
        f.key
        for entry in block.entry.children
        if (f := message.by_key.get(entry.key)) and f.kind is Kind.MESSAGE and not f.category
    ]
    if layer.entry and any(entry.key == "layer" for entry in layer.entry.children):
        return list(dict.fromkeys(("layer", *given))) if "layer" in message.by_key else given
    read = (
        message.by_attribute.get(name) for name in (layer.schema.blocks(layer.type) if layer.type else ())
    )
    return list(dict.fromkeys((*(field.key for field in read if field), *given)))


def _field_rows(
    message: Message,
    fields: Sequence[Field],
    blocks: Blocks,
    path: FieldPath,
    selection: _Selection,
    heading: str = "",
) -> Iterator[GridRow]:
    rows = list(_grouped(message, fields, blocks, path, selection, heading))
    if heading and rows:
        rows[0].starts_expanded = True
    yield from rows
    yield from _unknown_rows(message, blocks, path)


def _grouped(
    message: Message,
    fields: Sequence[Field],
    blocks: Blocks,
    path: FieldPath,
    selection: _Selection,
    heading: str,
) -> Iterator[GridRow]:
    """A heading for each category. Other fields go under `heading` or, if that is empty, come first."""
    groups: dict[str, list[Field]] = {} if heading else {"": []}
    present = {child.key for block in blocks if block for child in _entries(block)}
    for field in fields:
        if not field.ignored or field.key in present:
            groups.setdefault(field.category or heading, []).append(field)
    for title, members in groups.items():

        def build_children(members: list[Field] = members) -> Iterator[GridRow]:
            return (_row(message, field, blocks, path, selection) for field in members)

        if not title:
            yield from build_children()
            continue
        given = [field.key for field in members if field.key in present]
        yield GridRow(
            Role.HEADING,
            title,
            ", ".join(given) or "defaults",
            build_children=build_children,
            starts_expanded=bool(given) and heading != _OTHER,
        )


def _entries(block: Node) -> Sequence[Node]:
    if block.parent is None:  # a net's top level is nearly all layers, which the grid leaves out
        document = block.document
        return [
            Node.of_item(document, i, e)
            for i, item in enumerate(document.items)
            if (e := item.entry) and e.key not in _LAYER_LISTS
        ]
    return list(block.children())


def _key_in_use(field: Field, blocks: Blocks) -> str:
    """The field's key, or the alias by which the file sets it."""
    if not field.aliases:
        return field.key
    keys = (field.key, *field.aliases)
    return next((key for key in keys for block in blocks if block and block.values(key)), field.key)


def _row(owner: Message, field: Field, blocks: Blocks, above: FieldPath, selection: _Selection) -> GridRow:
    key = _key_in_use(field, blocks)
    values = [block.values(key) if block else [] for block in blocks]
    path: FieldPath = (*above, (key, None))
    if not field.repeated:
        return _single_row(
            owner, field, field.key, path, [found[0] if found else None for found in values], selection
        )
    texts = [
        _list_text(field, found) if found else selection.unset_text(position, field, path)
        for position, found in enumerate(values)
    ]

    def build_children() -> Iterator[GridRow]:
        for index in range(min(map(len, values))):
            yield _single_row(
                owner,
                field,
                f"[{index}]",
                (*above, (key, index)),
                [found[index] for found in values],
                selection,
            )

    nodes = max(values, key=len)
    return GridRow(
        Role.LIST,
        field.key,
        _common_text(texts),
        texts=texts,
        path=path,
        field=field,
        owner=owner,
        nodes=nodes,
        build_children=build_children if all(values) else None,
        starts_expanded=_holds_shapes(field),
    )


def _common_text(texts: Sequence[str]) -> str:
    return texts[0] if len(set(texts)) == 1 else MIXED


def _holds_shapes(field: Field) -> bool:
    return field.kind is Kind.MESSAGE and field.message.name == "BlobShape"


def _single_row(
    owner: Message, field: Field, label: str, path: FieldPath, found: Blocks, selection: _Selection
) -> GridRow:
    texts = [
        _written_text(field, node) if node else selection.unset_text(position, field, path)
        for position, node in enumerate(found)
    ]
    text, nodes = _common_text(texts), [node for node in found if node][:1]
    if field.kind is not Kind.MESSAGE:
        return GridRow(Role.VALUE, label, text, texts=texts, path=path, field=field, owner=owner, nodes=nodes)
    blocks = [node if node and node.entry.is_block else None for node in found]
    build_children = partial(_field_rows, field.message, field.message.fields, blocks, path, selection)
    return GridRow(
        Role.BLOCK,
        label,
        text,
        path=path,
        field=field,
        owner=owner,
        nodes=nodes,
        build_children=build_children,
        starts_expanded=bool(nodes) and _holds_shapes(field),
    )


def _written_text(field: Field, node: Node) -> str:
    if node.literal is not None:
        return node.literal if field.kind is Kind.MESSAGE else display_literal(field, node.literal)
    if field.kind is not Kind.MESSAGE:
        return node.value_text
    block = Reader(node.document.text[node.base : node.end]).block(field.message, node.entry.children)
    return caption(block, field.message) or "defaults"


def _list_text(field: Field, nodes: list[Node]) -> str:
    texts = [_written_text(field, node) for node in nodes[:_MAX_VALUES_SHOWN]]
    if len(nodes) > _MAX_VALUES_SHOWN:
        texts.append(f"… {len(nodes)} in total")
    return ("; " if field.kind is Kind.MESSAGE else ", ").join(texts)


def _unknown_rows(message: Message | None, blocks: Blocks, above: FieldPath) -> Iterator[GridRow]:
    """What the file holds and the dialect does not know."""
    if len(blocks) != 1 or (block := blocks[0]) is None:
        return
    known = message.by_key if message else {}
    for key in dict.fromkeys(child.key for child in _entries(block) if child.key not in known):
        nodes = block.values(key)
        for index, node in enumerate(nodes):
            path: FieldPath = (*above, (key, index))
            build_children = partial(_unknown_rows, None, [node], path) if node.entry.is_block else None
            explanation = (
                "This dialect has no such field. It is kept as it is, and its value can be edited as text."
            )
            yield GridRow(
                Role.UNKNOWN,
                f"{key}[{index}]" if len(nodes) > 1 else key,
                " ".join(node.value_text[:400].split()) if build_children else node.value_text,
                path=path,
                nodes=[node],
                explanation=explanation,
                build_children=build_children,
            )
