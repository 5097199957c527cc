"""Match each fault's pattern of lines in envelope spectra, and rule out the ordinary sources of such patterns."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from helpers.condition.lines import MAINS, REVOLUTIONS, Lines
from helpers.signals.bearing import Bearing
from helpers.signals.machine import SPEED_ERROR

THRESHOLD = 28.0
"""The score that names a fault. It was set on noise and on simulated machines with sound bearings."""

CLEAR = 5.0
"""Times the noise floor that one harmonic must reach in the whole, prewhitened band, over 64 revolutions."""

CLEAR_IN_A_BAND = 2 * CLEAR
"""The same in a chosen band, where real, sound bearings show lines about twice as high."""

SLIP = 0.02
"""How far an impact rate may be from what the true speed and the geometry predict."""

HARMONICS = 5
_PRESENT = 5.0  # The surprise from which a line of a pattern counts as being there.


class Match(NamedTuple):
    """A fault's pattern where it fits best. Scores level off, so `height` ranks the patterns that pass."""

    fault: str
    score: float
    height: float
    order: float
    row: int


def sideband_spacing(fault: str, shaft: float, cage: float) -> float:
    """The rate at which a defect passes through the load zone, given those of the shaft and the cage. 0 if it stays."""
    return {"inner": shaft, "ball": cage}.get(fault, 0.0)


def explain(
    lines: Lines, bearing: Bearing, speed: float | None, shaft_hz: float, bars: np.ndarray
) -> tuple[list[Match], dict[str, float], list[str], int]:
    """The faults named, every score, remarks, and the row to show. Each line is explained once, strongest first.

    `bars` (rows, 1) is the height over the noise floor that one harmonic must reach in each row.
    """
    shaft = speed or 1.0
    orders = {fault: shaft * order for fault, order in bearing.orders.items()}
    multiples = np.arange(1.0, lines.ratio.shape[1] * lines.step + 1)
    whole, lines = lines, replace(lines)
    if speed:
        lines.erase(shaft * multiples, 0.001 * multiples)
    named: list[Match] = []
    remarks: list[str] = []
    scores: dict[str, float] = {}
    waiting = list(orders)
    for _ in range(12):
        matches = [_match(lines, fault, orders, shaft, SLIP if speed else SPEED_ERROR, bars) for fault in waiting]
        scores |= {match.fault: match.score for match in matches}
        # Any damaged bearing may be modulated by its cage, so that comes last.
        best = max(matches, key=lambda m: (m.score >= THRESHOLD, m.fault != "cage", m.height))
        if best.score < THRESHOLD or len(named) == 2:
            break
        harmonics = np.arange(1, 2 * HARMONICS)[:, None]
        if source := _other_source(whole, best, speed, shaft_hz):
            remarks.append(f"The line at {best.order * shaft_hz:.1f} Hz, near the {best.fault} rate, {source}.")
            lines.erase(best.order * harmonics, 0.002 * best.order * harmonics)
            scores[best.fault] = 0.0
            continue
        named.append(best)
        sides = np.r_[shaft * np.arange(-3, 4), orders["cage"] * np.arange(-2, 3)]
        lines.erase(best.order * harmonics + sides, 0.002 * best.order * harmonics)
        # The cage carries the balls over a defect or through the load zone, which explains lines at its rate.
        waiting = [fault for fault in waiting if fault not in (best.fault, "cage")]
        scores["cage"] *= best.fault == "cage"
    return named, scores, remarks[:2], (named[0] if named else max(matches, key=lambda m: m.score)).row


def _match(
    lines: Lines, fault: str, orders: dict[str, float], shaft: float, tolerance: float, bars: np.ndarray
) -> Match:
    """Slide a fault's pattern over the rates within `tolerance` of the predicted one, in every band."""
    harmonics = np.arange(1, 9 if fault == "cage" else HARMONICS + 1)
    reach = math.ceil(tolerance * orders[fault] / lines.step * harmonics[-1] / 2)
    rates = orders[fault] * (1 + tolerance * np.linspace(-1, 1, 2 * reach + 1))
    comb = np.outer(rates, harmonics)
    surprise = lines.surprise(comb)
    most = 0.6 * THRESHOLD  # No line may decide alone.
    score = np.minimum(surprise, most).sum(axis=-1)
    if fault == "cage":  # A knock has five lines or more. A smooth swell at the cage's rate is no sign of damage to it.
        score = np.minimum(score, THRESHOLD * np.sort(surprise)[..., -5] / _PRESENT)
    # Where two faults could claim the same lines, the sidebands and the nearer prediction decide.
    height = np.log1p(surprise[..., :3]).sum(axis=-1) - np.abs(rates / orders[fault] - 1) / tolerance
    if spacing := sideband_spacing(fault, shaft, orders["cage"]):
        sidebands = np.minimum(lines.surprise(np.hstack([comb[:, :2] - spacing, comb[:, :2] + spacing])), most / 2)
        score += np.maximum(sidebands.sum(axis=-1) - 4, 0)  # Less what four more lines would gather from noise.
        height += np.log1p(sidebands).mean(axis=-1)
    # Harmonics and sidebands of one fault fall on those of another, so the first harmonic itself must be there.
    score = np.minimum(score, THRESHOLD * surprise[..., 0] / _PRESENT)
    # A line's power over the floor grows with the revolutions in a segment, which are 1 / lines.bin.
    score = np.minimum(score, THRESHOLD * lines.at(comb).max(axis=-1) * lines.bin * REVOLUTIONS / bars**2)
    row, column = np.unravel_index(np.argmax(np.where(score >= THRESHOLD, THRESHOLD + height, score)), score.shape)
    return Match(fault, float(score[row, column]), float(height[row, column]), float(rates[column]), int(row))


def _other_source(lines: Lines, match: Match, speed: float | None, shaft_hz: float) -> str:
    """What, other than the bearing, explains a pattern. Empty if nothing does."""
    order, row = match.order, match.row
    blur = 0.002 * order + lines.bin / 8
    multiple = round(order / (speed or 1))
    if multiple and abs(order - multiple * (speed or 1)) < blur + (0 if speed else 0.015 * order):
        return f"cannot be told from the shaft's harmonic {multiple}×"
    if min(abs(order - times * hz / shaft_hz) for hz in MAINS for times in (1, 2)) < blur:
        return "cannot be told from the mains frequency or twice it"
    own = np.log(lines.at([order, 2 * order])[row]).mean()
    # A ball strikes the two races unequally, so has a line at half its rate.
    fewest = 3 if match.fault == "ball" else 2
    for parts in range(fewest, int(order / max(0.24, 3 * lines.bin)) + 1):
        between = np.delete(np.arange(1, 2 * parts), parts - 1) * order / parts
        if np.median(np.log(lines.at(between)[row])) > max(own - 1, own / 2):
            return f"is one of a series {order / parts * shaft_hz:.1f} Hz apart"
    return ""
