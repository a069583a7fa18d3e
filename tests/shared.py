"""Where test data is found. The corpus is other people's work, so it stays outside the repository."""

import csv
from contextlib import suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "tests" / "data"
SPEC = DATA / "spec"
SHARED = ROOT.parent / "shared"
CORPUS = SHARED / "corpus"

needs_shared = pytest.mark.skipif(not CORPUS.is_dir(), reason="the corpus folder ../shared is absent")


def symlink(link, target):
    """Skips the test where links cannot be made, as on Windows without the privilege."""
    with suppress(OSError):
        link.symlink_to(target)
    if not link.is_symlink():
        pytest.skip("this system makes no symbolic links")


def table(path):
    """The rows of a tab-separated file, or none where it is absent."""
    if not path.exists():
        return []
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


CORPUS_FILES = table(CORPUS / "index.tsv")
