import pytest

from remembot.models.reasoning import ReasoningFilter


@pytest.mark.parametrize(
    ("text", "thinks_first", "answer"),
    [
        ("<think>SECRET</think>\n\nHello", False, "Hello"),
        ("<thinking>SECRET ` <think></thinking>Hello", False, "Hello"),
        ("Hello\n<think>SECRET</think>there\n<think>SECRET", False, "Hello\nthere"),
        ("Some models write <think> before they reason.", False, None),
        ("It stands between <think> and </think>, and ends at </think>.", False, None),
        ("SECRET is settled. </think>Hello", True, "Hello"),
        ("SECRET ` SECRET</think>Hello", True, "Hello"),
        ("<think>SECRET</think>Hello", True, "Hello"),
        ("No reasoning after all", True, "No reasoning after all"),
        ("The tags:\n<think> opens the block.\nThat is all.", False, None),
        ("It ends with **</think>** and then answers.", False, None),
        ("a < b, List<Thing> and <thin", False, None),
        ("Write `<think>` and `</think>`.", False, None),
        ("```xml\n<think>an example</think>\n```", False, None),
    ],
)
def test_reasoning_is_never_visible_however_the_text_is_cut(text, thinks_first, answer):
    for size in range(1, len(text) + 1):
        reasoning = ReasoningFilter(thinks_first)
        for start in range(0, len(text), size):
            reasoning.feed(text[start : start + size])
            assert (answer or text).startswith(reasoning.visible.rstrip())
        assert reasoning.finish(complete=True) == (answer or text)


def test_withheld_text_that_ran_out_of_room_is_not_an_answer():
    reasoning = ReasoningFilter(thinks_first=True)
    reasoning.feed("Let me see")
    assert reasoning.finish(complete=False) == ""
