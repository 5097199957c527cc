"""The one error for bad input, and the checks of plain numbers and arrays that raise it."""

import math
from collections.abc import Collection

import numpy as np


class InputError(ValueError):
    """Something that the user gave cannot be used. The message names the cause and the cure.

    Any other exception is a fault in this package, and is never shown as the user's mistake.
    """

    def _render_traceback_(self) -> list[str]:
        """IPython shows these lines in place of a traceback, which would only bury the message."""
        return [f"{type(self).__name__}: {self}"]


def require_finite(x: np.ndarray, name: str = "The signal") -> None:
    """Refuse NaN and infinity in `x`, naming the first such position."""
    if x.size and not (np.isfinite(x.min()) and np.isfinite(x.max())):
        position = tuple(int(i) for i in np.unravel_index(np.argmin(np.isfinite(x)), x.shape))
        what = "NaN" if np.isnan(x[position]) else "infinity"
        where = position[0] if x.ndim == 1 else position
        raise InputError(f"{name} holds {what} at index {where}. Cut that stretch out, or record it again.")


def require_positive(**values: object) -> None:
    """Refuse any named value that is not a positive, finite number."""
    for name, value in values.items():
        if not (isinstance(value, int | float | np.integer | np.floating) and 0 < value < math.inf):
            raise InputError(f"{name} must be a positive number, not {value!r}.")


def require_count(name: str, value: object, *, least: int = 1, most: float = math.inf) -> None:
    """Refuse a `value` that is not a whole number from `least` to `most`. The message calls it `name`."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not least <= value <= most:
        bounds = f"of at least {least}" if most == math.inf else f"from {least} to {most:,}"
        raise InputError(f"{name} must be a whole number {bounds}, not {value!r}.")


def require_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Refuse a `value` that is not among `choices`. The message calls it `name`, and lists the choices."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"There is no {name} {value!r}. Choose from {list(choices)}.")
