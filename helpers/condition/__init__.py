"""What can be said without labelled faults: bearing evidence and early warning."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
