"""Finding a net's problems, placing them in the text, and offering fixes."""
