"""Finds the documents that a person, or the model, means by a name."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath
from urllib.parse import quote

from remembot.base.text import inline
from remembot.base.wording import Words
from remembot.knowledge.documents import Document, Passage
from remembot.search.phrase import Phrase

_LONGEST_SECTION = 80


def called(documents: Sequence[Document], name: str) -> list[Document]:
    """Those with exactly this name, title or address, or failing that, those that contain it."""
    wanted = name.strip().casefold()

    def names(document: Document) -> list[str]:
        return [text.casefold() for text in (document.name, document.title, document.url or "")]

    exact = [document for document in documents if wanted and wanted in names(document)]
    return exact or [
        document for document in documents if wanted and any(wanted in text for text in names(document))
    ]


def mentioned(documents: Sequence[Document], text: str) -> list[Document]:
    """Those whose name or title occurs in the text, the longest match first."""

    def match(document: Document) -> int:
        stem = PurePosixPath(document.name).stem
        names = (document.name, stem, stem.replace("-", " ").replace("_", " "), document.title)
        lowered = text.casefold()
        found = [name for name in names if len(name.strip()) > 1 and name.casefold() in lowered]
        return max((len(name) for name in found if Phrase(name).occurs_in(text)), default=0)

    return sorted(filter(match, documents), key=match, reverse=True)


def locate(say: Words, passage: Passage) -> str:
    """Markdown naming the document and the place in it."""
    name = passage.title if passage.link and passage.title else passage.source
    section = _beyond(name, passage.section)
    name = inline(name, 100)
    if passage.link:
        name = f"[{name}]({quote(passage.link, safe='%/:?#&=+,;@~!$*')})"
    places = [
        say(f"sources.{kind}", number=number)
        for kind, number in (("page", passage.page), ("row", passage.row))
        if number
    ]
    return ", ".join(filter(None, [name, inline(section, _LONGEST_SECTION), *places]))


def _beyond(name: str, section: str) -> str:
    """The headings that the name does not already say. Of too many, the innermost tell the most."""

    def words(text: str) -> str:
        return " ".join(["", *re.findall(r"\w+", text.casefold()), ""])

    headings = section.split(" > ")
    while headings and words(headings[0]) in words(name):
        del headings[0]
    while len(headings) > 1 and len(" > ".join(headings)) > _LONGEST_SECTION:
        del headings[0]
    return " > ".join(headings)


def unread_lines(say: Words, unread: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """Turns the reason beside each file's name, in Markdown, into a line that all with that reason share."""
    names = defaultdict(list)
    for name, reason in unread:
        names[reason].append(name)
    lines = {
        reason: say(
            "files.several_unread",
            count=len(some),
            names=inline(", ".join(dict.fromkeys(some))),
            reason=reason,
        )
        if len(some) > 1
        else say("files.unread", name=inline(some[0], 200), reason=reason)
        for reason, some in names.items()
    }
    return [(name, lines[reason]) for name, reason in unread]
