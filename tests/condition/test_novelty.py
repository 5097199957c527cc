import numpy as np
import pytest

from helpers import InputError
from helpers.condition import Novelty
from helpers.stored import read_state, write_state


def recordings(positions, windows=4):
    """Rows without scatter, of recordings that lie at `positions` along the first of three features."""
    rows = np.outer(np.repeat(positions, windows), [1.0, 0, 0])
    return rows, np.arange(len(positions)).repeat(windows)


def test_the_limit_is_the_margin_times_the_distance_between_recordings():
    rows, groups = recordings([0, 8, 16])
    test = Novelty(margin=1.25).fit(rows, groups=groups)
    assert test.limits_ == pytest.approx([10])
    assert test.strangeness([16, 3, 4]) == pytest.approx(0.5)
    assert test.strangeness([36, 0, 0]) == pytest.approx(2)


def test_recordings_that_are_all_alike_leave_room_for_another_load():
    rows, groups = recordings([0, 0.1])
    assert Novelty(one_condition_limit=4).fit(rows, groups=groups).limits_ == pytest.approx([4])


def test_the_scatter_of_a_short_recording_is_not_strange():
    rng = np.random.default_rng(0)
    test = Novelty().fit(rng.normal(size=(90, 100)))
    assert max(test.strangeness(row) for row in rng.normal(size=(50, 100))) < 1
    assert test.strangeness(rng.normal(0.6, size=(50, 100))) > 1


def test_each_class_is_judged_by_its_own_recordings_also_after_saving(tmp_path):
    rows, groups = recordings([0, 0, 30, 30])
    fitted = Novelty(one_condition_limit=3).fit(rows, ["a"] * 8 + ["b"] * 8, groups)
    write_state(tmp_path / "test", fitted.to_state(), kind="test", version=1)
    test = Novelty.from_state(read_state(tmp_path / "test", kind="test", newest=1)[0])
    assert [test.strangeness([3, 0, 0], label) for label in ("a", "b", None)] == pytest.approx([1, 9, 1])


@pytest.mark.parametrize(("rows", "label"), [([1, 2], None), ([np.nan, 0, 0], None), ([0, 0, 0], "c")])
def test_bad_input_is_refused(rows, label):
    with pytest.raises(InputError):
        Novelty().fit(recordings([0, 1])[0]).strangeness(rows, label)
