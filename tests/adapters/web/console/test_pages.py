"""What the operator sees and does."""

import asyncio

import pytest

from remembot.base.errors import PlatformUnavailable
from remembot.jobs import queue
from remembot.knowledge.documents import Home
from remembot.service.responder import Responder
from remembot_adapters.web.console import knowledge
from tests.adapters.web.console.visitor import PAGES
from tests.bot.knowledge.files import pdf
from tests.bot.knowledge.sources.operating import Operator
from tests.harness import ANA, BEN
from tests.standins.website import Website, html
from tests.waiting import until


async def test_private_text_is_counted_never_shown_and_erased_on_request(bot, operator, tmp_path):
    secrets = ("Okonkwo", "Marzipan", "Larkspur", "quindrel")
    await bot.tell(ANA, "My dentist is Okonkwo")
    await bot.tell(ANA, "/remember my cat is Marzipan")
    await bot.tell(BEN, "I play the bassoon")
    (tmp_path / "file").write_text("The code for the garden gate is Larkspur.")
    ((chat, person),) = await bot.rows("select chat_id, author_id from messages where text like '%Okonkwo'")
    added = await bot.installation.ingester.add_file(Home(chat, person), tmp_path / "file", "quindrel.txt")

    pages = [await operator.get(path) for path in (*PAGES, "/knowledge?q=garden+gate+code")]
    pages.append(await operator.post("/knowledge/remove", id=added.document.id))
    pages.append(await operator.post("/people/erase", key="telegram:1"))
    assert "Messages 1 Facts 1 Summaries 0 Files and private documents 1" in pages[-1].text
    assert all([await bot.tables_holding(secret) for secret in secrets])

    pages.append(await operator.post("/people/erase/confirm", key="telegram:1"))
    assert "Erased telegram:1 Messages 1 Facts 1" in pages[-1].text
    for secret in secrets:
        assert not any(secret in page.source for page in pages)
        assert await bot.tables_holding(secret) == []
    assert await bot.tables_holding("bassoon")
    assert "never met" in (await operator.post("/people/erase/confirm", key="telegram:404")).text


async def test_the_overview_adds_up_each_period_and_shows_what_is_unwell(bot, operator):
    await bot.conn.execute(
        """
        insert into activity values (date_trunc('hour', now()) - interval '2 hours', 30, 15, 6, 1000),
            (date_trunc('hour', now()) - interval '3 hours', 10, 45, 4, 500),
            (date_trunc('hour', now()) - interval '3 days', 60, 20, 60, 8500);
        insert into processes values (gen_random_uuid(), 'far', 7, '{gateway}', 'http://far', now(), now() + '1 hour',
            '{"discord": {"ok": false, "state": "reconnecting"}}')
        """
    )
    day, week = await operator.get("/"), await operator.get("/?period=week")
    assert day.tree.xpath("//p[@class='figure']/text()")[:4] == ["40", "1.5 s", "25%", "1,500"]
    assert week.tree.xpath("//p[@class='figure']/text()")[:4] == ["100", "800 ms", "70%", "10,000"]
    assert len(day.tree.xpath("//svg[@role='img'][@aria-label]")) == 5
    assert "30 500 ms 20% 1,000" in day.text
    assert "Something needs a look" in day.text and "Discord Failing: reconnecting" in day.text


async def test_access_and_budgets_take_effect_in_chat(bot, operator):
    bot.access.configured = frozenset({"telegram:9"})
    assert (await operator.post("/people/allow", key="@ana")).status == 400
    assert "telegram:1 Disallow" in (await operator.post("/people/allow", key=" Telegram:1 ")).text
    assert "Fine." in await bot.tell(ANA, "Hello")

    for key, tokens in (("total", "-1"), ("total", "1,5"), ("total", "9" * 30), ("ana", "5")):
        assert (await operator.post("/people/budget", key=key, tokens=tokens)).status == 400
    await operator.post("/people/budget", key="telegram:1", tokens="2,000")
    assert "telegram:1 2,000" in (await operator.post("/people/budget", key="total", tokens="1")).text
    assert "Fine." not in await bot.tell(ANA, "Hello again")
    await operator.post("/people/budget", key="total", tokens="")
    assert "Fine." in await bot.tell(ANA, "And again")

    assert (await operator.post("/people/disallow", key="telegram:9")).status == 400
    await operator.post("/people/disallow", key="telegram:1")
    assert "telegram:1" in await bot.tell(ANA, "Still there?")


