"""What can be said without labelled faults: the sensor, the speed, severity, bearings, baselines and trends."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
