"""A painter for each kind of card. See `editor.preview.card_painter`."""

from compute.registry import import_modules

import_modules(__name__, __path__)
