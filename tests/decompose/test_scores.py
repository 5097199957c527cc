import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats

from helpers.decompose import envelope_spectrum_entropy, scores

N = 512
TONE = np.cos(2 * np.pi * 32 * np.arange(N) / N)


def random_modes(seed, dtype=np.float64):
    modes = np.random.default_rng(seed).standard_t(4, size=(2, 5, 301)).astype(dtype)
    return modes, modes.sum(axis=-2)


@given(seed=st.integers(0, 1000))
def test_scores_agree_with_scipy(seed):
    modes, x = random_modes(seed)
    kurtosis = stats.kurtosis(modes, axis=-1, fisher=False)
    r = np.array([np.corrcoef(whole, parts)[0, 1:] for whole, parts in zip(x, modes, strict=True)])
    np.testing.assert_allclose(scores.envelope_entropy(modes), stats.entropy(abs(signal.hilbert(modes)), axis=-1))
    np.testing.assert_allclose(scores.kurtosis(modes), kurtosis)
    np.testing.assert_allclose(scores.correlation(modes, x), r)
    stretched = [np.interp(values[0], (values[0].min(), values[0].max()), (0, 1)) for values in (kurtosis, r)]
    np.testing.assert_allclose(scores.composite_index(modes, x)[0], stretched[0] * stretched[1], atol=1e-12)


def test_a_tone_has_the_textbook_values():
    assert scores.envelope_entropy(TONE) == pytest.approx(np.log(N))
    assert scores.kurtosis(TONE) == pytest.approx(1.5)


def test_a_burst_beats_a_tone_and_silence():
    burst = TONE * np.exp(-(((np.arange(N) - 200) / 20) ** 2))
    modes = np.array([np.zeros(N), TONE, burst])
    # The envelope is a Gaussian of variance 200, whose entropy is known.
    assert scores.envelope_entropy(modes) == pytest.approx([np.log(N), np.log(N), np.log(400 * np.pi * np.e) / 2], 1e-3)
    assert scores.least_entropy_mode(modes) == 2


@pytest.mark.parametrize("level", [0.0, 0.1])
def test_constant_modes_score_zero(level):
    modes = np.full((4, N), level)
    assert not scores.kurtosis(modes).any()
    assert not scores.composite_index(modes, TONE).any()
    assert scores.top_modes(modes, TONE).tolist() == [0, 1, 2]


@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_the_unit_changes_no_score_even_in_float32(unit):
    modes, x = random_modes(0, np.float32)
    np.testing.assert_allclose(scores.envelope_entropy(modes * unit), scores.envelope_entropy(modes), rtol=1e-5)
    index = scores.composite_index(modes, x)
    np.testing.assert_allclose(scores.composite_index(modes * unit, x * unit), index, atol=1e-4)


def test_top_modes_come_in_order_of_frequency_and_correlation_breaks_ties():
    spike = np.eye(N)[100]
    other = np.roll(TONE, 4)
    modes = np.array([0.1 * spike, 5 * TONE, 3 * other * (1 + TONE), 20 * np.roll(spike, 50)])
    x = modes.sum(axis=0)
    assert (scores.composite_index(modes, x) == 0).tolist() == [True, True, False, False]
    assert scores.top_modes(modes, x).tolist() == [1, 2, 3]
    assert scores.top_modes(np.array([modes, modes[::-1]]), np.array([x, x]), 1).tolist() == [[3], [0]]
    with pytest.raises(ValueError, match="5 of 4"):
        scores.top_modes(modes, x, 5)


def test_entropy_of_the_envelopes_spectrum_has_its_closed_form_and_rises_with_noise():
    t = np.arange(1024)
    modulated = (1 + 0.5 * np.cos(2 * np.pi * t / 128)) * np.sin(2 * np.pi * t / 8)
    shares = np.array([1, 0.25**2]) / (1 + 0.25**2)
    assert envelope_spectrum_entropy(1e-20 * modulated) == pytest.approx(-np.sum(shares * np.log(shares)))
    noisy = modulated + np.outer([0, 0.2, 1], np.random.default_rng(0).normal(size=1024))
    assert (np.diff(envelope_spectrum_entropy(noisy)) > 0).all()
    assert envelope_spectrum_entropy(np.zeros(1024)) == pytest.approx(np.log(513))
