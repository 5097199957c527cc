import sys

import numpy as np
import pytest
import soundfile
from IPython import InteractiveShell

import helpers as hp
from helpers.display import run_job, take_job
from helpers.survey import Job
from tests.survey.test_examine import FS, shaking


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, samples, fs=FS):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.transpose(samples), int(fs), "FLOAT")


def test_the_demonstration_saves_no_model(tmp_path):
    prepared = Job().prepare()
    assert (prepared.model, prepared.saved, list(tmp_path.iterdir())) == (None, {}, [])


def test_a_baseline_is_learnt_saved_and_reused(tmp_path):
    for seed in (1, 2):
        write(tmp_path / "healthy" / f"{seed}.wav", shaking(0.2, seed=seed).samples)
    write(tmp_path / "now.wav", shaking(2).samples)
    facts = {"recordings": "now.wav", "unit": "g", "rpm": "1400-1600"}
    first = run_job(Job(baseline="healthy", **facts))
    again = run_job(Job(baseline=first.files["Baseline"], **facts))
    assert first.report.table["status"].tolist() == ["alarm"]
    assert again.report.table.equals(first.report.table)


def test_a_saved_model_reads_files_as_it_was_trained(tmp_path):
    for r in hp.simulate("pump", per_class=7, duration=0.5).where(lambda r: r.label in ("healthy", "cavitation")):
        folder = "new" if r.name.endswith("7") else f"train/{r.label}"
        write(tmp_path / folder / f"{r.name}.wav", [np.zeros(r.n), r.x], r.fs)
    held_out = run_job(Job(train="train", channel=1, unit="g"))
    assert "never saw them" in " ".join(held_out.remarks)
    next_day = run_job(Job(model=held_out.files["Model"], recordings="new"))
    assert next_day.report.table["nearest"].tolist() == ["cavitation", "healthy"]
    assert next_day.report.table["velocity_mm_s"].notna().all()
    assert "held-out" in next_day.report.path.read_text("utf-8")


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"rpm": 1500}, "settings but no files"),
        ({"recordings": ".", "rpm": "fast"}, "rpm must be a number or a range"),
        ({"recordings": "C:\new"}, "forward slashes"),
        ({"model": "."}, "nothing to diagnose"),
        ({"route": ".", "recordings": "."}, "one of them"),
        ({"train": ".", "method": "fuson"}, "no method"),
    ],
)
def test_wrong_parameters_are_named(parameters, cause):
    with pytest.raises(hp.InputError, match=cause):
        Job(**parameters).prepare()


def test_a_read_only_folder_is_refused_before_the_training(monkeypatch):
    def refuse(**_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("tempfile.TemporaryFile", refuse)
    with pytest.raises(hp.InputError, match=r"output cannot be written.*Permission denied"):
        Job(train=".").prepare()


def test_parameters_serve_one_run_only():
    variables = vars(Job(recordings="first.csv")).copy()
    assert take_job(variables).recordings == "first.csv"
    with pytest.raises(hp.InputError, match="parameters cell has an error"):
        take_job(variables)
    with pytest.raises(hp.InputError, match="stopped at recordings"):
        take_job({"route": None})


def test_a_route_may_be_given_as_the_recordings_and_a_speed_with_its_unit(tmp_path):
    write(tmp_path / "a.wav", shaking(1).x)
    (tmp_path / "route.csv").write_text("file,machine\na.wav,Pump 7\n")
    (stop,) = Job(recordings="route.csv", rpm="1450-1500 rpm").prepare().route.stops
    assert (stop.machine, stop.nameplate.shaft_hz[1]) == ("Pump 7", 25)


def test_a_syntax_error_forgets_the_last_job(monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # A shell puts its own module there.
    shell = InteractiveShell()
    monkeypatch.setattr("helpers.display.parameters.get_ipython", lambda: shell)
    shell.user_ns.update(vars(Job(recordings="first.csv")))
    shell.user_ns["job"] = take_job(shell.user_ns)
    shell.run_cell("x = 1")
    assert shell.user_ns["job"].recordings == "first.csv"
    shell.run_cell("recordings = C:/data")
    assert shell.user_ns["job"] is None
