"""Indexes over a file's layers, kept up by each edit so that no check has to go through them all."""

from collections.abc import Iterable, Sequence
from copy import copy
from itertools import compress
from operator import is_not

from params.net.layer import Format, Layer


def differing(old: Sequence[object], new: Sequence[object]) -> list[int] | None:
    """The places at which two lists hold other objects; None if their lengths differ."""
    return list(compress(range(len(new)), map(is_not, old, new))) if len(old) == len(new) else None


class LayerIndex:
    """Covers the layers of all phases. Each list of indices is in file order."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self.by_name: dict[str, list[int]] = {}  # by name
        self.of_type: dict[str, list[int]] = {}
        self.by_blob: dict[str, list[int]] = {}  # by blob: the layers that read or write it
        self.needs_checks: list[int] = []  # those with findings, rules, shared weights or an old format
        self._enter(layers, range(len(layers)))

    def _enter(self, layers: Sequence[Layer], indices: Iterable[int]) -> None:
        by_name, by_blob = self.by_name, self.by_blob
        for index in indices:
            layer = layers[index]
            parameter = layer.parameter
            by_name.setdefault(parameter.name, []).append(index)
            self.of_type.setdefault(layer.type_name, []).append(index)
            for blob in {*parameter.bottom, *parameter.top}:
                by_blob.setdefault(blob, []).append(index)
            ruled = parameter.include or parameter.exclude
            if (
                layer.findings
                or ruled
                or layer.format is not Format.MODERN
                or (parameter.param and any(spec.name for spec in parameter.param))
            ):
                self.needs_checks.append(index)

    def revised(self, old: Sequence[Layer], new: Sequence[Layer], changed: Sequence[int]) -> "LayerIndex":
        """For `new`, which differs from `old` in the layers `changed` alone."""
        fresh, layer_index, gone = LayerIndex(()), copy(self), set(changed)
        fresh._enter(new, changed)

        def merged(
            table: dict[str, list[int]], added: dict[str, list[int]], left: Iterable[str]
        ) -> dict[str, list[int]]:
            table = table.copy()
            for key in {*left, *added}:
                if indices := sorted(
                    [*(i for i in table.pop(key, ()) if i not in gone), *added.get(key, ())]
                ):
                    table[key] = indices
            return table

        layer_index.by_name = merged(self.by_name, fresh.by_name, (old[i].name for i in changed))
        if any(old[i].type_name != new[i].type_name for i in changed):
            layer_index.of_type = merged(self.of_type, fresh.of_type, (old[i].type_name for i in changed))
        layer_index.by_blob = merged(
            self.by_blob, fresh.by_blob, (blob for i in changed for blob in (*old[i].bottoms, *old[i].tops))
        )
        layer_index.needs_checks = sorted(
            [*(index for index in self.needs_checks if index not in gone), *fresh.needs_checks]
        )
        return layer_index
