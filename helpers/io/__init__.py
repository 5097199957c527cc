"""File readers and public datasets."""

import lazy_loader

# A function that shares the name of its file is loaded at once, or the file would hide it.
from helpers.io.read import read as read

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
