"""netwright desktop"""

import click

from editor.cli.messages import failing_on, print_note
from editor.desktop import add_to_desktop, remove_from_desktop
from params.files import FileError


@click.command()
@click.option("--remove", is_flag=True, help="Take it out again.")
def desktop_command(remove: bool) -> None:
    """Add Netwright to your desktop's menu, and offer it for opening .prototxt files."""
    with failing_on(FileError):
        if remove:
            remove_from_desktop()
            print_note("Netwright is no longer in the desktop's menu.")
        else:
            print_note(f"Added {add_to_desktop()}")
