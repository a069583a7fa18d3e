"""Parses prototxt into a tree with offsets, and edits the text. Knows nothing of what keys mean."""
