"""Reading prototxt files, and writing files without risk of losing data."""

from params.files.outputs import Content, check_output, same_file
from params.files.reading import (
    MAX_TEXT_BYTES,
    WEIGHTS_PATTERNS,
    FileError,
    decode,
    encode,
    is_weights_file,
    read_document,
    read_text,
    weights_in_folder_of,
)
from params.files.streams import STANDARD_OUTPUT, descriptor_named, is_stream
from params.files.temporaries import remove_abandoned
from params.files.writing import open_atomically, open_pair, write_atomically

__all__ = [
    "MAX_TEXT_BYTES",
    "STANDARD_OUTPUT",
    "WEIGHTS_PATTERNS",
    "Content",
    "FileError",
    "check_output",
    "decode",
    "descriptor_named",
    "encode",
    "is_stream",
    "is_weights_file",
    "open_atomically",
    "open_pair",
    "read_document",
    "read_text",
    "remove_abandoned",
    "same_file",
    "weights_in_folder_of",
    "write_atomically",
]
