"""The files that a net is previewed with, as they are stored among its settings."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import fields, replace

from compute.inputs.options import ImageOptions


class PreviewFiles(Struct, frozen=True):
    """Each field is a key of the file's settings. Paths are absolute, and empty where there is none."""

    weights: str = ""
    inputs: tuple[tuple[str | None, str], ...] = ()  # images and arrays, each with its blob or None
    labels: str = ""
    image_options: ImageOptions | None = None

    @classmethod
    def from_settings(cls, stored: Mapping[str, Any]) -> "PreviewFiles":
        """A value that is missing or damaged is left at its default."""
        values = {}
        for field in fields(cls):
            with suppress(KeyError, msgspec.ValidationError):
                values[field.name] = msgspec.convert(stored[field.name], field.type)
        return cls(**values)

    def changes_from(self, earlier: "PreviewFiles") -> dict[str, Any]:
        """The settings that differ, ready to store."""
        now, before = msgspec.to_builtins(self), msgspec.to_builtins(earlier)
        return {key: value for key, value in now.items() if value != before[key]}

    def missing(self) -> list[str]:
        paths = (self.weights, *(path for _, path in self.inputs), self.labels)
        return [path for path in paths if path and not os.path.isfile(path)]  # noqa: PTH113 (never raises)

    def without(self, paths: list[str]) -> "PreviewFiles":
        return replace(
            self,
            weights="" if self.weights in paths else self.weights,
            inputs=tuple((blob, path) for blob, path in self.inputs if path not in paths),
            labels="" if self.labels in paths else self.labels,
        )


def stored_path(path: Path | str | None) -> str:
    return os.fspath(Path(path).absolute()) if path else ""
