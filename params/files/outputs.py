"""Deciding, before any work is done, whether an output would destroy something."""

import os
import re
from collections.abc import Iterable
from enum import Enum
from pathlib import Path

from params.files.reading import HEAD_BYTES, WEIGHTS_SUFFIXES, FileError, is_binary, is_utf16
from params.files.streams import is_stream


class Content(Enum):
    """What a file holds."""

    NET = "prototxt text"
    TEXT = "text"
    SVG = "an SVG drawing"
    IMAGE = "an image"
    ARRAY = "an array"
    WEIGHTS = "weights"
    ONNX = "an ONNX model"

    @classmethod
    def of_picture(cls, suffix: str) -> "Content":
        return cls.SVG if suffix.lower() == ".svg" else cls.IMAGE


_PROTECTED_SUFFIXES = (*WEIGHTS_SUFFIXES, ".binaryproto")
# The first bytes of each kind of file, as patterns.
_SIGNATURES = {
    Content.ARRAY: rb"\x93NUMPY|PK\x03\x04|PK\x05\x06",
    Content.IMAGE: (
        rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|BM.{4}\0{4}|II\*\0|MM\0\*|RIFF.{4}WEBP|P[1-6]\s+[#\d]|/\* XPM|%PDF-"
    ),
    Content.SVG: rb"(?:\xef\xbb\xbf)?\s*(?:<[?!].*)?<svg\b",
}
# It starts with its IR version and then its producer or graph. Caffe's files start with a name or a layer.
_ONNX = rb"\x08[\x03-\x1f][\x12\x3a]"


def same_file(one: Path, other: Path) -> bool:
    """Whether two paths lead to one file, by any spelling or link. The file need not exist yet."""
    try:
        return one.samefile(other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)


def check_output(
    target: Path, content: Content, *, read: Iterable[Path | None] = (), net: Path | None = None
) -> None:
    """Raise FileError if writing `content` to `target` would destroy something.

    Nothing may replace a file in `read`, and only prototxt text may replace `net`. An existing file of
    weights, an image or an array may be replaced only by the same kind of content.
    """
    try:
        cause = _refusal_reason(target, content, [path for path in read if path], net)
    except OSError as error:
        cause = str(error.strerror)
    if cause:
        raise FileError(f"{target} cannot be written: {cause}.")


def _refusal_reason(target: Path, content: Content, read: list[Path], net: Path | None) -> str:
    if target.is_dir():
        return "it is a folder"
    stream = is_stream(target)
    if stream and not target.is_file():
        return ""
    if net and content is not Content.NET:
        read = [*read, net]
    for source in read:
        if same_file(target, source):
            if source == target:
                return "it is being read"
            return f"it is the same file as {source}, which is being read"
    if stream:
        return ""
    real = Path(os.path.realpath(target))
    if not real.parent.is_dir():
        return "its folder does not exist"
    existing = _content_of(real)
    if existing not in (content, Content.TEXT):
        what = "weights or other binary data" if existing is Content.WEIGHTS else existing.value
        return f"it holds {what}, which {content.value} must not replace"
    if net and same_file(target, net):
        return ""
    named_like_weights = any(path.name.lower().endswith(_PROTECTED_SUFFIXES) for path in (target, real))
    if named_like_weights and content is not Content.WEIGHTS:
        return f"it is named like weights, but would hold {content.value}"
    return ""


def _content_of(path: Path) -> Content:
    """What a file holds. A missing file counts as text, and unrecognised binary data as weights."""
    try:
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
    except FileNotFoundError:
        return Content.TEXT
    if re.match(_ONNX, head) and not path.name.lower().endswith(_PROTECTED_SUFFIXES):
        return Content.ONNX
    for content, signature in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return content
    if is_utf16(head):
        head = head.decode("utf-16", "replace").encode()
    return Content.WEIGHTS if is_binary(head) else Content.TEXT
