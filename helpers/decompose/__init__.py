"""Decompositions into modes, scores for modes, and tuning."""

import lazy_loader

# A function that shares the name of its file is loaded at once, or the file would hide it.
from helpers.decompose.emd import emd as emd
from helpers.decompose.hvd import hvd as hvd
from helpers.decompose.vmd import vmd as vmd

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
