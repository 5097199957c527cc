from datetime import datetime

import numpy as np
import pytest

import helpers as hp
from helpers.signals import ZONES, as_zones


def test_speeds_are_kept_in_hertz():
    assert hp.Machine(rpm=1500).shaft_hz == 25
    assert hp.Machine(rpm=[1200, 1800]).shaft_hz == hp.Machine(shaft_hz=(20, 30)).shaft_hz == (20, 30)


def test_one_geometry_is_not_several_bearings():
    assert len(hp.Machine(bearing=(9, 7.94, 38.52)).bearings) == 1
    assert len(hp.Machine(bearing=["SKF 6205", (9, 7.94, 38.52)]).bearings) == 2


@pytest.mark.parametrize(
    ("facts", "cause"),
    [
        ({"shaft_hz": 25, "rpm": 1500}, "given twice"),
        ({"rpm": (1800, 1200)}, r"\(low, high\)"),
        ({"shaft_hz": -1}, "shaft_hz must be a positive"),
        ({"vanes": 2.5}, "vanes must be a whole"),
        ({"limits": (4, 2, 6)}, "three rising"),
        ({"limits": "group 2"}, "group 2 rigid"),
    ],
)
def test_a_wrong_nameplate_is_refused(facts, cause):
    with pytest.raises(hp.InputError, match=cause):
        hp.Machine(**facts)


@pytest.mark.parametrize(
    "given",
    ["2.5, 4, 6.6", "2.5,4,6.6", "2,5; 4; 6,6", "2.5/4/6.6 mm/s", [2.5, 4, 6.6], "Category 1", "10816-7 cat. I"],
)
def test_limits_as_people_write_them(given):
    assert as_zones(given).bounds == (2.5, 4.0, 6.6)


def test_every_class_is_found_by_its_own_name_and_has_four_zones():
    assert all(as_zones(name.upper()) is zones for name, zones in ZONES.items())
    zones = ZONES["ISO 20816-3 group 2 rigid"]
    assert [zones.zone_of(velocity) for velocity in (1.3, 1.5, 2.9, 4.6)] == list("ABCD")


def test_a_piece_of_a_recording_has_its_own_time_and_speeds():
    whole = hp.Recording(np.zeros(4000), 1000, taken_at=datetime(2026, 1, 1), speed=np.repeat([10, 30], 2000))
    piece = whole.cut(2000)
    assert (whole.shaft_hz, piece.shaft_hz, piece.taken_at) == (20, 30, datetime(2026, 1, 1, 0, 0, 2))
    assert whole.resample(500).speed[[0, -1]].tolist() == [10, 30]
    with pytest.raises(hp.InputError, match="one a sample"):
        hp.Recording(np.zeros(10), 1000, speed=np.ones(9))
