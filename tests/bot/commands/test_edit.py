"""/edit erases a fact's old wording, and no more."""

import pytest

from tests.harness import ANA
from tests.scripts import diligent

NEWEST = "select max(id) from memories where segment_id is null"


@pytest.mark.parametrize("change", ["I work at Zorblac now", "I do not work at Vintrop, but at Zorblac"])
async def test_the_old_wording_goes_and_the_history_stays(bot, change):
    bot.model.background = diligent("work at", verdict="replaces")
    for said in ("I work at Vintrop", change):
        await bot.tell(ANA, said)
        await bot.consolidate()
    await bot.tell(ANA, f"/edit {await bot.value(NEWEST)} Employed by Quindrel")
    assert await bot.facts() == ["I work at Vintrop", "Employed by Quindrel"]
    assert await bot.value("select max(superseded_by) from memories") == await bot.value(NEWEST)
    assert await bot.rows("select text from messages where answers is null") == [("I work at Vintrop",)]
    assert await bot.tables_holding("zorblac") == []


async def test_a_file_that_came_with_it_stays(bot):
    bot.model.background = diligent("landlord")
    bot.telegram.private(ANA).send_file(ANA, "lease.txt", b"The rent is 900.", "My landlord is Mr Smyth.")
    await bot.idle()
    await bot.consolidate()
    await bot.tell(ANA, f"/edit {await bot.value(NEWEST)} My landlord is Mr Smith")
    assert await bot.facts() == ["My landlord is Mr Smith"]
    assert await bot.value("select count(*) from memory_sources") == 1
    assert await bot.rows("select text from passages") == [("The rent is 900.",)]
