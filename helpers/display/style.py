"""One look for every figure, and one colour for each class."""

from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager
from matplotlib.rcsetup import cycler

PALETTE = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555", "#332288", "#999933", "#882255"]
"""Okabe and Ito's colour-blind-safe set, then three of Paul Tol's."""

SCALE = "cividis"
"""The default colour scale, on which brighter always means a larger number."""

SIGNED_SCALE = "RdBu_r"
"""The colour scale for values of either sign. Red is positive."""

# Fonts with Chinese, Japanese and Korean letters, as Linux, Windows and macOS ship them.
CJK_FONTS = [
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "WenQuanYi Zen Hei", "Droid Sans Fallback"),
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic"),
    *("Arial Unicode MS", "Hiragino Sans GB", "Apple SD Gothic Neo"),
]
_installed = set(font_manager.get_font_names())

STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "axes.xmargin": 0.01,
    "figure.constrained_layout.use": True,
    "figure.dpi": 140,
    "figure.figsize": (10, 3),
    # Matplotlib takes each letter from the first font that has it.
    "font.family": ["DejaVu Sans", *(font for font in CJK_FONTS if font in _installed)],
    "font.size": 11,
    "image.cmap": SCALE,
    "legend.fontsize": 10,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "xtick.labelsize": 10,
    "ytick.labelsize": 10,
}

# The classes and methods that take each colour of the palette. Names that meet in one figure stand in different rows.
_NAMES_BY_HUE = [
    ["inner", "misalignment", "loose foot", "imf-sdp", "hho"],
    ["outer", "rub", "impeller", "bearing", "fusion", "ocssa"],
    ["healthy", "normal", "spectrum", "spectrum-lda", "ssa"],
    ["ball", "unbalance", "vmd-sdp", "woa", "vmd + forest"],
    ["combined", "coupled", "stator short", "sdp", "aco"],
    ["cage", "cavitation", "gasf", "ssa-osprey", "order trees", "order-trees"],
    ["unknown", "random", "level"],
    ["gadf", "ssa-cauchy", "spectrum + lda + copies"],
    ["sa", "wdcnn"],
    ["vmd-cnn-lstm"],
]
_HUES = {name: hue for hue, names in zip(PALETTE, _NAMES_BY_HUE, strict=True) for name in names}

# A label's last word may give its severity. A mild fault is mixed with white, and a severe one with black.
_MILD, _SEVERE = {"0.007", "mild", "slight", "1"}, {"0.021", "severe", "3"}
_WHITE_SHARE, _BLACK_SHARE = 0.45, 0.4

_other_names: dict[str, str] = {}


def _known_starts(text: str) -> list[str]:
    return [key for key in _HUES if f"{text} ".startswith(f"{key} ")]


def has_own_colour(name: object) -> bool:
    """Whether the project knows this class or method, so that its colour is fixed."""
    return bool(_known_starts(str(name).lower()))


def colour(name: object) -> str:
    """The colour of a class or method, which is the same in every figure.

    Args:
        name: A label such as "inner 0.021". The longest known name that starts it gives the hue. Names that the
            project does not know take the palette in turn.

    Example:
        >>> colour("outer race")
        '#d55e00'
    """
    text = str(name).lower()
    known = _known_starts(text)
    if not known:
        return _other_names.setdefault(text, PALETTE[len(_other_names) % len(PALETTE)])
    rgb = np.array(mpl.colors.to_rgb(_HUES[max(known, key=len)]))
    severity = text.split()[-1]
    if severity in _MILD:
        rgb += _WHITE_SHARE * (1 - rgb)
    elif severity in _SEVERE:
        rgb -= _BLACK_SHARE * rgb
    return mpl.colors.to_hex(tuple(rgb))
