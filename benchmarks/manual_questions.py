"""How many questions on a real manual find their passage, and how many that it cannot answer get any.

remembot docs add /usr/share/doc/postgresql-doc-15/html  # into an empty REMEMBOT_DATA_DIR
python -m benchmarks.manual_questions held_out
"""

import argparse
import asyncio
import tomllib
from collections import Counter
from pathlib import Path

from remembot.agent.recall import recall_passages
from remembot.knowledge.search.follow_ups import Thread
from remembot.people.asker import look_up
from remembot.search.query import prepare_query
from remembot_adapters.app.installation import open_installation
from remembot_adapters.app.platforms import load_settings

QUESTIONS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


async def given_for(app, asker, questions):
    """The passages for the last question. Each answer before it is taken to cite its first passage."""
    passages = []
    for number, question in enumerate(questions):
        thread = Thread(questions[:number], [passage.id for passage in passages[:1]])
        query = await prepare_query(app.vectors, question)
        passages = await recall_passages(app.library, asker, query, app.budget, [], thread)
    return passages


async def main(cases):
    asked, hits, given = Counter(), Counter(), Counter()
    async with open_installation(load_settings()) as app:
        await app.embedder.ready()
        async with app.pool.connection() as conn:
            asker = await look_up(conn, "telegram:1", "telegram:1")
        for case in cases:
            passages = await given_for(app, asker, [*case.get("after", []), case["ask"]])
            texts = [" ".join(passage.text.split()) for passage in passages]
            hit = any(phrase in text for phrase in case.get("holds", [""]) for text in texts)
            for kind in {case["kind"], "answerable" if "holds" in case else "unanswerable"}:
                asked[kind] += 1
                hits[kind] += hit
                given[kind] += len(passages)
            if hit != ("holds" in case):
                print("WRONG", repr(case["ask"][:70]), [passage.source for passage in passages])
    print("| Kind | Found their passage, or if unanswerable any | Passages given, mean |")
    for kind, count in asked.items():
        print(f"| {kind} | {hits[kind]} of {count} | {given[kind] / count:.1f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", choices=QUESTIONS)
    asyncio.run(main(QUESTIONS[parser.parse_args().cases]))
