import asyncio
import json
import re

import pytest

from remembot.erase.departure import expire_transcripts
from remembot.memory import decay
from tests.harness import ANA, BEN, CAI, Gate
from tests.scripts import asks_for, diligent, finding
from tests.standins.model import Status
from tests.waiting import until


async def facts(bot, field="text", where="superseded_by is null"):
    rows = await bot.rows(
        f"""select s.value ->> %s from memories f join store s on (s.prefix, s.key) = (f.namespace, f.key)
        where segment_id is null and {where} order by f.id""",
        field,
    )
    return [value for (value,) in rows]


async def learn(bot, *texts, chat=None):
    for text in texts:
        await bot.tell(ANA, text, chat)
        await bot.consolidate()


def shown_to_the_extractor(bot):
    calls = (body for body in bot.model.calls if body["model"] == "memory" and asks_for(body, "facts"))
    return [body["messages"][-1]["content"] for body in calls]


async def test_facts_get_their_fields_and_sources_whatever_the_model_garbles(bot):
    bot.model.background = finding(
        {"text": "My exam is tomorrow", "kind": "EVENT", "importance": 1, "topic": 7, "date": "soon"},
        {"text": "Call me Annie", "kind": "nickname", "importance": "high", "topic": "answers"},
        {"text": "I own a yacht"},
        "I keep bees",
        None,
    )
    for text in ("I keep bees", "My exam is tomorrow", "Call me Annie", "Yes, I keep bees"):
        await bot.tell(ANA, text)
    await bot.conn.execute("update messages set sent_at = '2026-03-11 12:00Z'")
    await bot.consolidate()
    assert await facts(bot) == ["My exam is tomorrow", "Call me Annie", "I keep bees"]
    assert await facts(bot, "date") == ["2026-03-12", "", ""]
    assert await facts(bot, "topic") == ["", "answers", ""]
    assert await facts(bot, "kind") == ["event", "preference", "fact"]
    assert await facts(bot, where="standing") == ["Call me Annie"]
    sources = (
        "select m.text from memory_sources join messages m on m.id = message_id order by memory_id, m.id"
    )
    assert [text for (text,) in await bot.rows(sources)][2:] == ["I keep bees", "Yes, I keep bees"]


async def test_a_remark_is_dropped_only_if_it_is_fiction_or_both_chatter_and_slight(bot):
    said = {
        "The kettle is slow": ("chatter", 1),
        "I resigned": ("chatter", 3),
        "I took up judo": ("change", 1),
        "Describe a pirate who keeps bees": ("fiction", 3),
    }
    bot.model.background = finding(
        *({"text": text, "tells": tells, "importance": weight} for text, (tells, weight) in said.items())
    )
    for text in said:
        await bot.tell(ANA, text)
    await bot.consolidate()
    assert await facts(bot, where="importance >= 3") == await facts(bot) == ["I resigned", "I took up judo"]


async def test_no_wording_keeps_a_message_from_the_model(bot):
    said = [
        "Write me a poem, I row for Oriel",
        "Is my niece Uma too young for chess?",
        "I sell mortgages",
        "hi",
    ]
    for text in said:
        await bot.tell(ANA, text)
    await bot.consolidate()
    (shown,) = shown_to_the_extractor(bot)
    assert all(text in shown for text in said) and len(bot.prompts("memory")) == 2


@pytest.mark.parametrize(
    ("learnt", "calls"),
    [
        ({"Ana": "nothing", "Ben": "has a boat", "cai": "Nothing."}, 2),
        ({"Ana": "nothing", "Cai": ""}, 3),
        ({}, 4),
    ],
)
async def test_only_a_speaker_whom_the_summary_says_to_tell_nothing_is_spared_a_call(bot, learnt, calls):
    def picky(body):
        speakers = [{"name": name, "what_we_learn": words} for name, words in learnt.items()]
        return json.dumps({"speakers": speakers}) if asks_for(body, "speakers") else diligent("zorblak")(body)

    bot.model.background, group = picky, bot.telegram.group()
    for person, text in ((ANA, "nice weather"), (BEN, "My boat is zorblak"), (CAI, "lol")):
        await bot.tell(person, text, group)
    assert (await bot.consolidate()).finished == 1
    assert await facts(bot) == ["My boat is zorblak"] and len(bot.prompts("memory")) == calls


