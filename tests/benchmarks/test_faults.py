"""The fault benchmark's judge. `.ci/run` runs a short version of the benchmark itself."""

from benchmarks.faults import Tally


def test_the_judge_sees_each_kind_of_fault():
    tally = Tally()
    tally.judge_chat(
        [1, 2, 3, 4], ["Answer 2.", "Answer 1.", "Answer 3.", "Answer 3.", "Something went wrong"]
    )
    tally.judge_memories([0, 5, 10], ["I own ticket0", "I own ticket5", "I own ticket5"])
    assert tally == Tally(lost=1, duplicated=1, reordered=1, memories_lost=1, memories_doubled=1)
    assert Tally(lost=1).failed and Tally(reordered=1).failed and not Tally(duplicated=1).failed


def test_the_judge_accounts_for_each_message_of_a_shared_answer():
    tally = Tally()
    tally.judge_chat([1, 2, 3, 4, 5, 6], ["Answer 1 2.", "Answer 1 2.", "Answer 5 4.", "Answer 6."])
    assert tally == Tally(lost=1, duplicated=2, reordered=1, answered_together=2)
