"""How often a search finds the answer, and how often it keeps quiet when there is none.

python -m benchmarks.knowledge_recall xquad.en.json xquad.zh.json ...
"""

import argparse
import asyncio
import json
import random
import tempfile
from collections.abc import Awaitable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, islice
from pathlib import Path
from statistics import mean

from benchmarks.corpus import scratch_installation
from remembot.base.contract import Chat, Person
from remembot.knowledge.chunks import ReadOptions
from remembot.knowledge.documents import Home, Source
from remembot.knowledge.reading import Reader, open_reader
from remembot.knowledge.search.follow_ups import Thread
from remembot.people.asker import meet
from remembot.people.audience import Audience
from remembot.search.query import Query, prepare_query
from remembot_adapters.app.installation import Installation

CHARACTERS = 3000


@dataclass(frozen=True)
class Question:
    query: Query
    article: int
    paragraph: int
    answer: str


@dataclass(frozen=True)
class Shelf:
    """Articles in a chat of their own."""

    app: Installation
    audience: Audience

    async def answers(self, question: Question, before: Sequence[str] = ()) -> bool:
        found = await self.app.library.search(self.audience, question.query, thread=Thread(before))
        ends = accumulate(len(one.passage.text) for one in found)
        return any(
            end <= CHARACTERS
            and one.passage.source == f"{question.article}.txt"
            and question.answer in one.passage.text
            for one, end in zip(found, ends, strict=True)
        )

    async def keeps_quiet(self, question: Question) -> bool:
        return not await self.app.library.search(self.audience, question.query)


async def stock(app: Installation, reader: Reader, key: str, articles: dict[int, list[str]]) -> Shelf:
    async with app.pool.connection() as conn:
        asker = await meet(conn, Person(key, key), Chat(key, private=True))
    with tempfile.TemporaryDirectory() as folder:
        for number, paragraphs in articles.items():
            path = Path(folder, f"{number}.txt")
            await asyncio.to_thread(path.write_text, "\n\n".join(paragraphs), encoding="utf-8")
            chunks = partial(reader.read, path, path.name, ReadOptions())
            await app.library.add(
                Home(asker.chat_id, asker.person_id), Source(path.name, path.name, key, 0), chunks
            )
    return Shelf(app, Audience.of(asker))


async def percent(trials: Iterable[Awaitable[bool]]) -> str:
    outcomes, waiting = list[bool](), iter(trials)
    while some := list(islice(waiting, 4)):
        outcomes += await asyncio.gather(*some)
    return f"{100 * mean(outcomes):.1f}"


async def measure(
    app: Installation, reader: Reader, name: str, squad: bytes, library: bytes | None
) -> list[str]:
    data = json.loads(library or squad)["data"]
    worded = {
        item["id"]: item["question"]
        for article in json.loads(squad)["data"]
        for paragraph in article["paragraphs"]
        for item in paragraph["qas"]
    }
    articles = {
        n: [paragraph["context"] for paragraph in article["paragraphs"]] for n, article in enumerate(data)
    }
    questions = [
        Question(await prepare_query(app.vectors, worded[item["id"]]), n, place, item["answers"][0]["text"])
        for n, article in enumerate(data)
        for place, paragraph in enumerate(article["paragraphs"])
        for item in paragraph["qas"]
    ]
    whole = await stock(app, reader, f"{name}:whole", articles)
    half = await stock(app, reader, f"{name}:half", {n: articles[n] for n in articles if n % 2})
    small = {n: await stock(app, reader, f"{name}:{n}", {n: articles[n][:1]}) for n in articles if n % 3 == 0}

    chance, sample = random.Random(0), questions[::5]

    def other_than(question: Question) -> Question:
        return chance.choice([other for other in questions if other.article != question.article])

    return [
        await percent(whole.answers(one) for one in questions),
        await percent(whole.answers(one, [other_than(one).query.text]) for one in sample),
        await percent(
            small[one.article].answers(one)
            for one in questions
            if one.paragraph == 0 and one.article in small
        ),
        await percent(
            small[chance.choice(sorted(small.keys() - {one.article}))].keeps_quiet(one) for one in sample
        ),
        await percent(half.keeps_quiet(one) for one in sample if one.article % 2 == 0),
    ]


async def main(files: dict[str, bytes], library: bytes | None) -> None:
    print(
        "| Data | Found | Found, misleading context | Found, one paragraph | Quiet, one paragraph | Quiet, half |"
    )
    async with scratch_installation() as app, open_reader() as reader:
        for name, squad in files.items():
            print(
                f"| {name} |", " | ".join(await measure(app, reader, name, squad, library)), "|", flush=True
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="in SQuAD's format")
    parser.add_argument("--library", type=Path, help="a translation to take the articles from")
    given = parser.parse_args()
    asyncio.run(
        main(
            {path.stem: path.read_bytes() for path in given.files},
            given.library and given.library.read_bytes(),
        )
    )
