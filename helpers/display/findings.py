"""Everything that can be said about one recording, and the pictures behind it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from matplotlib.figure import Figure

from helpers.condition.evidence import Evidence, inspect_bearing
from helpers.condition.severity import velocity_rms
from helpers.decompose.scores import top_modes
from helpers.decompose.vmd import vmd
from helpers.display.evidence import plot_evidence
from helpers.display.images import tinted
from helpers.display.plots import mark_lines, plot_image, plot_modes, plot_spectrum, plot_waveform
from helpers.errors import InputError
from helpers.images.sdp import fused_sdp
from helpers.io.quality import flags
from helpers.models.diagnoser import Diagnoser
from helpers.models.verdict import Verdict
from helpers.models.windows import default_window
from helpers.result import Result
from helpers.signals.bearing import Bearing
from helpers.signals.recording import Recording

T = TypeVar("T")

# How modes and snowflakes are drawn where the model has tuned no setting of its own.
DRAWING: dict[str, Any] = {"n_modes": 5, "alpha": 2000.0, "tau": 0.0, "lag": 5, "gain": 30.0}
LONGEST_SPECTRUM = 2**18


@dataclass(frozen=True, eq=False, repr=False)
class Finding(Result):
    """One row of a report. With an `error` there is nothing else; otherwise whatever the input allowed."""

    file: str
    verdict: Verdict | None = None
    evidence: Evidence | None = None
    velocity: float | None = None
    notes: tuple[str, ...] = ()
    error: str = ""

    @property
    def row(self) -> dict[str, Any]:
        verdict, evidence = self.verdict, self.evidence
        faults = evidence and (" and ".join(filter(None, (evidence.fault, evidence.second))) or "no clear evidence")
        if evidence and evidence.faint:
            faults = f"{faults} (faint {evidence.faint} pattern)"
        return {
            "file": self.file,
            "label": verdict and ("unknown" if verdict.label is None else str(verdict.label)),
            "confidence": verdict and round(verdict.confidence, 4),
            "nearest": verdict and str(verdict.nearest),
            "bearing_evidence": faults,
            "velocity_mm_s": self.velocity and float(f"{self.velocity:.3g}"),
            "notes": " ".join(self.notes),
            "error": self.error,
        }


def examine(recording: Recording, model: Diagnoser | None, bearing: Bearing | None) -> Finding:
    """Diagnose a recording if there is a model, and add the checks that need none. A refusal by the model is raised."""
    recording = recording if model is None else model.intake_.pick(recording)
    notes = [f"The recording is {flag}." for flag in flags(recording)]
    if model is not None and (wanted := model.intake_.channels) and recording.sensors != wanted:
        notes.append(f"Its channels {list(recording.channels)} were taken for the model's {list(wanted)}.")
    verdict = None if model is None else model.diagnose(recording)
    if verdict and verdict.reason:
        notes.append(verdict.reason)
    if model is not None and model.unit_ and not recording.unit:
        notes.append(f"It states no unit, and was taken to be in {model.unit_} like the training data.")

    def optional(what: str, measure: Callable[[], T]) -> T | None:
        try:
            return measure()
        except InputError as error:
            notes.append(f"No {what}: {error}")
            return None

    evidence = None
    if bearing and (speed := recording.shaft_hz):
        evidence = optional("bearing evidence", lambda: inspect_bearing(recording.x, recording.fs, speed, bearing))
    elif bearing:
        notes.append("No bearing evidence: it needs shaft_hz.")
    velocity = optional("velocity", lambda: velocity_rms(recording)) if recording.unit else None
    return Finding(recording.name, verdict, evidence, velocity, tuple(notes))


def plot_finding(
    recording: Recording, finding: Finding, model: Diagnoser | None, *, vanes: int | None = None, at: float = 0.5
) -> Figure:
    """The waveform, modes and snowflake of the window at share `at` of a recording, its spectrum and its evidence."""
    several = len(recording.channels) > 1
    recording = recording if model is None else model.intake_.pick(recording)
    evidence = finding.evidence
    speed = evidence.shaft_hz if evidence else recording.shaft_hz
    figure = Figure((10, 7.2 if evidence else 5.4))
    rows: list[Any] = [["wave"] * 2 + ["spectrum"] * 3, ["modes"] * 2 + ["bands"] * 2 + ["snowflake"]]
    rows += [["evidence"] * 5] if evidence else []
    # Fixed margins draw three times faster than a layout engine, which counts in a batch.
    height = figure.get_figheight()
    margins = {"left": 0.075, "right": 0.985, "top": 1 - 0.3 / height, "bottom": 0.65 / height}
    figure.set_layout_engine("none")
    axes = figure.subplot_mosaic(rows, gridspec_kw=margins | {"hspace": 0.52, "wspace": 0.55})

    seconds = model.window_ / model.fs_ if model is not None else default_window(recording.fs, speed) / recording.fs
    start = round(at * max(recording.n - seconds * recording.fs, 0))
    piece = recording.cut(start, start + round(seconds * recording.fs))
    piece = piece if model is None else model.intake_.conform(piece)
    plot_waveform(piece.x, piece.fs, axes["wave"], unit=piece.unit)
    what = f"Channel {piece.channels[0]}" if several else "Waveform"
    axes["wave"].set_title(f"{what} from {start / recording.fs:,.2f} s", parse_math=False)

    lines = {"1×": speed, "2×": 2 * speed} | ({"vane pass": vanes * speed} if vanes else {}) if speed else {}
    top = max(12, 2.4 * (vanes or 0)) * speed if speed else np.inf
    whole = recording.cut(min(start, max(recording.n - LONGEST_SPECTRUM, 0))).x[:LONGEST_SPECTRUM]
    mark_lines(plot_spectrum(whole, recording.fs, axes["spectrum"], unit=recording.unit, top=top), lines)
    axes["spectrum"].set_title("Spectrum")

    setting: dict[str, Any] = DRAWING | (model.tuned_ if model is not None else {})
    modes = vmd(piece.x, setting["n_modes"], setting["alpha"], tau=setting["tau"]).modes
    best = top_modes(modes, piece.x)
    plot_modes(modes, piece.fs, (axes["modes"], axes["bands"]), highlight=best.tolist())
    axes["modes"].set(title=f"Modes (K = {setting['n_modes']}, α = {setting['alpha']:,.0f})", ylabel="Mode")
    axes["bands"].set_title("Their spectra; the best three in colour")
    snowflake = fused_sdp(modes[best], min(setting["lag"], piece.n - 1), setting["gain"], size=128)
    plot_image(tinted(snowflake), axes["snowflake"], title="Snowflake")
    axes["snowflake"].set_position(axes["snowflake"].get_position().expanded(1.35, 1.35).translated(-0.02, 0))
    if evidence:
        plot_evidence(evidence, axes["evidence"])
    return figure
