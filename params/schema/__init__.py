"""What keys mean: the parameter classes and layer types, and the code that reads and writes them."""
