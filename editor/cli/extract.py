"""netwright extract"""

from pathlib import Path

import click

from compute.weights.extracting import extract
from editor.cli.messages import failing_on, print_note, reading_files
from editor.cli.options import FILE
from editor.cli.output import OUTPUT, Destination
from params.files import FileError


@click.command()
@click.argument("weights", type=FILE)
@click.option("-o", "--output", type=OUTPUT, help="Write the net to this file; - is standard output.")
def extract_command(weights: Path, output: Path | None) -> None:
    """Print the prototxt that a .caffemodel holds: the net as it was when the weights were saved."""
    destination = Destination(output, in_place=False, diff=False)
    with reading_files():
        extracted = extract(weights)
    with failing_on(FileError):
        destination.write(weights, "", extracted.net.text)
    for note in extracted.notes:
        print_note(note)
