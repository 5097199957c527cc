import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from helpers.io.datasets import load
from helpers.signals.spectra import spectrum


def test_vbl_in_the_official_layout(home):
    names = ["ub_06_000", "ub_06_000-2", "ub_06_001-5", "ub_06_002"]
    for i, name in enumerate(names):
        for copy in ("", " - Copy"):
            path = home(f"vbl_va001/VBL-VA001/VBL-VA001/unbalance/{name}_Ch08_100g_PE_Acceleration{copy}.csv")
            path.write_text(f"0.00010, {i}, 0.5, -1\n\n0.00016, {i}, 0.25, -2\n\n")
    data = load("vbl", channel=["y", "z"])
    assert [r.group for r in data] == ["ub_06_000", "ub_06_000", "ub_06_001", "ub_06_002"]
    assert (data[0].samples.tolist(), data.fs, data.classes) == ([[0.5, 0.25], [-1, -2]], 20_000, ["unbalance"])
    assert "The class 'normal' is missing." in data.notes
    two = load("vbl", most=2)
    assert [r.x[0] for r in two] == [1, 3]
    assert "2 of them were read. Raise `most` for more." in two.notes


def write_nln(home, motor, percent, condition, records, edit=lambda table: table):
    """Every value is 100 × its channel + its record's number."""
    for channel in range(1, 6):
        table = pd.DataFrame({str(k): np.full(6, 100.0 * channel + k) for k in range(records)})
        name = f"Vibration_Motor-{motor}_{percent}_time-{condition}-ch{channel}.csv"
        path = home(f"nln_emp/Dataset/Vibration/Motor-{motor}/{percent}/{condition}/{name}")
        edit(table).set_axis(np.arange(6) / 20_000).to_csv(path, index_label="time")


def test_nln_emp_in_the_documented_layout(home):
    write_nln(home, 2, 100, "impeller 1", 7)
    write_nln(home, 2, 100, "impeller 2", 1)
    write_nln(home, 2, 50, "impeller 1", 1)
    write_nln(home, 2, 100, "loose foot motor", 1)
    write_nln(home, 4, 70, "unbalance pump 3", 2)
    home("nln_emp/Dataset/Vibration/Motor-2/100/stator short 1/none")
    data = load("nln-emp")
    assert [r.label for r in data] == ["impeller"] * 8 + ["unbalance pump"] * 2
    assert [r.x[0] for r in data] == [*range(400, 407), 400, 400, 401]
    assert pd.factorize(data.table["group"])[0].tolist() == [0, 0, 0, 0, 0, 1, 1, 2, 3, 3]
    assert (60 * data[0].shaft_hz, 60 * data[-1].shaft_hz) == pytest.approx((1480, 2070))
    assert data.notes == (
        "The condition 'loose foot pump' is missing.",
        "Motor-2/100/stator short 1 is empty or lacks a channel.",
    )
    chosen = load("nln-emp", conditions=["impeller 1"], channel=[5, 1], most=2)
    assert [r.samples[:, 0].tolist() for r in chosen] == [[500, 100], [501, 101]]


def test_nln_emp_takes_a_short_record_and_refuses_a_hole(home):
    write_nln(home, 2, 100, "impeller 1", 2, lambda table: table.assign(**{"1": table["1"][:4]}))
    assert [r.n for r in load("nln-emp")] == [6, 4]
    write_nln(home, 2, 100, "impeller 1", 2, lambda table: table.assign(**{"1": table["1"].drop(2)}))
    with pytest.raises(ValueError, match="impeller 1 record 1 holds NaN"):
        load("nln-emp")


def test_wuhan_in_the_official_layout(home):
    savemat(home("wuhan_rotor/180data_new_select_denoised.mat"), {"Y_wavedeno": np.arange(180.0)[:, None] * [1, 1]})
    data = load("wuhan")
    assert {label: data.of(label).x[0] for label in data.classes} == {
        "normal": 0, "rub": 45, "unbalance": 90, "misalignment": 135,
    }  # fmt: skip


@pytest.mark.parametrize(
    ("name", "folder", "options"), [("vbl", "vbl_va001", {"most": 1}), ("wuhan", "wuhan_rotor", {})]
)
def test_a_real_unbalanced_machine_shows_the_stated_shaft_speed(real_data, name, folder, options):
    if not (real_data / folder).is_dir():
        pytest.skip(f"{name} is not under PUMP_DATA")
    recording = load(name, **options).of("unbalance")
    f, amplitude = spectrum(recording.x, recording.fs)
    near = abs(f / recording.shaft_hz - 1) < 0.5
    assert f[near][amplitude[near].argmax()] == pytest.approx(recording.shaft_hz, rel=0.01)


def test_the_adi_rig_in_its_own_layout(home):
    rows = "0;0.91 ;0.90 ;0.88 ;0.89 ;0.90 ;0.89\n5e-005;0.89 ;0.92 ;0.89 \n"
    for name in ("1200_LIR_GS_BaLo_WA_00lb", "1200_GoB_GS_VHIL_WA_00lb", "1200_LIR_GS_BaLo_WA_11lb"):
        home(f"adi_rig/Data_ADXL356C/{name}.Wfm.csv").write_text(rows)
    data = load("adi", rpm=(1200,), channel=None)
    assert (data.classes, data.fs, data[1].shaft_hz) == (["unbalance very heavy", "inner light"], 20_000, 20)
    assert data[1].meta == {"part": "inner", "severity": "light", "load": 0, "rpm": 1200}
    np.testing.assert_allclose(data[1].samples, [[1, 0], [0, 1], [-0.5, 0]], atol=1e-9)
    assert data.notes[0].startswith("11 of the 13 files")
    assert [r.meta["load"] for r in load("adi", loaded=True)] == [11]
