"""Reads nets and examples, with each file's remembered settings."""

from contextlib import suppress
from pathlib import Path

import resources
from editor.storage.preview_files import PreviewFiles, stored_path
from editor.storage.settings import Settings
from params.files import decode
from params.net.shapes import parse_shape
from params.net.snapshot import Snapshot
from params.schema.declarations.solver import SolverParameter
from params.schema.dialect import DIALECTS_BY_ID
from params.schema.schema import Schema, schema_of

_EXAMPLES = Path(resources.__file__).parent / "examples"
FIRST_EXAMPLE = "shapes_deploy.prototxt"
_TRAINED_EXAMPLES = (FIRST_EXAMPLE, "shapes_train.prototxt")


def example_names() -> list[str]:
    return sorted(
        (entry.name for entry in _EXAMPLES.iterdir() if entry.name.endswith(".prototxt")),
        key=lambda name: (name != FIRST_EXAMPLE, name),
    )


def read_example(name: str) -> Snapshot:
    return Snapshot.parse(decode((_EXAMPLES / name).read_bytes()))


def example_files(name: str) -> PreviewFiles:
    """The weights and the picture that an example opens with. They are only ever read."""
    if name not in _TRAINED_EXAMPLES:
        return PreviewFiles()
    return PreviewFiles(
        weights=stored_path(_EXAMPLES / "shapes.caffemodel"),
        inputs=((None, stored_path(_EXAMPLES / "shapes_star.png")),),
    )


def schema_named(name: object) -> Schema | None:
    """The schema for a dialect id or a .proto path, or None if it cannot be loaded."""
    if not isinstance(name, str):
        return None
    if name in DIALECTS_BY_ID:
        return schema_of(DIALECTS_BY_ID[name])
    from params.schema.proto import ProtoError, load_proto

    with suppress(ProtoError):
        return load_proto(Path(name))
    return None


def read_file(path: Path, settings: Settings) -> Snapshot:
    """Open a file with the dialect and input sizes remembered for it. Raises FileError."""
    schema = schema_named(settings.of_file(path).get("dialect"))
    return Snapshot.open(path, schema, shapes=remembered_shapes(path, settings))


def remembered_shapes(path: Path, settings: Settings) -> dict[str, tuple[int, ...]]:
    """The input sizes that were set for a file. Empty if the setting is damaged."""
    try:
        stored = settings.of_file(path).get("shapes", {})
        return {blob: parse_shape(",".join(map(str, shape))) for blob, shape in stored.items()}
    except (ValueError, TypeError, AttributeError):
        return {}


def named_nets(snapshot: Snapshot) -> list[str]:
    """The net files that a solver names."""
    if not isinstance(snapshot.contents.top_level, SolverParameter):
        return []
    # Read from the syntax tree, since the MyCaffe dialect drops these keys.
    nodes = snapshot.node(None).values("net", "train_net", "test_net")
    return list(dict.fromkeys(name for node in nodes if (name := node.value_text.strip("\"'"))))


def find_named_net(name: str, solver: Path) -> Path | None:
    """Find a solver's net. Caffe uses its working directory, usually the solver's folder or a parent."""
    relative = Path(name.replace("\\\\", "/").replace("\\", "/"))
    candidates = [*(folder / relative for folder in solver.parents), relative, solver.parent / relative.name]
    with suppress(OSError, ValueError):
        return next((path for path in candidates if path.is_file()), None)
    return None
