"""Boils text of any length down to fit a prompt, by map and reduce."""

import asyncio
from collections.abc import Callable, Sequence

from langchain_core.messages import HumanMessage, SystemMessage

from remembot.base.text import estimate_tokens, fit_tokens, quote
from remembot.models.chat import ChatModel
from remembot.models.errors import ModelError

MOST_PARTS = 100
_CALLS_AT_ONCE = 4
_BETWEEN = "\n\n"


class TooLongToSummarise(Exception):
    pass


async def condense(
    model: ChatModel,
    texts: Sequence[str],
    instructions: Callable[[int], str],
    *,
    part_tokens: int,
    tokens: int,
) -> str:
    """Reads every text, `part_tokens` at a time, and returns at most `tokens`. `instructions` takes a number of words."""
    slots = asyncio.Semaphore(_CALLS_AT_ONCE)
    # Short enough that each round at least halves what is left.
    longest = min(part_tokens // 3, tokens)

    async def summarise(part: str) -> str:
        asking = [SystemMessage(instructions(min(longest // 2, 300))), HumanMessage(quote(part))]
        try:
            async with slots:
                said = await model.answer(asking)
        except ModelError as error:
            if error.reason != "filtered":
                raise
            texts = part.split(_BETWEEN)
            if not await model.screen.examine(texts):
                raise
            return await summarise(_BETWEEN.join(filter(model.screen.passes, texts)))
        return fit_tokens(said.text, longest)

    while len(texts) > 1 and sum(map(estimate_tokens, texts)) > tokens:
        if len(parts := _parts(texts, part_tokens)) > MOST_PARTS:
            raise TooLongToSummarise
        calls = [asyncio.ensure_future(summarise(part)) for part in parts]
        try:
            texts = await asyncio.gather(*calls)
        finally:
            for call in calls:
                call.cancel()
    return fit_tokens(_BETWEEN.join(texts), tokens)


def _parts(texts: Sequence[str], tokens: int) -> list[str]:
    parts: list[list[str]] = []
    room = 0
    for text in texts:
        if (size := estimate_tokens(text)) > room:
            parts.append([])
            room = tokens
        parts[-1].append(fit_tokens(text, tokens))
        room -= size
    return [_BETWEEN.join(part) for part in parts]
