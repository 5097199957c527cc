"""Recordings, windows and splits, noise, bearing geometry and the simulator."""

import lazy_loader

# A function that shares the name of its file is loaded at once, or the file would hide it.
from helpers.signals.simulate import simulate as simulate

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
