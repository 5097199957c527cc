"""Surveying a route: every recording is examined, each point gets its trend, and each machine its status."""

import heapq
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from helpers.condition import Baseline, follow_trend
from helpers.condition.baseline import FEWEST_RECORDINGS
from helpers.cores import map_on_cores
from helpers.errors import InputError
from helpers.io import Route, SampleIndex, Stop
from helpers.signals.dataset import Dataset
from helpers.signals.machine import SPEED_ERROR
from helpers.signals.zones import ASSUMED_ZONES
from helpers.survey.case import Case, Outcome
from helpers.survey.checks import CHECKS, Check
from helpers.survey.finding import examine
from helpers.survey.results import MachineState, Survey, Visit
from helpers.survey.sources import Reading

if TYPE_CHECKING:
    from helpers.models import Diagnoser

T = TypeVar("T")
Place = tuple[str, str]

MOST_WITH_EVIDENCE = 200
"""Recordings whose evidence is kept for pictures: the worst ones. Memory then does not grow with the route."""

_TREND_ADVICE = {
    "ok": "",
    "watch": "Halve the time until the next measurement.",
    "alarm": "Plan the repair now, and measure at short intervals until then.",
}


def survey_route(
    route: Route,
    reading: Reading | None = None,
    *,
    baseline: Baseline | None = None,
    model: "Diagnoser | None" = None,
    training: Dataset | None = None,
) -> Survey:
    """Examine every stop of a route, one recording in memory at a time. A bad file stops no other.

    Args:
        route: From `read_route` or `as_route`. Stops with the same machine and point form that point's history.
        reading: How to read the files.
        baseline: The baseline for every point that has no healthy recordings of its own on the route.
        model: A trained `Diagnoser`.
        training: The model's training data. A recording that repeats any of it is flagged.
    """
    reading = (reading or Reading()).filled_from({} if model is None else model.reading_)
    stops = route.stops
    points = _grouped(range(len(stops)), lambda i: _point_of(stops, i))
    baselines, baseline_notes = _learn_baselines(stops, reading)

    # A recording is never compared with a baseline that it is a part of.
    own_baselines = [None if stop.baseline else baselines.get(_place(stop), baseline) for stop in stops]
    visit = partial(_visit, reading=reading, model=model, checks=_checks(training))
    # The training data is too large to send to other processes with every file.
    arriving = map_on_cores(
        visit, list(zip(stops, own_baselines, strict=True)), "Examining", alone=training is not None
    )
    visits = _keep_the_worst_evidence(arriving, {i for rows in points.values() for i in _latest(stops, rows)})

    current: dict[Any, list[Visit]] = {}
    for (machine, _), rows in points.items():
        for i in rows:
            visits[i] = visits[i].with_notes(baseline_notes.get(_place(stops[i]), ()))
        rows_now = _current(stops, visits, rows)
        if trend := _trend([visits[i] for i in rows]):
            last = max(rows_now, key=lambda i: (visits[i].is_trusted, *_trend_order(visits[i])))
            visits[last] = replace(visits[last], finding=visits[last].finding.with_outcome("trend", trend))
        current.setdefault(machine, []).extend(visits[i] for i in rows_now)
    history = _grouped(range(len(stops)), lambda i: _point_of(stops, i)[0])
    machines = [MachineState.of(now, [visits[i] for i in history[machine]]) for machine, now in current.items()]
    machines.sort(key=lambda machine: machine.current[0].urgency, reverse=True)
    return Survey(tuple(machines), tuple(visits), (*route.notes, *_unnamed_rows(stops)))


def _place(stop: Stop) -> Place:
    """A stop's machine and point, whatever their letter case. Stops in one place share a baseline."""
    return (stop.machine or stop.point).casefold(), stop.point.casefold()


def _point_of(stops: Sequence[Stop], row: int) -> tuple[str | int, str]:
    """A stop's machine and point. A stop that names neither is a machine of its own."""
    machine, point = _place(stops[row])
    return machine or row, point


def _unnamed_rows(stops: Sequence[Stop]) -> list[str]:
    """A note, if only some rows name their machine, as happens where a spreadsheet has merged cells."""
    unnamed = sum(not stop.machine for stop in stops)
    if not 0 < unnamed < len(stops):
        return []
    return [f"No machine is named in {unnamed:,} of {len(stops):,} rows. Fill in the name to join them to its history."]


