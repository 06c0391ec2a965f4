"""The text benchmark's judge, on a clock that counts steps. `.ci/run` runs a short version of the benchmark itself."""

import pytest

from benchmarks.text_cost import __main__ as benchmark
from benchmarks.text_cost.readers import Messages
from benchmarks.text_cost.texts import written


def test_a_shape_repeats_what_is_bracketed():
    assert written("|⟦h⟧|⟦ab⟧.", 8) == "|hhhh|abab."
    assert written("⟦w№ ⟧", 14) == "w10000 w10001 "


@pytest.mark.parametrize(
    ("power", "read", "fault"),
    [
        (1, str.upper, ""),
        (2, str.upper, "100 times the time"),
        (1, lambda text: text * 7, "1,000 characters become 7,000"),
        (1, Messages, "1,000 characters become 1,000 messages"),
    ],
)
def test_the_judge_sees_each_kind_of_fault(monkeypatch, power, read, fault):
    monkeypatch.setattr(benchmark, "_timed", lambda read, text: (len(text) ** power, read(text)))
    assert benchmark.try_out(read, "⟦a⟧", 100).fault.partition(":")[0] == fault
