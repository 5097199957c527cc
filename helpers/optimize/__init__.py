"""Metaheuristics and their test functions. Nothing here knows about signals."""

import lazy_loader

# Importing these files registers their optimisers.
from helpers.optimize import hawks, rivals, sparrows  # noqa: F401

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
