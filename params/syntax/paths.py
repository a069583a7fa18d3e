"""Addresses of values within a block, such as `input_param.shape[0].dim[2]`."""

import re

PathStep = tuple[str, int | None]  # a key and an index; None means all its values, or the only one
FieldPath = tuple[PathStep, ...]

_STEP = re.compile(r"([A-Za-z_]\w*)(?:\[([0-9]{1,9})\])?")


def parse_path(text: str) -> FieldPath:
    steps = []
    for part in text.split("."):
        if not (match := _STEP.fullmatch(part)):
            raise ValueError(f"'{text}' is not a field path such as pooling_param.stride or input_dim[2].")
        steps.append((match[1], None if match[2] is None else int(match[2])))
    return tuple(steps)


def as_path(path: FieldPath | str) -> FieldPath:
    return parse_path(path) if isinstance(path, str) else path


def format_path(path: FieldPath) -> str:
    return ".".join(key if index is None else f"{key}[{index}]" for key, index in path)


def starts_with(path: FieldPath, prefix: FieldPath) -> bool:
    """Whether `path` lies at or below `prefix`. A step without an index matches any index."""
    return len(path) >= len(prefix) and all(
        key == other and (None in (index, other_index) or index == other_index)
        for (key, index), (other, other_index) in zip(path, prefix, strict=False)
    )
