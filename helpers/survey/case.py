"""What a check is given, and what it gives back."""

import contextlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from helpers.condition import (
    Baseline,
    Evidence,
    SensorHealth,
    Severity,
    ShaftSpeed,
    check_sensor,
    find_shaft_speed,
    inspect_bearings,
    measure_severity,
)
from helpers.errors import InputError
from helpers.result import Result
from helpers.signals.machine import Machine
from helpers.signals.recording import Recording
from helpers.signals.zones import ASSUMED_ZONES

if TYPE_CHECKING:
    from helpers.models import Diagnoser

STATUSES = ("ok", "check sensor", "watch", "alarm", "danger")
"""From the mildest to the worst. What a sound channel says of the machine outranks a fault in another channel."""


@dataclass(frozen=True, eq=False, repr=False)
class Outcome(Result):
    """What one check found.

    Attributes:
        status: One of `STATUSES`, or None from a check that describes the machine and does not judge it.
        reason: What was measured, in whole sentences.
        advice: What to do about a status other than "ok".
        warnings: What limits the finding.
        evidence: The measurement itself. The report draws it if it knows how.
        refusal: Why the check could not be made, if it could not.
        brief: A shorter form of a long `reason`, for the list of all machines.
    """

    status: str | None = None
    reason: str = ""
    advice: str = ""
    warnings: tuple[str, ...] = ()
    evidence: Any = None
    refusal: str = ""
    brief: str = ""

    def __post_init__(self) -> None:
        if self.status is not None and self.status not in STATUSES:
            raise ValueError(f"A check's status is None or one of {STATUSES}, not {self.status!r}.")


@dataclass(frozen=True)
class Case:
    """One recording with all that is known about its machine. What several checks need is measured once, here."""

    recording: Recording
    machine: Machine
    baseline: Baseline | None = None
    model: "Diagnoser | None" = None

    @cached_property
    def health(self) -> SensorHealth:
        return check_sensor(self.recording, self.machine)

    @property
    def usable(self) -> Recording:
        """The channels that can be trusted, mended. A check of the machine looks at these alone."""
        if self.health.usable is None:
            raise InputError("No channel can be trusted.")
        return self.health.usable

    @cached_property
    def _speed_from_lines(self) -> ShaftSpeed:
        return find_shaft_speed(self.usable, self.machine)

    @cached_property
    def bearing_evidence(self) -> Evidence:
        return inspect_bearings(self.usable, self.machine, self._speed_from_lines)

    @cached_property
    def speed(self) -> ShaftSpeed:
        """The shaft's speed. A damaged bearing's pattern may settle one that the shaft's own lines left open."""
        speed = self._speed_from_lines
        with contextlib.suppress(InputError):  # The bearing check says why there is no evidence.
            evidence = self.bearing_evidence
            return ShaftSpeed(evidence.shaft_hz, evidence.speed_confirmed, evidence.doubt, speed.profile)
        return speed

    @cached_property
    def severity(self) -> Severity:
        return measure_severity(self.usable, self.speed.hz, self.machine.limits or ASSUMED_ZONES)

    @property
    def at_its_speed(self) -> Recording:
        """The recording with one `shaft_hz`, by which a baseline or a model matches it: its own, or the nameplate's.

        Where the nameplate gives a range, it is the speed that was found within it.
        """
        nominal = self.recording.shaft_hz or self.machine.shaft_hz
        if isinstance(nominal, tuple):
            is_found = self.health.usable is not None and self.speed.confirmed
            nominal = self.speed.hz if is_found else None
        return replace(self.recording, shaft_hz=nominal)
