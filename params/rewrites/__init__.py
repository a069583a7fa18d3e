"""Changes to a file. Each function takes a snapshot and returns a `Rewrite` for `Snapshot.apply`."""
