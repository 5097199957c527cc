import numpy as np
import pytest

from helpers.condition import measure_severity, velocity_rms
from helpers.signals import ZONES, Recording

FS = 8000


def tone(hz, seconds=3.0):
    return np.sin(2 * np.pi * hz * np.arange(round(seconds * FS)) / FS)


@pytest.mark.parametrize(
    ("unit", "peak"),
    [("mm/s", 1), ("g", 9806.65 / (2 * np.pi * 49.6)), ("um", 1e-3 * 2 * np.pi * 49.6), ("in/s", 25.4)],
)
@pytest.mark.parametrize("seconds", [0.5, 5.3])
def test_a_tone_has_its_textbook_velocity(unit, peak, seconds):
    assert velocity_rms(Recording(tone(49.6, seconds), FS, unit=unit)) == pytest.approx(peak / np.sqrt(2), rel=0.005)


def test_tones_add_in_power_and_those_outside_the_band_do_not_count():
    x = 3 * tone(20) + 4 * tone(900) + 50 * tone(3) + 50 * tone(1500) + 100
    assert velocity_rms(Recording(x, FS, unit="mm/s")) == pytest.approx(5 / np.sqrt(2), rel=0.005)


@pytest.mark.parametrize(
    ("recording", "message"),
    [
        (Recording(tone(50), FS), "State the unit"),
        (Recording(tone(50), FS, unit="V"), "sensitivity"),
        (Recording(tone(50), 30, unit="g"), "2,000 Hz or more"),
        (Recording(tone(50, 0.1), FS, unit="g"), "too short"),
    ],
)
def test_what_cannot_be_measured_is_refused(recording, message):
    with pytest.raises(ValueError, match=message):
        velocity_rms(recording)


def test_the_roughest_channel_is_named_with_its_peak_and_zone():
    recording = Recording(np.stack([tone(25), 8 * tone(25), 2 * tone(25)]), FS, ("x", "y", "z"), "mm/s")
    found = measure_severity(recording, zones=ZONES["ISO 20816-3 group 2 rigid"])
    assert (found.channel, found.zone) == ("y", "D")
    assert (found.peak_mm_s, found.crest_factor) == pytest.approx((8, np.sqrt(2)), rel=0.01)


@pytest.mark.parametrize("shaft_hz", [4.3, 9.9, 10.0, 10.3])
def test_a_slow_shaft_keeps_its_own_line(shaft_hz):
    found = measure_severity(Recording(tone(shaft_hz, 4), FS, unit="mm/s"), shaft_hz)
    assert found.velocity_mm_s == pytest.approx(1 / np.sqrt(2), rel=0.01)
