"""What a layer does, as pictures and numbers.

`previewer` takes a `request`, runs it with `run_request`, and makes `cards` with `output_cards` or
`weight_cards`. A layer type adds to those through `hooks`, in `layers/`. The window imports `request` and
`cards` at start, so they import no NumPy.
"""
