"""/language."""

import re
from collections.abc import Sequence
from functools import cache

from remembot.base.contract import Reply
from remembot.base.text import inline
from remembot.base.wording import Words, in_any_language, languages
from remembot.base.wording.templates import locale_of
from remembot.commands.definition import Call, Definition, Services, button
from remembot.db.pool import Connection, fetch_value
from remembot.people.asker import Asker, load_asker
from remembot.search.spelling import fold

_AUTO = "auto"
_ROW = 3
_TAG = re.compile(r"([a-z]{2,3})(?:-[a-z]{4})?(?:-(?:[a-z]{2}|[0-9]{3}))?")


async def language(call: Call) -> Reply | str:
    say, wanted = call.say, _plain(call.argument)
    if not wanted:
        query = "select chosen_language from people where id = %s"
        chosen = await fetch_value(call.conn, query, [call.asker.person_id])
        return _with_choices(call, _told(say, "language.chosen" if chosen else "language.followed"))
    if wanted in map(_plain, in_any_language("language.auto")):
        return _told(await _choose(call, None), "language.followed")
    if not (tag := _tag_for(wanted)):
        return _with_choices(call, say("language.unknown", name=inline(call.argument, 50)))
    return _told(await _choose(call, tag), "language.chosen")


async def _choose(call: Call, tag: str | None) -> Words:
    asker = call.asker
    await call.conn.execute(
        "update people set chosen_language = %s where id = any(%s)", [tag, asker.accounts]
    )
    return Words((await load_asker(call.conn, asker.person_id, asker.chat_id)).language)


def _told(say: Words, key: str) -> str:
    return "\n\n".join([say(key), *[say("language.translated")] * (say.language != "en")])


def _with_choices(call: Call, text: str) -> Reply:
    buttons = [button(call.asker, label, "language", tag) for label, tag in _choices(call.say)]
    return Reply(
        f"{text}\n\n{call.say('language.how')}",
        [buttons[start : start + _ROW] for start in range(0, len(buttons), _ROW)],
    )


def _choices(say: Words) -> list[tuple[str, str]]:
    """Each under its own name, so that it can be found from any other."""
    return [*((Words(tag)("language.name"), tag) for tag in languages()), (say("language.automatic"), _AUTO)]


async def _suggest(
    services: Services, conn: Connection, asker: Asker, typed: str
) -> Sequence[tuple[str, str]]:
    begun = {tag for name, tag in _by_name().items() if name.startswith(_plain(typed))}
    return [
        (label, tag)
        for label, tag in _choices(Words(asker.language))
        if tag in begun or tag.startswith(_plain(typed))
    ]


def _tag_for(wanted: str) -> str | None:
    found = _TAG.fullmatch(wanted)
    return wanted if wanted in languages() or (found and found[1] in languages()) else _by_name().get(wanted)


@cache
def _by_name() -> dict[str, str]:
    """What each language is called in each of them."""
    return {
        _plain(name): tag
        for tag in languages()
        for name in (
            Words(tag)("language.name"),
            *(locale_of(each).languages.get(tag) for each in languages()),
        )
        if name
    }


def _plain(name: str) -> str:
    return fold(name).replace("_", "-").strip(" .!。\"'`“”«»")


DEFINITIONS = [Definition("language", language, argument="language", needs_identity=True, suggest=_suggest)]
