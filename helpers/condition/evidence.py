"""Name a bearing fault from its geometry and speed alone, or say that there is no clear evidence.

Impacts modulate a resonance, so the envelope of the right band has lines at the impact rate, its harmonics and its
sidebands (Randall and Antoni, 2011). Every candidate band is searched for each fault's pattern. A pattern counts only
if several of its lines stand clear of the noise, and nothing more ordinary explains them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from helpers.condition.bands import Band, band_envelope, dither, filter_bank, kurtogram, mode_bands, whiten
from helpers.condition.lines import Lines, find_other_speed, find_speed
from helpers.condition.patterns import CLEAR, CLEAR_IN_A_BAND, HARMONICS, SPEED_ERROR, explain
from helpers.condition.speed import ShaftSpeed, find_shaft_speed
from helpers.condition.tracking import order_track
from helpers.errors import InputError, require_finite, require_positive
from helpers.result import Result
from helpers.signals.bearing import Bearing
from helpers.signals.machine import Machine
from helpers.signals.recording import Recording

SEARCHES = ("vmd", "bank", "prewhitened", "kurtogram")

IMPULSIVE = 1.0
"""The spectral kurtosis above which a band holds plain impacts. Noise has 0, and tones have less."""

FEWEST_REVOLUTIONS = 8
_SUSPECT_HZ = 300  # Few shafts turn so fast, and many at so many rpm.
_STRETCH_REVOLUTIONS, _STRETCH_SAMPLES, _MOST_STRETCHES = 400, 2**20, 6


@dataclass(frozen=True, eq=False, repr=False)
class Evidence(Result):
    """What the envelope spectrum says about one bearing.

    `fault` and `second` are "inner", "outer", "ball", "cage" or None, and `reason` says why in words. None does not
    mean healthy. Where no fault is named, `faint` is one whose pattern is there, but no stronger than in some sound
    bearings. `scores` has each fault's score, to be compared with `patterns.THRESHOLD`, and `rates` its impact
    rate in Hz: as measured for a fault that is named, else as predicted. `shaft_hz` is refined from the signal if
    `speed_confirmed`. `spectrum` is the envelope spectrum of `band` (Hz) at `frequencies` (Hz), as amplitude over the
    noise floor, and `found_by` the search that proposed the band.
    """

    fault: str | None
    second: str | None
    faint: str | None
    reason: str
    scores: dict[str, float]
    rates: dict[str, float]
    shaft_hz: float
    speed_confirmed: bool
    band: Band
    found_by: str
    frequencies: np.ndarray
    spectrum: np.ndarray
    channel: str = ""
    bearing: Bearing | None = None
    doubt: str = ""


def inspect_bearings(recording: Recording, machine: Machine, speed: ShaftSpeed | None = None) -> Evidence:
    """The worst evidence over every channel of `recording` and every bearing of `machine`."""
    speed = speed or find_shaft_speed(recording, machine)
    if speed.hz is None or not machine.bearings:
        raise InputError("Bearing evidence needs the shaft's speed and a bearing. Give the machine both.")
    if speed.profile is not None:
        recording = order_track(recording, speed.profile)
    found = [
        replace(inspect_bearing(x, recording.fs, speed.hz, bearing), channel=name, bearing=bearing, doubt=speed.doubt)
        for name, x in zip(recording.channels, recording.samples, strict=True)
        for bearing in machine.bearings
    ]
    return max(found, key=lambda one: (bool(one.fault), bool(one.faint), max(one.scores.values())))


def inspect_bearing(
    x: ArrayLike, fs: float, shaft_hz: float, bearing: Bearing, *, search: Sequence[str] = SEARCHES
) -> Evidence:
    """Look for damage to `bearing` in one channel `x` of vibration, taken at a steady speed within 3% of `shaft_hz`.

    `search` names the bands to try: those of the "vmd" modes, every band of the kurtogram's filter "bank", the whole
    band cepstrally "prewhitened", and the band that the "kurtogram" picks. A recording of more than 400
    revolutions is examined in up to six stretches, spread from its start to its end, and the clearest one is reported.
    """
    x = _checked(x, fs, shaft_hz, bearing)
    if not search or not set(search) <= set(SEARCHES):
        raise InputError(f"search must be a list of names from {SEARCHES}, not {search!r}.")
    turn = fs / shaft_hz
    length = min(len(x), round(min(_STRETCH_REVOLUTIONS * turn, max(_STRETCH_SAMPLES, 32 * turn))))
    count = min(math.ceil(len(x) / length - 0.1), _MOST_STRETCHES)
    starts = np.linspace(0, len(x) - length, count).astype(int)
    found = [_inspect(x[start : start + length], fs, shaft_hz, bearing, search) for start in starts]
    best = max(range(count), key=lambda i: (bool(found[i].fault), bool(found[i].faint), max(found[i].scores.values())))
    if count == 1:
        return found[0]
    where = f" This is the clearest of {count} stretches of {length / fs:.3g} s, from {starts[best] / fs:,.0f} s on."
    return replace(found[best], reason=found[best].reason + where)


def _checked(x: ArrayLike, fs: float, shaft_hz: float, bearing: Bearing) -> np.ndarray:
    x = np.asarray(x).squeeze()
    if x.ndim != 1 or x.dtype.kind not in "iuf":
        raise InputError(f"x must be one channel of real samples, not {x.dtype} {x.shape}. Pass recording.x.")
    require_positive(fs=fs, shaft_hz=shaft_hz)
    if not isinstance(bearing, Bearing):
        raise InputError(f"bearing must be a Bearing(n_balls, ball_diameter, pitch_diameter), not {bearing!r}.")
    fastest = max(bearing.frequencies(shaft_hz).values())
    if 2.5 * fastest > fs / 2:
        raise InputError(
            f"At {shaft_hz:g} Hz this bearing strikes up to {fastest:,.0f} times a second, too often for a rate of "
            f"{fs:g} Hz. Give shaft_hz in Hz (rpm / 60), or record at {5 * fastest:,.0f} Hz or more."
        )
    if len(x) / fs * shaft_hz < FEWEST_REVOLUTIONS:
        raise InputError(
            f"The signal is too short: {len(x) / fs * shaft_hz:.1f} revolutions, where {FEWEST_REVOLUTIONS} is the "
            f"least. Record {100 / shaft_hz:.2g} s (100 revolutions) or more."
        )
    require_finite(x)
    return x


def _inspect(x: np.ndarray, fs: float, shaft_hz: float, bearing: Bearing, search: Sequence[str]) -> Evidence:
    if x.min() == x.max():
        reason = "No clear evidence: the signal is constant. Check the sensor and the channel."
        scores, rates, flat = dict.fromkeys(bearing.orders, 0.0), bearing.frequencies(shaft_hz), np.zeros(2)
        return Evidence(
            None, None, None, reason, scores, rates, shaft_hz, False, (0.0, fs / 2), "", np.array([0, fs / 2]), flat
        )
    bands, lines = _spectra(x, fs, shaft_hz, bearing, search)
    speed = find_speed(lines, SPEED_ERROR)
    other_hz = None if speed else find_other_speed(replace(lines, ratio=lines.ratio[-1:]), shaft_hz)
    envelopes = lines.ratio[:-1]  # The last row, the plain spectrum, serves only to find the speed.
    shown = np.sqrt(envelopes)
    # Lines 30 dB under a band's strongest are its by-products.
    lines.ratio = envelopes / np.maximum(envelopes.max(axis=1, keepdims=True) / 1000, 1)
    bars = np.array([[CLEAR if name == "prewhitened" else CLEAR_IN_A_BAND] for name, _ in bands])
    named, scores, remarks, row = explain(lines, bearing, speed, shaft_hz, bars)
    faint = None
    if not named and (weaker := explain(lines, bearing, speed, shaft_hz, bars.clip(max=CLEAR))[0]):
        faint, row = weaker[0].fault, weaker[0].row
        remarks.append(f"A faint pattern has the {faint} rate. Sound bearings show such too: watch whether it grows.")
    if other_hz:
        named, faint, scores = [], None, dict.fromkeys(scores, 0.0)
        remarks = [f"The shaft seems to turn at {other_hz:.4g} Hz."]
    true_hz = shaft_hz * (speed or 1)
    rates = bearing.frequencies(true_hz) | {match.fault: match.order * shaft_hz for match in named}
    faults = [match.fault for match in named]
    said = [f"The envelope repeats at {rates[f]:.1f} Hz, the {f} rate ({rates[f] / true_hz:.3f}×)." for f in faults]
    said = (said or ["No clear evidence of a bearing fault, which does not show that the bearing is sound."]) + remarks
    if speed is None:
        said.append(f"No shaft line confirms the speed of {shaft_hz:.4g} Hz, on which this answer depends. Check it.")
    if shaft_hz >= _SUSPECT_HZ:
        said.append(f"A speed of {shaft_hz:g} Hz is {60 * shaft_hz:,.0f} rpm. If you meant rpm, divide it by 60.")
    fault, second = [*faults, None, None][:2]
    found_by, band = bands[row]
    frequencies = np.arange(shown.shape[1]) * lines.step * shaft_hz
    return Evidence(
        fault,
        second,
        faint,
        " ".join(said),
        scores,
        rates,
        true_hz,
        speed is not None,
        band,
        found_by,
        frequencies,
        shown[row],
    )


def _spectra(
    x: np.ndarray, fs: float, shaft_hz: float, bearing: Bearing, search: Sequence[str]
) -> tuple[list[tuple[str, Band]], Lines]:
    """The candidate bands, and a row of lines for the envelope of each, then one for the signal itself."""
    n = 2 * fft.prev_fast_len(len(x) // 2, real=True)
    x = x[:n] - x[:n].mean(dtype=float)
    x = (x / (np.abs(x).max() or 1)).astype(np.float32)
    ramp = np.hanning(2 * (n // 50) + 1)[: n // 50]  # Without it, strong tones leak over every band.
    x[: len(ramp)] *= ramp
    x[n - len(ramp) :] *= ramp[::-1]
    revolutions, fastest = n / fs * shaft_hz, max(bearing.orders.values())
    narrowest = 3 * fastest * shaft_hz
    width = max(round(2 * fastest * revolutions), n // 256)
    half = dither(fft.rfft(x), width)
    white, floor = whiten(half, width)
    candidates: list[tuple[str, Band, np.ndarray]] = []
    for name in search:
        if name == "vmd":
            candidates += [(name, band, white) for band in mode_bands(fft.irfft(white * floor), fs, narrowest)]
        elif name == "bank":
            candidates += [(name, band, white) for band in filter_bank(fs, narrowest)]
        elif name == "prewhitened":
            candidates.append((name, (0.0, fs / 2), np.sign(white)))
        else:
            # Impacts that never slip are made of tones, so a plainly impulsive band keeps its tones.
            band, kurtosis = max(kurtogram(half / floor, fs, narrowest).items(), key=lambda item: item[1])
            candidates.append((name, band, half / floor if kurtosis > IMPULSIVE else white))
    kept = fft.next_fast_len(round(1.05 * (HARMONICS * fastest + 2) * revolutions), real=True)
    rows = np.zeros((len(candidates) + 1, kept + 1), np.complex64)
    for row, (_, band, source) in zip(rows, candidates, strict=False):
        squared = band_envelope(source, fs, band, 2 * kept)
        # The logarithm tames stray knocks, which would otherwise raise the floor under every line.
        tamed = np.log1p(squared / (np.sort(squared[::4])[len(squared) // 8] + 1e-6 * squared.mean() + 1e-30))
        row[:] = fft.rfft(tamed, norm="forward")[: kept + 1]
    rows[-1, : len(half)] = half[: kept + 1] / n
    return [candidate[:2] for candidate in candidates], Lines.of(fft.irfft(rows, norm="forward"), revolutions)
