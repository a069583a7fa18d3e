"""Class names, from a list of lines or from an SSD label map. It imports no NumPy."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import dropwhile
from pathlib import Path

from msgspec import Struct

from params.files import FileError, read_text
from params.net.snapshot import Snapshot
from params.schema.declarations.label_map import LabelMap
from params.schema.dialect import Dialect
from params.schema.findings import Severity
from params.wording import counted

_LABEL_FILE = re.compile(r"(?i).*(label|synset|class|categor).*\.(txt|prototxt|pbtxt)|.*\.names")
_LABEL_MAP = re.compile(r"^[ \t]*item\s*:?\s*\{", re.MULTILINE)
_PROTOTXT = re.compile(r"^[ \t]*(layers?\s*:?\s*\{|(name|input|net|base_lr|lr_policy)\s*:)", re.MULTILINE)
_SYNSET = re.compile(r"^n\d{8}\s+")
_NUMBER = r'"?(?P<number>\d{1,9})"?'
_NUMBER_FIRST = re.compile(rf"{_NUMBER}[\s,;:]+(?P<name>\S.*)")
_NUMBER_LAST = re.compile(rf"(?P<name>.*[^\s,;:])[\s,;:]+{_NUMBER}")
_EMPTY_ROW = re.compile(r"|[,;]{2,}")  # a lone comma is a class of a net that reads text
_QUOTED = re.compile(r"""^(["'])(.*)\1$""")
_LARGEST_NEARBY_BYTES = 2 * 10**6


class Labels(Struct, frozen=True, eq=False):
    path: Path
    names: Mapping[int, str]  # by the number that the net gives the class
    is_label_map: bool = False

    def fits(self, classes: int) -> bool:
        return self.names.keys() == set(range(classes))


class Naming(Struct, frozen=True):
    """Where class names come from: the user's file, or else one in the folders of the net and its weights."""

    given: Labels | None = None
    folders: tuple[Path, ...] = ()

    def for_classes(self, classes: int) -> Labels | None:
        """None if no file names exactly these classes: one line too many would shift every name."""
        if self.given is None:
            return nearby_labels(self.folders, classes)
        return self.given if self.given.fits(classes) else None

    def misfit(self, classes: int) -> str:
        """Why the user's file does not name this many classes, if it does not."""
        if self.given is None or self.given.fits(classes):
            return ""
        name, count = self.given.path.name, len(self.given.names)
        if count == classes:
            return f"{name} is not used: its classes are not numbered from 0 to {classes - 1}"
        return f"{name} is not used: it has {counted(count, 'name')} for {classes} classes"


def read_labels(path: Path) -> Labels:
    """Raises FileError."""
    text = read_text(path, "a list of class names").removeprefix("\ufeff")
    if is_label_map := bool(_LABEL_MAP.search(text)):
        names = _from_label_map(path, text)
    elif _PROTOTXT.search(text):
        raise FileError(f"{path} is a net or a solver, not a list of class names.")
    else:
        names = _from_lines(text)
    if not names:
        raise FileError(f"{path} holds no class names.")
    return Labels(path, names, is_label_map)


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
                    if labels.fits(classes):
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
    """One class a line, in order, unless the lines carry numbers that count from 0."""
    lines = [line.strip() for line in re.split(r"\r\n|\r|\n", text)]
    lines = [line for line in lines if not _EMPTY_ROW.fullmatch(line)]
    names = dict(enumerate(lines))
    first, last = _numbered(_NUMBER_FIRST, lines), _numbered(_NUMBER_LAST, lines)
    if len(first) > len(lines) / 2:  # the other lines are a heading
        names = first
    elif len(last) == len(lines) and len(set(last.values())) > 1:  # in "grade 0", the number is the name's
        names = last
    return {number: _SYNSET.sub("", _unquoted(name)) for number, name in names.items()}


def _numbered(pattern: re.Pattern[str], lines: list[str]) -> dict[int, str]:
    """The lines from the first that has a number, if they all have one and these count from 0."""
    matches = list(dropwhile(lambda match: match is None, map(pattern.fullmatch, lines)))
    names = {int(match["number"]): match["name"] for match in matches if match}
    return names if names.keys() == set(range(len(matches))) else {}


def _unquoted(name: str) -> str:
    """A name without what a spreadsheet puts around it."""
    return _QUOTED.sub(r"\2", name.rstrip(",;") or name)
