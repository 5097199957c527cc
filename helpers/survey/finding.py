"""Running every check on one recording, and settling its status."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

from helpers.condition import Baseline, Evidence
from helpers.errors import InputError
from helpers.result import Result
from helpers.signals.machine import Machine
from helpers.signals.recording import Recording
from helpers.survey.case import STATUSES, Case, Outcome
from helpers.survey.checks import CHECKS, Check

if TYPE_CHECKING:
    from helpers.models import Diagnoser, Verdict

NOT_JUDGED = "Not judged, because no check could be made."


@dataclass(frozen=True, eq=False, repr=False)
class Finding(Result):
    """All that can be said about one recording. A figure that could not be measured is None.

    Attributes:
        file: The recording's name.
        outcomes: What each check found, by the check's name.
        notes: What was guessed or assumed while the file was read.
        velocity_mm_s: The RMS velocity of the roughest channel.
        zone: Its zone, "A" to "D".
        channel: That channel's name.
        peak_mm_s: Its peak velocity.
        crest_factor: The peak over the RMS.
        shaft_hz: The shaft's speed, as measured where that was possible.
        bearing_evidence: The damaged parts, or "no clear evidence", which does not mean healthy.
        change_db: The largest rise above a baseline of the same speed.
        verdict: The model's answer.
    """

    file: str
    outcomes: Mapping[str, Outcome] = field(default_factory=dict, repr=False)
    notes: tuple[str, ...] = field(default=(), repr=False)
    velocity_mm_s: float | None = None
    zone: str | None = None
    channel: str | None = None
    peak_mm_s: float | None = None
    crest_factor: float | None = None
    shaft_hz: float | None = None
    bearing_evidence: str | None = None
    change_db: float | None = None
    verdict: "Verdict | None" = None

    @property
    def judgements(self) -> list[Outcome]:
        """The outcomes that have a status, worst first."""
        judgements = [outcome for outcome in self.outcomes.values() if outcome.status]
        return sorted(judgements, key=lambda outcome: -STATUSES.index(str(outcome.status)))

    @property
    def judged(self) -> bool:
        """Whether any check could give a status. If none could, "ok" only means that nothing was found."""
        return bool(self.judgements)

    @property
    def status(self) -> str:
        """The worst status of any check: "ok", "check sensor", "watch", "alarm" or "danger"."""
        return str(self.judgements[0].status) if self.judged else "ok"

    @property
    def reasons(self) -> tuple[str, ...]:
        """Why, worst first: every complaint, or else what was found to be in order. A doubt about the speed is last."""
        complaints = [outcome for outcome in self.judgements if outcome.status != "ok"]
        reasons = [outcome.reason for outcome in complaints or self.judgements]
        if not reasons:
            reasons = [f"{NOT_JUDGED} {self.outcomes.get('velocity', Outcome()).refusal}".strip()]
        doubts = self.outcomes.get("speed", Outcome()).warnings
        return (*reasons, *(doubt for doubt in doubts if doubt not in " ".join(reasons)))

    @property
    def advice(self) -> tuple[str, ...]:
        """What to do next, most urgent first."""
        return tuple(dict.fromkeys(outcome.advice for outcome in self.judgements if outcome.advice))

    @property
    def warnings(self) -> tuple[str, ...]:
        """Everything that limits the finding: guesses, doubts, checks that could not be made, and disagreements."""
        warnings = list(self.notes)
        for name, outcome in self.outcomes.items():
            if outcome.status == "check sensor":
                warnings.append(outcome.reason)
            warnings += outcome.warnings
            if outcome.refusal:
                warnings.append(f"The {name} check was not made. {outcome.refusal}")
        warnings += self._disagreement()
        # The baseline repeats the sensor's sentences one by one.
        unique = list(dict.fromkeys(warnings))
        return tuple(warning for warning in unique if sum(warning in other for other in unique) == 1)

    def _disagreement(self) -> list[str]:
        """An explanation, if the model and the physical checks say different things."""
        model = self.outcomes.get("model", Outcome())
        others = {name: o.status for name, o in self.outcomes.items() if o is not model and o.status}
        complaining = [name for name, status in others.items() if status in ("watch", "alarm", "danger")]
        if model.status == "ok" and complaining:
            return [
                f"The model finds the machine healthy, unlike the {' and the '.join(complaining)} check. A model knows "
                "only the faults that it was shown, and takes its training machine for healthy. Trust the measurement."
            ]
        if model.status == "alarm" and others and not complaining:
            return [
                "Only the model sees this fault. It may know a sign that the other checks do not look for, or be "
                "misled by a change of duty or of the sensor's place. Confirm it before you repair anything."
            ]
        return []

    def with_outcome(self, name: str, outcome: Outcome) -> Self:
        """The same finding with one more check, such as the trend that only a route can give."""
        return replace(self, outcomes={**self.outcomes, name: outcome})

    def without_evidence(self) -> Self:
        """The same words and figures without the arrays behind them, which a long route has no room for."""
        return replace(self, outcomes={name: replace(o, evidence=None) for name, o in self.outcomes.items()})

    def _rows(self) -> list[tuple[str, str]]:
        measured = [(name, text) for name, text in super()._rows() if text not in ("None", "")]
        return [("status", self.status), *measured, ("reasons", " ".join(self.reasons))]


def examine(
    recording: Recording,
    machine: Machine | None = None,
    baseline: Baseline | None = None,
    model: "Diagnoser | None" = None,
    *,
    checks: Mapping[str, Check] = CHECKS,
) -> Finding:
    """Say whether a machine needs attention, and why, from one recording. No labelled fault is needed.

    Args:
        recording: The vibration as it was recorded, in any number of channels. The velocity needs its unit.
        machine: The nameplate. Each fact on it allows more checks.
        baseline: What the same measuring point was like while the machine was healthy.
        model: A trained `Diagnoser`, whose answer is added to the checks.
        checks: The checks to run, by name.

    Example:
        >>> import numpy as np
        >>> t = np.arange(20_000) / 10_000
        >>> shaking = 0.2 * np.sin(2 * np.pi * 24.6 * t) + np.random.default_rng(0).normal(0, 0.01, len(t))
        >>> found = examine(Recording(shaking, fs=10_000, unit="g"), Machine(rpm=1500))
        >>> found.status, found.zone, round(found.velocity_mm_s), round(found.shaft_hz, 1)
        ('danger', 'D', 9, 24.6)
    """
    if not isinstance(recording, Recording):
        raise InputError("examine takes a Recording. Use hp.read(path), or hp.Recording(samples, fs).")
    if not isinstance(machine, Machine | None):
        raise InputError("machine must be a nameplate, such as hp.Machine(rpm=1480, bearing='6205').")
    if not isinstance(baseline, Baseline | None):
        raise InputError("baseline must be a Baseline. Use hp.Baseline().fit(recordings), or hp.Baseline.load(path).")
    notes = list(recording.notes)
    if model is not None:
        require_trained(model)
        if model.unit_ and not recording.unit:
            notes.append(f"It states no unit, and was taken to be in {model.unit_} like the training data.")
        machine = _with_the_models_facts(machine or Machine(), model, recording)
        recording = replace(model.described(recording), shaft_hz=recording.shaft_hz)

    case = Case(recording, machine or Machine(), baseline, model)
    outcomes = {}
    for name, check in checks.items():
        try:
            outcome = check(case)
        except InputError as error:
            is_the_sensors_fault = case.health.usable is None  # The sensor's check has said so once.
            outcome = None if is_the_sensors_fault and name != "model" else Outcome(refusal=str(error))
        if outcome is not None:
            outcomes[name] = outcome
    return Finding(recording.name, outcomes, tuple(notes), **_figures(outcomes))


def require_trained(model: object) -> None:
    """Refuse anything but a trained `Diagnoser`."""
    from helpers.models import Diagnoser  # A survey without a model never loads the models.

    if not (isinstance(model, Diagnoser) and model.__sklearn_is_fitted__()):
        raise InputError("model is no trained Diagnoser. Fit one, use Diagnoser.load(path), or pass None.")


def _with_the_models_facts(machine: Machine, model: "Diagnoser", recording: Recording) -> Machine:
    """Fill in the bearing and the speed that the model was trained with, where the nameplate lacks them."""
    speed = machine.shaft_hz or model.described(recording).shaft_hz
    return replace(machine, shaft_hz=speed, bearing=machine.bearing or model.bearing_)


def _figures(outcomes: Mapping[str, Outcome]) -> dict[str, Any]:
    """The fields of a `Finding` that stand in the report's table, taken from the checks' evidence."""
    evidence = {name: outcome.evidence for name, outcome in outcomes.items() if outcome.evidence is not None}
    figures: dict[str, Any] = {}
    if severity := evidence.get("velocity"):
        names = ("velocity_mm_s", "zone", "channel", "peak_mm_s", "crest_factor")
        figures |= {name: getattr(severity, name) for name in names}
    if speed := evidence.get("speed"):
        figures["shaft_hz"] = speed.hz
    if bearings := evidence.get("bearings"):
        figures["bearing_evidence"] = _named_parts(bearings)
    if (change := evidence.get("baseline")) and change.same_speed:
        figures["change_db"] = change.score_db
    if answer := evidence.get("model"):
        figures["verdict"] = answer.verdict
    return figures


def _named_parts(evidence: Evidence) -> str:
    parts = " and ".join(part for part in (evidence.fault, evidence.second) if part) or "no clear evidence"
    return f"{parts} (faint {evidence.faint} pattern)" if evidence.faint else parts
