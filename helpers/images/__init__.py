"""Signals drawn as images: symmetrized dot patterns and Gramian fields."""

import lazy_loader

# A function that shares the name of its file is loaded at once, or the file would hide it.
from helpers.images.gramian import gramian as gramian
from helpers.images.sdp import sdp as sdp

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
