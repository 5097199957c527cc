"""The optimisers by name."""

from collections.abc import Callable
from typing import TypeVar

from helpers.errors import InputError
from helpers.optimize.run import Optimizer

AnOptimizer = TypeVar("AnOptimizer", bound=Optimizer)

OPTIMIZERS: dict[str, Optimizer] = {}
"""Every registered optimiser, by name."""


def register(name: str) -> Callable[[AnOptimizer], AnOptimizer]:
    """A decorator that lists an optimiser in `OPTIMIZERS`, so that every search takes it by name.

    A function of your own needs no name: pass the function itself as `optimizer`. That also reaches other processes,
    which know only the names registered in this package's files.

    Args:
        name: What to call it. Registering a name again replaces its optimiser, as rerunning a cell should.
    """

    def add(optimizer: AnOptimizer) -> AnOptimizer:
        OPTIMIZERS[name] = optimizer
        return optimizer

    return add


def get_optimizer(optimizer: str | Optimizer) -> Optimizer:
    """The optimiser of that name, or the function itself."""
    if callable(optimizer):
        return optimizer
    if not isinstance(optimizer, str) or optimizer not in OPTIMIZERS:
        raise InputError(
            f"There is no optimizer {optimizer!r}. Choose from {', '.join(OPTIMIZERS)}, or pass your own function."
        )
    return OPTIMIZERS[optimizer]
