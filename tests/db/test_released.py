"""Today's code on a database that the first release made."""

import psycopg
import pytest

from remembot.db.migrate import migrations
from tests.db.released import FIRST_DATABASE, checksums, released_checksums
from tests.harness import ANA, BEN, CAI


def test_released_migrations_never_change():
    released, today = released_checksums(), checksums()
    changed = [name for name, digest in released.items() if today.get(name) != digest]
    assert released and not changed, "installations have run these already: add a new migration instead"


@pytest.fixture
def database_url(new_database):
    url = new_database(template="template0")
    with psycopg.connect(url) as conn:
        conn.execute(FIRST_DATABASE.read_bytes())
    return url


async def test_the_first_releases_database_is_migrated_answered_from_and_erased_from(stopped_bot):
    bot = stopped_bot
    for rows in (
        "checkpoints",
        "requests",
        "memories where segment_id is null",
        "memories where segment_id is not null",
        "platform_ids where message_id is null",
        "people where link is not null",
        "passages",
    ):
        assert await bot.value(f"select count(*) from {rows}"), rows
    # The stand-in numbers its messages from the start again, where Telegram would have carried on.
    await bot.conn.execute("update platform_ids set platform_id = '-' || platform_id")
    cai = bot.telegram.private(CAI)
    await bot.start()
    assert {name for (name,) in await bot.rows("select name from schema_migrations")} == set(migrations())

    await bot.idle()
    assert len(cai.texts) == 1 and "Fine." in cai.texts[0] and "open on Sundays" in bot.prompts()[0]

    assert "Okonkwo" in await bot.prompt(ANA, "Hello again")
    assert "Talked of Okonkwo" in await bot.tell(ANA, "/memories")
    await bot.tell(ANA, "/new")
    pets = await bot.prompt(ANA, "What are my cat and my dog called?")
    assert "Marzipan" in pets and "Biscuit" in pets
    assert "Larkspur" in await bot.prompt(ANA, "How many days of paid holiday do employees get?")
    bens = await bot.prompt(BEN, "我爱吃什么披萨? And who is Ana's dentist?")
    assert "我爱意大利披萨" in bens and "Okonkwo" not in bens

    assert await bot.tables_holding("quindrel") == []
    await bot.tell(ANA, "/forget all")
    await bot.tell(ANA, "/yes")
    for word in ("Okonkwo", "Marzipan", "Larkspur"):
        assert await bot.tables_holding(word) == []
    assert await bot.tables_holding("我爱意大利披萨")
