"""The checks that find a file's problems.

To add one, write a function under a decorator of `registry`, or under `shape_context.layer_check`, and
declare any new code beside it with `params.problem_codes.declare_codes`. `run` imports each module of checks.
What holds for one layer type only belongs in its shape rule, in `params.net.rules`.
"""
