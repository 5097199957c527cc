"""Paper A's figures: ranked modes, and galleries of snowflakes."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.figure import Figure

from helpers.decompose.scores import composite_index, top_modes
from helpers.display.plots import panels, plot_modes
from helpers.display.style import PALETTE

# Orange, pink and sky blue. Plain red and green look alike to many readers, and plain blue vanishes on black.
TINTS = np.array([[1.0, 0.66, 0.05], [1.0, 0.42, 0.72], [0.3, 0.78, 1.0]], np.float32)

# A gallery's width and that of one of its images, at most, and its margins. All are in inches.
_GALLERY_WIDTH, _IMAGE_WIDTH = 9.6, 2.4
_SIDE_MARGIN, _BOTTOM_MARGIN = 0.4, 0.35


def tinted(snowflake: np.ndarray) -> np.ndarray:
    """A fused snowflake in colours for the eye: its lowest mode orange, the next pink, the highest blue.

    Args:
        snowflake: An image (3, h, w) with values in [0, 1], and one mode in each channel.
    """
    return np.tensordot(TINTS.T, snowflake, axes=1).clip(0, 1)


def plot_ranking(modes: np.ndarray, x: np.ndarray, fs: float, *, source: str, title: str = "") -> Figure:
    """A window's modes, their spectra and their composite indices, with the top three in colour.

    Args:
        modes: The modes, (K, n).
        x: The window that they come from, (n,).
        fs: Its sampling rate in Hz.
        source: What data the figure shows.
        title: The text above the modes.
    """
    kept = top_modes(modes, x).tolist()
    height = max(3.2, 1.8 + 0.25 * len(modes))
    figure, axes = panels(1, 3, source=source, size=(10, height), width_ratios=(3, 3, 1.6))
    plot_modes(modes, fs, axes[:2], highlight=kept)
    shades = [PALETTE[k % len(PALETTE)] if k in kept else "0.75" for k in range(len(modes))]
    axes[2].barh(np.arange(len(modes)) + 1, composite_index(modes, x), color=shades)
    axes[2].set(xlabel="Composite index", yticks=axes[0].get_yticks(), ylim=axes[0].get_ylim())
    axes[0].set_title(title)
    return figure


def plot_gallery(
    images: Iterable[np.ndarray],
    titles: Sequence[str],
    *,
    source: str,
    rows: Sequence[str] = (),
    columns: int | None = None,
) -> Figure:
    """Snowflakes in one mosaic, which redraws much faster than a panel for each.

    Args:
        images: Plain (h, w) or fused (3, h, w) snowflakes of one size. They fill the mosaic row by row.
        titles: Captions for the first images.
        source: What data the figure shows.
        rows: Names for the rows.
        columns: The images in a row. By default there are as many as titles.
    """
    pictures = [image if image.ndim == 2 else tinted(image) for image in images]
    columns = columns or len(titles)
    n_rows = math.ceil(len(pictures) / columns)
    height, width = pictures[0].shape[-2:]
    caption_height = height // 6
    row_height = caption_height + height

    inches = min(_GALLERY_WIDTH / columns, _IMAGE_WIDTH)
    size = (inches * columns + _SIDE_MARGIN, inches * n_rows * row_height / width + _BOTTOM_MARGIN)
    figure, ax = panels(source=source, size=size)
    font_size = min(11, 7.5 * inches)  # Fifteen letters then fit over an image.

    mosaic = np.zeros((3, n_rows * row_height, columns * width), np.float32)
    for i, picture in enumerate(pictures):
        row, column = divmod(i, columns)
        top, left = row * row_height + caption_height, column * width
        mosaic[:, top : top + height, left : left + width] = picture
        if i < len(titles):
            place = (left + width / 2, top - caption_height / 3)
            ax.text(*place, titles[i], color="white", ha="center", va="center", size=font_size, parse_math=False)
    # Bytes that are not smoothed draw faster, and make a much smaller file.
    ax.imshow(np.rint(255 * np.moveaxis(mosaic, 0, -1)).astype(np.uint8), interpolation="nearest")
    ax.set_yticks((np.arange(len(rows)) + 0.5) * row_height, rows, rotation=90, va="center")
    ax.set_xticks([])
    ax.tick_params(length=0)
    ax.set_frame_on(False)
    return figure
