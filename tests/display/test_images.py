import matplotlib.pyplot as plt
import numpy as np

from helpers.display.images import plot_gallery


def test_a_gallery_puts_each_image_under_its_title():
    images = np.array([0.2, 0.5, 0.9])[:, None, None] * np.ones((3, 12, 12))
    figure = plot_gallery(images, ["a", "b", "c"], columns=2, source="ramp (synthetic)")
    ax = figure.axes[0]
    mosaic = ax.images[0].get_array()
    below = [mosaic[int(text.get_position()[1]) + 6, int(text.get_position()[0]), 0] for text in ax.texts]
    np.testing.assert_allclose(np.divide(below, 255), [0.2, 0.5, 0.9], atol=0.003)
    plt.close(figure)
