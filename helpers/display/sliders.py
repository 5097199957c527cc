"""Sliders that redraw a figure, and leave a still picture for readers who have no kernel."""

import os
import time
from base64 import b64encode
from collections.abc import Callable, Iterable
from typing import Any

import ipywidgets
from IPython.display import display
from matplotlib.figure import Figure

from helpers.display.plots import to_png
from helpers.errors import InputError


def explore(draw: Callable[..., Figure], **controls: tuple[Iterable[Any], Any]) -> None:
    """Show the figure that ``draw(**values)`` returns, under one slider per ``name=(options, default)``.

    `draw` is first called directly, so that an error stops the notebook instead of vanishing in a widget. With
    ``HELPERS_CHECK_SLIDERS=1``, as in the tests, it is also called at both ends of each slider.
    """
    sliders = {name: _slider(name, list(options), default) for name, (options, default) in controls.items()}

    def render(*, compact: bool = False, **moved: Any) -> bytes:
        return to_png(draw(**{name: slider.value for name, slider in sliders.items()} | moved), compact=compact)

    still = render(compact=True)
    seconds = []
    if os.environ.get("HELPERS_CHECK_SLIDERS") == "1":
        for name, slider in sliders.items():
            for _, end in (slider.options[0], slider.options[-1]):
                if end != slider.value:
                    start = time.process_time()
                    render(**{name: end})
                    seconds.append(time.process_time() - start)

    picture = ipywidgets.Image(value=still, format="png", layout={"max_width": "100%", "align_self": "flex-start"})
    problem = ipywidgets.Label()

    def redraw(_: object) -> None:
        try:
            picture.value, problem.value = render(), ""
        except Exception as error:  # A widget would swallow it and keep showing the old figure as if it were new.
            problem.value = f"The figure below is not for these values. {type(error).__name__}: {error}"

    for slider in sliders.values():
        slider.observe(redraw, "value")
    row = ipywidgets.HBox(list(sliders.values()), layout={"flex_flow": "row wrap"})
    bundle = ipywidgets.VBox([row, problem, picture])._repr_mimebundle_()
    bundle |= {"image/png": b64encode(still).decode(), "text/plain": f"<Figure with sliders: {', '.join(sliders)}>"}
    display(bundle, raw=True, metadata={"redraw_seconds": seconds} if seconds else {})


def _slider(name: str, options: list[Any], default: Any) -> ipywidgets.SelectionSlider:
    if default not in options:
        raise InputError(f"The default {default!r} of slider {name} is not among its options {options}.")
    return ipywidgets.SelectionSlider(
        options=[(f"{option:.4g}" if isinstance(option, float) else str(option), option) for option in options],
        index=options.index(default),
        description=name.replace("_", " "),
        continuous_update=False,
        style={"description_width": "initial"},
        layout={"width": "380px"},
    )
