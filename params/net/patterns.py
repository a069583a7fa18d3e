"""Finding layers by a pattern: a glob of names such as `relu*`, or a type such as `type:ReLU`."""

import re
from fnmatch import translate

from params.net.snapshot import Snapshot

TYPE_PREFIX = "type:"


def is_pattern(text: str) -> bool:
    return text.startswith(TYPE_PREFIX) or any(wildcard in text for wildcard in "*?[")


def layers_matching(snapshot: Snapshot, pattern: str, *, ignore_case: bool = False) -> list[int]:
    """The layers of all phases that a pattern stands for, in file order. An exact name wins.

    A type may be a glob too. Its case never matters, and it may be spelt as the file spells it.
    """
    index = snapshot.contents.layer_index
    if pattern in index.by_name:
        return list(index.by_name[pattern])
    if pattern.startswith(TYPE_PREFIX):
        wanted = pattern.removeprefix(TYPE_PREFIX).strip()
        known = snapshot.schema.layer_type(wanted)
        glob, table = re.compile(translate(known.name if known else wanted), re.IGNORECASE), index.of_type
    else:
        glob, table = re.compile(translate(pattern), re.IGNORECASE if ignore_case else 0), index.by_name
    return sorted(layer for key in filter(glob.match, table) for layer in table[key])


def search_layers(snapshot: Snapshot, text: str) -> list[int]:
    """The layers that a search box finds, in any case: by a pattern, or by a part of their name or type."""
    text = text.strip()
    if is_pattern(text):
        if found := layers_matching(snapshot, text, ignore_case=True):
            return found
        if text.startswith(TYPE_PREFIX):  # it may be half typed
            return layers_matching(snapshot, f"{text}*")
    part = text.lower()
    return [
        index
        for index, layer in enumerate(snapshot.layers)
        if part in layer.parameter.name.lower() or part in layer.type_name.lower()
    ]
