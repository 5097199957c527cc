"""Each fault's pattern of lines, and where it fits a channel's envelope spectra best."""

import math
from typing import NamedTuple

import numpy as np

from helpers.condition.envelopes import HARMONICS, Envelopes
from helpers.condition.speed import ShaftSpeed
from helpers.signals.bearing import Bearing

THRESHOLD = 28.0
"""The score that names a fault. It was set on noise and on simulated machines with sound bearings."""

SLIP = 0.02
"""How far an impact rate may be from what the true speed and the geometry predict."""

_PRESENT = 5.0  # The surprise from which a line of a pattern counts as being there.
_MOST_FROM_A_LINE = 0.6 * THRESHOLD  # No line may decide alone.
_WITHOUT_A_WITNESS = 1.15  # Lines must be this much higher if neither the speed nor sidebands can vouch for them.
_BALL_WANDER = 0.015
_CAGE_HARMONICS = 8


class Match(NamedTuple):
    """A fault's pattern where it fits best.

    Attributes:
        fault: "inner", "outer", "ball" or "cage".
        bearing: The bearing whose rate it is.
        score: To be compared with `THRESHOLD`. It levels off for high lines.
        fit: Ranks the patterns that pass. It keeps growing with the lines' heights.
        sidebands: The part of `fit` that sidebands earned.
        clearness: The pattern's height over the bar that names it, in the band where that is greatest.
        hz: The rate of the impacts.
        row: The row of the envelope spectra.
    """

    fault: str
    bearing: Bearing
    score: float
    fit: float
    sidebands: float
    clearness: float
    hz: float
    row: int


def sideband_spacing(fault: str, shaft: float, cage: float) -> float:
    """The rate at which a defect passes through the load zone, given those of the shaft and the cage. 0 if it stays."""
    return {"inner": shaft, "ball": cage}.get(fault, 0.0)


def match_pattern(envelopes: Envelopes, fault: str, bearing: Bearing, speed: ShaftSpeed) -> Match:
    """Slide the pattern of one `fault` over the rates that `speed` allows, in every band, and keep the best place."""
    assert speed.hz is not None
    lines, order = envelopes.lines, bearing.orders[fault]
    harmonics = np.arange(1, (_CAGE_HARMONICS if fault == "cage" else HARMONICS) + 1)
    low, high = _allowed_rates(order, speed.hz, speed.span)
    # The rates are so close that even the last harmonic moves by only a point and a half.
    rates = np.linspace(low, high, math.ceil((high - low) * harmonics[-1] / (1.5 * lines.step)) + 2)
    comb = np.outer(rates, harmonics)
    surprise = lines.surprise(comb)  # (rows, rates, harmonics)
    score = np.minimum(surprise, _MOST_FROM_A_LINE).sum(axis=-1)
    # Where two faults could claim the same lines, the nearer prediction and the sidebands decide.
    off_prediction = np.abs(rates - order * speed.hz)
    fit = np.log1p(surprise[..., :3]).sum(axis=-1) - 2 * off_prediction / (high - low)

    sidebands = np.zeros_like(fit)
    if spacing := sideband_spacing(fault, 1.0, bearing.orders["cage"]):
        apart = spacing * (rates[:, None] / order if speed.span else speed.hz)
        beside = lines.surprise(np.hstack([comb[:, :2] - apart, comb[:, :2] + apart]))
        beside = np.minimum(beside, _MOST_FROM_A_LINE / 2)
        score += np.maximum(beside.sum(axis=-1) - 4, 0)  # Less what four more lines would gather from noise.
        sidebands = np.log1p(beside).mean(axis=-1)
        if speed.span:
            # At an unknown speed, bare harmonics may as well be an outer race's at another speed.
            has_sidebands = (beside > _PRESENT).sum(axis=-1) >= 2
            score *= has_sidebands | (off_prediction < SLIP / 2 * rates)

    # Each further condition caps the score, so that it reaches the threshold only if all of them hold.
    # Harmonics and sidebands of one fault fall on those of another, so the first harmonic itself must be there.
    score = np.minimum(score, THRESHOLD * surprise[..., 0] / _PRESENT)
    power = lines.at(comb)
    if fault == "ball":
        # A ball's spin wanders far more than its orbit, and spreads each line into a hump. All of the hump counts.
        humps = lines.gathered(comb[:, :2], _BALL_WANDER * comb[:, :2])
        np.maximum(power[..., :2], humps, out=power[..., :2], where=~envelopes.keeps_tones[:, None, None])
    height = pattern_height(power, envelopes.keeps_tones, is_cage=fault == "cage")
    if fault == "outer" and not speed.confirmed:
        height /= _WITHOUT_A_WITNESS
    clearness = height / envelopes.bars[:, None]
    score = np.minimum(score, THRESHOLD * clearness**2)

    fit += sidebands
    passes = score >= THRESHOLD
    best = np.unravel_index(np.argmax(np.where(passes, fit, -np.inf) if passes.any() else score), score.shape)
    row, column = best
    return Match(
        fault=fault,
        bearing=bearing,
        score=float(score.max()),
        fit=float(fit[best]),
        sidebands=float(sidebands[best]),
        clearness=float(clearness.max(where=passes, initial=0)),
        hz=float(rates[column]),
        row=int(row),
    )


def _allowed_rates(order: float, shaft_hz: float, span: tuple[float, float] | None) -> tuple[float, float]:
    """The least and the greatest rate in Hz of impacts at `order`, at a known speed or within a `span` of speeds."""
    if span:
        return order * span[0] * (1 - SLIP / 2), order * span[1] * (1 + SLIP / 2)
    low, high = order * (1 - SLIP), order * (1 + SLIP)
    if not math.isclose(order, round(order), rel_tol=SLIP / 10):
        # A line on the far side of a shaft harmonic is more likely that harmonic's sideband than a slipping bearing.
        low, high = max(low, math.floor(order)), min(high, math.ceil(order))
    return low * shaft_hz, high * shaft_hz


def pattern_height(power: np.ndarray, keeps_tones: np.ndarray, *, is_cage: bool = False) -> np.ndarray:
    """The amplitude over the floor by which a pattern is judged, from its `power` of shape (rows, rates, harmonics).

    It is the geometric mean of the first two harmonics, and never more than the first. Where tones were kept, any
    two of them may beat. Impacts differ in having four harmonics or more, of which the first is about the highest.
    """
    first, second = power[..., 0], power[..., 1]
    height = np.sqrt(first * np.minimum(first, second))
    highest = power[..., :4].max(axis=(1, 2))[:, None] + 1e-9
    height = np.where(keeps_tones[:, None], power[..., :4].min(axis=-1) * first / highest, height)
    if is_cage:  # A knock has five lines or more. A smooth swell at the cage's rate is no sign of damage to it.
        height = np.minimum(height, 2 * np.sort(power)[..., -5])
    return np.sqrt(height)
