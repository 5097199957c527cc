"""What the text that a user types for a parameter stands for."""

import contextlib
import re
from typing import Any

from helpers.errors import InputError

INPUT_PATHS = ("route", "recordings", "baseline", "train", "model")
NAMES = (*INPUT_PATHS, "output", "healthy", "channel", "sep", "decimal", "encoding")
"""The parameters that name something, in which "007" and "1.10" must stay text."""


def typed_value(name: str, text: str) -> Any:
    """What the `text` typed for a parameter, in the terminal or the form, stands for: a number, a constant or text."""
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            is_spelt_as_a_number = str(kind(text)) == text
            if is_spelt_as_a_number or name not in NAMES:
                return kind(text)
    return {"True": True, "False": False, "None": None, "": None}.get(text, text)


def typed_speed(name: str, given: Any) -> Any:
    """A speed as `Machine` takes it. Text such as "1450-1500" or "1450 to 1500" is a range."""
    if not isinstance(given, str):
        return given
    text = given.lower().removesuffix("rpm" if name == "rpm" else "hz").strip("[]() ")
    try:
        ends = [float(end) for end in re.split(r"\s*(?:-|–|to|\.\.|, )\s*", text)]
    except ValueError:
        raise InputError(f"{name} must be a number or a range such as 1450-1500, not {given!r}.") from None
    return ends[0] if len(ends) == 1 else ends
