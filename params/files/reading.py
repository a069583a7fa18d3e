"""Reading a prototxt file, with a clear error for a file of any other kind."""

from pathlib import Path

from params.schema.dialect import Dialect
from params.schema.fields import Kind
from params.schema.schema import schema_of
from params.syntax.document import Document, parse_items
from params.syntax.edits import common_prefix_length
from params.syntax.literals import shown
from params.syntax.tree import Entry

MAX_TEXT_BYTES = 32 * 2**20
HEAD_BYTES = 4096  # enough to tell what kind of file it is
WEIGHTS_PATTERNS = ("*.caffemodel", "*.caffemodel.h5", "*.mycaffemodel")  # for finding and offering files
# Loading a solver state fails, with a message that names its weights.
WEIGHTS_SUFFIXES = (".caffemodel", ".mycaffemodel", ".h5", ".hdf5", ".solverstate")
_SNIFFED_CHARACTERS = 8192


class FileError(Exception):
    """A file cannot be read or written. The message names the file and the cause."""


def decode(data: bytes) -> str:
    """Bytes that are not UTF-8 become lone surrogates, which `encode` turns back."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def read_text(path: Path, expected: str = "prototxt text") -> str:
    """A file's text. Raises FileError if it is unreadable or is plainly not what is `expected`."""
    try:
        if path.is_dir():
            raise FileError(f"{path} is a folder, not {expected}.")
        with path.open("rb") as file:
            data = file.read(MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise FileError(f"{path} cannot be read: {error.strerror}.") from error
    if cause := _why_not_text(data, expected):
        raise FileError(f"{path} {cause}.")
    return decode(data)


def read_document(path: Path) -> Document:
    """Raises FileError unless the file is a net, a solver or a label map, however faulty."""
    text = read_text(path)
    # The head is enough, and another schema's file can be huge.
    if keys := _foreign_keys(text[:_SNIFFED_CHARACTERS]):
        found = ", ".join(map(shown, keys[:3]))
        raise FileError(
            f"{path} is not a Caffe net, solver or label map: its keys ({found}) belong to another schema."
        )
    return Document(text)


def _foreign_keys(head: str) -> list[str]:
    """The top-level keys that no dialect knows, if they show this to be another schema's file."""
    entries: list[Entry] = []
    for entry in filter(None, (item.entry for item in parse_items(head))):
        if entry.is_block and any(child.key in ("top", "bottom") for child in entry.children):
            return []
        entries.append(entry)
    # Many schemas have a name or a type, so those show nothing.
    distinctive = {entry.key: entry for entry in entries if entry.key not in ("name", "type")}
    foreign = [key for key, entry in distinctive.items() if not _fits_some_dialect(entry)]
    being_typed = (
        len(distinctive) == 1 and any(entry.key == "name" for entry in entries) and not entries[-1].is_block
    )
    known_count = len(distinctive) - len(foreign)
    if being_typed or distinctive.keys() & {"layer", "layers"} or len(foreign) <= 3 * known_count:
        return []
    return foreign


def _fits_some_dialect(entry: Entry) -> bool:
    roots = (root for dialect in Dialect for root in schema_of(dialect).roots.values())
    field = next((root.by_key[entry.key] for root in roots if entry.key in root.by_key), None)
    return field is not None and (field.kind is Kind.MESSAGE or not any(v.is_block for v in entry.values()))


def is_utf16(head: bytes) -> bool:
    every_other_byte_zero = len(head) > 3 and any(head[:64:2]) != any(head[1:64:2])
    return head.startswith((b"\xff\xfe", b"\xfe\xff")) or every_other_byte_zero


def is_binary(head: bytes) -> bool:
    """Whether a file's first bytes hold more control characters than damaged text would."""
    controls = [at for at, byte in enumerate(head) if byte < 9 or 13 < byte < 26]
    return len(controls) > 1 and (controls[1] < 64 or len(controls) > len(head) // 200)


def _why_not_text(data: bytes, expected: str) -> str:
    head = data[:HEAD_BYTES]
    opening = head.removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if is_utf16(head):
        return "is saved as UTF-16, which Caffe cannot read; save it as UTF-8"
    if is_binary(head):
        return (
            f"is a binary file, not {expected}; "
            "to use a .caffemodel, load it as a net's weights, or get its own net with netwright extract"
        )
    if opening.startswith((b"<!doctype", b"<html", b"<?xml", b"<head", b"<!--")):
        return f"is a saved web page, not {expected}; download the raw file instead"
    if opening.startswith(b"version https://git-lfs"):
        return "is a Git LFS pointer, not the file itself; fetch it with 'git lfs pull'"
    if opening.startswith((b"{", b"[")):
        return f"looks like JSON or another format, not {expected}"
    if len(data) > MAX_TEXT_BYTES:
        return f"is larger than the limit of {MAX_TEXT_BYTES // 2**20} MB of text"
    return ""


def is_weights_file(path: Path) -> bool:
    return path.suffix.lower() in WEIGHTS_SUFFIXES


def weights_in_folder_of(net: Path) -> list[Path]:
    """The weights files in a net's folder, the one most like it in name first.

    Those that are named after another net there, as a folded pair's are, come last.
    """
    found = [path for pattern in WEIGHTS_PATTERNS for path in net.parent.glob(pattern) if path.is_file()]

    def rank(path: Path) -> tuple[bool, int, str]:
        is_anothers = path.stem != net.stem and path.with_suffix(net.suffix).exists()
        return is_anothers, -common_prefix_length(path.stem, net.stem), path.name

    return sorted(found, key=rank)
