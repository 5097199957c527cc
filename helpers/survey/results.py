"""What a survey gives: a visit for each recording, and a state for each machine."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Self

import pandas as pd

from helpers.io import Stop
from helpers.result import Result
from helpers.survey.case import Outcome
from helpers.survey.finding import Finding

NOT_READ, NOT_JUDGED = "not read", "not judged"

URGENCY = ("ok", NOT_JUDGED, NOT_READ, "check sensor", "watch", "alarm", "danger")
"""The words by which machines are ranked: the statuses, and two for a recording that could not be given one."""

NEEDS_ATTENTION = ("check sensor", "watch", "alarm", "danger")

_CHECKS_THAT_NAME_A_CAUSE = ("bearings", "impacts", "patterns", "model")

_NEXT_STEPS = {
    "ok": "Measure again on the next round.",
    NOT_JUDGED: "Record it longer, or give the unit, a bearing with its speed, a baseline or a model.",
    NOT_READ: "Mend the file or its row, and run the survey again.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Visit(Result):
    """One `stop` of a route with its `finding`. `error` says why it could not be read, or why the model refused it."""

    stop: Stop
    finding: Finding
    error: str = ""

    @classmethod
    def failed(cls, stop: Stop, error: str) -> Self:
        return cls(stop, Finding(stop.name), error)

    @property
    def word(self) -> str:
        """The finding's status, or why there is none: one of `URGENCY`."""
        if not self.finding.outcomes:
            return NOT_READ
        return self.finding.status if self.finding.judged else NOT_JUDGED

    @property
    def is_trusted(self) -> bool:
        """Whether any check could judge the machine itself."""
        return any(outcome.status not in (None, "check sensor") for outcome in self.finding.outcomes.values())

    @property
    def urgency(self) -> tuple[float, ...]:
        """A key that grows with the need for attention: the status, the number of complaints, the velocity."""
        complaints = sum(outcome.status in NEEDS_ATTENTION for outcome in self.finding.outcomes.values())
        is_danger = self.word == "danger"  # Among machines in zone D, the velocity alone decides.
        return URGENCY.index(self.word), 0 if is_danger else complaints, self.finding.velocity_mm_s or 0.0

    @property
    def reasons(self) -> tuple[str, ...]:
        return (self.error,) if self.word == NOT_READ else self.finding.reasons

    @property
    def summary(self) -> str:
        """What a list of many machines has room for: the worst reason, and the first that names a cause."""
        if not self.finding.judged:
            return self.reasons[0]
        outcomes = [self.finding.outcomes.get(name, Outcome()) for name in _CHECKS_THAT_NAME_A_CAUSE]
        causes = [outcome for outcome in outcomes if outcome.status in NEEDS_ATTENTION]
        chosen = dict.fromkeys([self.finding.judgements[0], *causes[:1]])
        return " ".join(outcome.brief or outcome.reason for outcome in chosen)

    @property
    def caveats(self) -> tuple[str, ...]:
        """What even a short answer must add to the `summary`: the model's answer, and the warnings."""
        answer = self.finding.outcomes.get("model", Outcome()).reason
        return tuple(text for text in (answer, *self.finding.warnings) if text not in self.summary)

    @property
    def advice(self) -> tuple[str, ...]:
        return self.finding.advice or (_NEXT_STEPS.get(self.word, "Inspect the machine."),)

    def with_notes(self, notes: Sequence[str]) -> Self:
        return replace(self, finding=replace(self.finding, notes=(*self.finding.notes, *notes)))

    def without_evidence(self) -> Self:
        return replace(self, finding=self.finding.without_evidence())


@dataclass(frozen=True, eq=False, repr=False)
class MachineState(Result):
    """One machine: the `current` visits that give it its status, worst first, and the whole `history` of its points."""

    name: str
    current: tuple[Visit, ...]
    history: tuple[Visit, ...]

    @classmethod
    def of(cls, current: Sequence[Visit], history: Sequence[Visit]) -> Self:
        worst_first = sorted(current, key=lambda visit: visit.urgency, reverse=True)
        in_time = sorted(history, key=lambda visit: visit.stop.taken_at or datetime.min)
        return cls(_machine_name(current[0].stop), tuple(worst_first), tuple(in_time))

    @property
    def word(self) -> str:
        """The status of its worst point."""
        return self.current[0].word


@dataclass(frozen=True, eq=False, repr=False)
class Survey(Result):
    """The `machines`, worst first, the `visits` in the route's order, and `notes` on the route as a whole."""

    machines: tuple[MachineState, ...]
    visits: tuple[Visit, ...]
    notes: tuple[str, ...] = ()

    @property
    def headline(self) -> str:
        """How many machines need attention, and of how many nothing can be said."""
        counts = self.counts
        needy = sum(counts[word] for word in NEEDS_ATTENTION)
        unjudged = counts[NOT_READ] + counts[NOT_JUDGED]
        machines = "1 machine" if counts.total() == 1 else f"{counts.total():,} machines"
        if unjudged == counts.total():
            return f"{machines} could not be judged."
        verb = "needs" if 1 in (needy, counts.total()) else "need"
        headline = f"{needy:,} of {machines} {verb} attention."
        return f"{headline} {unjudged:,} could not be judged." if unjudged else headline

    @property
    def counts(self) -> Counter[str]:
        """How many machines have each word of `URGENCY`, worst first."""
        return Counter(machine.word for machine in self.machines)

    @property
    def table(self) -> pd.DataFrame:
        """One row for each recording. docs/report.md describes the columns."""
        return pd.DataFrame([_row(visit, self.notes) for visit in self.visits])


def _machine_name(stop: Stop) -> str:
    return stop.machine or stop.point or stop.name


def _rounded(value: float | None, digits: int = 3) -> float | None:
    return None if value is None else float(f"{value:.{digits}g}")


def _label(finding: Finding) -> str | None:
    """The model's class, or "unknown" where it abstains. If a class has that very name, an abstention says more."""
    verdict = finding.verdict
    if verdict is None:
        return None
    if verdict.label is not None:
        return str(verdict.label)
    is_taken = any(str(label).lower() == "unknown" for label in verdict.probabilities)
    return "(no answer)" if is_taken else "unknown"


def _row(visit: Visit, route_notes: Sequence[str]) -> dict[str, Any]:
    stop, finding, verdict = visit.stop, visit.finding, visit.finding.verdict
    models_remarks = [verdict.reason] if verdict and verdict.reason else []
    return {
        "file": stop.name,
        "label": _label(finding),
        "confidence": None if verdict is None else round(verdict.confidence, 4),
        "nearest": None if verdict is None else str(verdict.nearest),
        "bearing_evidence": finding.bearing_evidence,
        "velocity_mm_s": _rounded(finding.velocity_mm_s),
        "notes": " ".join([*finding.warnings, *models_remarks]),
        "error": visit.error,
        "machine": _machine_name(stop),
        "status": None if visit.word == NOT_READ else finding.status,
        "zone": finding.zone,
        "reasons": " ".join(visit.reasons),
        "advice": " ".join(visit.advice),
        "point": stop.point,
        "taken_at": None if stop.taken_at is None else stop.taken_at.isoformat(" ", "seconds"),
        "channel": finding.channel,
        "rpm": _rounded(finding.shaft_hz and 60 * finding.shaft_hz, 4),
        "peak_mm_s": _rounded(finding.peak_mm_s),
        "crest_factor": _rounded(finding.crest_factor),
        "change_db": _rounded(finding.change_db),
        "survey_notes": " ".join(route_notes),
    }
