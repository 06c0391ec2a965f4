"""The fault benchmark, in small."""

from benchmarks.faults import Plan, Tally, run


async def test_a_kill_and_a_database_restart_lose_and_reorder_nothing(tmp_path):
    tally = await run(Plan(messages=60, chats=10, kills=1, restarts=1, seed=1), tmp_path)
    assert not tally.failed, tally


def test_the_judge_sees_each_kind_of_fault():
    tally = Tally()
    tally.judge_chat(
        [1, 2, 3, 4], ["Answer 2.", "Answer 1.", "Answer 3.", "Answer 3.", "Something went wrong"]
    )
    tally.judge_memories([0, 5, 10], ["I own ticket0", "I own ticket5", "I own ticket5"])
    assert tally == Tally(lost=1, duplicated=1, reordered=1, memories_lost=1, memories_doubled=1)
    assert Tally(lost=1).failed and Tally(reordered=1).failed and not Tally(duplicated=1).failed
