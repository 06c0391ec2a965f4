import asyncio
import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from remembot.base.contract import Chat, Person, Text
from remembot.service.history.importer import Importer
from remembot.service.history.past_messages import PastMessage, Skip
from tests.harness import ANA, BEN
from tests.standins.telegram import TOKEN
from tests.waiting import until

CHATGPT = str(Path(__file__).parents[2] / "adapters/history/samples/chatgpt.json")
LONG_AGO = datetime(2020, 1, 1, tzinfo=UTC)
ANAS, GROUP = Chat("telegram:1", private=True), Chat("telegram:-5", private=False)


def past(id, text, chat=ANAS, user=1, time=LONG_AGO, **content):
    return PastMessage(chat, Person(f"telegram:{user}", "Ana"), id, time, Text(text, **content), 1)


async def take(bot, *messages, summarise=False):
    importer = Importer(bot.installation.pool, summarise=summarise)
    importer.problems = [problem.cause async for batch in importer.take(messages) for problem in batch]
    await importer.finish()
    return importer


async def test_the_command_stores_what_it_can_beside_a_running_bot(bot, shell):
    await bot.tell(ANA, "Hello")
    line = {"chat": "telegram:1", "user": "telegram:1", "name": "Ana", "time": "2020-01-01", "private": True}
    texts = ["My kayak is teal\0", "card 4111" + "1111" * 3, "/forget walrus", " "]
    lines = [json.dumps(line | {"id": f"a{n}", "text": text}) for n, text in enumerate(texts)]
    (shell.folder / "old.txt").write_text("\n".join(["{", *lines]))
    calls = len(bot.model.calls)

    result = await shell.run("import", "absent", "old.txt", "old.txt")

    assert result.status == 1
    assert "absent: No such file" in result.err
    assert "old.txt:1: not JSON" in result.err
    assert "Imported 2 messages into 1 chat.\nLeft out, already stored: 2\n" in result.out
    assert len(bot.model.calls) == calls
    assert await bot.rows(
        "select text, vector is not null, waiting_since from messages join message_vectors on message_id = id"
        " where sent_at = %s order by id",
        LONG_AGO,
    ) == [("My kayak is teal", True, None), ("card [card number]", True, None)]
    assert "teal" in await bot.prompt(ANA, "What colour is my kayak?")


async def test_history_is_summarised_only_when_asked_and_once(bot):
    finished = []
    for summarise in (False, True, True):
        await take(bot, past("a", "I keep bees"), summarise=summarise)
        finished.append((await bot.consolidate()).finished)
    assert finished == [0, 1, 0]


async def test_a_reply_finds_a_message_that_comes_after_it(bot):
    between = (past(f"n{n}", "so") for n in range(500))
    await take(bot, past("b", "answer", reply_to="a"), *between, past("a", "question"))
    query = "select m.text, q.text from messages m join messages q on q.id = m.reply_to"
    assert await bot.rows(query) == [("answer", "question")]


async def test_what_was_forgotten_stays_out(bot):
    topic = Chat("telegram:-5:2", private=False, parent=GROUP.key)
    old = [past("a", "I own a walrus"), past("7", "walrus food", topic), past("~1:0:1", "walrus", GROUP)]
    await take(bot, *old)
    await bot.tell(ANA, "/forget walrus")
    await bot.tell(ANA, "/yes")
    elsewhere = [replace(old[1], chat=GROUP), replace(old[2], chat=Chat("telegram:-6", private=False))]
    assert (await take(bot, *old, *elsewhere)).skipped == {Skip.FORGOTTEN: 5}
    await bot.tell(ANA, "/forget all")
    await bot.tell(ANA, "/yes")
    assert (await take(bot, past("b", "an unseen walrus"))).skipped == {Skip.FORGOTTEN: 1}
    assert await bot.tables_holding("walrus") == []