def _grouped(rows: Iterable[int], key: Callable[[int], T]) -> dict[T, list[int]]:
    groups: dict[T, list[int]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def _checks(training: Dataset | None) -> dict[str, Check]:
    """The registered checks and, given a model's training data, one for copies of it."""
    if training is None:
        return dict(CHECKS)
    learnt = SampleIndex(training.recordings)

    def duplicates(case: Case) -> Outcome | None:
        if same := learnt.matches(case.recording):
            original = training[same[0]].name
            return Outcome(warnings=(f"It is a duplicate of training recording {original}, so it tests nothing.",))
        return None

    return CHECKS | {"duplicates": duplicates}


def _visit(
    stop: Stop, baseline: Baseline | None, reading: Reading, model: "Diagnoser | None", checks: Mapping[str, Check]
) -> Visit:
    try:
        recording = reading.open(stop)
        nameplate = replace(stop.nameplate, shaft_hz=None) if recording.shaft_hz else stop.nameplate
        finding = examine(recording, nameplate, baseline, model, checks=checks)
        return Visit(stop, finding, error=finding.outcomes.get("model", Outcome()).refusal)
    except InputError as error:
        return Visit.failed(stop, str(error).replace(str(stop.file), stop.name))
    except MemoryError:
        return Visit.failed(stop, "It does not fit in memory. Check that it is whole, or cut it into parts.")


def _learn_baselines(stops: Sequence[Stop], reading: Reading) -> tuple[dict[Place, Baseline], dict[Place, list[str]]]:
    """The baseline of each point that has healthy recordings on the route, and the notes on each."""
    healthy: dict[Place, list[Stop]] = {}
    for stop in stops:
        if stop.baseline:
            healthy.setdefault(_place(stop), []).append(stop)
    learnt = map_on_cores(
        partial(_baseline_or_refusal, reading=reading), [(own,) for own in healthy.values()], "Baselines"
    )
    baselines, notes = {}, {}
    for point, result in zip(healthy, learnt, strict=True):
        if isinstance(result, Baseline):
            baselines[point] = result
            notes[point] = [f"In the baseline: {note}" for note in result.notes]
        else:
            notes[point] = [f"This point has no baseline. {result}"]
    return baselines, notes


def _baseline_or_refusal(stops: Sequence[Stop], reading: Reading) -> Baseline | str:
    try:
        return learn_baseline(stops, reading)
    except InputError as error:
        return str(error)


def learn_baseline(stops: Sequence[Stop], reading: Reading) -> Baseline:
    """The baseline of those of a point's healthy `stops` that can be read, each at its own speed."""
    recordings, failures = [], []
    for stop in stops:
        try:
            recordings.append(Case(reading.open(stop), stop.nameplate).at_its_speed)
        except InputError as error:
            failures.append(f"Left out: {str(error).replace(str(stop.file), stop.name)}")
    if len(recordings) < FEWEST_RECORDINGS:
        raise InputError(" ".join([f"A baseline needs {FEWEST_RECORDINGS} or more healthy recordings.", *failures]))
    baseline = Baseline().fit(recordings, stops[0].nameplate)
    baseline.notes += tuple(failures)
    return baseline


def _latest(stops: Sequence[Stop], rows: Sequence[int]) -> list[int]:
    """The rows that may show a point as it is now: the latest ones, and all that have no date.

    An undated healthy recording is taken to be older than the rest.
    """
    newest = max((time for i in rows if (time := stops[i].taken_at)), default=None)
    latest = [i for i in rows if stops[i].taken_at == newest or stops[i].taken_at is None]
    return [i for i in latest if stops[i].taken_at or not stops[i].baseline] or latest


def _current(stops: Sequence[Stop], visits: Sequence[Visit], rows: Sequence[int]) -> list[int]:
    """The rows that give a point its status. A failed measurement never hides what the last good one showed."""
    latest = _latest(stops, rows)
    if any(visits[i].is_trusted for i in latest):
        return latest
    return sorted({*latest, *_latest(stops, [i for i in rows if visits[i].is_trusted])})


def _keep_the_worst_evidence(arriving: Iterable[Visit], candidates: set[int]) -> list[Visit]:
    """All the visits, but with evidence only for the most urgent of the rows in `candidates`."""
    visits: list[Visit] = []
    with_evidence: list[tuple[tuple[float, ...], int]] = []  # A heap, with the least urgent first.
    for row, visit in enumerate(arriving):
        visits.append(visit if row in candidates else visit.without_evidence())
        if row in candidates:
            heapq.heappush(with_evidence, (visit.urgency, row))
        if len(with_evidence) > MOST_WITH_EVIDENCE:
            _, mildest = heapq.heappop(with_evidence)
            visits[mildest] = visits[mildest].without_evidence()
    return visits


def _trend_order(visit: Visit) -> tuple[datetime, float, float]:
    """A key that puts readings in time order, and the worst last among those of one time."""
    return visit.stop.taken_at or datetime.min, visit.finding.velocity_mm_s or 0.0, visit.finding.change_db or 0.0


def _trend(visits: Sequence[Visit]) -> Outcome | None:
    """The trend of one point's dated readings, as far as they were taken at the speed of the latest.

    Readings of one time, such as a file for each direction, do not follow one another. The worst stands for all.
    """
    dated = {
        visit.stop.taken_at: visit
        for visit in sorted(visits, key=_trend_order)
        if visit.stop.taken_at and visit.is_trusted
        if visit.finding.velocity_mm_s is not None or visit.finding.change_db is not None
    }
    if len(dated) < 2:
        return None
    latest = dated[max(dated)]
    alike = {time: v.finding for time, v in dated.items() if _same_speed(v.finding.shaft_hz, latest.finding.shaft_hz)}
    _, zone_c_starts, _ = (latest.stop.nameplate.limits or ASSUMED_ZONES).bounds
    trend = follow_trend(
        list(alike),
        [finding.velocity_mm_s for finding in alike.values()],
        zone_c_starts,
        [finding.change_db for finding in alike.values()],
    )
    left_out = len(dated) - len(alike)
    warnings = (f"The trend leaves out the readings at other speeds: {left_out} of {len(dated)}.",) if left_out else ()
    return Outcome(trend.status, trend.reason, _TREND_ADVICE[trend.status], warnings, trend)


def _same_speed(one: float | None, other: float | None) -> bool:
    """Whether two measured speeds may be one nominal speed. An unknown speed matches any."""
    return one is None or other is None or abs(one / other - 1) <= 2 * SPEED_ERROR
