"""The share of labelled evidence that a turn recalls, and how often it shows a statement without its retraction."""

import argparse
import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from unittest.mock import patch

import numpy as np

from benchmarks.corpus import scratch_installation, store
from benchmarks.recall_data import Conversation, read_conversations
from benchmarks.recall_fit import Example, example, fit
from remembot.agent.budget import Budget
from remembot.agent.recall import recall_messages
from remembot.db.pool import Connection
from remembot.people.asker import Asker, look_up
from remembot.people.audience import Audience
from remembot.search.query import Query, prepare_query
from remembot.transcript.candidates import find_candidates
from remembot.transcript.ranker import FITTED
from remembot_adapters.app.installation import Installation

TOP, CHARACTERS = 10, 6000


@dataclass(frozen=True)
class Case:
    """A question about a stored conversation, with its labels as ids."""

    asker: Asker
    query: Query
    evidence: set[int]
    changes: list[tuple[set[int], set[int]]]


@dataclass(frozen=True)
class Result:
    top: float
    within: float
    left_stale: list[bool]
    """For each change, whether the statement was shown and its retraction was not."""


async def load(installation: Installation, conn: Connection, talk: Conversation) -> list[Case]:
    vectors = await installation.embedder.documents([said.text for said in talk.messages])
    ids = await store(conn, talk.messages, vectors, installation.vectors.embedder_id)
    asker = await look_up(conn, talk.asker, talk.chat)
    return [
        Case(
            asker,
            await prepare_query(installation.vectors, question.text),
            {ids[n] for n in question.evidence},
            [({ids[n] for n in stale}, {ids[n] for n in later}) for stale, later in question.changes],
        )
        for question in talk.questions
    ]


async def ask(conn: Connection, case: Case) -> Result:
    messages = [found.message for found in await recall_messages(conn, case.asker, case.query, Budget())]
    ids = [message.id for message in messages]
    lengths = accumulate(len(message.text) for message in messages)
    shown = {id for id, length in zip(ids, lengths, strict=True) if length <= CHARACTERS}
    return Result(
        len(case.evidence.intersection(ids[:TOP])) / len(case.evidence),
        len(case.evidence & shown) / len(case.evidence),
        [bool(shown & stale) and not shown & retraction for stale, retraction in case.changes],
    )


async def example_of(conn: Connection, case: Case) -> Example:
    found = await find_candidates(conn, Audience.of(case.asker), case.query, None, ())
    assert found
    return example(found, case.evidence)


def report(label: str, results: Sequence[Result]) -> None:
    top, within = np.mean([(result.top, result.within) for result in results], axis=0)
    stale = [left for result in results for left in result.left_stale]
    figures = f"top {TOP}: {top:.1%}   within {CHARACTERS:,} characters: {within:.1%}"
    changes = f"   stale without its retraction: {np.mean(stale):.1%} of {len(stale)}" if stale else ""
    print(f"{label:20} {len(results):4} questions   {figures}{changes}", flush=True)


async def refit(conn: Connection, sets: dict[str, list[Case]]) -> None:
    """Fits on everything. Then scores each half of each set with weights fitted on the other halves."""
    examples = {name: [await example_of(conn, case) for case in cases] for name, cases in sets.items()}
    print("FITTED =", fit([one for each in examples.values() for one in each]))
    for name, each in examples.items():
        print(
            f"{name}: the candidates hold {np.mean([one.evidence.sum() for one in each]):.1%} of the evidence"
        )
    results: dict[str, list[Result]] = {name: [] for name in sets}
    for held in (0, 1):
        others = [np.array_split(np.array(each), 2)[1 - held] for each in examples.values()]
        with patch.dict(FITTED, fit([one for half in others for one in half])):
            for name, cases in sets.items():
                results[name] += [await ask(conn, case) for case in np.array_split(np.array(cases), 2)[held]]
    print("Each half with weights fitted on the other:")
    for name in sets:
        report(name, results[name])


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+", help="labelled conversations, a data set to a file")
    parser.add_argument(
        "--fit", action="store_true", help="fit the weights, and try them on unseen questions"
    )
    arguments = parser.parse_args()
    async with scratch_installation() as installation, installation.pool.connection() as conn:
        sets = {}
        for path in arguments.files:
            loaded = [await load(installation, conn, talk) for talk in read_conversations(path)]
            sets[path.stem] = [case for cases in loaded for case in cases]
        await conn.execute("vacuum analyze")
        for name, cases in sets.items():
            report(name, [await ask(conn, case) for case in cases])
        if arguments.fit:
            await refit(conn, sets)


if __name__ == "__main__":
    asyncio.run(main())
