import pytest

from tests.harness import ANA, BEN, CAI


@pytest.fixture
async def closed(stopped_bot):
    await stopped_bot.start(allow="", owners="telegram:1")
    return stopped_bot


async def test_a_stranger_gets_one_notice_and_costs_nothing(closed):
    chat = closed.telegram.private(BEN)
    assert "/allow telegram:2" in (await chat.ask(BEN, "I am a quindrel")).text
    for text in ("quindrel again", "/remember quindrel", "/forget quindrel"):
        await closed.tell(BEN, text)
    assert "Fine." in await closed.tell(ANA, "hello")
    assert len(chat.texts) == 1 and len(closed.model.calls) == 1
    assert await closed.tables_holding("quindrel") == [] == await closed.tables_holding("Ben")


async def test_an_owner_allows_and_removes_people_whose_rights_remain(closed):
    await closed.tell(ANA, "/allow telegram:2")
    await closed.tell(BEN, "/remember my boat is called quindrel")
    assert "Only an owner" in await closed.tell(BEN, "/allow telegram:3")
    assert "telegram:2" in await closed.tell(ANA, "/allowed")
    await closed.tell(ANA, "/disallow telegram:2")
    assert "private" in (await closed.telegram.private(BEN).ask(BEN, "hello")).text
    assert "quindrel" in await closed.tell(BEN, "/memories")
    await closed.tell(BEN, "/forget all")
    await closed.press(BEN, "Yes")
    assert await closed.tables_holding("quindrel") == [] and not closed.model.calls


async def test_allowing_a_group_covers_its_topics_but_not_its_members_elsewhere(closed):
    group = closed.telegram.group()
    assert group.key in await closed.tell(ANA, "/allow", group)
    assert "Fine." in await closed.tell(CAI, "hello", group.topic())
    assert "private" in (await closed.telegram.private(CAI).ask(CAI, "hello")).text
    assert "private chat" in await closed.tell(ANA, "/allowed", group)
    assert "by its key" in await closed.tell(ANA, "/allow @cai")


async def test_the_first_to_send_the_code_becomes_the_owner(stopped_bot):
    bot = stopped_bot
    await bot.start(allow="")
    code = await bot.access.issue_claim_code(bot.conn)
    assert await bot.tables_holding(code) == []
    assert "wrong" in (await bot.telegram.private(CAI).ask(CAI, "owner-" + "0" * 20)).text
    assert "now my owner" in (await bot.telegram.private(ANA).ask(ANA, f"/start {code}")).text
    assert "has been used" in (await bot.telegram.private(BEN).ask(BEN, code)).text
    assert "may use me" in await bot.tell(ANA, "/allow telegram:3")
    assert "is an owner" in await bot.tell(ANA, "/disallow telegram:1")
    assert await bot.access.issue_claim_code(bot.conn) is None
