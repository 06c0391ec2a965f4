import pytest

from remembot.base.contract import Command, Person, Reply
from tests.standins.discord import ADMINISTRATOR, FORUM, MANAGE_SERVER, PUBLIC_THREAD, Channel
from tests.waiting import until

pytestmark = pytest.mark.usefixtures("listening")

EMBED = {"title": "Build failed", "description": "on main", "fields": [{"name": "Step", "value": "lint"}]}


@pytest.fixture
def said(intake):
    async def content_of(sending):
        message = await sending
        found = await until(lambda: [i for i in intake.accepted if i.id == message.id])
        return found[0].content

    return content_of


def lookups(discord):
    return [line for line in discord.requests if line.startswith("GET /channels")]


async def test_admin_rights_are_those_of_the_moment(discord, ana, intake):
    for admin, right in [(True, MANAGE_SERVER), (False, 0), (True, ADMINISTRATOR)]:
        ana.set_admin(admin, right)
        await ana.slash("new", channel=discord.general)
        await ana.ask("/new", discord.general)
        button = {"components": [{"type": 2, "style": 2, "label": "Yes", "custom_id": "y"}], "type": 1}
        question = await discord.bot.say("Sure?", discord.general)
        question.rows = [button]
        await ana.press(question, "Yes")
        assert [(await intake.next()).admin for _ in range(3)] == [admin] * 3
    await ana.slash("new")
    assert not (await intake.next()).admin


async def test_a_reply_quotes_embeds_files_and_forwards(discord, ana, said):
    hook = discord.person("CI", bot=True)
    alert = await hook.send_file("log.txt", b"x", "Alert", discord.general, embeds=[EMBED], webhook_id="7")
    quote = (await said(ana.reply(alert, f"{discord.bot.mention} why?"))).quote
    assert (quote.id, quote.author) == (alert.id, Person(hook.key, "CI", anonymous=True))
    assert quote.text == "Alert\n\nBuild failed\non main\nStep: lint"
    assert quote.attachments[0].name == "log.txt"
    assert (await said(ana.reply(await ana.forward("old news"), "true?"))).quote.text == "old news"
    assert (await said(ana.reply(await discord.bot.say("Mine", ana.dm), "sure?"))).quote.author is None
    own = await said(ana.say("see this", embeds=[EMBED]))
    assert (own.text, own.quote.author.anonymous) == ("see this", True)
    assert own.quote.text.startswith("Build failed")


@pytest.mark.parametrize("kind", ["post", "from a message", "standalone"])
async def test_a_first_message_follows_edits_and_deletion(discord, ana, said, kind):
    title = ""
    if kind == "post":
        first = await ana.post(await discord.add_channel("help", FORUM), "Printer", "It jams")
        thread, title = first.channel, "Printer\n\n"
    elif kind == "from a message":
        first = await ana.say("It jams", discord.general)
        thread = await discord.add_thread(discord.general, start=first)
    else:
        thread = await discord.add_thread(discord.general)
        first = await ana.say("It jams", thread)
    for _ in range(3):
        quote = (await said(ana.ask("ideas?", thread))).quote
        assert (quote.id, quote.author.key, quote.text) == (first.id, ana.key, f"{title}It jams")
    assert len(lookups(discord)) == (kind == "standalone")
    await first.edit("It smokes")
    assert (await said(ana.ask("now?", thread))).quote.text == f"{title}It smokes"
    await first.delete()
    quote = (await said(ana.ask("and now?", thread))).quote
    assert (quote and quote.text) == ("ideas?" if kind == "standalone" else None)


async def test_the_bots_threads_need_no_mention(discord, ana, said):
    general = discord.general
    owned = await discord.add_thread(general, owner=discord.bot)
    grown = await discord.add_thread(general, start=await discord.bot.say("An answer", general))
    theirs = await discord.add_thread(general, start=await ana.say("Lunch", general))
    joined = await discord.add_thread(general)
    await discord.bot.say("First here", joined)
    older = Channel(
        discord,
        "from before the start",
        PUBLIC_THREAD,
        general,
        id=(await discord.bot.say("Old", general)).id,
    )
    await discord.dispatch("THREAD_CREATE", older.payload())
    heard = [await said(ana.say("more", thread)) for thread in (owned, grown, older, theirs, joined)]
    assert [text.addressed for text in heard] == [True, True, True, False, False]


async def test_overhearing_costs_no_calls(discord, ana, said):
    post = await ana.post(await discord.add_channel("help", FORUM), "Printer", "It jams")
    thread = await discord.add_thread(discord.general, start=await ana.say("Lunch", discord.general))
    before = list(discord.requests)
    for channel in (discord.general, post.channel, thread, Channel(discord, "never announced")):
        assert not (await said(ana.say("talk", channel))).addressed
    assert discord.requests == before


async def test_a_thread_whose_start_cannot_be_read_is_still_answered(discord, ana, said):
    thread = await discord.add_thread(discord.general)
    discord.refuse("GET /channels/.*/messages", 403, 50001)
    assert [(await said(ana.ask("hi", thread))).quote for _ in range(2)] == [None, None]
    assert len(lookups(discord)) == 1


async def test_ask_is_answered_in_public_and_can_be_stopped(discord, ana, intake, adapter, delivery):
    general = discord.general
    await ana.slash("ask", "Why?", general)
    asked = await intake.next()
    assert (asked.content, asked.ephemeral) == (Command("ask", "Why?"), False)
    async with adapter.sender.open(delivery(general, asked.route)) as outlet:
        intake.notice = "Stopped."
        stop = await ana.slash("stop", channel=general)
        assert (await stop.answer("Stopped.")).ephemeral
        await until(lambda: stop.original.deleted)
        await outlet.finish(Reply("Because"))
    assert (general.texts, intake.accepted[-1].content) == (["Because"], Command("stop"))
