"""The test-input hooks of layer types, by family. See `compute.inputs.hooks`."""

from compute.registry import import_modules

import_modules(__name__, __path__)