async def test_made_up_ids_neither_double_nor_bring_back_live_messages(bot):
    await bot.tell(ANA, "I own a walrus")
    copy = past("~1:1:1", "I own a walrus", time=await bot.value("select min(sent_at) from messages"))
    assert (await take(bot, copy)).skipped == {Skip.KNOWN: 1}
    await bot.tell(ANA, "/forget walrus")
    await bot.tell(ANA, "/yes")
    again = await take(bot, copy, past("~1:2:1", "From before the bot"))
    assert (again.skipped, again.added.total()) == ({Skip.FORGOTTEN: 1}, 1)
    assert await bot.tables_holding("walrus") == []


async def test_an_import_waits_for_an_erase_under_way(bot):
    await take(bot, past("a", "hello"))
    async with bot.conn.transaction():
        await bot.conn.execute("update people set erasures = erasures + 1, forgotten_before = now()")
        importing = asyncio.create_task(take(bot, past("b", "walrus")))
        await until(
            lambda: bot.value("select count(*) from pg_locks where not granted"), "the import to wait"
        )
    assert (await importing).skipped == {Skip.FORGOTTEN: 1}


async def test_nothing_slips_in_behind_a_queued_forget(bot):
    await take(bot, past("a", "hello"))
    await bot.conn.execute(
        "insert into requests (chat_id, person_id, platform_id, sent_at, command, ephemeral, route)"
        " select chat_id, author_id, '9', now(), 'yes', false, '{}' from messages"
    )
    assert "/forget under way" in (await take(bot, past("b", "walrus"))).problems[0]
    assert await bot.tables_holding("walrus") == []


async def test_an_import_changes_no_audience(bot):
    await bot.tell(BEN, "Hello")
    await bot.conn.execute(
        "insert into chats (key, private, server, open) values ('telegram:-5', false, 's', true)"
    )
    query = "select key, private, server, open from chats order by key"
    chats = await bot.rows(query)
    result = await take(
        bot,
        past("a", "walrus", Chat("telegram:2", private=False)),
        past("b", "walrus", replace(GROUP, private=True)),
        past("c", "fine", replace(GROUP, server="other")),
    )
    assert len(result.problems) == 2
    assert await bot.rows(query) == chats
    assert await bot.rows("select text, open from messages where sent_at = %s", LONG_AGO) == [("fine", False)]


async def test_memory_off_and_future_times_are_left_out(bot):
    await bot.conn.execute("insert into people (key, memory_on) values ('telegram:2', false)")
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    result = await take(bot, past("a", "walrus", GROUP, user=2), past("b", "walrus", time=tomorrow))
    assert result.skipped == {Skip.MEMORY_OFF: 1}
    assert "future" in result.problems[0]
    assert await bot.tables_holding("walrus") == []


async def test_an_edit_or_an_erase_keeps_no_other_message_out(bot):
    bot.telegram.private(ANA).edit(await bot.exchange(ANA, "I own a walrus", "Fine."), "I own a seal")
    await bot.forget(ANA, "seal")
    unheard = past("~1:1:1", "Said elsewhere", GROUP, time=datetime.now(UTC) - timedelta(minutes=5))
    await bot.conn.execute("update people set unmarked_until = now()")
    assert (await take(bot, unheard)).skipped == {Skip.MAYBE_FORGOTTEN: 1}
    await bot.conn.execute("update people set unmarked_until = null")
    assert (await take(bot, unheard)).added.total() == 1


