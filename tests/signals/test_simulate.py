import numpy as np
import pytest

from helpers.errors import InputError
from helpers.signals.bearing import BEARINGS
from helpers.signals.simulate import (
    MOTOR_SLIP,
    VANES,
    bearing_recording,
    pump_recording,
    rotor_recording,
    simulate,
    simulate_rotor_rig,
)
from helpers.signals.spectra import envelope_spectrum, spectrum


def height(f, amplitude, hz, share=0.01):
    return amplitude[np.abs(f - hz) <= max(share * hz, f[1])].max()


def line(recording, order):
    """The line at `order` times the shaft speed, over the recording's median spectral level."""
    f, amplitude = spectrum(recording.x, recording.fs)
    return height(f, amplitude, order * recording.shaft_hz, 0.003) / np.median(amplitude)


@pytest.mark.parametrize(("machine", "classes", "fs"), [("bearing", 9, 25600), ("pump", 6, 20000), ("rotor", 10, 1000)])
def test_every_recording_is_described_and_repeats_with_its_seed(machine, classes, fs):
    data, again, other = (simulate(machine, per_class=2, duration=0.25, seed=seed) for seed in (0, 0, 1))
    assert (len(data.classes), data.fs, data.simulated) == (classes, fs, True)
    assert len({r.group for r in data}) == len({r.shaft_hz for r in data}) == len(data) == 2 * classes
    assert all(r.unit and r.n == fs // 4 for r in data)
    assert all(
        np.array_equal(a.x, b.x) and not np.allclose(a.x, c.x) for a, b, c in zip(data, again, other, strict=True)
    )


# The ER-16K's orders, from the textbook formulas.
@pytest.mark.parametrize(("part", "order"), [("inner", 5.428), ("outer", 3.572), ("ball", 4.645)])
@pytest.mark.parametrize("size", ["medium", "severe"])
def test_a_bearing_fault_shows_its_frequency_in_the_envelope(part, order, size):
    recording = bearing_recording(f"{part} {size}", shaft_hz=31.0)
    f, amplitude = envelope_spectrum(recording.x, recording.fs, (2000, 5000))
    above = (f > 2.5 * 31) & (f < 6 * 31)
    assert f[above][amplitude[above].argmax()] == pytest.approx(order * 31, rel=0.007)


@pytest.mark.parametrize(("part", "spacing"), [("inner", 1.0), ("ball", BEARINGS["ER-16K"].orders["cage"])])
def test_the_load_zone_gives_sidebands(part, spacing):
    recording = bearing_recording(f"{part} medium")
    f, amplitude = envelope_spectrum(recording.x, recording.fs, (2000, 5000))
    for side in (-spacing, spacing):
        assert height(f, amplitude, 30 * (BEARINGS["ER-16K"].orders[part] + side)) > 8 * np.median(amplitude[f < 400])


def test_combined_damage_shows_both_races_and_a_healthy_bearing_neither():
    for label, shown in [("combined medium", True), ("healthy", False)]:
        f, amplitude = envelope_spectrum(bearing_recording(label).x, 25600, (2000, 5000))
        for hz in (5.428 * 30, 3.572 * 30):
            assert (height(f, amplitude, hz) > 5 * np.median(amplitude[f < 400])) == shown


@pytest.mark.parametrize(
    ("record", "label", "order"),
    [
        (pump_recording, "unbalance", 1),
        (pump_recording, "loose foot", 0.5),
        (pump_recording, "loose foot", 7),
        (pump_recording, "stator short", 2 / (1 - MOTOR_SLIP)),
        (pump_recording, "impeller damage", VANES + 1),
        (rotor_recording, "misalignment slight", 2),
        (rotor_recording, "rub severe", 0.5),
        (rotor_recording, "coupled severe", 0.5),
        (rotor_recording, "coupled severe", 2),
    ],
)
def test_a_fault_raises_its_textbook_line(record, label, order):
    assert line(record(label), order) > 2.5 * line(record("healthy"), order)


def test_cavitation_raises_the_high_band():
    def high_share(label):
        f, amplitude = spectrum(pump_recording(label).x, 20000)
        return np.sum(amplitude[f > 3000] ** 2) / np.sum(amplitude**2)

    assert high_share("cavitation") > 4 * high_share("healthy")


@pytest.mark.parametrize("machine", ["bearing", "pump", "rotor"])
def test_level_and_speed_alone_do_not_give_the_class_away(machine):
    data = simulate(machine, per_class=12, duration=0.2)
    labels = np.array([r.label for r in data])
    for value in (np.log([r.x.std() for r in data]), np.array([r.shaft_hz for r in data])):
        # Nearest class mean, scored on its own training data, which flatters it.
        means = np.array([value[labels == label].mean() for label in data.classes])
        guessed = np.array(data.classes)[np.abs(value[:, None] - means).argmin(axis=1)]
        assert np.mean(guessed == labels) < 0.35


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: simulate("fan"), "Choose from"),
        (lambda: simulate(per_class=0), "per_class"),
        (lambda: simulate(duration=1e9), "Simulate from"),
        (lambda: pump_recording("inner"), "Choose from"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_the_papers_rig_has_one_recording_for_each_fault_and_speed_at_one_gain():
    rig = simulate_rotor_rig(duration=6)
    assert len(rig) == len(rig.classes) == 10
    assert {(r.meta["fault"], r.meta["rpm"]) for r in rig if r.label != "healthy"} == {
        (fault, rpm) for fault in ("misalignment", "rub", "coupled") for rpm in (1000, 2000, 3000)
    }
    for recording in rig:
        hz, amplitude = spectrum(recording.x, rig.fs)
        assert hz[amplitude.argmax()] == pytest.approx(recording.meta["rpm"] / 60, abs=0.2)
        assert 12 < amplitude.max() < 26
        twice = height(hz, amplitude, 2 * recording.shaft_hz)
        assert (twice > 5) == (recording.meta["fault"] in ("misalignment", "coupled"))
