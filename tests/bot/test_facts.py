import asyncio
import json
from datetime import UTC, date, datetime

import pytest

from remembot.memory import fading
from remembot.memory.comparing import Claim, possible_verdicts
from remembot.memory.dates import date_in
from remembot.memory.retention import expire_transcripts
from remembot.memory.statements import Statement, sources_of, statement
from remembot.transcript.messages import Message
from tests.harness import ANA, BEN, Gate
from tests.scripts import asks_for, diligent
from tests.standins.model import Status
from tests.waiting import until

NOW = datetime(2026, 3, 11, tzinfo=UTC)  # a Wednesday


def message(text):
    return Message(1, 1, 1, "Ana", text, NOW, 1, None, False, False, False)


def finding(*facts, summary=""):
    return lambda body: json.dumps({"facts": facts, "summary": summary})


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


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Hello there, thanks!", None),
        ("哈哈哈，好的，谢谢", None),
        ("the queue is so long today", None),
        ("got married today", "got married today"),
        ("What is the capital of Peru?", None),
        ("how do I boil an egg", None),
        ("你喜欢猫吗", None),
        ("I'm vegan, what can I cook?", "I'm vegan"),
        ("我吃素，晚饭吃什么？", "我吃素"),
        ("I row on the Thames. Write me a poem.", "I row on the Thames."),
        ("Give me short answers please", "Give me short answers please"),
        ("I have diabetes. I keep bees.", "I keep bees."),
        ("My salary is 50k", None),
        ("我有高血壓", None),
        ("Tengo una hipoteca", None),
        ("Dr. Okafor is my neighbour", "Dr. Okafor is my neighbour"),
        ("我爱好摄影", "我爱好摄影"),
    ],
)
def test_what_of_a_message_the_model_is_shown(text, left):
    said = statement(message(text))
    assert (said and said.text) == left


@pytest.mark.parametrize(
    ("fact", "source", "borne_out"),
    [
        ("Moved to Porto", "I moved to Porto with my cat", True),
        ("Keeps bees", "I don't eat meat, but I keep bees", True),
        ("住在杭州", "我住在杭州很多年了", True),
        ("I moved with my cat to Braga", "I moved to Porto with my cat", False),
        ("My locker number is 4", "My locker number is 42", False),
        ("I like olives", "I don't like olives", False),
        ("I never eat olives", "I eat olives", False),
        ("I live in Hangzhou", "我住在杭州", False),
        ("My son Tavish plays the oboe", "My son plays", False),
        ("", "I keep bees", False),
    ],
)
def test_a_fact_must_be_borne_out_by_a_message(fact, source, borne_out):
    assert bool(sources_of(fact, [Statement(message(source), source)])) is borne_out


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("My exam is tomorrow", "2026-03-12"),
        ("My exam is on Monday", "2026-03-16"),
        ("I passed on Monday", "2026-03-09"),
        ("I fly in two weeks", "2026-03-25"),
        ("We married 3 years ago", "2023"),
        ("I start next month", "2026-04"),
        ("The wedding is on 2 February", "2027-02-02"),
        ("I moved in December", "2025-12"),
        ("It ends on May 3rd, 2028", "2028-05-03"),
        ("I graduated in 2019", "2019"),
        ("我下周五出差", "2026-03-20"),
        ("三个月前我搬家了", "2025-12"),
        ("明年五月结婚", "2027-05"),
        ("後天考試", "2026-03-13"),
        ("I swim every Monday", ""),
        ("My birthday is on 3 May", ""),
        ("I may go", ""),
        ("It is on 31 February", ""),
    ],
)
def test_dates_are_resolved_against_the_day_of_the_message(sentence, expected):
    assert date_in(sentence, date(2026, 3, 11)) == expected


@pytest.mark.parametrize(
    ("earlier", "later", "possible"),
    [
        ("I live in Lisbon", "I moved to Berlin", {"replaces"}),
        ("我住在杭州", "我搬到上海了", {"replaces"}),
        ("I eat meat", "I don't eat meat", {"replaces"}),
        ("I have a car", "I sold my car", {"replaces"}),
        ("I sold my car", "I have a car", set()),
        ("My locker is 42", "My locker is 17", {"replaces"}),
        ("I like hiking", "I really love hiking", {"same"}),
        ("我喜欢喝茶", "我很爱喝茶", {"same"}),
        ("My dog is called Rex", "I have a dog named Rex", {"same"}),
        ("I like tea", "I like coffee", set()),
        ("My sister is Anna", "My sister is Maria", set()),
        ("I live in Lisbon", "My sister moved to Berlin", set()),
        ("I live in Lisbon", "I might have moved to Berlin", set()),
        ("I live in Lisbon and work as a nurse", "I moved to Berlin", set()),
        ("I have a cat", "I have a dog now", set()),
        ("我喜欢喝茶", "我喜欢喝咖啡", set()),
        ("我住在杭州", "我养了一只猫", set()),
    ],
)
def test_the_wording_limits_what_a_model_may_conclude(earlier, later, possible):
    similarity = 0.7 if earlier.isascii() else 0.99
    claims = [Claim(text, "", NOW, requested=False) for text in (earlier, later)]
    assert possible_verdicts(*claims, similarity) == possible