async def test_failing_work_is_listed_without_text_and_retried_at_once(bot, operator, monkeypatch):
    await bot.tell(ANA, "/remember my cat is Marzipan")
    await bot.tell(ANA, "My dentist is Okonkwo")
    await bot.conn.execute("update memories set reconcile_at = now() + interval '10 minutes'")
    await bot.conn.execute(
        """
        with failed as (
            insert into segments (chat_id, first_id, first_at, last_at, due_at, failures)
            select min(chat_id), min(id), now(), now(), now() + interval '6 hours', 14 from messages returning id
        )
        update messages set segment_id = failed.id, waiting_since = null from failed
        """
    )

    async def unavailable(*_):
        raise PlatformUnavailable

    with monkeypatch.context() as patch:
        patch.setattr(Responder, "_respond", unavailable)
        patch.setattr(queue, "FIRST_RETRY_SECONDS", 3600)
        patch.setattr(queue, "_LONGEST_REPLY_RETRY_SECONDS", 3600)
        (chat := bot.telegram.private(BEN)).say(BEN, "I play the bassoon")
        await until(lambda: bot.value("select count(*) from procrastinate_jobs where attempts > 0"))

    page = await operator.get("/jobs")
    for shown in (
        "Answering a message request",
        "Tried 1 time",
        "Tried 14 times",
        "in 6 hours",
        "Comparing facts",
    ):
        assert shown in page.text
    assert not any(secret in page.source for secret in ("Marzipan", "Okonkwo", "bassoon"))
    assert "3 jobs are failing" in (await operator.get("/")).text

    assert (await operator.post("/jobs/retry", source="job", id="x")).status == 400
    await operator.post("/jobs/retry", **page.tree.xpath("//li//form")[0].fields)
    await bot.idle()
    assert "Fine." in chat.texts[0] and not bot.prompts("memory")
    await operator.post("/jobs/retry-all")
    await until(lambda: bot.value("select bool_and(due_at is null) from segments"), "the summary")
    await until(lambda: bot.value("select bool_and(reconcile_at is null) from memories"), "the comparison")
    assert "Nothing is failing" in (await operator.get("/jobs")).text


@pytest.mark.filterwarnings("ignore::aiohttp.BadContentDispositionHeader")
async def test_uploads_take_options_keep_to_the_limit_and_survive_a_sync(
    bot, operator, monkeypatch, tmp_path
):
    table = "чай;120\nкофе;180\nсок;150\n".encode("cp1251")
    refused = await operator.upload("menu.csv", table, encoding="utf-8")
    assert refused.status == 422 and "with the encoding option" in refused.text
    added = await operator.upload("menu.csv", table, encoding="cp1251", delimiter=";", columns="drink, price")
    assert "menu.csv: Added" in added.text
    assert "drink: кофе" in (await operator.get("/knowledge?q=кофе")).text
    for name, shown in (("a;b;c %22规则%22.txt", 'a;b;c "规则".txt'), ("/srv/notes.txt", "srv/notes.txt")):
        assert f"{shown}: Added" in (await operator.upload(name, b"Dogs are welcome.")).text

    async with Website() as site:
        site.pages["/hours"] = html("We open at nine.")
        assert "Added, 1 passage" in (await operator.post("/knowledge/fetch", url=site.url("/hours"))).text
        assert "not a web address" in (await operator.post("/knowledge/fetch", url="hours")).text
        # A file that merely shares an upload's name is not that upload.
        monkeypatch.chdir(tmp_path)
        (tmp_path / "menu.csv").write_text("drink,price\nLarkspur,1\n")
        assert await Operator(bot).sync() == {} and await Operator(bot).sources() == [("page", 1)]

    monkeypatch.setattr(knowledge, "LARGEST_FILE", 2 << 20)
    assert "over the limit of 2 MB" in (await operator.upload("big.txt", b"x" * ((2 << 20) + 1))).text
    assert "Choose a file" in (await operator.post("/knowledge/upload")).text
    garbled = {"Content-Type": "multipart/form-data; boundary=x"}
    assert (await operator.request("POST", "/knowledge/upload", data=b"--y", headers=garbled)).status == 400
    assert await bot.value("select count(*) from documents") == 4

    monkeypatch.setattr(knowledge, "_PAGE", 3)
    last = await operator.get("/knowledge?page=9")
    assert "Page 2 of 2" in last.text and last.tree.xpath("//li//bdi/text()") == ["menu.csv"]
    assert (await operator.get("/knowledge?name=NOTES")).tree.xpath("//li//bdi/text()") == ["srv/notes.txt"]


