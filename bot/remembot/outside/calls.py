"""A tool that sends something out, and what comes of calling it."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import regex

from remembot.base.text import estimate_tokens, inline
from remembot.base.wording import Words
from remembot.knowledge.documents import Passage
from remembot.people.asker import Asker
from remembot.search.bm25 import bm25, rarity, term_counts
from remembot.search.terms import index_terms, query_terms

Json = Mapping[str, Any]

UNASKED_SECONDS: float = 15  # the chat is waiting
_UNSEEN = regex.compile(r"[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800--[ \n]]", regex.V1)


@dataclass(frozen=True)
class Excerpt(Passage):
    """Part of a page or a result. It is of no document, and its `id` is its place in the text."""


@dataclass(frozen=True)
class Outcome:
    name: str
    """Of the page or the tool."""
    excerpts: list[Excerpt] = field(default_factory=list)
    """The best first."""
    problem: str = ""
    """Why there are none, as plain text in the asker's language."""
    remark: str = ""
    """A line of Markdown for the asker."""
    whole: bool = True

    @classmethod
    def failed(cls, say: Words, title: str, problem: str) -> "Outcome":
        remark = say("outside.failed", tool=inline(title), reason=inline(problem, 500))
        return cls(title, problem=problem, remark=remark)


@dataclass(frozen=True)
class Occasion:
    asker: Asker
    question: str
    approved: bool = False
    """The call runs beside the chat, and may take longer."""

    @property
    def say(self) -> Words:
        return Words(self.asker.language)


@dataclass(frozen=True)
class OutsideTool:
    name: str
    """For the model."""
    title: str
    """For people."""
    description: str
    parameters: Json
    only_reads: bool
    """On the operator's word, which lets it run unasked."""
    run: Callable[[Json, Occasion], Awaitable[Outcome]]
    server: str = ""
    """The MCP server that has it."""

    @property
    def schema(self) -> dict[str, Any]:
        function = {"name": self.name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": function}

    @cached_property
    def tokens(self) -> int:
        return estimate_tokens(json.dumps(self.schema, ensure_ascii=False))

    @cached_property
    def terms(self) -> list[int]:
        name = regex.sub(r"[_-]|(?<=[a-z])(?=[A-Z])", " ", self.title)
        return index_terms(f"{name} {name} {self.description}")


def one_text(name: str, description: str) -> Json:
    properties = {name: {"type": "string", "description": description}}
    return {"type": "object", "properties": properties, "required": [name]}


def spelled_out(arguments: Json) -> str:
    """JSON in which every character shows, so that nothing can ride along unseen."""
    text = json.dumps(arguments, ensure_ascii=False, indent=2)
    return _UNSEEN.sub(lambda found: json.dumps(found[0])[1:-1], text).replace("\x7f", r"\u007f")


def closeness(indexed: Sequence[Sequence[int]], question: str) -> list[float]:
    if not (indexed and (terms := query_terms(question))):
        return [0.0] * len(indexed)
    counts = term_counts(terms, indexed)
    weights = rarity(terms, (counts > 0).sum(axis=0), len(indexed))
    return list(bm25(counts, np.array([len(text) for text in indexed], dtype=float), weights))


async def best_first(parts: Sequence[Excerpt], question: str) -> list[Excerpt]:
    """Of one text: the closest to the question, how it begins, and then the rest by closeness."""
    texts = [f"{part.section} {part.text}" for part in parts]
    scores = await asyncio.to_thread(lambda: closeness([index_terms(text) for text in texts], question))
    order = sorted(range(len(parts)), key=lambda place: -scores[place])
    return [
        replace(parts[place], id=place) for place in dict.fromkeys([*order[:1], *[0] * bool(parts), *order])
    ]
