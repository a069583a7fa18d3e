"""The preview hooks of layer types, by family. See `compute.preview.hooks`."""

from compute.registry import import_modules

import_modules(__name__, __path__)
