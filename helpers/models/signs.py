"""The physical signs of each class, which carry over to another condition: its fault line and its pattern of orders.

They let a model answer for a recording whose spectra are unfamiliar, and they keep it from calling a machine healthy
that shows a sign which no healthy one had.
"""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from helpers.condition.novelty import Novelty
from helpers.models.familiarity import DB, Doubt, levels_db
from helpers.models.features import LINES, Features
from helpers.models.gaussian import class_means
from helpers.models.speeds import SAME_SPEED
from helpers.models.voters import LineVoter
from helpers.signals.bearing import PARTS

GROUPS = ("level", "pattern", "orders", "faults")
"""The feature groups that `with_signs` reads."""


@dataclass(frozen=True)
class Limits:
    """When a sign counts. docs/diagnoser.md says on which data these were chosen."""

    least_confidence: float = 0.5  # No label goes out that is more likely wrong than right.
    sure: float = 0.85  # The probability that is asked for at a new speed, or where only the pattern is familiar.
    same_speed: float = SAME_SPEED
    clear_line: float = 0.6  # The share of a recording's evidence that must speak for one fault line.
    class_line: float = 0.3  # A class has a line when this share of its evidence spoke for it,
    line_lead: float = 2.0  # and has it alone when that is this many times the share of any other class.
    other_machine_db: float = 9.0  # Spectra that differ by more are another machine's, whatever its lines.
    other_machine_pattern: float = 1.1  # The same for the distance between patterns.
    pattern_reach: float = 1.35  # The strangeness that a familiar pattern excuses at a known speed.
    healthy_louder_db: float = 3.0  # Twice the power of the loudest healthy training recording.
    healthy_order_db: float = 6.0  # The least rise of one order that makes a recording not healthy,
    order_margin: float = 1.25  # or this many times the rise from one healthy training recording to the others.
    faint_order: float = 0.01  # An order with less than this share of the strongest one's power is noise.
    strange_part: float = 1.5  # The strangeness at which a few windows of a healthy recording count on their own.
    part_windows: int = 4  # The number of windows that are judged together for that.
    switch_cost: float = 2.0  # See `stretches.likeliest_path`.


