"""One exporter for each type of layer. Importing the package registers them all.

A type is filed under the same module name as in `compute.layers`.
"""

from compute.registry import import_modules

import_modules(__name__, __path__)
