"""The share of LoCoMo's evidence messages that a turn recalls, and the fitting of the ranker's weights."""

import argparse
import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.corpus import Conversation, read_locomo, scratch_installation, store
from remembot.agent.recall import recall_messages
from remembot.people import look_up
from remembot.privacy.audience import Audience
from remembot.search.query import prepare_query
from remembot.search.scoring import Scores
from remembot.transcript.candidates import Candidates, find_candidates
from remembot.transcript.ranking import CHOSEN, FITTED, signals
from remembot_adapters.installation import Installation

TOP, CHARACTERS = 10, 6000
RIDGE = 0.3


@dataclass(frozen=True)
class Example:
    """One question, with a row for each candidate."""

    signals: Scores
    unfitted: Scores
    """What the weights that are not fitted add to the score."""
    evidence: Scores
    """The share of the question's evidence that each is."""
    lengths: Scores


def example(found: Candidates, evidence: set[int]) -> Example:
    signal = signals(found)
    return Example(
        np.column_stack([signal[name] for name in FITTED]),
        np.sum([weight * signal[name] for name, weight in CHOSEN.items()], axis=0),
        np.isin(found.columns["id"], list(evidence)) / len(evidence),
        np.array([len(text) for text in found.columns["text"]]),
    )


def fit(examples: Sequence[Example]) -> Scores:
    """Maximises the softmax probability of the evidence among each question's candidates, by Newton's method."""
    weights = np.zeros(len(FITTED))
    for _ in range(50):
        gradient, curvature = -RIDGE * weights, RIDGE * np.eye(len(weights))
        for one in examples:
            chance = np.exp(one.signals @ weights + one.unfitted)
            chance /= chance.sum()
            centred = one.signals - chance @ one.signals
            gradient += one.evidence @ centred
            curvature += one.evidence.sum() * (centred.T * chance) @ centred
        step = np.linalg.solve(curvature, gradient)
        weights += step / max(1, np.linalg.norm(step))
        if np.abs(step).max() < 1e-3:
            break
    return weights


def recalled(evidence: Scores, lengths: Scores) -> tuple[float, float]:
    return evidence[:TOP].sum(), evidence[np.cumsum(lengths) <= CHARACTERS].sum()


def evaluate(examples: Sequence[Example], weights: Scores) -> list[tuple[float, float]]:
    orders = [np.argsort(-(one.signals @ weights + one.unfitted)) for one in examples]
    return [
        recalled(one.evidence[order], one.lengths[order]) for one, order in zip(examples, orders, strict=True)
    ]


def leave_one_out(conversations: Sequence[list[Example]]) -> list[tuple[float, float]]:
    results = []
    for held in conversations:
        results += evaluate(held, fit([one for other in conversations if other is not held for one in other]))
    return results


def report(label: str, results: Sequence[tuple[float, float]]) -> None:
    top, within = 100 * np.mean(results, axis=0)
    print(f"{label:36} top {TOP}: {top:.1f}   within {CHARACTERS:,} characters: {within:.1f}")


async def ask(
    installation: Installation, talk: Conversation
) -> tuple[list[tuple[float, float]], list[Example]]:
    vectors = await installation.embedder.documents([said.text for said in talk.messages])
    results, examples = [], []
    async with installation.pool.connection() as conn:
        ids = await store(conn, talk.messages, vectors, installation.vectors.embedder_id)
        asker = await look_up(conn, "telegram:1", talk.chat)
        for question, positions in talk.questions:
            evidence = {ids[position] for position in positions}
            query = await prepare_query(installation.vectors, question)
            messages = [one.message for one in await recall_messages(conn, asker, query, installation.budget)]
            shares = np.array([message.id in evidence for message in messages]) / len(evidence)
            results.append(recalled(shares, np.array([len(message.text) for message in messages])))
            found = await find_candidates(conn, Audience.of(asker), query, None, ())
            assert found
            examples.append(example(found, evidence))
    return results, examples


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path, help="conversations in the format of LoCoMo's locomo10.json")
    parser.add_argument(
        "--fit", action="store_true", help="fit the weights, and check them on unseen conversations"
    )
    arguments = parser.parse_args()
    async with scratch_installation() as installation:
        asked = [await ask(installation, talk) for talk in read_locomo(arguments.locomo)]
    everything = [one for _, examples in asked for one in examples]
    print(
        f"{len(everything)} questions; the candidates hold {np.mean([one.evidence.sum() for one in everything]):.1%} of the evidence"
    )
    report("A turn's recall", [result for results, _ in asked for result in results])
    if arguments.fit:
        weights = fit(everything)
        report("Fitted on all", evaluate(everything, weights))
        if len(asked) > 1:
            report("Each conversation left out in turn", leave_one_out([examples for _, examples in asked]))
        print("FITTED =", dict(zip(FITTED, weights.round(2).tolist(), strict=True)))


if __name__ == "__main__":
    asyncio.run(main())
