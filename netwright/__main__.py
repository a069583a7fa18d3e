"""`python -m netwright` is the `netwright` command."""

from editor.cli import main

main()
