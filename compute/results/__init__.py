"""What is done with a net's output: naming its classes, reporting it, and comparing it with a reference."""
