"""Commands that regenerate files which are checked in: the list of problem codes and the example weights."""
