"""Moved to editor.dialogs."""

from editor.dialogs import Form, ask, choose_destination, choose_file, complain

__all__ = ["Form", "ask", "choose_destination", "choose_file", "complain"]
