"""Which of several layers have a use for a field, so that a pattern's other matches are left alone."""

from collections.abc import Sequence

from params.net.frozen import blob_count
from params.net.snapshot import Snapshot
from params.syntax.paths import as_path


def layers_without_use(snapshot: Snapshot, indices: Sequence[int], path: str) -> set[int]:
    """Those that do not read the path's block, or lack its learned blob, unless that is all of them."""
    key, slot = as_path(path)[0]
    if key == "param":
        counts = {index: blob_count(snapshot, index) for index in indices}
        unused = {index for index, count in counts.items() if count is not None and count <= (slot or 0)}
    else:
        unused = {index for index in indices if not _reads_block(snapshot, index, key)}
    return unused if len(unused) < len(indices) else set()


def _reads_block(snapshot: Snapshot, index: int, key: str) -> bool:
    layer = snapshot.layers[index]
    field = layer.message.by_key.get(key)
    return field is not None and field.attribute in snapshot.schema.blocks(layer.traits)
