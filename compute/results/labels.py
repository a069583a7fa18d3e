"""Class names, from a list of lines or from an SSD label map. It imports no NumPy."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from params.files import FileError, read_text
from params.net.snapshot import Snapshot
from params.schema.declarations.label_map import LabelMap
from params.schema.dialect import Dialect
from params.schema.findings import Severity

_LABEL_FILE = re.compile(r"(?i).*(label|synset|class|categor).*\.(txt|prototxt|pbtxt)|.*\.names")
_LABEL_MAP = re.compile(r"^\s*item\s*:?\s*\{", re.MULTILINE)
_PROTOTXT = re.compile(r"^\s*(layers?\s*:?\s*\{|(name|input|net|base_lr|lr_policy)\s*:)", re.MULTILINE)
_SYNSET = re.compile(r"^n\d{8}\s+")
_NUMBER_FIRST = re.compile(r"(?P<number>\d{1,9})[\s,:]+(?P<name>\S.*)")
_NUMBER_LAST = re.compile(r"(?P<name>.*[^\s,:])[\s,:]+(?P<number>\d{1,9})")
_LARGEST_NEARBY_BYTES = 2 * 10**6


class Labels(Struct, frozen=True, eq=False):
    path: Path
    names: Mapping[int, str]  # by the number that the net gives the class


class Naming(Struct, frozen=True):
    """Where class names come from: the user's file, or else one in the folders of the net and its weights."""

    given: Labels | None = None
    folders: tuple[Path, ...] = ()

    def for_classes(self, classes: int) -> Labels | None:
        return self.given or nearby_labels(self.folders, classes)


def read_labels(path: Path) -> Labels:
    """Raises FileError."""
    text = read_text(path).removeprefix("\ufeff")
    names = _from_label_map(path, text) if _LABEL_MAP.search(text) else _from_lines(text)
    if not names:
        raise FileError(f"{path} holds no class names.")
    return Labels(path, names)


def class_title(labels: Labels | None, number: int) -> str:
    return (labels and labels.names.get(number)) or f"class {number}"


def holds_labels(path: Path) -> bool:
    """Whether a file is a label map, or a text file that is no net or solver."""
    try:
        if path.stat().st_size > _LARGEST_NEARBY_BYTES:
            return False
        text = read_text(path).removeprefix("\ufeff")
    except (FileError, OSError):
        return False
    if _LABEL_MAP.search(text):
        return True
    return path.suffix.lower() in (".txt", ".names") and not _PROTOTXT.search(text)


def nearby_labels(folders: Iterable[Path], classes: int) -> Labels | None:
    """The first label file in these folders that names exactly this many classes."""
    for folder in dict.fromkeys(folders):
        for path in sorted(path for path in folder.glob("*.*") if _LABEL_FILE.fullmatch(path.name)):
            with suppress(FileError, OSError):
                if path.is_file() and path.stat().st_size <= _LARGEST_NEARBY_BYTES:
                    labels = read_labels(path)
                    if labels.names.keys() == set(range(classes)):
                        return labels
    return None


def _from_label_map(path: Path, text: str) -> dict[int, str]:
    snapshot = Snapshot.parse(text, Dialect.FORKS)
    errors = [problem for problem in snapshot.problems if problem.severity is Severity.ERROR]
    label_map = snapshot.contents.top_level
    if errors or not isinstance(label_map, LabelMap):
        raise FileError(f"{path} is not a valid label map. {errors[0].message if errors else ''}".rstrip())
    return {item.label: item.display_name or item.name for item in label_map.item}


def _from_lines(text: str) -> dict[int, str]:
    """One class a line, in order, unless every line carries a number and those count from 0."""
    lines = [line.strip() for line in re.split(r"\r\n|\r|\n", text.rstrip())]
    for pattern in (_NUMBER_FIRST, _NUMBER_LAST):
        matches = filter(None, map(pattern.fullmatch, lines))
        numbered = {int(match["number"]): match["name"] for match in matches}
        if numbered.keys() == set(range(len(lines))):
            return {number: _SYNSET.sub("", name) for number, name in numbered.items()}
    return {number: _SYNSET.sub("", line) for number, line in enumerate(lines)} if any(lines) else {}