async def test_a_group_is_erased_on_request(bot, operator):
    group = bot.telegram.group()
    await bot.tell(ANA, "My dentist is Okonkwo", group)
    assert "Chats 1 Messages 2" in (await operator.post("/people/erase-chat", key=group.key)).text
    assert await bot.tables_holding("Okonkwo")
    await operator.post("/people/erase-chat/confirm", key=group.key)
    assert await bot.tables_holding("Okonkwo") == []


async def test_a_change_says_what_effect_it_has_and_a_refused_value_stays(bot, operator, tmp_path):
    group = bot.telegram.group()
    await bot.tell(ANA, "Hello", group)

    async def said(path, **fields):
        return (await operator.post(f"/people/{path}", **fields)).tree.xpath("string(//p[@role])")

    assert "changes nothing while REMEMBOT_ALLOW has *" in await said("allow", key="telegram:1")
    assert "can still use the bot: REMEMBOT_ALLOW has *" in await said("disallow", key="telegram:1")
    bot.access.configured = frozenset({group.key})
    assert await said("allow", key="telegram:1") == "telegram:1 may now use the bot."
    assert await said("allow", key="telegram:1") == "telegram:1 was on the list already."
    assert f"can still use the bot through {group.key}" in await said("disallow", key="telegram:1")
    assert "no effect while REMEMBOT_RATE_LIMITS is off" in await said("budget", key="telegram:1", tokens="5")
    assert "Only a person" in await said("budget", key=group.key, tokens="5")
    for path in ("allow", "budget", "erase"):
        for typed, meant in (("telegram:044", "telegram:44"), ("1", "telegram:1")):
            assert f"Did you mean {meant}?" in await said(path, key=typed, tokens="5")
    assert f"Did you mean {group.key}?" in await said("erase-chat", key=str(group.id))
    assert await bot.rows("select from grants") == []
    assert (await operator.post("/people/budget", key="total", tokens="5k")).tree.xpath(
        "//input[@value='5k']"
    )

    (tmp_path / "file").write_text("Dogs are welcome.")
    ((chat, person),) = await bot.rows("select chat_id, author_id from messages where author_id is not null")
    await bot.installation.ingester.add_file(Home(chat, person), tmp_path / "file", "rules.txt")
    pages = await asyncio.gather(
        *(operator.post("/people/erase/confirm", key="telegram:1", once="x") for _ in "ab")
    )
    for page in pages:
        gone, _, stays = page.text.partition("What stays")
        assert "Messages 1" in gone and "ccount" not in gone
        assert "The account telegram:1" in stays and "gave to a group (1)" in stays

    refused = await operator.upload("menu.csv", b"tea,120\ncoffee,180\njuice,150\n", encoding="koi8-r")
    (form,) = refused.tree.xpath("//form[@id='upload']")
    left = {name: value or "" for name, value in form.fields.items() if name != "file"}
    assert "were for menu.csv" in (await operator.upload("Café.txt", "A café.".encode(), **left)).text
    assert "Café.txt: Added" in (await operator.upload("Café.txt", "A café.".encode())).text
    assert (await operator.get("/knowledge?name=cafe")).tree.xpath("//li//bdi/text()") == ["Café.txt"]


async def test_sources_are_shown_synced_and_removed(bot, operator, tmp_path):
    schedule = bot.installation.sync_schedule
    async with Website() as site:
        site.pages = {"/": html("Front.", "hours"), "/hours": html("We open at nine.")}
        assert (
            "in the background" in (await operator.post("/knowledge/fetch", url=site.url(), site="on")).text
        )
        await schedule.sync()
        assert "Site · 2 documents · synced" in (await operator.get("/knowledge")).text

        site.down = 503
        assert "A sync is waiting" in (await operator.post("/knowledge/sources/sync", id=1)).text
        await schedule.sync()
        assert "did not send the page (HTTP 503)" in (await operator.get("/knowledge")).text
        assert "The last sync of s1 failed" in (await operator.get("/")).text
        assert not await schedule.is_due(bot.conn)
    assert "not a web address" in (await operator.post("/knowledge/fetch", url=str(tmp_path), site="on")).text
    assert "was removed, with 2 documents" in (await operator.post("/knowledge/sources/remove", id=1)).text
    assert "no longer" in (await operator.post("/knowledge/sources/sync", id=1)).text
    assert await bot.tables_holding("open at nine") == []


async def test_the_list_says_what_was_not_read(bot, operator, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    (tmp_path / "file").write_bytes(pdf("Lease.", None))
    await bot.installation.ingester.add_file(Home(), tmp_path / "file", "lease.pdf")
    assert "tesseract is not installed: 2." in (await operator.get("/knowledge")).text
