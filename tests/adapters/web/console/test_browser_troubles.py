"""What the console says in Chromium while things go wrong, and what a hasty hand does to it."""

import asyncio

import pytest
from playwright.async_api import expect

from remembot.models import chat
from remembot.service import monitor
from remembot.service.operator.sign_in import issue_link
from remembot_adapters.web.console import knowledge
from remembot_adapters.web.console.address import sign_in_link
from tests.adapters.web.console.test_browser import file, sign_in
from tests.adapters.web.console.visitor import Visitor, address_of
from tests.harness import ANA, BEN, Gate
from tests.standins.model import PROVIDER_DETAIL, Status
from tests.waiting import until


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(monitor, "REPORT_SECONDS", 0.05)
    monkeypatch.setattr(chat, "RETRY_PAUSES", ())


async def visit(page, bot, path, showing=""):
    """Reloads until the page shows that, and returns its text."""

    async def shown():
        await page.goto(f"{await address_of(bot)}/console{path}")
        text = " ".join((await page.inner_text("main")).split())
        return showing in text and text

    return await until(shown, f"{showing!r} on {path}")


async def test_a_failing_model_and_spent_budgets_are_shown_with_cause_and_fix(browser, stopped_bot, model):
    bot, page, silent = stopped_bot, await browser.new_page(), Gate()
    await bot.start(model_timeout=0.5, rate_limits=True, messages_per_minute=0)
    await sign_in(page, bot)
    for script, cause in [
        (lambda body: Status(401), "HTTP 401: the key was refused. Check the API key"),
        (lambda body: Status(429), "HTTP 429"),
        (lambda body: None, "The reply was empty"),
        (silent, "No answer. Check that the server runs"),
    ]:
        model.answer = script
        await bot.tell({**ANA, "id": 100 + len(model.calls)}, "My dentist is Okonkwo")
        assert "Something needs a look" in await visit(page, bot, "/", f"Model Failing: {cause}")
    silent.open()
    jobs = await visit(page, bot, "/jobs", "Failed turns 4")
    assert "Nothing is failing" not in jobs and "the key was refused; check the API key" in jobs
    assert "telegram:100" in jobs and "Okonkwo" not in jobs and PROVIDER_DETAIL not in jobs

    await bot.tell(ANA, "Hello")
    await bot.installation.meter.flush(bot.conn)
    overview = await visit(page, bot, "/", "All is well")
    assert "4 turns failed in the last 24 hours" in overview and "Turns 1 Messages answered" in overview

    await visit(page, bot, "/people")
    await page.get_by_label("Each person", exact=True).fill("1")
    await page.keyboard.press("Enter")
    await expect(page.get_by_label("People whose budget is spent")).to_contain_text("telegram:1")
    assert "1 person has spent their budget" in await visit(page, bot, "/", "Working, with a warning")
    await bot.conn.execute("insert into budgets values ('total', 1)")
    await bot.tell(BEN, "Hello")
    assert "Something needs a look" in await visit(
        page, bot, "/", "Budget Failing: Today's total token budget"
    )
    await visit(page, bot, "/jobs", "The total budget for the day was spent")


async def passages(bot):
    query = """
        select d.name, string_agg(p.text, ' ') from documents d join document_versions v on v.document_id = d.id
        join passages p on p.version_id = v.id group by d.name
    """
    return dict(await bot.rows(query))


async def test_options_stay_with_their_file_and_a_namesake_is_asked_about(browser, bot):
    page = await browser.new_page()
    await sign_in(page, bot)
    picker, rows = page.locator("[type=file]"), page.locator(".uploads li")
    await picker.set_input_files(file("menu.csv", "чай,120\nкофе,180\nсок,150\n".encode("koi8-r")))
    await page.get_by_label("Encoding").fill("koi8-r")
    await page.get_by_label("Columns").fill("drink, price")
    await picker.set_input_files(file("before.csv", "place,city\ncafé,Nice\n".encode()))
    await page.get_by_label("Columns").press("Enter")
    await picker.set_input_files(file("after.csv", "place,city\ncafé,Lyon\n".encode()))
    await expect(page.locator(".uploads .good")).to_have_count(3)
    held = await passages(bot)
    assert "drink: кофе" in held["menu.csv"]
    assert all("place: café" in held[name] for name in ("before.csv", "after.csv"))

    for city, choice in (("Metz", "Skip"), ("Caen", "Keep both"), ("Lille", "Replace")):
        await picker.set_input_files(file("after.csv", f"place,city\nbar,{city}\n".encode()))
        await expect(rows.last).to_contain_text("already a document of this name")
        assert "Lyon" in (await passages(bot))["after.csv"]
        await page.get_by_role("button", name=choice).press("Enter")
    await expect(page.locator(".uploads .good")).to_have_count(5)
    held = await passages(bot)
    assert "Lille" in held["after.csv"] and "Caen" in held["after (2).csv"] and len(held) == 4


