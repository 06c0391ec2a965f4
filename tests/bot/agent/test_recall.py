import json
import time

import pytest

from remembot.search.backfill import backfill, embed_own
from remembot.search.query import prepare_query
from tests.harness import ANA, BEN
from tests.waiting import until


async def test_the_command_line_shows_what_a_turn_would_get(bot, shell):
    group = bot.telegram.group()
    await bot.tell(ANA, "/remember my greenhouse code is zorblak")
    await bot.tell(BEN, "The greenhouse key is under the \x1b[31mbucket", group)
    platform_id = await bot.value(
        "select platform_id from platform_ids join messages m on m.id = message_id where author_name = 'Ben'"
    )

    lines = ["Where is the greenhouse key?", "", "greenhouse\x00 code"]
    result = await shell.run(
        "recall", "--chat", f"telegram:{group.id}", "--user", "telegram:1", "--json", lines=lines
    )
    key, blank, code = map(json.loads, result.out.splitlines())
    assert (key["messages"][0]["id"], key["messages"][0]["name"]) == (platform_id, "Ben")
    assert blank == {"memories": [], "messages": [], "passages": []}
    assert code["messages"] and "zorblak" not in result.out

    await bot.tell(ANA, "The greenhouse is \x1b[31mwarm")
    shown = (
        await shell.run("recall", "--chat", "telegram:1", "--user", "telegram:1", "my", "greenhouse")
    ).out
    assert "zorblak" in shown and "Ana: The greenhouse is" in shown
    assert "bucket" not in shown and "\x1b" not in shown


async def test_a_message_whose_turn_searched_nothing_is_still_found_by_meaning_before_the_background_runs(
    bot,
):
    await bot.tell(ANA, "My puppy chewed up the couch")
    assert await bot.value("select count(vector) from message_vectors") == 0
    await bot.tell(ANA, "/new")
    assert "puppy" in await bot.prompt(ANA, "Which furniture did the dog ruin?")


@pytest.mark.parametrize("on_demand", [True, False])
async def test_an_edit_during_the_embedding_does_not_leave_the_old_texts_vector(bot, monkeypatch, on_demand):
    chat, pool, vectors = bot.telegram.private(ANA), bot.installation.pool, bot.installation.vectors
    message = chat.say(
        ANA, "My doctor is zorblak", date=int(time.time()) - 2 * 86400
    )  # too old to answer anew
    await bot.idle()
    embed = vectors.for_documents

    async def edit_meanwhile(texts):
        assert "My doctor is zorblak" in texts
        chat.edit(message, "The weather is fine")
        await bot.idle()
        return await embed(texts)

    monkeypatch.setattr(vectors, "for_documents", edit_meanwhile)
    await (
        embed_own(
            pool.connection,
            vectors,
            await prepare_query(vectors, "Who?"),
            [await bot.value("select id from people")],
        )
        if on_demand
        else anext(backfill(pool, vectors))
    )
    assert await bot.rows("select text, vector from messages join message_vectors on message_id = id") == [
        ("The weather is fine", None)
    ]


async def test_a_new_embedder_fills_in_behind_a_search_that_keeps_working(bot):
    await bot.tell(ANA, "/remember the parrot eats quindrel")
    await bot.tell(ANA, "My parrot is called Zorblak")
    await bot.tell(ANA, "/new")
    sizes = "select vector_dims(vector) from message_vectors union select vector_dims(vector) from memories"
    assert (384,) in await bot.rows(sizes)

    # The lock stands for a long queue: the old vectors stay until it is released.
    await bot.stop()
    async with bot.conn.transaction():
        await bot.conn.execute("select from message_vectors for no key update")
        await bot.start(embedder="openai:embed", consolidate_every=0.1)
        prompt = await bot.prompt(ANA, "What is my parrot called?")
        assert "Zorblak" in prompt and "quindrel" in prompt
        assert (384,) in await bot.rows(sizes)

    async def embedded_anew():
        return await bot.rows(sizes) == [(64,)]

    await until(embedded_anew, "every vector to be the new embedder's")
    await bot.tell(ANA, "/new")
    assert "Zorblak" in await bot.prompt(ANA, "What is my parrot called?")
