import csv

import numpy as np
import pytest
from scipy.io import savemat

from helpers.io.datasets import load
from helpers.io.datasets.sources import official_files
from helpers.signals.spectra import spectrum


def peak_hz(recording):
    f, amplitude = spectrum(recording.x, recording.fs)
    return f[amplitude.argmax()]


def test_all_forty_cwru_files(home):
    """Each file holds a tone at ten times its number, at the rate and with the quirks of the official one."""
    for file in official_files("cwru"):
        number = int(file["name"].removesuffix(".mat"))
        fs = 48_000 if number <= 100 else 12_000
        tone = np.sin(2 * np.pi * 10 * number * np.arange(fs // 10) / fs)[:, None]
        variables = {"X098_DE_time": 0 * tone, "X098_FE_time": 0 * tone} if number == 99 else {}
        variables |= {f"X{number:03}_DE_time": tone, f"X{number:03}_FE_time": 2 * tone}
        savemat(home(f"cwru/{number}.mat"), variables | ({} if number in (98, 99) else {f"X{number:03}RPM": 1740}))
    data = load("cwru")
    assert (len(data), len(data.classes), data.fs, data.notes) == (40, 10, 12_000, ())
    assert [peak_hz(r) for r in data] == pytest.approx([10 * int(r.name[:-4]) for r in data])
    assert [60 * r.shaft_hz for r in data][:4] == pytest.approx([1740, 1772, 1750, 1740])
    both = load("cwru", loads=(2,), channel=["FE", "DE"]).of("healthy")
    assert (both.name, both.group) == ("99.mat", "healthy, 2 hp")
    assert both.samples[0] == pytest.approx(2 * both.samples[1])


def write_hust(path, volts):
    header = ["Title:\t", *["Setting\t1", ""] * 5, f"Total Data Rows\t{len(volts)}", "", "Legend\tSpeed\tX\tY\tZ"]
    header += [*["Units\t°"] * 6, "", "Data"]
    assert len(header) == 22
    rows = [f"{i / 25_600:.6f}\t9.9\t{x}\t{y}\t{z}" for i, (x, y, z) in enumerate(volts)]
    path.write_bytes("\r\n".join(header + rows).encode("cp1252"))


def test_all_hust_files_in_the_documented_layout(home):
    volts = np.random.default_rng(0).normal(size=(20, 3))
    for file in official_files("hust"):
        write_hust(home(f"hust/raw data/{file['name']}"), volts)
    data = load("hust")
    assert (len(data), data.notes) == (90, ())
    assert "H_25hz.xls" in [r.name for r in data]
    nine = load("hust", speeds=(65,), channel="Z")
    assert (len(nine.classes), nine.fs, nine[0].unit, nine[0].shaft_hz) == (9, 25_600, "g", 65)
    assert (nine.of("ball medium").name, nine.of("combined severe").name) == ("0.5X_B_65Hz.xls", "C_65Hz.xls")
    assert nine[0].x == pytest.approx(10 * volts[:, 2])
    assert [r.shaft_hz for r in load("hust", speeds=["variable"])] == [None] * 9


def test_a_partial_set_names_its_missing_files(home):
    write_hust(home("hust/I_65Hz.xls"), np.ones((4, 3)))
    (note,) = load("hust", speeds=(65,)).notes
    assert note.startswith("8 of the 9 files selected are missing: H_65Hz.xls, 0.5X_I_65Hz.xls, 0.5X_O_65Hz.xls")


def test_pronostia_takes_the_full_run_in_order(home):
    for folder, count, mark in (("Test_set", 2, ","), ("Full_Test_Set", 11, ";")):
        for k in range(1, count + 1):
            row = mark.join(map(str, [23, 59, 59, "1.9691e+05", k, -k]))
            home(f"pronostia/{folder}/Bearing2_4/acc_{k:05}.csv").write_text(f"{row}\n" * 3)
        home(f"pronostia/{folder}/Bearing2_4/temp_00001.csv").write_text("1,2,3,4,70\n")
    run = load("pronostia", run="2_4", channel="vertical")
    assert [r.x[0] for r in run] == list(range(-1, -12, -1))
    assert (run[0].shaft_hz, run.notes) == (27.5, ())


def test_real_cwru_agrees_with_its_index(real_data):
    recordings = {r.name: r for r in load("cwru")}
    parts = {"": "healthy", "inner_race": "inner", "rolling_element": "ball", "outer_race": "outer"}
    if not (index := real_data / "cwru/index.csv").exists():
        pytest.skip("this copy of CWRU has no index")
    for row in csv.DictReader(index.read_text().splitlines()):
        recording, label = recordings[row["file"]], f"{parts[row['sub_element']]} {row['fault_size_in']}".strip()
        assert (recording.label, recording.group) == (label, f"{label}, {row['load_hp']} hp")
        assert 60 * recording.shaft_hz == pytest.approx(float(row["rpm"]), rel=0.01)


@pytest.mark.parametrize(("name", "selection", "n"), [("hust", {}, 262_144), ("pronostia", {"run": "2_1"}, 2560)])
def test_real_recordings_have_their_documented_length(real_data, name, selection, n):
    if not (real_data / name).is_dir():
        pytest.skip(f"{name} is not under PUMP_DATA")
    assert {r.n for r in load(name, **selection)} == {n}


def test_mfpt_comes_at_one_rate_with_its_loads(home):
    for name, fs, pounds in [("baseline_1", 97_656, 270), ("InnerRaceFault_vload_2", 48_828, "50")]:
        fields = {"gs": np.sin(np.arange(fs // 4) / 50), "sr": fs, "rate": 25, "load": pounds}
        savemat(home(f"mfpt/train/{name}.mat"), {"bearing": fields})
    found = [(r.label, r.fs, r.n, r.shaft_hz, r.meta["load"]) for r in load("mfpt")]
    assert found == [("healthy", 48_828, 12_207, 25, 270), ("inner", 48_828, 12_207, 25, 50)]


def test_ims_snapshots_know_their_time(home):
    for name in ("2004.02.13.00.02.39", "2004.02.12.23.52.39"):
        home(f"ims_test2/2nd_test/{name}").write_text("0.1\t0.2\t0.3\t0.4\n" * 3)
    first, second = load("ims", channel="bearing 3")
    assert (str(first.taken_at), second.meta["seconds"], second.x[0]) == ("2004-02-12 23:52:39", 600, 0.3)
