import pandas as pd
import pytest

from helpers.study import scores, summarise


def test_scores_of_a_case_worked_by_hand():
    result = scores(list("aaab"), list("aabb"), classes=["b", "a"])
    assert result.pop("confusion") == [[1, 0], [1, 2]]
    assert result.pop("classes") == ["b", "a"]
    expected = {"accuracy": 75, "precision": 75, "recall": 250 / 3, "f1": 50 * (4 / 5 + 2 / 3)}
    assert result == pytest.approx(expected, abs=1e-3)


def test_a_class_that_is_only_predicted_does_not_count_in_the_average():
    assert scores(list("aa"), list("ab"))["recall"] == 50


def test_a_label_outside_the_classes_is_refused():
    with pytest.raises(ValueError, match="not among the classes"):
        scores(list("ab"), list("ac"), classes=["a", "b"])


def test_summaries_keep_the_order_and_the_clean_condition():
    table = pd.DataFrame({"method": list("zzza"), "snr": [None, None, 6, 6], "accuracy": [90, 94, 70, 60]})
    assert summarise(table[:2], "method", "accuracy")["accuracy"].to_dict() == {"z": "92.0 ± 2.8"}
    wide = summarise(table, "method", "accuracy", columns="snr", digits=0)
    assert wide.index.tolist() == ["z", "a"]
    assert wide.to_numpy().tolist() == [["92 ± 3", "70"], ["", "60"]]