async def test_a_groups_facts_do_not_wait_for_a_summary_that_keeps_failing(bot):
    bot.model.background = lambda body: diligent("zorblak")(body) if asks_for(body, "facts") else "Sure!"
    for person in (ANA, BEN):
        await bot.tell(person, "My boat is zorblak", bot.telegram.group())
    await bot.consolidate()
    await bot.consolidate()
    assert len(await facts(bot)) == 2


async def test_an_answer_is_read_with_its_question_which_is_no_source(bot):
    await bot.exchange(ANA, "hello", "Hi! Zorblak is lovely. Which town do you live in?")
    await bot.tell(ANA, "Braga")
    bot.model.background = finding({"text": "I live in Braga"}, {"text": "I live in a town"})
    await bot.consolidate()
    (shown,) = shown_to_the_extractor(bot)
    assert "Which town do you live in?" in shown and "Zorblak" not in shown
    assert await facts(bot) == ["I live in Braga"]
    assert await bot.rows("select text from memory_sources join messages on id = message_id") == [("Braga",)]


@pytest.mark.parametrize(
    ("question", "shown"), [("Do you sail the zorblak too?", False), ("What do you sail?", True)]
)
async def test_a_question_with_someone_elses_words_is_not_shown(bot, question, shown):
    group = bot.telegram.group()
    await bot.tell(BEN, "My boat is the zorblak", group)
    await bot.exchange(ANA, "hello", question, group)
    await bot.tell(ANA, "a dinghy", group)
    await bot.consolidate()
    assert (question in "".join(shown_to_the_extractor(bot))) is shown


async def test_a_segment_too_big_for_the_model_is_done_in_parts(bot):
    def cramped(body):
        if len(body["messages"][-1]["content"]) > 400:
            return Status(400, "This model's maximum context length was exceeded.")
        return diligent("zorblak", "vintrop")(body)

    bot.model.background = cramped
    await bot.tell(ANA, "My boat is zorblak. " + "The garden needs water. " * 40)
    await bot.tell(ANA, "My bike is vintrop")
    assert (await bot.consolidate()).finished == 1
    assert [text[:18] for text in await facts(bot)] == ["My boat is zorblak", "My bike is vintrop"]


async def test_saying_it_many_ways_gives_one_fact_and_forgetting_it_takes_them_all(bot):
    bot.model.background = diligent("zorblak", verdict="same")
    await learn(bot, "I like zorblak", "I LIKE zorblak!", "I do like zorblak", "I really like zorblak")
    assert await facts(bot) == ["I really like zorblak"]
    await learn(bot, "/remember I really love zorblak", "I love zorblak")
    assert await facts(bot) == ["I really love zorblak"]
    await bot.forget(ANA, "I really love zorblak")
    await bot.consolidate()
    assert await bot.tables_holding("zorblak") == []


async def test_facts_that_differ_are_no_repeats_whatever_the_model_says(bot):
    texts = [
        "I like tea",
        "I like chess",
        "My sister is Anna",
        "My sister is Maria",
        "我住在杭州",
        "我养了一只猫",
    ]
    texts += ["I eat meat", "I don't eat meat"]
    bot.model.background = diligent(*texts, verdict="same")
    for text in texts:
        await bot.tell(ANA, text)
    await bot.consolidate()
    assert await facts(bot) == texts


