"""The grid's rows, derived from the declarations and from what the selected blocks hold."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial

from editor.grid.derived_rows import engine_row, shape_rows
from editor.grid.row import MAX_VALUES_SHOWN, MIXED, GridRow, Role
from params.net.block_values import BlockValues, values_by_key
from params.net.captions import caption
from params.net.layer import LAYER_KEYS, Layer
from params.net.snapshot import Snapshot
from params.rewrites.sides import sides_in_effect
from params.schema.fields import Field, Kind
from params.schema.reading import Reader
from params.schema.reference import NOT_SET, default_text
from params.schema.values import display_literal, display_value
from params.schema.windows import Window, window_of
from params.syntax.nodes import Node
from params.syntax.paths import FieldPath
from params.syntax.style import copies_of, inline

_PER_LAYER = ("name", "bottom", "top")
_WIRING = (("name",), ("type",), ("top",), ("bottom",), ("layer", "name"), ("layer", "type"))
_OTHER = "Other"  # the heading for a layer's fields that have no category
_MAX_BLOCKS_SHOWN = 8
_MAX_EXPANDED_BOTTOMS = 4
_IMAGE_AXES = 4


def root_row(snapshot: Snapshot, selected: Sequence[int], trained: GridRow | None = None) -> GridRow:
    """The tree of rows for the selected layers or, with none selected, for the file's top level.

    `trained` is the section about a single layer's loaded weights.
    """
    layers = [index for index in selected if snapshot.layers[index].entry]
    rows = partial(_layer_rows, snapshot, layers, trained) if layers else partial(_top_level_rows, snapshot)
    return GridRow(Role.HEADING, "", build_children=rows)


def _top_level_rows(snapshot: Snapshot) -> Iterator[GridRow]:
    block = BlockValues.of_layers(snapshot, [None])
    fields = [field for field in block.message.fields if field.key not in LAYER_KEYS]
    rows = list(_grouped(block, fields, snapshot.kind.value.capitalize()))
    if rows:
        rows[0].starts_expanded = True
    yield from rows
    yield from _unknown_fields(block)


def _layer_rows(snapshot: Snapshot, indices: list[int], trained: GridRow | None) -> Iterator[GridRow]:
    # One layer stands for all with its signature, since equal settings give equal rows.
    distinct = list({snapshot.layers[index].signature: index for index in indices}.values())
    layers = [snapshot.layers[index] for index in distinct]
    block, single = BlockValues.of_layers(snapshot, distinct), len(indices) == 1
    message = block.message
    if any(layer.message is not message for layer in layers):
        yield GridRow(
            Role.DERIVED,
            "format",
            "mixed",
            explanation="These layers are written in different formats, so they have no fields in common.",
        )
        return
    kinds = {
        (layer.type_name, *keys): (layer, keys) for layer, keys in zip(layers, block.entries, strict=True)
    }
    first_keys, *other_keys = (_block_keys(layer, list(keys)) for layer, keys in kinds.values())
    block_keys = [key for key in first_keys if all(key in keys for keys in other_keys)]
    other_fields = [
        f
        for f in message.fields
        if (f.category or f.kind is not Kind.MESSAGE)
        and f.key not in block_keys
        and (single or f.key not in _PER_LAYER)
    ]
    first, *rest = _grouped(block, other_fields, _OTHER)
    first.starts_expanded = True
    yield first
    for key in block_keys:
        row = _row(block, message.by_key[key])
        row.starts_expanded = row.is_set or key == block_keys[0]
        if (
            single
            and (engine := engine_row(snapshot, indices[0], message.by_key[key]))
            and row.build_children
        ):
            row.build_children = partial(_followed_by, row.build_children, [engine])
        yield row
    yield from _unknown_fields(block)
    if single:  # below the fields, since these rows come and go while a value is dragged
        shapes = partial(shape_rows, snapshot, indices[0])
        yield GridRow(
            Role.HEADING,
            "Shapes",
            next((row.text for row in shapes() if row.label == "output"), ""),
            build_children=shapes,
            starts_expanded=True,
        )
    if trained:
        yield trained
    yield from rest


def _followed_by(first: Callable[[], Iterator[GridRow]] | None, last: Iterable[GridRow]) -> Iterator[GridRow]:
    if first:
        yield from first()
    yield from last


def _block_keys(layer: Layer, written_keys: Sequence[str]) -> list[str]:
    """The blocks that the layer's type reads, and any others that the file gives it."""
    message = layer.message
    given = [
        f.key
        for key in written_keys
        if (f := message.by_key.get(key)) and f.kind is Kind.MESSAGE and not f.category
    ]
    if "layer" in written_keys:
        return list(dict.fromkeys(("layer", *given))) if "layer" in message.by_key else given
    read = (
        message.by_attribute.get(name) for name in (layer.schema.blocks(layer.type) if layer.type else ())
    )
    return list(dict.fromkeys((*(field.key for field in read if field), *given)))


