"""Precision and recall of fact extraction and reconciliation, on the model that the settings name.

OPENAI_BASE_URL=http://127.0.0.1:11434/v1 python benchmarks/extraction.py held_out
"""

import argparse
import asyncio
import tomllib
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from remembot.memory.comparing import Claim, compare, possible_verdicts
from remembot.memory.dates import date_in
from remembot.memory.extraction import Findings, extract
from remembot.memory.statements import statement
from remembot.models.chat import open_models
from remembot.models.embedder import open_embedder
from remembot.models.errors import ModelError
from remembot.settings import load_settings
from remembot.transcript.messages import Message

CASES = tomllib.loads(Path(__file__).with_name("extraction_cases.toml").read_text(encoding="utf-8"))
SENT_AT = datetime(2026, 3, 11, 12, tzinfo=UTC)


def messages_of(chat):
    return [
        Message(n, 1, 1, "Ana", text, SENT_AT, n, None, False, False, False)
        for n, text in enumerate(chat["messages"], 1)
    ]


async def claims_of(embedder, earlier, later):
    first, second = await embedder.documents([earlier, later])
    claims = [
        Claim(text, date_in(text, at.date()), at, requested=False)
        for text, at in ((earlier, SENT_AT), (later, SENT_AT + timedelta(days=1)))
    ]
    return *claims, float(np.dot(first, second))


async def score_code(embedder, cases):
    """What code lets through to the model: the bounds within which any model works."""
    tallies = defaultdict(list)
    for chat in cases["chats"]:
        wanted = [fact.partition(" @ ")[0] for fact in chat["facts"]]
        for message in messages_of(chat):
            shown = statement(message)
            held = [words for words in wanted if words in message.text]
            tallies["Facts shown to the model"] += [bool(shown and words in shown.text) for words in held]
            if not held:
                tallies["Other messages shown to the model"].append(bool(shown))
    for earlier, later, right in cases["pairs"]:
        possible = possible_verdicts(*await claims_of(embedder, earlier, later))
        if right == "different":
            tallies["Different facts that a wrong verdict could hide"].append(bool(possible))
        else:
            tallies[f"Pairs on which a right '{right}' would be accepted"].append(right in possible)
    for name, outcomes in tallies.items():
        print(f"{name}: {sum(outcomes)}/{len(outcomes)}")


async def score_chats(model, chats):
    count = Counter()
    for chat in chats:
        try:
            findings = await extract(model, messages_of(chat))
        except ModelError as error:
            if error.reason != "bad_output":
                raise
            print("  no usable answer")
            findings = Findings("", [])
        notes = [note for note, _ in findings.facts]
        wanted = dict(fact.partition(" @ ")[::2] for fact in chat["facts"])
        for note in notes:
            right = any(words in note.text for words in [*wanted, *chat.get("also_fine", [])])
            count.update(kept=1, right=right)
            print(
                f"  {'ok  ' if right else 'JUNK'} {note.text} ({note.kind}, {note.topic}, {note.importance}, {note.date})"
            )
        for words, date in wanted.items():
            found = [note for note in notes if words in note.text]
            count.update(wanted=1, found=bool(found))
            if found:
                count.update(dated=found[0].date == date)
            else:
                print(f"  MISS {words}")
        print(f"       summary: {findings.summary}", flush=True)
    print(f"Facts: precision {count['right']}/{count['kept']}, recall {count['found']}/{count['wanted']}")
    print(f"Right date, or rightly none: {count['dated']}/{count['found']}")


async def score_pairs(model, embedder, pairs):
    outcomes = Counter()
    for earlier, later, right in pairs:
        *claims, similarity = await claims_of(embedder, earlier, later)
        verdict = await compare(model, *claims, similarity)
        outcomes[right, verdict] += 1
        print(
            f"  {'ok   ' if verdict == right else 'WRONG'} {verdict:9} {similarity:.2f} {earlier} / {later}",
            flush=True,
        )
    for verdict in ("same", "replaces"):
        given = sum(n for (_, said), n in outcomes.items() if said == verdict)
        due = sum(n for (right, _), n in outcomes.items() if right == verdict)
        hits = outcomes[verdict, verdict]
        print(f"{verdict.capitalize()}: precision {hits}/{given}, recall {hits}/{due}")
    hidden = outcomes["different", "same"] + outcomes["different", "replaces"]
    print(f"Wrongly hidden: {hidden}/{hidden + outcomes['different', 'different']}")


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", choices=CASES)
    parser.add_argument("--only", choices=["chats", "pairs", "code"], help="code needs no model")
    arguments = parser.parse_args()
    cases, settings = CASES[arguments.cases], load_settings()
    async with open_models(settings) as models, open_embedder(settings) as embedder:
        await embedder.ready()
        if arguments.only == "code":
            await score_code(embedder, cases)
            return
        if not models.background:
            parser.error("no model server: set OPENAI_BASE_URL or OPENAI_API_KEY")
        if arguments.only != "pairs":
            await score_chats(models.background, cases["chats"])
        if arguments.only != "chats":
            await score_pairs(models.background, embedder, cases["pairs"])


if __name__ == "__main__":
    asyncio.run(main())
