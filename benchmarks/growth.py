"""A table of the same work at 1,000 and at 10,000 layers."""

_ALLOWED_GROWTH = 12
_TITLE_WIDTH = 46


def print_head(title: str, *more: str) -> None:
    _print(title, "1,000, ms", "10,000, ms", "Growth", *more)


def print_row(title: str, small: float, large: float, *more: str) -> None:
    """The times are in seconds. Growth that is clearly worse than linear is marked."""
    mark = " !" if large / small > _ALLOWED_GROWTH else ""
    _print(title, _milliseconds(small), _milliseconds(large), f"{large / small:.1f}×{mark}", *more)


def _milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.{1 if seconds < 0.1 else 0}f}"


def _print(title: str, *cells: str) -> None:
    print(f"{title:<{_TITLE_WIDTH}}" + "".join(f"{cell:>12}" for cell in cells), flush=True)
