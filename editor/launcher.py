"""Starts the editor from a menu or a file manager, where there is no console to print an error on."""

import sys
from pathlib import Path

from editor.collector import tune_collector
from editor.qt_loading import load_qt


def main() -> None:
    tune_collector()
    load_qt()
    from editor.app import run

    sys.exit(run([], [Path(word) for word in sys.argv[1:]]))


if __name__ == "__main__":
    main()
