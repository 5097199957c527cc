import numpy as np
import pytest

from helpers.errors import InputError
from helpers.images.gramian import gramian, short_views

X = np.random.default_rng(0).normal(size=(4, 256))


@pytest.mark.parametrize(("kind", "method"), [("gasf", "summation"), ("gadf", "difference")])
def test_fields_and_block_averages_match_pyts(kind, method, monkeypatch):
    monkeypatch.setattr("numba.config.DISABLE_JIT", True)  # Importing pyts otherwise compiles for 20 s.
    field = pytest.importorskip("pyts.image").GramianAngularField
    np.testing.assert_allclose(gramian(X, kind), field(method=method).transform(X), atol=1e-7)
    np.testing.assert_allclose(
        gramian(short_views(X, 32), kind)[:, 0], field(image_size=32, method=method).transform(X), atol=1e-7
    )


def test_known_angles():
    angles = np.radians([0, 60, 90, 180])
    np.testing.assert_allclose(gramian(np.cos(angles)), np.cos(angles[:, None] + angles), atol=1e-12)
    np.testing.assert_allclose(gramian(np.cos(angles), "gadf"), np.sin(angles[:, None] - angles), atol=1e-12)


def test_the_views_keep_a_high_band_burst_that_block_averages_lose():
    t = np.arange(1024)
    x = np.exp(-(((t - 656) / 12) ** 2)) * np.cos(np.pi * t / 2)
    slow, ringing, rhythm = short_views(x, 32)
    assert abs(slow).max() < 0.02
    np.testing.assert_allclose(ringing, x[648:680], atol=1e-9)
    assert rhythm.argmax() == 656 // 32 and rhythm.max() > 0.5


@pytest.mark.parametrize("peak", [0, 99])
def test_a_peak_at_either_end_of_an_uneven_window_is_kept(peak):
    x = np.zeros(100, np.float32)
    x[peak] = 1
    views = short_views(x, 16)
    assert views.shape == (3, 16) and views.dtype == np.float32
    assert np.ptp(views[1]) == pytest.approx(1)


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="gasf"):
        gramian(X, "sum")
    with pytest.raises(InputError, match="longer windows"):
        short_views(X, 300)
