"""What every notebook does besides its subject: check its parameters, name its data, record its key numbers."""

import ast
import difflib
import os
from pathlib import Path
from typing import TypeVar

import matplotlib as mpl
from IPython import get_ipython
from IPython.display import Markdown, display
from matplotlib.figure import Figure

from helpers.atomic import replacing
from helpers.display.plots import to_png
from helpers.display.style import STYLE
from helpers.errors import InputError
from helpers.signals.dataset import Dataset

PROFILES = ("quick", "standard", "paper")
T = TypeVar("T")

_profile = "standard"


def begin(profile: str = "standard") -> None:
    """Set the profile and the look of figures, and refuse a papermill parameter that the notebook does not have."""
    global _profile
    if profile not in PROFILES:
        raise InputError(f"profile must be one of {PROFILES}, not {profile!r}.")
    _profile = profile
    if shell := get_ipython():
        _refuse_unknown_parameters(shell.user_ns["In"])
        shell.run_line_magic("matplotlib", "inline")
        shell.display_formatter.formatters["image/png"].for_type(Figure, to_png)
    mpl.rcParams.update(STYLE)


def _refuse_unknown_parameters(cells: list[str]) -> None:
    """Papermill only warns about these. It runs them as the second cell, right after the notebook's own."""
    if len(cells) > 2 and cells[2].startswith("# Parameters\n"):
        known, given = (_assigned(cell) for cell in cells[1:3])
        for name in given:
            if name not in known:
                hint = "".join(f" Did you mean {near}?" for near in difflib.get_close_matches(name, known, 1))
                raise InputError(f"There is no parameter {name}.{hint} This notebook takes {', '.join(known)}.")


def _assigned(code: str) -> list[str]:
    return [n.id for n in ast.walk(ast.parse(code)) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]


def sized(*, quick: T, standard: T, paper: T | None = None) -> T:
    """The value for the notebook's profile. `paper` defaults to `standard`."""
    return {"quick": quick, "standard": standard, "paper": standard if paper is None else paper}[_profile]


def say(text: str) -> None:
    """Show Markdown, so that the numbers in a sentence come from the run."""
    display(Markdown(text))


def announce(data: Dataset) -> None:
    """Say whether `data` is real or simulated, who made it, and what it cannot show."""
    lines = [f"**Data: {data.source}**, {len(data)} recordings at {data.fs:,.0f} Hz.", data.citation]
    lines += [data.licence and f"Licence: {data.licence.rstrip('.')}.", data.caveat and f"*Weak point:* {data.caveat}"]
    text = "> " + " ".join(line if line.endswith(".") else f"{line}." for line in lines if line)
    display(Markdown(text), metadata={} if data.simulated else {"real_data": data.name})


def keep(**numbers: float) -> None:
    """Record key numbers, which the tests compare with stored values."""
    plain = {name: float(value) for name, value in numbers.items()}
    text = ", ".join(f"{name} = {value:.4g}" for name, value in plain.items())
    display({"text/plain": f"Key numbers: {text}"}, raw=True, metadata={"key_numbers": plain})


def save_figure(figure: Figure, name: str) -> None:
    """Save a figure that the README shows. Only ``run.py refresh`` names a folder for it; other runs save nothing."""
    if folder := os.environ.get("HELPERS_FIGURES"):
        with replacing(Path(folder) / f"{name}.png") as draft:
            figure.savefig(draft, format="png", dpi=110)
