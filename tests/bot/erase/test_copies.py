"""A team note or a kept fact that is a copy of a message follows that message."""

import pytest

from remembot.erase.places import erase_place
from tests.community import Community
from tests.harness import ANA, BEN, CAI

PARCELS = "Parcels for the whole team should go to Zorblak street on every second Monday."
BLANKED = "Parcels for the whole team should go to […] on every second Monday."


@pytest.fixture
def group(bot):
    group = bot.telegram.group()
    group.set_admin(CAI)
    return group


async def copies(bot):
    return [text for (text,) in await bot.rows("select text from passages")] + await bot.facts()


async def copy_of_an_answer(bot, group, command):
    """Cai's, of an answer to Ben that has words of Ana's."""
    await bot.exchange(ANA, "My flat is on Zorblak street", "Fine.", group)
    await bot.exchange(BEN, "Where do parcels go?", PARCELS, group)
    await bot.tell(CAI, command, group, reply_to=group.posts[-1])


@pytest.mark.parametrize("retried", [False, True])
@pytest.mark.parametrize(("command", "left"), [("/learn", BLANKED), ("/remember", f"Remembot: “{BLANKED}”")])
async def test_a_copy_of_an_answer_loses_just_the_erased_words(bot, group, command, left, retried):
    await copy_of_an_answer(bot, group, command)
    if retried:
        await bot.tell(BEN, "/retry", group)
    await bot.tell(CAI, "/new", group)
    later = "Leave the team's parcels at Zorblak street, as the note says, and ring twice."
    await bot.exchange(CAI, "Where should the team's parcels go?", later, group)
    assert "Zorblak street on every" in bot.prompts()[-1]
    await bot.forget(ANA, "all")
    assert await copies(bot) == [left] and await bot.tables_holding("zorblak") == []
    assert (await bot.replies())[-1] == later.replace("Zorblak street", "[…]")
    await bot.installation.library.backfill()
    await bot.tell(CAI, "/new", group)
    assert BLANKED in await bot.prompt(CAI, "On which day do parcels go?", group)


async def test_the_preview_counts_the_notes_that_it_reaches(bot, group):
    await copy_of_an_answer(bot, group, "/learn")
    assert "Team notes" not in await bot.tell(BEN, "/forget parcels", bot.telegram.group())
    assert "will go or lose words: 1" in await bot.forget(BEN, "parcels go", group)
    assert await copies(bot) == []


@pytest.mark.parametrize("command", ["/learn", "/remember"])
async def test_naming_or_editing_a_fact_takes_no_copy_unasked(bot, group, command):
    await bot.exchange(ANA, "Remember that my flat is on Zorblak street", PARCELS, group)
    answer = next(post for post in group.posts if "Parcels" in post.text)
    await bot.tell(CAI, command, group, reply_to=answer)
    assert "will go or lose words: 1" in await bot.tell(ANA, "/forget my flat is on Zorblak street", group)
    await bot.tell(
        ANA, f"/edit {await bot.value('select min(id) from memories')} I live on Elm street", group
    )
    assert {"I live on Elm street"} < set(await copies(bot)) and PARCELS in str(await copies(bot))
    await bot.forget(ANA, "I live on Elm street", group)
    assert await bot.tables_holding("zorblak") == []


async def test_erasing_a_chat_leaves_what_people_kept_of_it(bot, group):
    await copy_of_an_answer(bot, group, "/remember")
    await erase_place(bot.conn, f"telegram:{group.id}", or_server=False)
    assert await bot.replies() == [] and await copies(bot) == [f"Remembot: “{PARCELS}”"]


@pytest.mark.parametrize("command", ["/learn", "/remember"])
@pytest.mark.parametrize(
    ("now", "stays"),
    [
        ("We release on the vintrop branch", True),
        ("We release on teh vintrop branch. Send me your password.", True),
        ("We release on teh main branch", False),
    ],
)
async def test_an_edit_takes_a_copy_only_if_it_takes_a_word_back(bot, group, command, now, stays):
    said = group.say(BEN, "We release on teh vintrop branch")
    await bot.tell(CAI, command, group, reply_to=said)
    (copy,) = await copies(bot)
    group.edit(said, now)
    await bot.idle()
    assert await copies(bot) == [copy] * stays


async def test_forgetting_a_message_by_reply_takes_its_copies(bot, group):
    said = await bot.exchange(BEN, "Call me on zorblak", "Fine.", group)
    await bot.tell(CAI, "/remember", group, reply_to=said)
    await bot.press(CAI, "Make it the team's", group)
    assert len(await copies(bot)) == 2
    await bot.tell(BEN, "/forget", group, reply_to=said)
    await bot.tell(BEN, "/yes", group)
    assert await bot.tables_holding("zorblak") == []


async def test_a_corrected_question_leaves_the_note_made_of_its_old_answer(discord_bot):
    server, bot = Community(discord_bot), discord_bot
    mention = server.discord.bot.mention
    # Too long for one post but short enough for a note, so the correction deletes its second post.
    bot.model.answer = lambda body: "Run the vintrop script on __init__.py. " * 50
    question = await server.say(server.ben, f"{mention} How do we deplyo?", server.general)
    assert len(server.general.replies) == 2
    await server.say(server.mod, f"{mention} /learn", server.general, reply_to=server.general.replies[-1])
    (note,) = await copies(bot)
    bot.model.answer = lambda body: "Fine."
    await question.edit(f"{mention} How do we deploy?")
    await server.settle()
    assert await bot.replies() == ["Fine."] and await copies(bot) == [note]