def _field_rows(block: BlockValues) -> Iterator[GridRow]:
    yield from _grouped(block, block.message.fields, "")
    yield from _unknown_fields(block)


def _grouped(block: BlockValues, fields: Sequence[Field], heading: str) -> Iterator[GridRow]:
    """A heading for each category. Other fields go under `heading` or, if that is empty, come first."""
    groups: dict[str, list[Field]] = {} if heading else {"": []}
    for field in fields:
        if not field.ignored or field.key in block.keys:
            groups.setdefault(field.category or heading, []).append(field)
    for title, members in groups.items():

        def build_children(members: list[Field] = members) -> Iterator[GridRow]:
            for field in members:
                if (window := window_of(block.message, field)) is None:
                    yield _row(block, field)
                elif field is window.square:
                    yield _window_row(block, window)

        if not title:
            yield from build_children()
            continue
        given = [field.key for field in members if field.key in block.keys]
        yield GridRow(
            Role.HEADING,
            title,
            ", ".join(given) or "defaults",
            build_children=build_children,
            starts_expanded=bool(given) and heading != _OTHER,
        )


def _window_row(block: BlockValues, window: Window) -> GridRow:
    """The row of a size such as `pad`, which has `pad_h` and `pad_w` below it."""
    row = _row(block, window.square)
    pair = (window.height, window.width)
    elements = row.build_children if len(row.nodes) > 1 else None
    row.build_children = lambda: _followed_by(elements, (_row(block, field) for field in pair))
    row.pair_paths = [(*block.path, (field.key, None)) for field in pair]
    forms = zip(*(block.written(field) for field in (window.square, *pair)), strict=True)
    literals = [tuple(tuple(node.value_text for node in nodes) for nodes in form) for form in forms]
    sizes = {form: sides_in_effect(window, *form) for form in set(literals)}
    if any(len(each) > 2 for each in sizes.values()) or (window.per_axis and not _reads_images(block)):
        row.starts_expanded = any(field.key in block.keys for field in pair)
        return row
    row.sides = [_side_row(row, side, [sizes[form][side] or NOT_SET for form in literals]) for side in (0, 1)]
    for side, field in zip(row.sides, pair, strict=True):
        side.nodes = max(block.written(field), key=len) or row.nodes
    return row


def _reads_images(block: BlockValues) -> bool:
    """Whether the layers' bottoms have two spatial axes, as far as that is known."""
    outcomes = (block.snapshot.outcomes[layer] for layer in block.layers if layer is not None)
    shapes = (outcome.bottoms[0] for outcome in outcomes if outcome and outcome.bottoms)
    return all(len(shape) == _IMAGE_AXES for shape in shapes if shape)


def _side_row(row: GridRow, side: int, texts: Sequence[str]) -> GridRow:
    box = GridRow(
        Role.VALUE,
        row.label,
        _common_text(texts),
        texts=texts,
        layers=row.layers,
        path=row.path,
        field=row.field,
        owner=row.owner,
    )
    box.side, box.pair_paths = side, row.pair_paths
    return box


def _row(block: BlockValues, field: Field) -> GridRow:
    if not field.repeated:
        return _single_row(block, field, None)
    written = block.written(field)
    if field.kind is Kind.MESSAGE:
        length, texts = block.length(field), _captions(field, written)
    else:
        length, texts = min(map(len, written)), _value_texts(block, field, written)
    row = _field_row(Role.LIST, block, field, None, texts, max(written, key=len))
    if length:
        row.build_children = lambda: (_single_row(block, field, index) for index in range(length))
    is_few_bottoms = row.is_wiring and field.key == "bottom" and 1 < length <= _MAX_EXPANDED_BOTTOMS
    row.starts_expanded = _holds_shapes(field) or is_few_bottoms
    return row


