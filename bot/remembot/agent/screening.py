"""A turn without the texts that the provider's content filter refuses."""

from collections.abc import Callable
from dataclasses import replace

from remembot.agent import outside
from remembot.agent.recall import Recalled
from remembot.agent.state import Effects, State, Turn


def texts_beside_the_question(turn: Turn, state: State, effects: Effects) -> list[str]:
    evidence = state["evidence"]
    found = (evidence.recalled, effects)
    return [
        turn.persona,
        *turn.above.values(),
        state["summary"],
        *evidence.library.titles.values(),
        *(each.memory.text for kind in found for each in kind.memories),
        *(passage.text for kind in found for passage in kind.passages),
        *(each.message.text for kind in found for each in kind.messages),
        *(reminder.text for reminder in evidence.reminders),
        *(message.text for message in [evidence.replied_to] if message),
        *(entry["text"] for entry in state["window"]),
    ]


def screened(turn: Turn, state: State, passes: Callable[[str], bool]) -> tuple[Turn, State]:
    evidence, window = state["evidence"], state["window"]
    # An answer makes no sense without its question.
    silenced = {entry["turn"] for entry in window if entry["name"] is not None and not passes(entry["text"])}
    quoted = evidence.replied_to
    titles = {id: title for id, title in evidence.library.titles.items() if passes(title)}
    evidence = replace(
        evidence,
        library=replace(evidence.library, titles=titles),
        recalled=passing(evidence.recalled, passes),
        outside=outside.passing(evidence.outside, passes),
        reminders=[reminder for reminder in evidence.reminders if passes(reminder.text)],
        replied_to=quoted if quoted and passes(quoted.text) else None,
    )
    above = {id: text for id, text in turn.above.items() if passes(text)}
    return replace(turn, persona=turn.persona * passes(turn.persona), above=above), state | State(
        window=[entry for entry in window if entry["turn"] not in silenced and passes(entry["text"])],
        summary=state["summary"] * passes(state["summary"]),
        evidence=evidence,
    )


def passing(recalled: Recalled, passes: Callable[[str], bool]) -> Recalled:
    return Recalled(
        [found for found in recalled.memories if passes(found.memory.text)],
        [found for found in recalled.messages if passes(found.message.text)],
        [passage for passage in recalled.passages if passes(passage.text)],
        [passage for passage in recalled.borrowed if passes(passage.text)],
    )
