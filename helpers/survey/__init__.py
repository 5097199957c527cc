"""Which machines need attention, and why: the checks on one recording, and a route over many."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