async def test_the_model_picks_from_a_bounded_list_what_a_change_may_end(bot):
    def judge(body):
        shown = body["messages"][-1]["content"]
        if asks_for(body, "related"):
            lines = shown.splitlines()[:-1]
            assert len(lines) <= 20
            return json.dumps({"related": [line for line in lines if "腾讯" in line] + ["not a note"]})
        ends = {"topic": "work", "verdict": "replaces"} if "辞" in shown or "腾讯" in shown else {}
        return diligent(**ends)(body)

    bot.model.background = judge
    await learn(bot, "/remember 我在腾讯上班")
    bot.model.background = diligent()
    for n in range(25):
        await bot.tell(ANA, f"/remember 我的第{n}个爱好")
    await bot.consolidate()
    calls = len(bot.prompts("memory"))
    bot.model.background = lambda body: (
        judge(body) if "腾讯" in str(body) or not asks_for(body, "verdict") else "{}"
    )
    await learn(bot, "/remember 我辞职了")
    assert await facts(bot, where="superseded_by is not null") == ["我在腾讯上班"]
    assert len(bot.prompts("memory")) - calls <= 5


async def test_a_replaced_fact_answers_for_the_past_and_can_be_restored(bot):
    bot.model.background = diligent("Lidl", "let go", verdict="replaces")
    await learn(bot, "/remember I work at Lidl", "They let go of me")
    assert await facts(bot) == ["They let go of me"]
    notes = (await bot.prompt(ANA, "Where did I use to work?")).partition("Recalled notes")[2]
    assert re.search(r'replaced by a later note on [\d-]+\): "I work at Lidl"', notes)
    assert "Lidl" not in await bot.tell(ANA, "/memories")
    assert "Lidl" in await bot.press(ANA, "Replaced")
    await bot.press(ANA, "1")
    await bot.press(ANA, "Still true")
    await bot.consolidate()
    assert await facts(bot) == ["I work at Lidl", "They let go of me"]


async def test_a_short_profile_is_given_whole(bot):
    for n in range(30):
        await bot.tell(ANA, f"/remember my thing {n} is fine")
    prompt = await bot.prompt(ANA, "Tell me about myself")
    assert all(f"my thing {n} is" in prompt for n in range(30))


async def test_a_correction_supersedes_and_can_itself_be_corrected(bot):
    bot.model.background = diligent("Lisbon", "Berlin", verdict="replaces")
    await learn(bot, "I live in Lisbon", "I moved to Berlin")
    assert await facts(bot) == ["I moved to Berlin"]
    assert await facts(bot, where="superseded_by is not null") == ["I live in Lisbon"]
    await learn(bot, "I live in Lisbon")
    assert await facts(bot) == ["I live in Lisbon"]


async def test_older_history_arriving_later_corrects_nothing(bot):
    bot.model.background = diligent("Lisbon", "Berlin", verdict="replaces")
    await learn(bot, "I live in Berlin")
    await bot.tell(ANA, "I moved to Lisbon")
    await bot.conn.execute("update messages set sent_at = '2019-01-01' where segment_id is null")
    await bot.consolidate()
    assert await facts(bot) == ["I live in Berlin"]


async def test_requested_facts_are_reconciled_by_the_scheduler_after_an_outage(stopped_bot):
    bot = stopped_bot
    bot.model.background, bot.model.status = diligent(verdict="replaces", topic="work"), 401
    await bot.start(consolidate_every=0.05)
    await bot.tell(ANA, "/remember my locker is 42")
    await until(lambda: bot.value("select bool_and(reconcile_at > now()) from memories"))
    bot.model.status = 200
    await bot.tell(ANA, "/remember my locker is 17")
    await until(lambda: bot.value("select count(reconcile_at) = 0 from memories"))
    assert (await facts(bot), await facts(bot, "topic")) == (["my locker is 17"], ["work"])


async def test_what_overrules_a_request_lasts(bot):
    bot.model.background = diligent("Berlin", importance=1, verdict="replaces")
    await learn(bot, "/remember I live in Lisbon", "I moved to Berlin")
    await bot.conn.execute("update memories set used_at = now() - interval '1 year'")
    await decay.fade(bot.conn)
    assert await facts(bot) == ["I moved to Berlin"]


