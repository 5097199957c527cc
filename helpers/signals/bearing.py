"""Rolling-bearing geometry and the fault frequencies that follow from it."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from helpers.errors import InputError

PARTS = {"inner": "inner race", "outer": "outer race", "ball": "rolling element", "cage": "cage"}
"""What an analyst calls the part that each fault damages."""


@dataclass(frozen=True)
class Bearing:
    """A bearing whose inner ring turns. Both diameters are in the same unit, and the contact angle in degrees."""

    n_balls: int
    ball_diameter: float
    pitch_diameter: float
    contact_angle: float = 0.0

    def __post_init__(self) -> None:
        if not (self.n_balls >= 3 and float(self.n_balls).is_integer()):
            raise InputError(f"n_balls must be a whole number of at least 3, not {self.n_balls}.")
        if not 0 < self.ball_diameter < self.pitch_diameter < math.inf:
            raise InputError("The ball diameter must be positive and less than the pitch diameter, in the same unit.")
        if not 0 <= self.contact_angle <= 90:
            raise InputError(f"contact_angle is in degrees, from 0 to 90, not {self.contact_angle}.")

    @property
    def orders(self) -> dict[str, float]:
        """Impacts per shaft revolution for each fault. A damaged ball strikes both races, so twice per spin."""
        ratio = self.ball_diameter / self.pitch_diameter * math.cos(math.radians(self.contact_angle))
        return {
            "inner": self.n_balls / 2 * (1 + ratio),
            "outer": self.n_balls / 2 * (1 - ratio),
            "ball": self.pitch_diameter / self.ball_diameter * (1 - ratio**2),
            "cage": (1 - ratio) / 2,
        }

    def frequencies(self, shaft_hz: float) -> dict[str, float]:
        """Each fault's impact rate in Hz."""
        return {fault: order * shaft_hz for fault, order in self.orders.items()}


BEARINGS = {
    "SKF 6205": Bearing(9, 0.3126, 1.537),
    # Paper A prints a pitch of 39.65 mm, but the HUST recordings' fault lines fit 38.52 mm.
    "ER-16K": Bearing(9, 7.94, 38.52),
    # Only the ratio of the diameters is known, and only the ratio matters.
    "NTN 6201": Bearing(7, 0.2514, 1.0),
}


def as_bearing(given: Bearing | str | Sequence[float] | None) -> Bearing | None:
    """A bearing from its name in `BEARINGS`, or from the arguments of `Bearing` as a list or as "9, 7.94, 38.52"."""
    if given is None or isinstance(given, Bearing):
        return given
    plain = re.sub(r"[\W_]", "", str(given)).upper()
    for name, bearing in BEARINGS.items():
        if plain in (re.sub(r"\W", "", name), name.split()[-1]):
            return bearing
    try:
        count, ball, pitch, *angle = map(
            float, re.split(r"[,;\s]+", given.strip("[]() ")) if isinstance(given, str) else given
        )
        (contact_angle,) = angle or [0.0]
    except (TypeError, ValueError):
        raise InputError(
            f"There is no bearing {given!r}. Choose from {', '.join(BEARINGS)}, or give the number of balls, the ball "
            'and pitch diameters and, if any, the contact angle in degrees: "9, 7.94, 38.52".'
        ) from None
    return Bearing(int(count) if count.is_integer() else count, ball, pitch, contact_angle)  # type: ignore[arg-type]
