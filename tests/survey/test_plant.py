from datetime import datetime

import numpy as np
import pytest

import helpers as hp
from helpers import cores
from helpers.io import Route, Stop
from helpers.survey import plant, simulated_route, survey_route
from tests.survey.test_examine import PUMP, shaking


def stop(machine, mm_s, month=None, *, point="", hz=24.7, nameplate=PUMP, baseline=False):
    recording = hp.Recording(np.zeros(30_000), 10_000, unit="g") if mm_s is None else shaking(mm_s, hz=hz, seed=month)
    taken_at = datetime(2026, month, 1) if month else None
    return Stop(recording, f"{machine} {point} {month}", machine, point, taken_at, nameplate, baseline=baseline)


def words(*stops):
    return [(machine.name, machine.word) for machine in survey_route(Route(stops)).machines]


def test_the_simulated_plant_is_told_its_stories():
    survey = survey_route(simulated_route())
    found = {machine.name.split(" (")[0]: machine for machine in survey.machines}
    assert survey.headline == "5 of 6 machines need attention."
    assert [found[f"Pump {i}"].word for i in (1, 3, 4, 5)] == ["ok", "danger", "alarm", "check sensor"]
    assert "outer race" in found["Motor 6"].current[0].summary
    assert found["Pump 2"].current[0].finding.outcomes["trend"].evidence.time_to_limit is not None
    assert all(visit.word == "ok" for machine in survey.machines for visit in machine.history[:3])


def test_a_machine_is_as_bad_as_the_latest_reading_of_its_worst_point():
    repaired = (stop("repaired", 1, 3), stop("repaired", 9, 1))
    two_points = (stop("two", 1, 3, point="a"), stop("two", 5, 2, point="b"))
    undated = (stop("undated", 9), stop("undated", 1))
    assert words(*repaired, *two_points, *undated) == [("undated", "danger"), ("two", "alarm"), ("repaired", "ok")]


def test_a_failed_measurement_does_not_hide_the_last_good_one(tmp_path):
    missing = Stop(tmp_path / "gone.csv", "gone.csv", "b", "", datetime(2026, 2, 1))
    assert words(stop("a", 9, 1), stop("a", None, 2), stop("b", 5, 1), missing) == [("a", "danger"), ("b", "alarm")]


def test_a_change_of_speed_is_no_trend():
    fast = hp.Machine(rpm=3000, limits=PUMP.limits)
    stops = (stop("a", 0.3, 1), stop("a", 0.3, 2), stop("a", 2.2, 3, hz=49.4, nameplate=fast))
    (machine,) = survey_route(Route(stops)).machines
    assert machine.word == "ok" and "other speeds" in " ".join(machine.current[0].finding.warnings)


def test_one_healthy_recording_is_no_baseline_and_the_row_says_so():
    table = survey_route(Route((stop("a", 1, 1, baseline=True), stop("a", 1, 2)))).table
    assert "no baseline" in table["notes"][1]


def test_only_the_worst_keep_their_evidence(monkeypatch):
    monkeypatch.setattr(plant, "MOST_WITH_EVIDENCE", 2)
    survey = survey_route(Route(tuple(stop(str(mm_s), mm_s) for mm_s in (1, 9, 2, 5))))
    assert [visit.finding.outcomes["velocity"].evidence is not None for visit in survey.visits] == [0, 1, 0, 1]
    assert survey.table["velocity_mm_s"].tolist() == pytest.approx([1, 9, 2, 5], rel=0.02)


def test_several_cores_give_the_same_table(monkeypatch):
    route = Route(tuple(stop("a", 0.3 * month, month, baseline=month < 3) for month in range(1, 5)))
    alone = survey_route(route).table
    monkeypatch.setattr(cores, "FEWEST_TASKS", 2)
    assert survey_route(route).table.equals(alone)


def test_readings_of_one_time_are_no_trend():
    directions = [stop("a", mm_s, month) for month in (1, 2) for mm_s in (0.3, 2.2)]
    assert words(*directions[:2]) == words(*directions) == [("a", "ok")]


def test_a_trend_goes_with_the_worst_of_the_latest_readings_and_takes_its_limits():
    strict = hp.Machine(rpm=1500, limits=(0.5, 1, 2))
    survey = survey_route(Route((stop("a", 0.3, 2), stop("a", 2.2, 2), stop("a", 0.3, 1, nameplate=strict))))
    assert [visit.word for visit in survey.visits] == ["ok", "alarm", "ok"]
    assert survey.visits[1].finding.outcomes["trend"].evidence.limit == 4.0


@pytest.mark.parametrize("names", [("", "", ""), ("P-1", "P-1", "p-1")])
def test_a_baseline_serves_rows_without_a_machine_or_with_another_letter_case(names):
    stops = (stop(names[0], 0.3, 1, baseline=True), stop(names[1], 0.3, 2, baseline=True), stop(names[2], 2, 3))
    assert survey_route(Route(stops)).visits[2].finding.outcomes["baseline"].status == "alarm"


def test_a_route_that_names_only_some_machines_says_so():
    assert "No machine is named in 1 of 2 rows" in survey_route(Route((stop("a", 1), stop("", 1)))).notes[0]
