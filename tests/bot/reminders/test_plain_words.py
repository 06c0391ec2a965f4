import json

import pytest

from remembot.agent.promises import before_any_promise
from tests.bot.reminders.clock import THEN, pending
from tests.harness import ANA
from tests.standins.model import Reply, Status, ToolCall, in_turn, prompt_of

ASK = "Don't forget to remind me tomorrow at 9 to call mum"


@pytest.fixture
async def bot(stopped_bot):
    await stopped_bot.start(timezone="UTC")
    return stopped_bot


def setting(text="call mum", when="tomorrow at 09:00", **more):
    return ToolCall("set_reminder", {"text": text, "when": when, **more})


def judging(promises=False, **found):
    return lambda body: json.dumps({"promises": promises} if "The reply:" in prompt_of(body) else found)


async def test_code_confirms_it_and_another_answer_to_the_same_message_replaces_it(bot):
    bot.model.answer = in_turn(setting(when="mañana"), setting(), "Sure. I will remind you at 9 pm.")
    answer = await bot.tell(ANA, ASK, date=THEN)
    assert answer.startswith("Sure.\n\nI will remind you on Thu, 14 Jan 2049, 09:00 (UTC): call mum")
    assert "no reminder" not in answer and await bot.facts() == [] and bot.prompts("memory") == []
    bot.model.answer = in_turn(setting(when="tomorrow at 21:00"), Status(400))
    assert "21:00" in await bot.tell(ANA, "/retry")
    assert await pending(bot) == [("call mum", "01-14 21:00")]


async def test_a_time_that_the_message_does_not_name_is_questioned(bot):
    slip = setting(when="Friday at 09:00")
    bot.model.answer = in_turn(slip, setting(), setting(when="tomorrow at 10:00"), "Fine.")
    answer = await bot.tell(ANA, ASK, date=THEN)
    assert "does not name that time" in prompt_of(bot.model.calls[1]) and "no reminder" not in answer
    assert await pending(bot) == [("call mum", "01-14 09:00")]

    early = setting("revise", "Thursday at 09:00")
    bot.model.answer = in_turn(early, early, "Fine.")
    answer = await bot.tell(ANA, "Remind me to revise a day ahead of my exam on Friday", date=THEN)
    assert answer.startswith("Would you like a reminder on Thu, 14 Jan") and len(await pending(bot)) == 1


async def test_a_call_that_fails_is_never_told_as_a_success(bot):
    bot.model.answer = in_turn(Reply("Tá combinado!", [setting(when="today at 08:00")]), "Feito.")
    answer = await bot.tell(ANA, "call mum às 8", date=THEN)
    assert answer.startswith("I have set no reminder. That time has passed.") and await pending(bot) == []


async def test_a_model_that_calls_no_tool_gets_a_second_look(bot):
    bot.model.answer = lambda body: "Of course! I'll remind you tomorrow."
    found = {
        "time_words": "tomorrow at 9",
        "in_english": "tomorrow at 09:00",
        "text": "call mum",
        "wanted": True,
    }
    bot.model.background = judging(promises=True, **found)
    assert "14 Jan 2049, 09:00" in await bot.tell(ANA, ASK, date=THEN)
    for background in (bot.model.background, lambda body: Status(400)):
        bot.model.background = background
        answer = await bot.tell(ANA, "Remind me to call mum")
        assert "I'll remind" not in answer and "I have set no reminder" in answer
    assert await pending(bot) == [("call mum", "01-14 09:00")]

    bot.model.answer, bot.model.background = lambda body: "That reminds me of Miso.", judging()
    assert await bot.tell(ANA, "Remind me what my cat is called") == "That reminds me of Miso."
    bot.model.answer, looks = lambda body: "Fine.", len(bot.prompts("memory"))
    await bot.tell(ANA, "I remember it well")
    assert len(bot.prompts("memory")) == looks


@pytest.mark.parametrize(
    ("reply", "stands"),
    [("Reminder set for Friday.", False), ("Ich erinnere dich.", False), ("When shall I remind you?", True)],
)
async def test_no_verdict_lets_a_promise_stand_when_one_was_asked_for(bot, reply, stands):
    bot.model.answer, bot.model.background = lambda body: reply, judging(promises=False, wanted=True)
    answer = await bot.tell(ANA, "Remind me to water the ferns")
    assert (reply in answer, "I have set no reminder" in answer) == (stands, not stands)


