"""Fair comparisons of methods: protocols, intervals, verdicts, and results that are stored and resumed.

Start with `compare`. `run_study` runs any other function over a grid. ``docs/studies.md`` explains both.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