async def test_facts_get_their_fields_and_sources_whatever_the_model_garbles(bot):
    bot.model.background = finding(
        {"text": "My exam is tomorrow", "kind": "EVENT", "importance": 1, "topic": 7, "date": "soon"},
        {"text": "Call me Annie", "kind": "nickname", "importance": "high"},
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
    assert await facts(bot, "topic") == ["work", "personal", ""]
    assert await facts(bot, "kind") == ["event", "identity", "fact"]
    assert await facts(bot, where="standing") == ["Call me Annie"]
    sources = (
        "select m.text from memory_sources join messages m on m.id = message_id order by memory_id, m.id"
    )
    assert [text for (text,) in await bot.rows(sources)][2:] == ["I keep bees", "Yes, I keep bees"]


async def test_small_talk_and_questions_cost_no_call_for_the_person(bot):
    bot.model.background = diligent("zorblak")
    await learn(bot, "Hi there! Who is zorblak?")
    assert not any(asks_for(body, "facts") for body in bot.model.calls if body["model"] == "memory")
    assert await bot.value("select count(*) from memories") == 0


async def test_health_and_money_are_kept_only_on_request(bot):
    bot.model.background = diligent("zorblak", "vintrop")
    await learn(bot, "I was diagnosed with zorblak. My bike is a vintrop.")
    bot.model.background = diligent("quindrel", topic="health")
    await learn(bot, "My knee has quindrel")
    assert "store" not in await bot.tables_holding("zorblak") + await bot.tables_holding("quindrel")
    await learn(bot, "Remember that I am allergic to quindrel")
    assert await facts(bot) == ["My bike is a vintrop.", "I am allergic to quindrel"]
    assert (await facts(bot, "topic"))[1] == "health"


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
    await learn(bot, "I like zorblak", "I LIKE zorblak!", "I really love zorblak", "I'm a big fan of zorblak")
    assert await facts(bot, where="true") == ["I like zorblak"]
    await learn(bot, "/remember I adore zorblak", "I enjoy zorblak")
    assert await facts(bot, where="true") == ["I adore zorblak"]
    await bot.tell(ANA, "/forget I adore zorblak")
    await bot.tell(ANA, "/yes")
    await bot.consolidate()
    assert await bot.tables_holding("zorblak") == []


@pytest.mark.parametrize("verdict", ["same", "replaces"])
async def test_look_alikes_stay_whatever_the_model_says(bot, verdict):
    texts = [
        "I like tea",
        "I like coffee",
        "My sister is Anna",
        "My sister is Maria",
        "我住在杭州",
        "我养了一只猫",
    ]
    bot.model.background = diligent(*texts, verdict=verdict)
    for text in texts:
        await bot.tell(ANA, text)
    await bot.consolidate()
    assert await facts(bot) == texts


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


async def test_overruling_a_request_takes_strong_evidence_and_then_lasts(bot):
    bot.model.background = diligent("Porto", "Berlin", importance=1, verdict="replaces")
    await learn(bot, "/remember I live in Lisbon", "I live in Porto")
    assert await facts(bot) == ["I live in Lisbon", "I live in Porto"]
    await learn(bot, "I moved to Berlin")
    await bot.conn.execute("update memories set used_at = now() - interval '1 year'")
    await fading.fade(bot.conn)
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
    await bot.tell(ANA, "/forget Zorblak")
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
    monkeypatch.setattr(fading, "MOST_FACTS", 1)
    monkeypatch.setattr(fading, "MOST_SUMMARIES", 2)
    for text, importance in (("My mug is zorblak", 3), ("My boat is vintrop", 4), ("My pen is quindrel", 3)):
        bot.model.background = diligent(text, importance=importance)
        await learn(bot, text)
    await learn(bot, "/remember my hat is morvex")
    await fading.enforce_caps(bot.conn)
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
