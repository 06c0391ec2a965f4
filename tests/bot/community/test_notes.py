"""Team notes, and the gaps that they fill."""

from tests.harness import ANA, BEN, CAI, parrot
from tests.standins.discord import FORUM


async def test_a_note_is_for_the_whole_group_until_it_is_removed(bot):
    group, other = bot.telegram.group(), bot.telegram.group()
    group.set_admin(ANA)
    assert "Only an admin" in await bot.tell(BEN, "/learn We never release", group)
    assert "Team note" in await bot.tell(ANA, "/learn We release on zorblak Thursdays", group)
    assert "zorblak" in await bot.prompt(BEN, "When do we release?", group.topic())
    assert "zorblak" not in await bot.prompt(BEN, "When do we release?", other)
    assert "zorblak" in await bot.tell(BEN, "/docs", group)
    await bot.tell(ANA, "/docs", group)
    await bot.press(ANA, "Remove 1", group)
    assert await bot.tables_holding("zorblak") == []


async def test_a_note_made_of_a_message_goes_with_its_authors_erase(bot):
    group = bot.telegram.group()
    group.set_admin(ANA)
    bot.model.answer = parrot("zorblak")
    said = group.say(BEN, "The staging password hint is in the zorblak wiki")
    await bot.tell(ANA, "/learn", group, reply_to=said)
    assert "zorblak" in await bot.tell(CAI, "Where is the staging hint?", group.topic())
    await bot.forget(BEN, "zorblak")
    assert await bot.tables_holding("zorblak") == []


async def test_a_note_that_corrects_a_document_comes_with_it(server):
    policy = (
        b"Refunds: a customer who wants their money back must write to billing within 30 days of purchase."
    )
    await server.mod.slash("learn", channel=server.general, file=("policy.txt", policy))
    await server.settle()
    await server.command(
        server.mod, "/learn Billing now takes refunds within 45 days of purchase", server.random
    )
    await server.command(server.mod, "/learn The office cat is called zorblak", server.random)
    prompt = await server.prompt(server.ana, "Can a customer get their money back?", server.general)
    assert "30 days" in prompt and "45 days" in prompt and "Team note of" in prompt and "later word" in prompt
    assert "zorblak" not in prompt


async def test_remember_is_ones_own_until_an_admin_makes_it_the_teams(server):
    own = await server.command(server.ana, "/remember We deploy on Mondays", server.general)
    assert "your own memory" in own.text and "Make it the team's" not in own.buttons
    kept = await server.command(server.mod, "/remember We release on zorblak Thursdays", server.general)
    assert "zorblak" not in await server.prompt(server.ben, "When do we release?", server.random)
    await server.press(server.mod, kept, "Make it the team's")
    assert "zorblak" in await server.prompt(server.ben, "When do we release?", server.random)


async def test_gaps_are_grouped_and_a_reply_becomes_a_note_in_one_step(server):
    ana, ben, mod, model = server.ana, server.ben, server.mod, server.bot.model
    forum = await server.discord.add_channel("help", FORUM)
    rules = (await server.post(mod, forum, "Rules", "Be kind")).channel
    for choice in ("share on", "everything"):
        await server.admin(choice, rules)
    await server.command(mod, "/learn The office opens at nine", server.general)
    model.answer = lambda body: "That is not in the documents."
    post = (await server.post(ana, forum, "Proxy", "How do I set a proxy for the installer?")).channel
    await server.post(ben, forum, "Proxy", "How can I set the installer's proxy?")
    await server.say(mod, "Give the installer the zorblak proxy flag", post)
    model.answer = lambda body: "At nine [1]."
    hours = (await server.post(ben, forum, "Hours", "When does the office open?")).channel
    assert "Hours" not in (await server.command(mod, "/gaps", server.general)).text
    assert "Thanks" in (await server.press(ben, hours.replies[0], "Not helpful")).text
    assert "At nine" in hours.texts[0]

    assert "Only an admin" in (await server.command(ana, "/gaps", server.general)).text
    gaps = await server.command(mod, "/gaps", server.general)
    assert gaps.ephemeral and "(2)" in gaps.text and "asked: 2" in gaps.text and "unhelpful: 1" in gaps.text
    (label,) = [label for label in gaps.buttons if "note" in label]
    assert "Team note" in (await server.press(mod, gaps, label)).text
    assert "zorblak" in (await server.command(ana, "/docs", server.general)).text
    assert "roxy" not in (await server.command(mod, "/gaps", server.general)).text
    await server.forget(ben, "office")
    assert "no unanswered" in (await server.command(mod, "/gaps", server.general)).text


async def test_gaps_show_an_admin_only_the_shared_channels_that_they_may_read(server):
    role = await server.discord.add_role("Staff")
    await server.staff.show_only_to(role)
    await server.command(server.mod, "/learn The office opens at nine", server.general)
    await server.admin("share on", server.staff)
    await server.prompt(server.ana, "Who approves the zorblak budget?", server.staff)
    await server.prompt(server.ana, "Who approves the quindrel plan?", server.random)
    assert "no unanswered" in (await server.command(server.mod, "/gaps", server.general)).text
    server.mod.roles.append(role)
    shown = (await server.command(server.mod, "/gaps", server.general)).text
    assert "zorblak" in shown and "quindrel" not in shown
    await server.say(server.mod, f"{server.discord.bot.mention} /gaps", server.general)
    assert "no unanswered" in server.general.texts[-1]
