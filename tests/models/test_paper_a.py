import numpy as np
import pytest
from sklearn.base import clone

from helpers.errors import InputError
from helpers.images.sdp import fused_sdp, sdp
from helpers.models.paper_a import IMAGES, PROFILES, Snowflakes, imf_sdp
from helpers.models.training import training_record


def machines(count, seed):
    """Noisy windows of a steady tone, and of impacts that ring."""
    rng, t = np.random.default_rng(seed), np.arange(256)
    shifts = rng.integers(64, size=(count, 1))
    tones, impacts = np.sin(0.3 * (t + shifts)), 3 * np.exp(-((t + shifts) % 64) / 5) * np.sin(2.0 * t)
    x = np.concatenate([tones, impacts])
    return x + 0.1 * rng.normal(size=x.shape), np.repeat(["tone", "impacts"], count)


@pytest.mark.parametrize("image", IMAGES)
def test_every_image_is_a_colour_picture_that_ignores_the_unit_and_its_neighbours(image):
    x, y = machines(3, 0)
    front = clone(imf_sdp(image=image, profile="quick"))[:-1].fit(x, y)
    pictures = front.transform(x)
    assert pictures.shape == (6, 3, 32, 32) and pictures.dtype == np.float32
    assert -1e-6 <= pictures.min() < pictures.max() <= 1 + 1e-6
    np.testing.assert_allclose(front.transform(1024 * x[4:5])[0], pictures[4], atol=1e-3)


@pytest.mark.parametrize("profile", PROFILES)
def test_all_images_share_one_budget(profile):
    models = [imf_sdp(image=image, profile=profile) for image in IMAGES]
    assert len({(model["image"].size, str(model["classifier"].get_params())) for model in models}) == 1


@pytest.mark.parametrize("shape", [(5, 100), (5, 3, 100), (5, 12)])
def test_snowflakes_are_drawn_at_the_least_ssim_even_with_one_window_in_a_class(shape):
    x = np.random.default_rng(0).normal(size=shape)
    stage = Snowflakes(16, scale="per-mode", half_full=2.0).fit(x, [0, 0, 0, 0, 1])
    assert stage.surface_[stage.lag_ - 1, int(stage.gain_) // 5 - 1] == stage.surface_.min()
    expected = (fused_sdp if x.ndim == 3 else sdp)(x, stage.lag_, stage.gain_, size=16, half_full=2.0)
    np.testing.assert_array_equal(stage.transform(x)[:, 1], expected[:, 1] if x.ndim == 3 else expected)


def test_the_whole_method_learns_and_reports_what_it_chose():
    model = imf_sdp(profile="quick").set_params(classifier__batch_size=8).fit(*machines(16, 0))
    assert model.score(*machines(10, 1)) >= 0.9
    record = training_record(model)
    assert record["training_accuracy"] > 90 and len(record["kept"]) == 3
    assert 3 <= record["n_modes"] <= 15 and 100 <= record["alpha"] <= 4000 and 1 <= record["lag"] <= 20


@pytest.mark.parametrize("options", [{"image": "stft"}, {"profile": "fast"}])
def test_unknown_names_are_refused(options):
    with pytest.raises(InputError, match="Choose from"):
        imf_sdp(**options)
