from datetime import datetime

import openpyxl
import pytest

from helpers import InputError, Machine
from helpers.io import read_route


@pytest.fixture
def route(tmp_path):
    """Read a route from its text, beside the files a.csv and b.csv."""
    (tmp_path / "a.csv").touch(), (tmp_path / "b.csv").touch()

    def read(content):
        (tmp_path / "route.csv").write_text(content, "utf-8")
        return read_route(tmp_path / "route.csv")

    return read


def test_every_column(route, tmp_path):
    found = route(
        "Plant 2\n\nFile;Machine;Point;Taken at;RPM;Bearing;Vanes;Limits;Mains;fs;Unit;Sensitivity (mV/g);Channel;"
        "Baseline;Colour\nA;007;DE;31.01.2026 14:30;1.480;SKF 6205;5;2,5/4/6,6;50;25.600;V;10,2;x, y;Yes;red\nb.csv\n"
    )
    full, bare = found.stops
    assert (full.file, full.machine, full.point) == (tmp_path / "a.csv", "007", "DE")
    assert full.taken_at == datetime(2026, 1, 31, 14, 30)
    assert full.nameplate == Machine(1480 * (1 / 60), "SKF 6205", 5, 50, (2.5, 4, 6.6))
    assert (full.fs, full.unit, full.sensitivity, full.channel, full.baseline) == (25600, "V", 10.2, ["x", "y"], True)
    assert (bare.name, bare.nameplate, bare.baseline, bare.error) == ("b.csv", Machine(), False, "")
    assert found.notes == ("These columns of route.csv are not used: Colour.",)


@pytest.mark.parametrize(
    "cell",
    ["1440-1560", "1440 – 1560 rpm", "1,440 to 1,560", "1440..1560", "(1440, 1560)", "1440,1560", "1560-1440",
     "24-26 Hz", "1500 ± 60", "1500 +/- 4%", "25 ± 1 Hz", "25 Hz ± 1", "1 440 - 1 560"],
)  # fmt: skip
def test_a_range_of_speeds(route, cell):
    assert route(f'file,rpm\na.csv,"{cell}"').stops[0].nameplate.shaft_hz == pytest.approx((24, 26))


@pytest.mark.parametrize("cell", ["1500", "~1500", "1 500", "1,500", "1500.0", "1500 1/min", "25 Hz", "1.5e+03"])
def test_one_speed(route, cell):
    assert route(f'file,rpm\na.csv,"{cell}"').stops[0].nameplate.shaft_hz == pytest.approx(25)


@pytest.mark.parametrize(
    ("cell", "count"), [("6205, 6201", 2), ("6205 / 6201", 2), ("9, 7.94, 38.52", 1), ("9, 7.94, 38.52; 6205", 2)]
)
def test_one_bearing_or_several(route, cell, count):
    assert len(route(f'file,bearing\na.csv,"{cell}"').stops[0].nameplate.bearings) == count


@pytest.mark.parametrize(
    ("title", "cell"),
    [("rpm", "fast"), ("rpm", "-5"), ("speed", "25"), ("vanes", "2.5"), ("limits", "low"),
     ("taken_at", "today"), ("taken_at", "2026-02-30"), ("baseline", "maybe"), ("unit", "kg"), ("fs", "0")],
)  # fmt: skip
def test_a_bad_row_stops_no_other(route, title, cell):
    bad, absent, good = route(f"file,{title}\na.csv,{cell}\nc.csv,\nb.csv,").stops
    assert "row 2 " in bad.error and cell in bad.error
    assert "row 3 names 'c.csv'" in absent.error
    assert good.error == ""


def test_a_workbook_with_the_date_and_time_apart_or_in_the_name(tmp_path):
    book = openpyxl.Workbook()
    time = datetime(2026, 3, 5, 14, 30)
    for row in [["file", "date", "time"], ["a.csv", time.date(), time.time()], ["b_2026-Mar-06.csv"]]:
        book.active.append(row)
    book.save(tmp_path / "route.xlsx")
    assert [stop.taken_at for stop in read_route(tmp_path / "route.xlsx").stops] == [time, datetime(2026, 3, 6)]


def test_padded_titles_and_a_date_that_lost_its_format(route):
    (stop,) = route("file ,machine ,date \na.csv,Pump 1,46096.4375").stops
    assert (stop.name, stop.machine, stop.taken_at) == ("a.csv", "Pump 1", datetime(2026, 3, 15, 10, 30))


def test_unclear_dates_are_never_guessed(route):
    one_day = route("file,date\na.csv,05/03/2026\nb.csv,05/03/2026")
    assert one_day.stops[0].taken_at is None and "year first" in one_day.notes[0]
    with pytest.raises(InputError, match="year first"):
        route("file,date\na.csv,05/03/2026\nb.csv,04/06/2026")


def test_a_route_needs_only_its_files(route):
    assert [stop.name for stop in route("file\na.csv\n# Later:\nb.csv\n").stops] == ["a.csv", "b.csv"]
    with pytest.raises(InputError, match="no route"):
        route("a.csv\nb.csv")


def test_an_unlisted_bearing_costs_only_its_own_check(route):
    (stop,) = route("file,rpm,bearing\na.csv,1500,99999-XY").stops
    assert (stop.error, stop.nameplate.shaft_hz, stop.nameplate.bearings) == ("", 25, ())
    assert "99999-XY" in stop.notes[0]