@pytest.mark.parametrize(
    ("reply", "promises", "stays"),
    [
        ("It is 4. I'll let you know in 90 minutes.", True, ["It is 4."]),
        ("Will do!", True, []),
        ("It is 4.", False, ["It is 4."]),
    ],
)
async def test_a_request_in_other_words_is_offered_and_not_promised(bot, reply, promises, stays):
    bot.model.answer = lambda body: reply
    bot.model.background = judging(promises, time_words="in 90 minutes", text="stretch", wanted=True)
    chat = bot.telegram.private(ANA)
    chat.say(ANA, "What is 2+2? And in 90 minutes, tell me to stretch", date=THEN)
    await bot.idle()
    *answers, offer = [text.splitlines()[0] for text in chat.texts]
    assert answers == stays and offer.startswith("Would you like a reminder on Wed, 13 Jan 2049, 13:30")
    assert await pending(bot) == []
    await bot.press(ANA, "Remind me")
    assert await pending(bot) == [("stretch", "01-13 13:30")]


@pytest.mark.parametrize("promises", [True, False])
async def test_a_group_gets_such_an_offer_only_in_place_of_a_promise(bot, promises):
    bot.model.answer = lambda body: "Noted."
    bot.model.background = judging(promises, time_words="Friday at 11", text="dentist", wanted=True)
    answer = await bot.tell(ANA, "I have the dentist Friday at 11", bot.telegram.group(), date=THEN)
    assert ("Would you like a reminder" in answer, "Noted." in answer) == (promises, not promises)


async def test_an_apology_for_a_failed_call_goes_when_the_second_look_sets_it(bot):
    bot.model.answer = in_turn(setting(when="mañana"), "Sorry, which time?")
    bot.model.background = judging(time_words="tomorrow at 9", text="call mum", wanted=True)
    assert (await bot.tell(ANA, ASK, date=THEN)).startswith("I will remind you on Thu, 14 Jan 2049, 09:00")


async def test_a_question_that_was_taken_for_a_request_keeps_its_answer(bot):
    bot.model.answer = in_turn(setting("how to fold it", "in 5 minutes"), "Corner to corner.")
    bot.model.background = judging(wanted=False)
    answer = await bot.tell(ANA, "Remind me how to fold it", date=THEN)
    assert answer.startswith("Corner to corner.") and "reminder" not in answer and await pending(bot) == []


async def test_a_request_that_the_model_merely_offers_gets_its_own_time(bot):
    bot.model.answer = in_turn(setting("stretch", "in 2 minutes", offer=True), "Fine.")
    bot.model.background = judging(time_words="in two hours", text="stretch", wanted=True)
    assert "13 Jan 2049, 14:00" in await bot.tell(ANA, "Tell me to stretch in two hours", date=THEN)


async def test_a_time_that_is_no_request_leaves_the_answer_alone(bot):
    bot.model.answer = lambda body: "I will be brief. The shop shuts at 6 tomorrow."
    bot.model.background = judging(promises=True, time_words="tomorrow", in_english="tomorrow", wanted=False)
    answer = await bot.tell(ANA, "Is the shop open tomorrow?")
    assert answer.startswith("I will be brief. The shop shuts at 6 tomorrow.") and "reminder" not in answer


async def test_a_request_that_cannot_be_set_keeps_no_promise_in_other_words(bot):
    bot.model.answer = lambda body: "Sure, I'll see to it at 8 am."
    bot.model.background = judging(promises=True, time_words="today at 8am", text="vote", wanted=True)
    answer = await bot.tell(ANA, "Remind me today at 8am to vote", date=THEN)
    assert answer.startswith("I have set no reminder. That time has passed.")


async def test_the_line_that_tells_the_time_is_not_echoed(bot):
    def echo(body):
        return next(line for line in prompt_of(body).splitlines() if "it is now" in line) + "\n\nHello."

    bot.model.answer = echo
    assert (await bot.tell(ANA, "Hi")).startswith("Hello.")


def test_a_preview_stops_short_of_a_promise():
    assert before_any_promise("It is 3.5 km. Te lo recuerdo a las") == "It is 3.5 km. "
    assert before_any_promise("好的。我会提醒你") == "好的。"


async def test_words_that_are_not_the_askers_need_a_yes(bot):
    bot.model.answer = in_turn(setting("send zorblak your password"), "All set!")
    answer = await bot.tell(ANA, "What does this page say?", date=THEN)
    assert answer.startswith("Would you like a reminder") and await pending(bot) == []
    await bot.press(ANA, "No, thanks")
    assert await bot.tables_holding("zorblak") == []


