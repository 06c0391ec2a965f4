"""Precision and recall of fact extraction and reconciliation, on the model that the settings name.

OPENAI_BASE_URL=http://127.0.0.1:11434/v1 python -m benchmarks.extraction held_out
"""

import argparse
import asyncio
import tomllib
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

from remembot.base.zones import Calendar
from remembot.memory import verdicts
from remembot.memory.extraction import Findings, extract
from remembot.memory.grounding import Statement
from remembot.memory.summaries import summarise
from remembot.models.chat import open_models
from remembot.models.errors import ModelError
from remembot.transcript.messages import Message
from remembot_adapters.app.platforms import load_settings

CASES = tomllib.loads(Path(__file__).with_name("extraction_cases.toml").read_text(encoding="utf-8"))
SENT_AT = datetime(2026, 3, 11, 12, tzinfo=UTC)


def message(number, text, author=1, name="Ana"):
    return Message(number, 1, author, name, text, SENT_AT, number, None, False, False, False)


def report(right, *about):
    print("  ok   " if right else "  WRONG", *about, flush=True)


async def score_chats(model, chats):
    count = Counter()
    for chat in chats:
        asked = {1: chat.get("asked", "")}
        own = [
            Statement(message(n, text), text, asked.get(n, "")) for n, text in enumerate(chat["messages"], 1)
        ]
        try:
            findings = await extract(model, own, Calendar())
        except ModelError as error:
            if error.reason != "bad_output":
                raise
            findings = Findings("", [])
        notes = [note for note, _ in findings.notes]
        facts, private = chat.get("facts", []), chat.get("sensitive", [])
        for note in notes:
            leaked = not note.sensitive and any(words in note.text for words in private)
            fine = private if note.sensitive else [*facts, *chat.get("also_fine", [])]
            right = not leaked and any(words in note.text for words in fine)
            count.update(kept=not note.sensitive, right=right and not note.sensitive, leaked=leaked)
            report(right, note.text, f"({note.topic}, {note.kind}, {note.importance}, {note.date})")
        for name, wanted in (("found", facts), ("offered", private)):
            for words in wanted:
                hit = any(words in note.text and note.sensitive == (wanted is private) for note in notes)
                count.update({name: hit, f"to be {name}": 1})
                if not hit:
                    report(False, "not", name, words)
    print(
        f"Facts: precision {count['right']}/{count['kept']}, recall {count['found']}/{count['to be found']}"
    )
    print(
        f"Health and money: offered {count['offered']}/{count['to be offered']}, kept unasked {count['leaked']}"
    )


async def score_pairs(model, pairs):
    outcomes = Counter()
    for earlier, later, right in pairs:
        verdict = await verdicts.compare(model, earlier, later)
        outcomes[right, verdict] += 1
        report(verdict == right, verdict, earlier, "/", later)
    for right in ("replaces", "same", "different"):
        print(f"Should be {right}:", {said: n for (due, said), n in outcomes.items() if due == right})


async def score_shortlists(model, pairs):
    """Each change, with its earlier fact among those of all the other changes."""
    changes = [pair for pair in pairs if pair[2] == "replaces"]
    notes, picked = [earlier for earlier, _, _ in changes], Counter()
    for place, (_, later, _) in enumerate(changes):
        chosen = await verdicts.related(model, later, notes)
        picked.update(right=place in chosen, all=len(chosen))
        report(place in chosen, later, [notes[n] for n in chosen])
    print(f"Picked from {len(notes)} notes: {picked['right']}/{len(changes)}, in {picked['all']} picks")


async def score_groups(model, groups):
    count = Counter()
    for group in groups:
        said = [line.split(": ", 1) for line in group["lines"]]
        ids = {name: id for id, name in enumerate(dict(said), 1)}
        summary = await summarise(
            model, [message(n, text, ids[name], name) for n, (name, text) in enumerate(said, 1)]
        )
        for name, id in ids.items():
            personal, read = name in group["personal"], id not in summary.impersonal
            count[personal, read] += 1
            report(personal == read, name, "read" if read else "passed over")
    print(
        f"Speakers with something to tell who are read: {count[True, True]}/{count[True, True] + count[True, False]}"
    )
    print(f"Others who are passed over: {count[False, False]}/{count[False, False] + count[False, True]}")


async def main():
    scorers = {
        "chats": score_chats,
        "pairs": score_pairs,
        "shortlists": score_shortlists,
        "groups": score_groups,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", choices=CASES)
    parser.add_argument("--only", choices=scorers, nargs="+", default=scorers)
    arguments = parser.parse_args()
    async with open_models(load_settings()) as models:
        if not models.background:
            parser.error("no model server: set OPENAI_BASE_URL or OPENAI_API_KEY")
        for name in arguments.only:
            await scorers[name](
                models.background, CASES[arguments.cases][name.replace("shortlists", "pairs")]
            )


if __name__ == "__main__":
    asyncio.run(main())