async def test_bots_are_not_stored_as_people(bot, shell):
    await bot.conn.execute("insert into bot_accounts values ('telegram', '6', 1)")
    buttons = {"inline_bot_buttons": [[{"text": "Rules"}]]}
    files = {"a.json": [(1, {}), (6, {}), (7, {}), (8, {}), (9, {})], "b.json": [(8, buttons), (9, buttons)]}
    for group, (name, said) in enumerate(files.items(), 1):
        common = {"type": "message", "date_unixtime": "1700000000", "from": "Rosé", "text": "I keep bees"}
        messages = [common | {"id": id, "from_id": f"user{id}"} | extra for id, extra in said]
        export = {"type": "public_supergroup", "id": group, "messages": messages}
        (shell.folder / name).write_text(json.dumps(export))

    options = ["--bot", "Telegram:7", "--not-bot", "telegram:9"]
    result = await shell.run("import", *files, *options, TELEGRAM_BOT_TOKEN=TOKEN, PYTHONIOENCODING="ascii")

    assert (result.status, result.err) == (0, "")
    assert "by bots: 4\nTaken for a bot: 'Ros?'. " in result.out
    assert result.out.endswith("--not-bot telegram:8\n")
    assert await bot.rows("select key from people order by key") == [("telegram:1",), ("telegram:9",)]


async def test_a_key_that_could_match_nobody_stops_the_import(shell):
    result = await shell.run("import", "a.json", "--bot", "@rose_bot")
    assert (result.status, result.out) == (1, "")
    assert "--bot is '@rose_bot', not an account's key" in result.err


async def test_chatgpt_history_is_recalled_only_in_its_owners_private_chats(stopped_bot, discord, shell):
    bot, ana, question = stopped_bot, discord.person("Ana"), "What colour is my kayak?"
    await bot.start(platforms=["telegram", "discord"])
    unowned = await shell.run("import", CHATGPT)
    assert (unowned.status, "add --user" in unowned.err) == (1, True)

    result = await shell.run("import", CHATGPT, "--user", ana.key, "--name", "Anna")

    assert (result.status, result.err) == (0, "")
    assert '"Anna": "My kayak is teal"' in await bot.discord_prompt(ana, question)
    # It is recalled, and is not in the window.
    assert [message["role"] for message in bot.model.calls[-1]["messages"]] == ["system", "user"]
    assert "teal" not in await bot.discord_prompt(ana, question, discord.general)
    assert "teal" not in await bot.prompt(ANA, question)
    await bot.conn.execute("update people set link = 1")
    assert "teal" in await bot.prompt(ANA, question)
    assert "teal" not in await bot.prompt(ANA, question, bot.telegram.group())
    assert "teal" not in await bot.prompt(BEN, question)


async def test_chatgpt_history_gives_private_facts_from_the_persons_words_alone(bot, shell):
    await bot.tell(ANA, "Hello")
    bot.model.background = lambda body: json.dumps({"facts": [{"text": "I keep bees"}], "summary": ""})
    await shell.run("import", CHATGPT, "--user", "telegram:1", "--consolidate")
    assert await bot.facts() == ["I keep bees"]
    assert await bot.rows("select distinct author_name from messages where author_id > 0") == [("Ana",)]
    assert await bot.tables_holding("funicular") == []
    assert "bees" in await bot.tell(ANA, "/memories")
    assert "I keep bees" not in await bot.prompt(ANA, "Do I have bees?", bot.telegram.group())


async def test_chatgpt_history_is_exported_and_stays_erased_on_every_linked_account(bot, shell):
    await shell.run("import", CHATGPT, "--user", "discord:5")
    await bot.tell(ANA, "Hello")
    await bot.conn.execute("update people set link = 1")
    await bot.tell(ANA, "/export")
    assert b"kayak" in bot.telegram.private(ANA).posts[-1].file[1]
    await bot.forget(ANA, "kayak")
    await bot.forget(ANA, "bees")
    for user in ("discord:5", "telegram:1"):
        again = await shell.run("import", CHATGPT, "--user", user)
        assert "0 chats.\nLeft out, already stored: 3\nLeft out, forgotten or deleted: 2\n" in again.out
    assert await bot.tables_holding("kayak") == await bot.tables_holding("bees") == []
    await bot.forget(ANA, "all")
    assert await bot.tables_holding("Zürich") == []
