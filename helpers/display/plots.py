"""The plots that several notebooks share. Each draws on `ax`, or on a new figure, and returns its axes."""

import io
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from PIL import Image

from helpers.display.style import PALETTE, SCALE, colour
from helpers.signals.spectra import spectrum

_THIN: dict[str, Any] = {"linewidth": 0.7}
_PAGE_PIXELS_PER_INCH = 84
# The room that a line and a letter of small print take.
_LINE_INCHES, _LETTER_INCHES = 0.2, 0.075


def panels(
    rows: int = 1, columns: int = 1, *, source: str = "", size: tuple[float, float] | None = None, **options: Any
) -> tuple[Figure, Any]:
    """`plt.subplots` at the page's width (`size` in inches), stamped with the `source` of its data."""
    figure, axes = plt.subplots(rows, columns, figsize=size or (10, min(0.9 + 2.1 * rows, 10)), **options)
    if source:
        stamp(figure, source)
    return figure, axes


def stamp(figure: Figure, source: str) -> None:
    """Say in the corner of a figure what data it shows.

    Args:
        figure: The figure to write on.
        source: A caption such as `Dataset.source`, which says whether the data is real.
    """
    write_in_corner(figure, f"Data: {source}", side="right")


def write_in_corner(figure: Figure, text: str, *, side: str) -> None:
    """Write a line of small print under the panels, on the "left" or the "right". A line that is in the way stays."""
    width, height = figure.get_size_inches()
    earlier = [note.get_text() for note in figure.texts if note.get_gid() == "corner"]
    fits_beside = (len(text) + sum(map(len, earlier))) * _LETTER_INCHES < width
    row = 0 if fits_beside else len(earlier)
    line = _LINE_INCHES / height
    if isinstance(engine := figure.get_layout_engine(), ConstrainedLayoutEngine):
        margin = (row + 1) * line
        engine.set(rect=(0, margin, 1, 1 - margin))
    across = 0.005 if side == "left" else 0.995
    small_print: dict[str, Any] = {"size": 9, "color": "0.3", "parse_math": False, "gid": "corner"}
    figure.text(across, (row + 0.1) * line, text, ha=side, va="bottom", **small_print)


def page_width(figure: Figure) -> int:
    """The width at which a page shows a figure, in pixels. Its picture has more, and so stays sharp."""
    return round(figure.get_figwidth() * _PAGE_PIXELS_PER_INCH)


def to_png(figure: Figure, *, compact: bool = True, close: bool = True) -> bytes:
    """Render a figure.

    Args:
        figure: The figure, drawn at its own resolution.
        compact: Whether to keep only 256 colours, which takes a third of the space and more time.
        close: Whether to close the figure afterwards.
    """
    canvas = FigureCanvasAgg(figure)
    with warnings.catch_warnings():
        # Where no installed font has a letter, it shows as a box, which says as much as the warning.
        warnings.filterwarnings("ignore", "Glyph")
        canvas.draw()
    picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    if close:
        plt.close(figure)
    png = io.BytesIO()
    if compact:
        # A single k-means pass moves the palette onto the commonest colours, so that white stays white.
        picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=10**6).save(png, "png")
    else:
        picture.save(png, "png", compress_level=1)
    return png.getvalue()


def _axes(ax: Axes | None, size: tuple[float, float] | None = None) -> Axes:
    return panels(size=size)[1] if ax is None else ax


def plot_waveform(x: np.ndarray, fs: float, ax: Axes | None = None, *, unit: str | None = None, **line: Any) -> Axes:
    """A signal against time. Other keywords go to `Axes.plot`."""
    ax = _axes(ax)
    scale, name = (1000, "ms") if len(x) / fs < 1 else (1, "s")
    ax.plot(np.arange(len(x)) / fs * scale, x, **_THIN | line)
    ax.set(xlabel=f"Time ({name})", ylabel=_amplitude(unit))
    return ax


def plot_spectrum(
    x: np.ndarray, fs: float, ax: Axes | None = None, *, unit: str | None = None, top: float = np.inf, **line: Any
) -> Axes:
    """The amplitude spectrum of a signal, up to `top` Hz. Other keywords go to `Axes.plot`."""
    ax = _axes(ax)
    f, amplitude = spectrum(x, fs)
    ax.plot(f[f <= top], amplitude[f <= top], **_THIN | line)
    ax.set(xlabel="Frequency (Hz)", ylabel=_amplitude(unit))
    return ax


def _amplitude(unit: str | None) -> str:
    return f"Amplitude ({unit})" if unit else "Amplitude"


def mark_lines(ax: Axes, lines: Mapping[str, float], *, color: str | None = None) -> Axes:
    """A dotted, named line at each frequency that lies within the axes."""
    low, high = ax.get_xlim()
    for name, f in lines.items():
        if low <= f <= high:
            shade = color or (colour(name) if name.isalpha() else "0.35")
            ax.axvline(f, color=shade, linestyle=":", linewidth=1, zorder=0)
            ax.text(f, 0.99, f" {name}", transform=ax.get_xaxis_transform(), va="top", size=9, color=shade)
    return ax


