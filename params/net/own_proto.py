"""Finding the caffe.proto of the source tree that a file lies in."""

import os
from pathlib import Path

from params.net.snapshot import Snapshot

_PLACE = Path("src", "caffe", "proto", "caffe.proto")
_FORK_CODES = ("unknown-field", "unknown-type", "unknown-choice", "needs-fork")


def proto_to_offer(snapshot: Snapshot, path: Path) -> Path | None:
    """The nearest caffe.proto above the file at `path`, if the file has names that stock Caffe lacks."""
    if snapshot.schema.proto or not any(problem.code in _FORK_CODES for problem in snapshot.problems):
        return None
    candidates = (folder / _PLACE for folder in path.resolve().parents)
    return next(filter(os.path.isfile, candidates), None)
