"""The codes of the parser, of the reader of fields, and of the shape rules, which share many of theirs."""

from params.problem_codes import declare_codes

declare_codes(
    "Syntax",
    {
        "bad-escape": "A backslash in a string starts no valid escape.",
        "byte-order-mark": "The file has a byte order mark, which Caffe cannot read.",
        "comment-cr": "A comment ends with a lone carriage return, so Caffe takes in the next line too.",
        "curly-quotes": "A string has typographic quotes.",
        "decimal-comma": "A number has a comma for its decimal point.",
        "missing-brace": "A block has no opening brace.",
        "missing-colon": "A key has no colon before its value.",
        "missing-comma": "The values of a list have no comma between them.",
        "mycaffe-syntax": "The syntax is valid for Caffe, but MyCaffe does not read it.",
        "no-value": "A key has neither a value nor a block.",
        "odd-space": "A character looks like a space, or is invisible, but is not allowed.",
        "slash-comment": "A comment starts with `//` or `/*` instead of `#`.",
        "stray-brace": "A closing brace closes nothing.",
        "stray-comma": "A comma or semicolon stands where none may.",
        "too-deep": "Blocks are nested too deeply to be read.",
        "too-many-faults": "There are so many faults that the rest of the block or file is not read.",
        "unclosed-block": "A block has no closing brace.",
        "unclosed-list": "A list has no closing bracket.",
        "unclosed-text": "A string has no closing quote.",
        "unexpected-text": "Some text is neither a key nor a value.",
        "unquoted-text": "A string has no quotes.",
        "wrong-bracket": "A block is closed with another kind of bracket than opened it.",
    },
)
declare_codes(
    "Fields and values",
    {
        "bad-value": "A value is of the wrong kind, or is not allowed for its field.",
        "given-twice": "A field that holds one value is given more than once.",
        "dropped-value": "MyCaffe reads the value, but loses it before a layer sees it.",
        "ignored-key": "The framework accepts the key but ignores it.",
        "missing-field": "A required field is missing.",
        "needs-fork": "Only a fork of Caffe has this key or layer type.",
        "out-of-range": "A number does not fit its field's type.",
        "unknown-choice": "A value is not one of its field's choices.",
        "unknown-field": "The dialect has no such key in this block.",
        "unusual-value": "A value is outside its meaningful range.",
    },
)
declare_codes(
    "Layer settings",
    {
        "axis-count": "A kernel, stride, pad or dilation is given for the wrong number of axes.",
        "bad-axis": "An axis is outside the bottom's axes.",
        "bad-base": "The base of an Exp or Log layer is not allowed.",
        "bad-crop": "A crop does not fit in its input.",
        "bad-filler": "A filler's settings are invalid, or do not suit its blob.",
        "bad-pad": "The padding is too large, or not allowed here.",
        "bad-reshape": "The new shape is invalid, or does not hold the bottom's number of values.",
        "bad-slice": "The bottom cannot be sliced as asked.",
        "both-forms": "A setting is given in two forms that exclude each other.",
        "cudnn-limit": "A setting is beyond what cuDNN supports.",
        "empty-range": "A minimum is above its maximum.",
        "engine": "The chosen `engine` does not support the layer's other settings.",
        "even-size": "An LRN layer's `local_size` is even.",
        "global-kernel": "Global pooling is given a kernel, stride or pad.",
        "gpu-only": "The layer cannot run on the CPU.",
        "half-a-pair": "Only one of two settings that go together is given.",
        "half-result": "MyCaffe's top holds only half of a bidirectional layer's result.",
        "learned-statistics": "BatchNorm's statistics have a learning rate.",
        "list-length": "A list has the wrong number of values.",
        "missing-value": "The layer needs a setting that is missing or zero.",
        "needless-coeff": "An Eltwise operation that uses no `coeff` is given one.",
        "negative-size": "A shape has a negative size.",
        "no-kernel": "The kernel size is missing.",
        "top-k": "`top_k` is outside the number of values to choose from.",
        "uneven-groups": "Channels or outputs cannot be split into equal groups.",
        "unknown-filler": "The dialect has no such filler.",
        "unused-k": "An LRN layer sets `k` where it is not used.",
        "zero-size": "A kernel, stride or other size is zero.",
    },
)
declare_codes(
    "Shapes",
    {
        "empty-output": "The output would have no values.",
        "kernel-above-input": "The kernel is larger than the padded input.",
        "label-count": "The number of labels does not match the predictions.",
        "shape-mismatch": "The shapes of the bottoms do not fit each other or the layer.",
        "window-outside": "The last pooling window lies wholly outside the input.",
        "wrong-rank": "A bottom has the wrong number of axes.",
    },
)
declare_codes(
    "Weights",
    {
        "no-weights": "The weights file has nothing for a layer that learns.",
        "old-weights": "The weights file is in the V0 or V1 format, which converters reject.",
        "unused-weights": "The weights file has weights for a layer that the net does not have.",
        "weight-shape": "A layer's weights in the weights file have other shapes than it needs.",
    },
)
