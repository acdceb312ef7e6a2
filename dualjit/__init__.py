"""Boxes, masks and lasting identities for many objects in a video."""

import lazy_loader

__version__ = "0.3.0"

# The names in __init__.pyi load on first use, so that `dualjit --help` does not wait for Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