@dataclass(frozen=True)
class Signs:
    """What each class showed in training. Its tests take a recording's `mean` of `with_signs`.

    Attributes:
        patterns: The patterns of the training recordings, and each class's limit.
        centres: The mean pattern (classes, size) of each class.
        lines: How often each class showed each fault line. It is None without a speed or a bearing.
        has_siblings: For each class, whether another differs from it only in a number, as sizes of one fault do.
        speeds: The training speeds in Hz of each class. The list is empty if they were not known.
        healthy: The position of the healthy class, or None.
        healthy_level_db: The level of its loudest recording.
        healthy_orders: The highest log power (channels, half orders) of each order in its recordings, or None.
        order_limit_db: How far an order may rise above that.
        limits: The constants of the tests.
    """

    patterns: Novelty
    centres: np.ndarray
    lines: LineVoter | None
    has_siblings: list[bool]
    speeds: list[np.ndarray]
    healthy: int | None
    healthy_level_db: float
    healthy_orders: np.ndarray | None
    order_limit_db: float
    limits: Limits

    @classmethod
    def fit(
        cls,
        features: Features,
        y: np.ndarray,
        groups: np.ndarray | None,
        speeds: np.ndarray | None,
        classes: list[Any],
        healthy: int | None,
    ) -> "Signs":
        """Learn from the training windows' `features`, class numbers `y`, recordings and speeds."""
        limits, table = Limits(), features["pattern"].reshape(len(y), -1)
        patterns = Novelty(least_limit=0.0, one_condition_limit=0.0).fit(table, y, groups)
        lines = LineVoter.fit([features], y, [])[0] if "faults" in features else None
        stems = [re.sub(r"[\W\d_]", "", str(name)).lower() for name in classes]
        has_siblings = [bool(stem) and stems.count(stem) > 1 for stem in stems]
        class_speeds = [] if speeds is None else [np.unique(speeds[y == code]) for code in range(len(classes))]

        level, orders, order_limit = np.inf, None, limits.healthy_order_db
        if healthy is not None:
            pieces = [patterns.piece_ == piece for piece in np.flatnonzero(patterns.owner_ == healthy)]
            level = max(levels_db(features)[piece].mean() for piece in pieces)
            if speeds is not None:
                powers = _order_powers(features, speeds)
                orders, order_limit = _healthy_orders(
                    np.array([powers[piece].mean(axis=0) for piece in pieces]), limits
                )
        centres = class_means(table, y)
        return cls(patterns, centres, lines, has_siblings, class_speeds, healthy, level, orders, order_limit, limits)

    def with_signs(self, features: Features, shaft_hz: float | None) -> Features:
        """The `features` of some windows, with what else must be found for each before they are averaged."""
        extra = {}
        if self.lines is not None:
            extra["evidence"] = self.lines.evidence(features)
        if "orders" in features and shaft_hz:
            extra["order powers"] = _order_powers(features, np.full(len(features["orders"]), shaft_hz))
        return features | extra

    def is_new_speed(self, shaft_hz: float | None, code: int) -> bool:
        if not (self.speeds and shaft_hz):
            return False
        return bool(np.abs(np.log(shaft_hz / self.speeds[code])).min() > np.log(self.limits.same_speed))

    def pattern_agrees(self, mean: Features, code: int) -> bool:
        """Whether no other class has a pattern that is more like the recording's."""
        return bool(np.square(self.centres - mean["pattern"].ravel()).sum(axis=1).argmin() == code)

    def support(
        self, mean: Features, count: int, code: int, probability: float, strangeness: float, new_speed: bool
    ) -> str:
        """The sign that speaks for class number `code` although the spectra are unfamiliar, or an empty string."""
        limits = self.limits
        # A sign tells which part is damaged, and not how badly.
        if self.has_siblings[code]:
            return ""
        distance = self.patterns.distances(mean["pattern"].ravel(), count)[code]
        line = self._clear_line(mean)
        if line is not None and self.lines and code != self.healthy and distance < limits.other_machine_pattern:
            own, others = self.lines.rates[code, line], np.delete(self.lines.rates[:, line], code)
            if own > limits.class_line and own > limits.line_lead * others.max():
                return f"Its envelope shows the line of the {PARTS[LINES[line]]}, as this class alone did in training."

        is_familiar = distance <= self.patterns.limits_[code] and self.pattern_agrees(mean, code)
        is_excused = new_speed or (strangeness <= limits.pattern_reach and code != self.healthy)
        if is_familiar and is_excused and probability >= limits.sure:
            return "Its pattern of orders is that of this class."
        return ""

    def doubt_health(self, mean: Features) -> Doubt:
        """The strongest sign against calling the recording healthy."""
        louder = levels_db(mean)[0] - self.healthy_level_db
        reason = (
            f"It sounds like the healthy class, but is {louder:.0f} dB louder than any healthy training recording. "
            "Check the machine, and the sensor's gain."
        )
        doubts = [Doubt(louder / self.limits.healthy_louder_db, reason)]
        if self.healthy_orders is not None:
            rises = DB * (mean["order powers"][0] - self.healthy_orders).max(axis=0)
            reason = (
                f"It is nearest to the healthy class, but its line at {(rises.argmax() + 1) / 2:g}× is "
                f"{rises.max():.0f} dB stronger than in any healthy training recording. It may be a new fault."
            )
            doubts.append(Doubt(rises.max() / self.order_limit_db, reason))
        line = self._clear_line(mean)
        if line is not None and self.lines and self.lines.rates[self.healthy, line] < self.limits.class_line:
            reason = f"It is nearest to the healthy class, but its envelope shows the line of the {PARTS[LINES[line]]}."
            doubts.append(Doubt(mean["evidence"][0, line] / self.limits.clear_line, reason))
        worst = max(doubts)
        return Doubt(float(worst.strangeness), worst.reason if worst.strangeness > 1 else "")

    def _clear_line(self, mean: Features) -> int | None:
        """The position in `LINES` of the fault line that most of the evidence speaks for, or None."""
        if self.lines is None:
            return None
        evidence = mean["evidence"][0, : len(LINES)]
        return int(evidence.argmax()) if evidence.max() > self.limits.clear_line else None


def _order_powers(features: Features, speeds: np.ndarray) -> np.ndarray:
    """The log of the power in each half order. A band widens with the speed, and the features hold its mean."""
    return features["orders"] + np.log(speeds)[:, None, None]


def _healthy_orders(powers: np.ndarray, limits: Limits) -> tuple[np.ndarray, float]:
    """The ceiling of the log `powers` (recordings, channels, half orders), and the rise in dB that is allowed."""
    noise = powers.max(axis=(0, 2))[:, None] + np.log(limits.faint_order)
    powers = np.logaddexp(powers, noise)
    rises = [0.0]
    if len(powers) > 1:
        rises = [DB * (own - np.delete(powers, i, axis=0).max(axis=0)).max() for i, own in enumerate(powers)]
    return powers.max(axis=0), max(limits.healthy_order_db, limits.order_margin * max(rises))
