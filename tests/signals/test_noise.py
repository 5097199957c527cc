import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import kurtosis

from helpers.errors import InputError
from helpers.signals.noise import NOISES, add_noise
from helpers.signals.spectra import spectrum

RNG = np.random.default_rng(0)
WINDOWS = RNG.standard_normal((3, 2, 500)) * np.array([1e-4, 1, 1e4])[:, None, None]
OPTIONS = {"fs": 1000, "shaft_hz": np.array([20, 30, 40]), "background": RNG.standard_normal(5000) + 3}


@given(st.sampled_from(NOISES), st.floats(-20, 40), st.integers(0, 1000))
def test_every_window_has_exactly_the_ratio(kind, snr_db, seed):
    noise = add_noise(WINDOWS, snr_db, kind, seed=seed, **OPTIONS) - WINDOWS
    assert 10 * np.log10(WINDOWS.var(axis=-1) / np.mean(noise**2, axis=-1)) == pytest.approx(snr_db, abs=1e-6)


@pytest.mark.parametrize("kind", NOISES)
def test_noise_follows_its_seed_and_keeps_the_precision(kind):
    x = WINDOWS.astype(np.float32)
    first, again, other = (add_noise(x, 0, kind, seed=seed, **OPTIONS) for seed in (1, 1, 2))
    assert first.dtype == np.float32
    assert np.array_equal(first, again) and not np.array_equal(first, other)
    assert np.array_equal(x, WINDOWS.astype(np.float32))


def test_an_offset_is_not_signal_and_silence_stays_silent():
    x = WINDOWS[1, 0]
    assert add_noise(x + 100, 0) - 100 == pytest.approx(add_noise(x, 0))
    assert not add_noise(np.zeros(64), 0).any()


def test_impulses_have_the_kurtosis_of_their_mixture():
    x = np.sin(np.arange(1_000_000))
    expected = 3 * (0.99 + 0.01 * 11**2) / (0.99 + 0.01 * 11) ** 2
    assert kurtosis(add_noise(x, 0, "impulse") - x, fisher=False) == pytest.approx(expected, rel=0.04)


def test_narrowband_tones_follow_each_windows_speed():
    x = RNG.standard_normal((2, 1000))
    f, amplitude = spectrum(add_noise(x, 0, "narrowband", fs=1000, shaft_hz=[20, 50]) - x, 1000)
    assert [sorted(f[row.argsort()[-2:]]) for row in amplitude] == [[8, 100], [20, 100]]


def test_recorded_noise_is_a_stretch_of_the_background():
    x, background = WINDOWS[1, 0], OPTIONS["background"]
    noise = add_noise(x, 0, "recorded", background=background) - x
    start = np.correlate(background, noise).argmax()
    assert np.corrcoef(noise, background[start : start + 500])[0, 1] == pytest.approx(1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "pink"}, "Choose from"),
        ({"kind": "narrowband"}, "Give fs and shaft_hz"),
        ({"kind": "narrowband", "fs": 100, "shaft_hz": 10}, "Nyquist"),
        ({"kind": "recorded", "background": np.ones(10)}, "at least 500"),
        ({"kind": "recorded", "background": np.ones(900)}, "silent"),
        ({"snr_db": [1, 2]}, "one for each window"),
        ({"snr_db": np.nan}, "finite"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        add_noise(WINDOWS, **({"snr_db": 0} | options))
