"""The settings of Python's garbage collector, for the window and the commands alike."""

import atexit
import gc


def tune_collector() -> None:
    """Collect garbage less often: the default doubles the time to read a large net, which has no cycles."""
    gc.set_threshold(200_000, 20, 100)
    atexit.register(gc.freeze)  # or Python would search every module and net for garbage as it exits


def promote_live_objects() -> None:
    """Move every object to the oldest generation without a search, so that no edit has to wait for one."""
    gc.freeze()
    gc.unfreeze()
