"""The error for a .solverstate, which is easily taken for the .caffemodel that is saved beside it."""

from pathlib import Path, PureWindowsPath

from params.files import FileError


def solver_state_error(path: Path, learned_net: str) -> FileError:
    """`learned_net` is the path of the weights as training wrote it, on any system; it may be empty."""
    cause = f"{path} is a solver state, which lets training resume and holds no weights."
    if not learned_net:
        return FileError(f"{cause} Use the weights file that was saved with it.")
    beside = path.parent / PureWindowsPath(learned_net).name
    found = f" Use {beside}." if beside.is_file() else ""
    return FileError(f"{cause} It names {learned_net} as its weights.{found}")
