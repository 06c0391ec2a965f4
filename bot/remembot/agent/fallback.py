"""The answer when there is no model: search results, labelled as such, and never a made-up reply."""

from remembot.agent.citations import locate
from remembot.agent.recall import Recalled
from remembot.text import inline
from remembot.wording import Words

_RESULTS = 5


def search_results(say: Words, reason: str, recalled: Recalled) -> str:
    memories = [found.memory.text for found in recalled.memories if found.relevant][:_RESULTS]
    lines = [f"- {inline(text)}" for text in memories]
    messages = [found.message for found in recalled.messages if found.relevant and not found.message.from_bot]
    lines += [
        f"- {m.sent_at:%Y-%m-%d}, {inline(m.author_name)}: {inline(m.text)}" for m in messages[: _RESULTS - 2]
    ]
    lines += [f"- {locate(say, p)}: {inline(p.text, 400)}" for p in recalled.passages[: _RESULTS - 2]]
    results = "\n".join([say("no_model.results"), *lines]) if lines else say("no_model.nothing")
    return f"{say(f'no_model.{reason}')}\n\n{results}"
