"""What differs between two files by meaning, whatever their layout, comments, spelling and format."""
