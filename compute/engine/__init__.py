"""How a job runs.

`dependencies` finds its layers and `tasks` orders them. A `plan` keeps them ready as `steps`, and joins some
into `chains` of a single pass, and small chains into `replays`. A `run` goes through those, and the
`tensor_store` keeps the results.
"""
