"""The panes that list things: layers, problems, changes and the summary."""
