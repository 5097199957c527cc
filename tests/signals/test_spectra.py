import numpy as np
import pytest
from scipy.signal import hilbert, welch

from helpers.signals.spectra import envelope, envelope_spectrum, power_density


@pytest.mark.parametrize("n", [64, 65])
def test_envelope_matches_scipy(n):
    x = np.random.default_rng(0).normal(1, 1, (3, n))
    np.testing.assert_allclose(envelope(x), np.abs(hilbert(x)), atol=1e-12)
    assert envelope(x.astype(np.float32)).dtype == np.float32


def test_envelope_spectrum_reads_the_modulation_in_its_band():
    t = np.arange(8000) / 8000
    x = (1 + 0.5 * np.cos(2 * np.pi * 37 * t)) * np.sin(2 * np.pi * 2000 * t) + 9 * np.sin(2 * np.pi * 50 * t)
    f, amplitude = envelope_spectrum(x, 8000, (1500, 2500))
    assert (f[amplitude.argmax()], amplitude.max()) == pytest.approx((37, 0.5))


def test_the_power_density_is_welchs():
    x = np.random.default_rng(0).standard_normal((2, 1000))
    for ours, scipys in zip(power_density(x, 50, 128), welch(x, 50, nperseg=128), strict=True):
        np.testing.assert_allclose(ours, scipys)
