import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter

from helpers import Machine, Recording
from helpers.condition import check_sensor, velocity_rms
from helpers.io import load
from helpers.signals import bearing_recording

FS = 10_000
T = np.arange(4 * FS) / FS
NOISE = np.random.default_rng(0).normal(size=len(T))


def tone(hz):
    return np.sin(2 * np.pi * hz * T + hz)


def check(x, shaft_hz=None, **facts):
    return check_sensor(Recording(np.array(x), FS, unit="g"), Machine(shaft_hz, **facts))


def kinds(x, shaft_hz=None, **facts):
    return [fault.kind for fault in check(x, shaft_hz, **facts).faults]


def velocity(x):
    return velocity_rms(Recording(x, FS, unit="g"))


def impacts(times, decay):
    strokes = np.zeros(len(T))
    strokes[(np.asarray(times) * FS).astype(int)] = 1
    return lfilter([1], [1, -2 * decay * np.cos(2.0), decay**2], strokes)


PUMP = 0.002 * NOISE + 0.003 * tone(24.6) + 0.001 * tone(49.2)
SOUND = {
    "noise": NOISE,
    "a pure tone": tone(49.1),
    "a tone that repeats its samples": tone(250),
    "a coarse slow tone": (20 * tone(3)).round(),
    "coarse noise": (2 * NOISE).round(),
    "noise that is mostly within one step": (0.3 * NOISE).round(),
    "each sample held four times": NOISE[: len(T) // 4].repeat(4),
    "coarse impacts with silence between": (50 * impacts(np.arange(0.1, 3.9, 0.11), 0.97)).round(),
    "ringing knocks": NOISE + 100 * impacts([0.5, 0.8, 3.1], 0.9),
    "sharp impacts in a rhythm": NOISE + 100 * impacts(np.arange(0.1, 3.9, 0.0113), 0.0),
    "a machine that coasts down": NOISE * np.exp(-4 * (T - 2).clip(0)),
    "a slow shaft": 0.01 * NOISE + tone(2),
}


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_measurement_has_no_fault_and_is_left_alone(name):
    health = check(SOUND[name])
    assert not health.faults
    assert np.array_equal(health.usable.x, SOUND[name])


@pytest.mark.parametrize("label", ["inner severe", "outer severe", "ball severe"])
def test_a_bearings_impacts_are_not_spikes(label):
    assert not check_sensor(bearing_recording(label)).faults


@pytest.mark.parametrize(
    "rest", [0.0, 1.0, 5.0, 1 + 1e-6 * NOISE], ids=["zero", "the offset", "the rail", "the recorder's noise"]
)
def test_a_sensor_that_is_dead_for_45_percent_of_the_time_cannot_be_trusted(rest):
    health = check(np.where(T < 2.2, 1 + PUMP, rest))
    assert [(fault.kind, fault.fatal) for fault in health.faults] == [("dead", True)]
    assert re.search("4[56]%", health.faults[0].sentence) and health.usable is None


def test_the_other_channels_outlive_a_dead_one():
    health = check_sensor(Recording(np.array([PUMP, 0 * T, NOISE]), FS, ("x", "y", "z")))
    assert [fault.channel for fault in health.faults] == ["y"] and health.usable.channels == ("x", "z")


@given(st.integers(0, len(T) - 300), st.sampled_from([8, 50, 300]), st.sampled_from([1e-12, 1e-3]))
def test_a_dropout_under_an_offset_of_1_g_leaves_the_velocity_as_it_was(start, length, step):
    x = ((1 + PUMP) / step).round() * step
    x[start : start + length] = 0
    health = check(x, 24.6)
    assert [(fault.kind, fault.fatal) for fault in health.faults] == [("dropouts", False)]
    assert velocity_rms(health.usable) == pytest.approx(velocity(PUMP), rel=0.03)


def test_samples_that_are_lost_in_a_rhythm_are_not_impacts():
    x = 1 + PUMP
    x[100::512] = 0
    assert kinds(x) in (["spikes"], ["dropouts"])


def test_a_held_value_is_a_dropout_on_a_coarse_converter_too():
    x = NOISE.round()
    x[1000:1300] = x[999]
    assert kinds(x) == ["dropouts"]


@pytest.mark.parametrize(
    ("x", "fatal"),
    [
        (NOISE.clip(-3, 3), False),
        (NOISE.clip(-1, 1), True),
        (NOISE.clip(None, 2), True),
        ((500 * NOISE).round().clip(-1024, 1023), True),
        (tone(24.6).clip(-0.9, 0.9), True),
        ((tone(24.6) + 0.02 * NOISE).clip(-0.3, 0.3), True),
    ],
)
def test_clipping(x, fatal):
    assert [(fault.kind, fault.fatal) for fault in check(x).faults] == [("clipped", fatal)]


@given(st.integers(1, 30), st.integers(1, 3))
def test_spikes_are_bridged(count, width):
    rng = np.random.default_rng(count)
    x = PUMP.copy()
    for start in 50 + 97 * rng.choice(400, count, replace=False):
        x[start : start + width] += rng.choice([-1, 1]) * rng.uniform(0.1, 1)
    health = check(x)
    assert [fault.kind for fault in health.faults] == ["spikes"]
    assert abs(health.usable.x - PUMP).max() < 0.015


@pytest.mark.parametrize("mains", [49.97, 60.02])
@pytest.mark.parametrize("harmonics", [{}, {3: 0.3}, {2: 0.3, 3: 0.5, 5: 0.2}])
def test_hum_is_removed(mains, harmonics):
    hum = tone(mains) + sum(size * tone(factor * mains) for factor, size in harmonics.items())
    health = check(PUMP + 0.2 * hum, 25)
    assert [fault.kind for fault in health.faults] == ["hum"]
    assert velocity_rms(health.usable) == pytest.approx(velocity(PUMP), rel=0.05)


@pytest.mark.parametrize(
    ("lines", "shaft_hz"),
    [
        ({49.6: 1}, 50),
        ({49.6: 1}, None),
        ({50: 1}, 50),
        ({50: 1, 100: 0.1, 150: 0.1, 200: 0.1, 250: 0.1}, None),
        ({25: 0.1, 50: 1}, 27.5),
        ({25: 0.1, 50: 1}, 24.5),
        ({25: 0.1, 50: 1}, None),
        ({30: 0.1, 60: 1}, (20, 40)),
        ({24.6: 0.1, 100: 1}, 24.6),
    ],
)
def test_a_line_of_the_machine_is_not_hum(lines, shaft_hz):
    x = 0.01 * NOISE + sum(size * tone(hz) for hz, size in lines.items())
    health = check(x, shaft_hz)
    assert not health.faults and np.array_equal(health.usable.x, x)


@pytest.mark.parametrize(("rpm", "found"), [(1480, ["hum"]), (1500, [])])
def test_a_lone_line_at_the_mains_is_a_second_order_only_where_the_stated_speed_puts_it(rpm, found):
    assert kinds(0.002 * NOISE + 0.3 * tone(50), rpm / 60) == found


def test_hum_is_found_in_a_long_and_fast_recording():
    t = np.arange(1_100_001) / 100_000
    machine = 0.01 * np.random.default_rng(0).normal(size=len(t))
    health = check_sensor(Recording(machine + np.sin(2 * np.pi * 50.02 * t), 100_000, shaft_hz=18))
    assert abs(health.usable.x - machine).max() < 0.001


def test_hum_beside_a_two_pole_motors_line_is_removed_and_the_line_stays():
    motor = 0.01 * NOISE + 0.1 * tone(49.3) + 0.03 * tone(98.6)
    assert velocity_rms(check(motor + tone(50), 50).usable) == pytest.approx(velocity(motor), rel=0.1)


@pytest.mark.parametrize("shaft_hz", [None, 45, 55])
def test_without_the_true_speed_a_lone_line_at_the_mains_is_questioned_and_left_in(shaft_hz):
    x = 0.01 * NOISE + tone(50)
    health = check(x, shaft_hz)
    assert "3,000 rpm" in health.faults[0].sentence and np.array_equal(health.usable.x, x)
    assert kinds(x, mains_hz=60) == []


def test_a_settling_sensor_has_a_ski_slope_that_is_removed():
    health = check(PUMP + 0.5 * np.exp(-T / 1.5), 24.6)
    assert [(fault.kind, fault.fatal) for fault in health.faults] == [("ski slope", False)]
    assert health.usable.x.std() == pytest.approx(PUMP.std(), rel=0.1)


def test_a_ski_slope_that_reaches_the_velocity_band_cannot_be_trusted():
    wander = 0.002 * np.random.default_rng(1).normal(size=len(T)).cumsum()
    assert [(fault.kind, fault.fatal) for fault in check(PUMP + wander, 24.6).faults] == [("ski slope", True)]


@given(st.integers(1, 300), st.sampled_from([1.0, 100.0, 1e6]))
def test_any_length_and_rate_can_be_checked(n, fs):
    check_sensor(Recording(NOISE[:n].round(), fs))


@pytest.mark.parametrize("name", ["adi", "cwru", "mfpt", "vbl"])
def test_no_fault_of_a_real_machine_is_put_down_to_its_sensor(real_data, name):
    channel = {} if name == "cwru" else {"channel": None}
    assert not [fault.sentence for r in load(name, **channel) for fault in check_sensor(r).faults]