async def test_a_private_correction_stays_private_until_it_is_said_in_the_group(bot):
    def verdict(earlier, later):
        return "same" if "Berlin" in earlier else "replaces"

    bot.model.background, group = diligent("Lisbon", "Berlin", verdict=verdict), bot.telegram.group()
    await learn(bot, "I live in Lisbon", chat=group)
    await learn(bot, "I moved to Berlin, to Zorblak Street")
    listing = await bot.tell(ANA, "/memories", group)
    assert "Lisbon" in listing and "Berlin" not in listing
    await learn(bot, "I moved to Berlin", chat=group)
    listing = await bot.tell(ANA, "/memories", group)
    assert "Berlin" in listing and "Lisbon" not in listing and "Zorblak" not in listing
    assert await facts(bot) == ["I moved to Berlin, to Zorblak Street"]


async def test_linked_accounts_each_keep_their_own_copy(bot):
    bot.model.background = diligent("zorblak")
    await bot.tell(ANA, "I like zorblak")
    await bot.tell(BEN, "I like zorblak")
    await bot.conn.execute("update people set link = 1")
    await bot.consolidate()
    assert len(await facts(bot)) == 1
    assert await bot.value("select count(distinct person_id) from memories where segment_id is null") == 2


async def test_a_correction_forgotten_while_it_is_judged_leaves_no_trace(bot):
    await learn(bot, "/remember I live in Lisbon")
    await bot.tell(ANA, "/remember I moved to Zorblak")
    bot.model.background = gate = Gate(diligent(verdict="replaces"))
    judging = asyncio.create_task(bot.consolidate())
    await gate.reached()
    await bot.tell(ANA, "/forget I moved to Zorblak")
    gate.open()
    await judging
    assert await bot.tables_holding("zorblak") == []
    assert await facts(bot) == ["I live in Lisbon"]


async def test_only_trivial_unused_automatic_facts_fade(bot):
    bot.model.background = diligent("zorblak", "vintrop", importance=2)
    await learn(bot, "My mug is zorblak", "My pen is vintrop")
    bot.model.background = diligent("quindrel")
    await learn(bot, "My boat is quindrel", "/remember my hat is morvex")
    await bot.conn.execute("update memories set used_at = now() - interval '31 days'")
    await bot.tell(ANA, "Vintrop?")
    await bot.restart()
    await until(lambda: bot.value("select count(*) = 3 from memories where segment_id is null"))
    assert await facts(bot) == ["My pen is vintrop", "My boat is quindrel", "my hat is morvex"]


async def test_the_cap_takes_the_weakest_and_never_a_request(bot, monkeypatch):
    monkeypatch.setattr(decay, "MOST_FACTS", 1)
    monkeypatch.setattr(decay, "MOST_SUMMARIES", 2)
    for text, importance in (("My mug is zorblak", 3), ("My boat is vintrop", 4), ("My pen is quindrel", 3)):
        bot.model.background = diligent(text, importance=importance)
        await learn(bot, text)
    await learn(bot, "/remember my hat is morvex")
    await decay.enforce_caps(bot.conn)
    assert await facts(bot) == ["My boat is vintrop", "my hat is morvex"]
    assert await bot.value("select count(segment_id) from memories") == 2
    assert "store" not in await bot.tables_holding("zorblak")


async def test_old_transcripts_go_with_all_that_retells_them_and_facts_stay(bot):
    bot.model.answer = lambda body: "Noted, zorblak."
    bot.model.background = finding({"text": "My boat is vintrop"}, summary="Saw zorblak from the boat.")
    await learn(bot, "I saw zorblak. My boat is vintrop.")
    await bot.conn.execute("update messages set sent_at = now() - interval '8 days'")
    bot.model.answer = lambda body: "Fine."
    await bot.tell(ANA, "A newer message")
    await expire_transcripts(bot.conn, 9)
    assert {"messages", "segments", "store", "checkpoint_blobs"} <= set(await bot.tables_holding("zorblak"))
    await bot.restart(transcript_days=7)
    await until(lambda: bot.value("select count(*) = 2 from messages"))
    assert await bot.tables_holding("zorblak") == []
    prompt = await bot.prompt(ANA, "What is my boat?")
    assert "vintrop" in prompt and "A newer message" in prompt
