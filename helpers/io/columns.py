"""What every format is read into: named columns, each with what its file says about it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from helpers import limits
from helpers.errors import InputError


@dataclass(frozen=True, eq=False)
class Column:
    """One series of a file, before anything has decided whether it is a signal or a clock.

    A cell that holds no number is NaN in `values`. `title` is "" where the file names nothing. `settings` are the
    lines of text, or ``key<tab>value`` pairs, that describe the series. `part` is its sheet or group, and `place`
    says where the value at an index stands in the file.
    """

    title: str
    values: np.ndarray
    unit: str = ""
    settings: tuple[str, ...] = ()
    part: str = ""
    place: Callable[[int], str] = "index {}".format


def words(text: str) -> list[str]:
    """The lower-case words and numbers of a name: "shaftSpeed_RPM" gives shaft, speed, rpm."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", text).lower())


def require_size(samples: float = 0, unpacked: float = 0) -> None:
    """Refuse a file that passes the limits, given what is known of its size before it is loaded."""
    if samples > limits.MAX_SAMPLES:
        raise InputError(f"it holds more than the limit of {limits.MAX_SAMPLES:,} samples. Cut it into shorter files.")
    if unpacked > limits.MAX_UNPACKED_BYTES:
        raise InputError(
            f"it unpacks to more than the limit of {limits.MAX_UNPACKED_BYTES:,} bytes. Cut it into shorter files."
        )