def _single_row(block: BlockValues, field: Field, index: int | None) -> GridRow:
    """The row of a field that has one value, or of one element of a list."""
    position = index or 0
    written = [nodes[position : position + 1] for nodes in block.written(field)]
    nodes = max(written, key=len)
    if field.kind is not Kind.MESSAGE:
        return _field_row(Role.VALUE, block, field, index, _value_texts(block, field, written), nodes)
    inner = block.inner(field, index)
    texts = _captions(field, [[node] if node else [] for node in inner.blocks])
    row = _field_row(Role.BLOCK, block, field, index, texts, nodes)
    row.build_children = partial(_field_rows, inner)
    row.starts_expanded = bool(nodes) and _holds_shapes(field)
    return row


def _field_row(
    role: Role, block: BlockValues, field: Field, index: int | None, texts: list[str], nodes: Sequence[Node]
) -> GridRow:
    path = (*block.path, (block.key_in_use(field), index))
    return GridRow(
        role,
        field.key if index is None else f"[{index}]",
        _common_text(texts),
        texts=texts,
        layers=block.layers,
        path=path,
        field=field,
        owner=block.message,
        nodes=nodes,
        unused=_why_unused(block, field),
        is_wiring=block.layers[0] is not None and tuple(key for key, _ in path) in _WIRING,
    )


def _why_unused(block: BlockValues, field: Field) -> str:
    if field.never_used or not field.takes_effect:
        return f"in {field.dialect.title}"
    return block.why_unused(field)


def _common_text(texts: Sequence[str]) -> str:
    return texts[0] if len(set(texts)) == 1 else MIXED


def _holds_shapes(field: Field) -> bool:
    return field.kind is Kind.MESSAGE and field.message.name == "BlobShape"


def _value_texts(block: BlockValues, field: Field, written: Sequence[Sequence[Node]]) -> list[str]:
    """The value in effect in each layer. Each different one is put into words once."""
    unset = [()] * len(written) if all(written) else block.unset(field)
    cases = [
        (tuple(node.value_text for node in nodes[:MAX_VALUES_SHOWN]), len(nodes), values)
        for nodes, values in zip(written, unset, strict=True)
    ]
    texts = {case: _value_text(field, *case) for case in set(cases)}
    return [texts[case] for case in cases]


def _value_text(field: Field, literals: Sequence[str], count: int, unset: Sequence[object]) -> str:
    """The first `literals` of the `count` that are written or, if none is, the `unset` values."""
    if not count:
        return ", ".join(display_value(field, value) for value in unset) or NOT_SET
    text = ", ".join(display_literal(field, literal) for literal in literals)
    return f"{text}, … {count} in total" if count > len(literals) else text


def _captions(field: Field, written: Sequence[Sequence[Node]]) -> list[str]:
    """The different captions that the layers' blocks have. Two are enough to show that they differ."""
    captions: dict[str, None] = {}
    different = {tuple(node.value_text for node in nodes[:_MAX_BLOCKS_SHOWN]): nodes for nodes in written}
    for nodes in different.values():
        texts = [_caption(field, node) for node in nodes[:_MAX_BLOCKS_SHOWN]]
        if len(nodes) > _MAX_BLOCKS_SHOWN:
            texts.append(f"… {len(nodes)} in total")
        unset = caption(field.default, field.message) if field.default else default_text(field)
        captions["; ".join(texts) if nodes else unset] = None
        if len(captions) > 1:
            break
    return list(captions)


def _caption(field: Field, node: Node) -> str:
    if node.literal is not None:
        return node.literal
    block = Reader(node.document.text[node.base : node.end]).block(field.message, node.entry.children)
    if text := caption(block, field.message):
        return text
    # Values that equal the defaults are still the file's own.
    return " ".join(map(inline, copies_of(node.entry.children))) or "defaults"


def _unknown_fields(block: BlockValues) -> Iterator[GridRow]:
    """What the file holds and the dialect does not know."""
    if len(block.layers) == 1:
        known = block.message.by_key
        unknown = {key: nodes for key, nodes in block.entries[0].items() if key not in known}
        yield from _unknown_rows(unknown, block.path)


def _unknown_rows(entries: Mapping[str, Sequence[Node]], above: FieldPath) -> Iterator[GridRow]:
    explanation = "This dialect has no such field. It is kept as it is, and its value can be edited as text."
    for key, nodes in entries.items():
        for index, node in enumerate(nodes):
            path: FieldPath = (*above, (key, index))
            is_block = node.entry.is_block
            yield GridRow(
                Role.UNKNOWN,
                f"{key}[{index}]" if len(nodes) > 1 else key,
                " ".join(node.value_text[:400].split()) if is_block else node.value_text,
                path=path,
                nodes=[node],
                explanation=explanation,
                build_children=partial(_unknown_rows, values_by_key(node), path) if is_block else None,
            )
