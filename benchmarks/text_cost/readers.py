"""The functions that read what a model or a person wrote, each as a function of one text.

One that takes two texts, such as a draft and its source, is given the same one for both, and a near miss.
"""

import io
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

from pydantic import BaseModel
from rich.console import Console

from remembot.agent import citations, promises
from remembot.base import text as plain
from remembot.base.contract import Command, parse_command
from remembot.base.masking import mask_secrets
from remembot.base.zones import Calendar, zone_named
from remembot.commands import forget, learn
from remembot.erase.blanks import Wording, vocabulary
from remembot.erase.corrections import Correction, without_additions
from remembot.knowledge.chunks import ReadOptions
from remembot.knowledge.documents import Passage
from remembot.knowledge.search.prefixes import index_beginnings
from remembot.memory import explicit, grounding
from remembot.models import markers, structured, written_calls
from remembot.models.reasoning import ReasoningFilter
from remembot.outside import links
from remembot.reminders.reading import read_request
from remembot.reminders.when import BadTime
from remembot.search import dates, terms
from remembot.search.phrase import Phrase
from remembot.transcript import passwords, questions, speakers
from remembot.transcript.messages import Message
from remembot_adapters.discord import markdown as discord
from remembot_adapters.telegram import markdown as telegram
from remembot_adapters.telegram.formatted import Formatted
from remembot_adapters.terminal import files, interactive, markup

NOW = datetime(2026, 5, 4, tzinfo=UTC)
PASSAGES = [Passage(1, 1, "bees.md", None, "Bees", "", None, None, "Bees make honey.")] * 2


class Messages(list[str]):
    """What a chat is sent."""


class _Answer(BaseModel):
    text: str


def _sent(formatted: Formatted) -> Messages:
    return Messages(part.for_sending()[0] for part in formatted.split())


def _refused(markdown: str) -> Messages:
    """As when Telegram refuses the formatting of every part."""
    return Messages(text for part in telegram.render(markdown).split() for text in _sent(part.plainer()))


def _draw(markdown: str) -> None:
    Console(file=io.StringIO(), width=100, force_terminal=True).print(interactive._rendered(markdown))


def _stream(reply: str) -> str:
    reasoning = ReasoningFilter()
    for start in range(0, len(reply), 4):
        reasoning.feed(reply[start : start + 4])
    return reasoning.finish(complete=True)


def _ground(said: str, draft: str) -> str:
    message = Message(1, 1, 1, "Ana", said, NOW, 1, None, False, False, False)
    return grounding.ground(draft, [draft, "I keep bees"], [grounding.Statement(message, said, "Where?")])[0]


def _blank(text: str) -> str:
    wording = Wording(text)
    owed = wording.owed([vocabulary(text)], [vocabulary(text[: len(text) // 2 : 2])])
    return "" if wording.would_lose_half(set()) else wording.without(owed)


def _correct(text: str) -> object:
    correction = Correction(text + "x", text + "y")
    return correction.only_respells, correction.retracts, correction.leaves_standing(text[:100])


def _match(text: str) -> object:
    half = text[: len(text) // 2]
    return Phrase(f"{half}z").occurs_in(f"{text} z"), Phrase(half.strip() or "z").is_all_of(text)


def _read_reminder(text: str) -> None:
    for words in (text, f"tomorrow {text}"):
        with suppress(BadTime):
            read_request(words, Calendar())


READERS: dict[str, Callable[[str], object]] = {
    "citations": lambda text: citations.check_citations(text, PASSAGES).shown,
    "reminder": _read_reminder,
    "promises": lambda text: promises.before_any_promise(f"{text} remind"),
    "links": lambda text: citations.written_out(text, [text]),
    "telegram": lambda text: _sent(telegram.render(text)),
    "telegram.preview": lambda text: _sent(telegram.render_unfinished(text)),
    "telegram.refused": _refused,
    "discord": lambda text: Messages(discord.render(text)),
    "discord.preview": lambda text: Messages(discord.render(text, unfinished=True)),
    "terminal.piped": markup.plain_text,
    "terminal.drawn": _draw,
    "terminal.files": lambda text: (
        files.with_mentioned_files(text),
        files.with_argument_files(Command("learn", text)),
    ),
    "secrets": mask_secrets,
    "passwords": passwords.mask_message,
    "prompts": lambda text: (plain.clean(text), plain.quote(text), plain.fit_tokens(text, 500)),
    "inline": lambda text: plain.inline(text, len(text)),
    "commands": lambda text: (parse_command(text), learn._read_wish(text, ReadOptions()), zone_named(text)),
    "addresses": lambda text: (links.addresses_in(text), links.without_addresses(text)),
    "forget": forget.readings,
    "phrases": _match,
    "terms": lambda text: (terms.index_terms(text), terms.query_terms(text), terms.distinctive_words(text)),
    "beginnings": index_beginnings,
    "dates": lambda text: (dates.date_in(text, NOW, Calendar()), dates.period_in(text, NOW, NOW, Calendar())),
    "speakers": lambda text: speakers.subject_of(text, terms.query_terms(text), {1: "Ana"}, [1]),
    "questions": questions.last_question,
    "requests": lambda text: (explicit.explicit_request(text), explicit.requested_note(text)),
    "grounding": lambda text: (_ground(text, text), _ground(text, text[:40]), _ground("a bee", text)),
    "specifics": lambda text: grounding.invents_specifics(text, text),
    "blanks": _blank,
    "corrections": lambda text: (_correct(text), without_additions(text, text[: len(text) // 2])),
    "model.markers": markers.disarm,
    "model.reasoning": _stream,
    "model.calls": lambda text: (
        written_calls.before_any_call(text),
        written_calls.split_off_calls(text, ["a"]),
    ),
    "model.json": lambda text: structured.parse(text, _Answer),
}