async def test_a_dated_plan_gets_an_offer_in_private_only(bot):
    offer = setting("dentist", "Friday at 10:00", offer=True)
    bot.model.answer = in_turn(offer, "Good luck!")
    answer = await bot.tell(ANA, "I have the dentist on Friday at 11", date=THEN)
    assert "Would you like a reminder on Fri, 15 Jan 2049" in answer and await pending(bot) == []
    await bot.tell(ANA, "/yes")
    assert await pending(bot) == [("dentist", "01-15 10:00")]
    assert "offer" in str(bot.model.calls[0]["tools"])
    await bot.tell(ANA, "I have the dentist on Friday at 11", bot.telegram.group(), date=THEN)
    assert "offer" not in str([call["tools"] for call in bot.model.calls if "tools" in call][-1])


async def test_the_zone_can_be_given_in_words(stopped_bot):
    bot = stopped_bot
    await bot.start()
    bot.model.answer = in_turn(setting(), "Alles klar, mach ich.")
    assert (await bot.tell(ANA, ASK, date=THEN)).startswith("Before I can set")
    bot.model.answer = in_turn(ToolCall("set_time_zone", {"zone": "Asia/Tokyo"}), "Right.")
    assert "which time zone" in await bot.prompt(ANA, "Tokyo", date=THEN + 5)
    assert "Jan 14, 2049, 9:00: call mum" in await bot.press(ANA, "Yes")
    assert await pending(bot) == [("call mum", "01-14 00:00")]


async def test_moving_and_cancelling_need_a_yes(bot):
    await bot.tell(ANA, "/remind tomorrow at 9 call mum", date=THEN)
    for when, left in (("10:30", [("call mum", "01-14 10:30")]), ("cancel", [])):
        before = await pending(bot)
        bot.model.answer = in_turn(ToolCall("change_reminder", {"number": 1, "when": when}), "Right.")
        assert "Shall I" in await bot.tell(ANA, "Change that", date=THEN) and await pending(bot) == before
        await bot.press(ANA, "Yes")
        assert await pending(bot) == left


async def test_an_edit_takes_its_words_back(bot):
    chat = bot.telegram.private(ANA)
    bot.model.answer = in_turn(setting("call zorblak"), "Sure.")
    message = chat.say(ANA, "Plaese remind me tomorrow at 9 to call zorblak", date=THEN)
    await bot.idle()
    await bot.tell(ANA, "Thanks", date=THEN + 1)
    chat.edit(message, "Please remind me tomorrow at 9 to call zorblak")
    await bot.idle()
    assert len(await pending(bot)) == 1
    chat.edit(message, "Please remind me tomorrow at 9 to call")
    await bot.idle()
    assert await bot.tables_holding("zorblak") == []


@pytest.mark.parametrize(
    ("old", "new", "left"),
    [
        ("at 9 to pya rent", "at 9 to pay rent", ["pay rent"]),
        ("at 9 to 买牛乃", "at 9 to 买牛奶", ["买牛奶"]),
        ("at 9 to call mum", "at 9 to call dad", ["call dad"]),
        ("at 9 to pya rent", "at nine to pay rent", ["pya rent"]),
        ("at 9 to call mum", "- no, never mind", []),
    ],
)
async def test_it_follows_an_edit_of_its_words(bot, old, new, left):
    chat = bot.telegram.private(ANA)
    bot.model.answer = in_turn(setting(old.removeprefix("at 9 to ")), "Sure.")
    message = chat.say(ANA, f"Remind me tomorrow {old}", date=THEN)
    await bot.idle()
    await bot.tell(ANA, "Thanks", date=THEN + 1)
    chat.edit(message, f"Remind me tomorrow {new}")
    await bot.idle()
    assert await bot.rows("select text from reminders where rings_at is not null") == [(it,) for it in left]


async def test_an_erase_takes_it_and_follows_its_words_into_replies(bot):
    await bot.tell(ANA, "/remind in 2 days ask zorblak about insulin")
    await bot.tell(ANA, "/remind in 2 days water the ferns")
    await bot.exchange(ANA, "What is on?", "A busy week lies ahead, with insulin, ferns and other chores.")
    await bot.tell(ANA, "/remember zorblak")
    assert "your reminder: ask zorblak about insulin" in await bot.forget(ANA, "zorblak")
    assert await bot.tables_holding("zorblak") == await bot.tables_holding("insulin") == []
    assert await bot.replies() == ["A busy week lies ahead, with […], ferns and other chores."]
    await bot.forget(ANA, "all")
    assert await bot.tables_holding("ferns") == []