def plot_modes(
    modes: np.ndarray,
    fs: float,
    axes: Sequence[Axes] | None = None,
    *,
    source: str = "",
    highlight: Sequence[int] | None = None,
) -> Sequence[Axes]:
    """Modes (K, n) stacked on the first of two axes, each scaled to its own peak, and their spectra on the second.

    Modes that are not in `highlight` are grey. Two axes redraw several times faster than one per mode.
    """
    if axes is None:
        axes = panels(1, 2, source=source, size=(10, max(3, 1.2 + 0.4 * len(modes))))[1]
    for k, mode in enumerate(modes):
        shade = PALETTE[k % len(PALETTE)] if highlight is None or k in highlight else "0.75"
        plot_waveform(k + 1 - 0.48 * mode / (np.abs(mode).max() or 1), fs, axes[0], color=shade)
        plot_spectrum(mode, fs, axes[1], color=shade)
    axes[0].set(yticks=np.arange(len(modes)) + 1, ylim=(len(modes) + 0.6, 0.4), ylabel="Mode (each to its own scale)")
    return axes


def plot_image(image: np.ndarray, ax: Axes | None = None, *, title: str = "", **options: Any) -> Axes:
    """A (h, w) array, or a (3, h, w) colour image with values in [0, 1]. Other keywords go to `Axes.imshow`."""
    ax = _axes(ax, (3, 3))
    ax.imshow(np.moveaxis(image, 0, -1).clip(0, 1) if image.ndim == 3 else image, **options)
    ax.set_title(title, parse_math=False)
    ax.set_axis_off()
    return ax


def plot_confusion(counts: Any, classes: Sequence[str], ax: Axes | None = None, *, title: str = "") -> Axes:
    """A confusion matrix of counts (true classes in rows), shaded by each row's share."""
    ax = _axes(ax, (5.5, 5))
    counts = np.asarray(counts)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    ax.imshow(shares, cmap=SCALE, vmin=0, vmax=1)
    for row, column in np.argwhere(counts):
        shade = "black" if shares[row, column] > 0.55 else "white"
        ax.text(column, row, f"{counts[row, column]:.0f}", ha="center", va="center", size=9, color=shade)
    ax.set_xticks(range(len(classes)), classes, rotation=45, ha="right", size=9, parse_math=False)
    ax.set_yticks(range(len(classes)), classes, size=9, parse_math=False)
    ax.set(xlabel="Predicted class", ylabel="True class", title=title)
    return ax


def draw_confusion(counts: Mapping[str, Any], classes: Sequence[str], *, source: str, percent: bool = False) -> Figure:
    """A figure of one or two confusion matrices, each titled with its name and its accuracy.

    Args:
        counts: For each name, a matrix (classes, classes) with the true classes in rows. A list of such matrices,
            one for each seed, is added up.
        classes: The names of the rows and columns.
        source: What data the figure shows.
        percent: Whether to print percentages of each true class in place of counts.
    """
    side = min(2.6 + 0.3 * len(classes), 5.4)
    size = (min((side + 0.6) * len(counts), 10), side)
    figure, axes = panels(1, len(counts), source=source, size=size, squeeze=False)
    for ax, (name, matrices) in zip(axes[0], counts.items(), strict=True):
        total = np.reshape(matrices, (-1, len(classes), len(classes))).sum(axis=0)
        title = f"{name}: {np.trace(total) / total.sum():.1%} right"
        if percent:
            total = np.rint(100 * total / np.maximum(total.sum(axis=1, keepdims=True), 1))
            title += "\n(percent of each true class)"
        plot_confusion(total, classes, ax, title=title).label_outer()
    return figure


def plot_learning(history: Mapping[str, Sequence[float]], axes: Sequence[Axes] | None = None) -> Sequence[Axes]:
    """Every curve of `history` with "loss" in its name on the first of two axes, and with "accuracy" on the second."""
    if axes is None:
        axes = panels(1, 2)[1]
    for ax, kind, label in zip(axes, ("loss", "accuracy"), ("Cross-entropy", "Accuracy"), strict=True):
        for name, values in history.items():
            if kind in name and len(values):
                ax.plot(np.arange(len(values)) + 1, values, label=name.replace("_", " "))
        ax.set(xlabel="Epoch", ylabel=label)
        ax.locator_params(axis="x", integer=True)
        ax.legend()
    return axes


def plot_embedding(features: np.ndarray, labels: np.ndarray, ax: Axes | None = None, *, seed: int = 0) -> Axes:
    """A t-SNE map of `features` (count, d), coloured by class."""
    from sklearn.manifold import TSNE

    ax = _axes(ax, (7, 4.5))
    points = TSNE(perplexity=min(30, (len(features) - 1) / 3), max_iter=400, random_state=seed).fit_transform(features)
    for i, label in enumerate(dict.fromkeys(labels)):
        across, up = points[labels == label].T
        ax.scatter(across, up, s=16, color=colour(label), marker="os^"[i % 3], label=label)
    ax.set(xlabel="t-SNE 1", ylabel="t-SNE 2", xticks=[], yticks=[], xmargin=0.05)
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return ax


def plot_flow(stages: Mapping[str, str], ax: Axes | None = None) -> Axes:
    """A pipeline from left to right: each key in a box, with its value (a shape, a setting) beneath."""
    ax = _axes(ax, (10, 1.6))
    box = {"boxstyle": "round,pad=0.45", "facecolor": "#E3F0F8", "edgecolor": PALETTE[0]}
    boxes = [ax.text(i, 0.62, name, ha="center", va="center", size=9, bbox=box) for i, name in enumerate(stages)]
    for i, detail in enumerate(stages.values()):
        ax.text(i, 0.28, detail, ha="center", va="top", size=9, color="0.3")
        if i:
            ends = {"patchA": boxes[i - 1].get_bbox_patch(), "patchB": boxes[i].get_bbox_patch()}
            ax.annotate("", (i, 0.62), (i - 1, 0.62), arrowprops={"arrowstyle": "->", **ends}, zorder=4)
    ax.set(xlim=(-0.55, len(stages) - 0.45), ylim=(0, 1))
    ax.set_axis_off()
    return ax
