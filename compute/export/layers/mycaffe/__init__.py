"""The exporters of MyCaffe's own types. Importing the package registers them all.

Settings that a type's forward function refuses are not checked again here, since the proof runs it.
"""

from compute.registry import import_modules

import_modules(__name__, __path__)