async def double_click(page, target, *, after):
    """The second click comes at the same spot once `after` has happened, as on a fast or a slow link."""
    await target.scroll_into_view_if_needed()
    box = await target.bounding_box()
    await page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    async with after:
        await page.mouse.down()
        await page.mouse.up()
    await page.mouse.down(click_count=2)
    await page.mouse.up(click_count=2)


class HeldAnswer:
    """The next form reaches the bot, and its answer never reaches the browser."""

    def __init__(self, page, bot):
        self.page, self.bot, self.sent = page, bot, asyncio.Event()

    async def __aenter__(self):
        async def hold(route):
            request = route.request
            headers = await request.all_headers()
            async with Visitor(self.bot) as wire:
                await wire.client.post(
                    request.url, data=request.post_data, headers=headers, allow_redirects=False
                )
            self.sent.set()

        await self.page.route("**/console/**", hold, times=1)

    async def __aexit__(self, *_):
        await self.sent.wait()


async def test_a_double_click_does_each_thing_once(browser, bot, monkeypatch, tmp_path):
    """On a fast link the second click lands on the next page. On a slow one, with no script to stop it, it sends again."""
    monkeypatch.setattr(knowledge, "_PAGE", 2)
    page, slow = await browser.new_page(), await browser.new_page(java_script_enabled=False)
    notice, library = page.get_by_role("status"), bot.installation.global_library

    async def twice(name, on=page):
        after = HeldAnswer(slow, bot) if on is slow else page.expect_navigation()
        await double_click(on, on.get_by_role("button", name=name, exact=True), after=after)

    await bot.tell(ANA, "My dentist is Okonkwo")
    await bot.conn.execute(
        "insert into grants (key) values ('telegram:5'), ('telegram:6'), ('telegram:7');"
        "insert into budgets values ('telegram:5', 9), ('telegram:6', 9)"
    )
    (tmp_path / "text").write_text("Dogs are welcome.")
    for name in "abcde":
        await library.upload(tmp_path / "text", f"{name}.txt", library.usual_options, "", print)

    for each in (page, slow):
        await each.goto(sign_in_link(await address_of(bot), await issue_link(bot.conn)))
        await twice("Sign in", each)
        await expect(each.get_by_role("heading", name="Activity")).to_be_visible()
        await visit(each, bot, "/people")
    assert await bot.value("select count(*) from console_sessions") == 2

    await page.get_by_label("Disallow telegram:6").dblclick()
    await page.get_by_label("Disallow telegram:5").press("Enter")
    await twice("Yes, disallow")
    await expect(notice).to_contain_text("telegram:5 is no longer on the list")
    await page.reload()
    await expect(notice).to_have_count(0)
    await page.get_by_label("Remove the budget of telegram:5").press("Enter")
    await twice("Yes, remove")
    await expect(notice).to_contain_text("The budget for telegram:5 is the same as for each person")
    await page.get_by_label("Person, group or server").fill("telegram:8")
    await twice("Allow")
    await expect(notice).to_contain_text("telegram:8 is on the list")
    assert await bot.rows("select key from grants order by 1") == [(f"telegram:{id}",) for id in (6, 7, 8)]
    assert await bot.rows("select key from budgets") == [("telegram:6",)]

    await slow.get_by_label("Person to erase").fill("telegram:1")
    await slow.keyboard.press("Enter")
    await slow.get_by_label("I mean telegram:1").press("Space")
    await twice("Erase for good", slow)
    await expect(slow.get_by_role("heading", name="Erased telegram:1")).to_be_visible()
    await bot.tell(ANA, "I play the bassoon")
    await slow.reload()
    assert "Messages 1 Facts 0" in " ".join((await slow.inner_text("main")).split())
    assert await bot.tables_holding("bassoon") and not await bot.tables_holding("Okonkwo")

    await visit(page, bot, "/knowledge?page=2")
    await page.get_by_label("Remove c.txt").press("Enter")
    await twice("Yes, remove")
    await expect(notice).to_have_text("c.txt was removed.")
    await expect(page.get_by_text("Page 2 of 2")).to_be_visible()
    assert await bot.value("select count(*) from documents") == 4
