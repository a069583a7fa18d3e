"""The forward functions of MyCaffe's own types. Importing the package registers them all."""

from compute.registry import import_modules

import_modules(__name__, __path__)
