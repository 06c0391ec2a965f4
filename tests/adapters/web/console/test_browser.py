"""The console in headless Chromium."""

from playwright.async_api import expect

from remembot.service.operator.sign_in import issue_link
from remembot_adapters.web.console.address import sign_in_link
from tests.adapters.web.console.visitor import PAGES, address_of

expect.set_options(timeout=30_000)

NAME = '<script>alert("name")</script><img src=x onerror=alert(1)>.txt'
TEXT = 'The greenhouse key hangs by the door. <script>alert("text")</script> <img src=x onerror=alert(2)>'
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.querySelector(".drop").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


def file(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


async def sign_in(page, bot):
    await page.goto(link := sign_in_link(await address_of(bot), await issue_link(bot.conn)))
    await page.get_by_role("button", name="Sign in").press("Enter")
    await page.get_by_role("link", name="Knowledge").press("Enter")
    await expect(page.get_by_text("No documents yet.")).to_be_visible()
    return link


async def search(page, question):
    await page.get_by_role("searchbox").fill(question)
    async with page.expect_navigation():
        await page.keyboard.press("Enter")


async def test_sign_in_drop_search_and_remove_a_document_full_of_markup(browser, bot):
    page, alarms, referrers = await browser.new_page(), [], []
    page.on("dialog", lambda dialog: alarms.append(dialog.message) or dialog.dismiss())
    page.on("pageerror", lambda error: alarms.append(error))
    page.on("console", lambda message: message.type == "error" and alarms.append(message.text))
    page.on("request", lambda request: referrers.append(request.headers.get("referer")))
    link = await sign_in(page, bot)
    assert await page.evaluate("document.cookie") == ""

    await expect(page.get_by_text("Drop files here")).to_be_visible()
    await page.evaluate(DROP, [NAME, TEXT])
    await expect(page.locator(".uploads .good")).to_have_text(f"{NAME}Added, 1 passage. Read it differently")
    await expect(page.locator("#documents li strong")).to_have_text(NAME)

    await page.locator("[type=file]").set_input_files(file("menu.csv", b"tea,120\ncoffee,180\njuice,150\n"))
    await expect(page.locator(".uploads .bad")).to_contain_text("the columns option")
    await page.get_by_label("Columns").fill("drink, price")
    await page.get_by_role("button", name="Try again").click()
    await expect(page.locator("#documents li")).to_have_count(2)

    await search(page, "<script>alert(3)</script> Where is the greenhouse key?")
    await expect(page.locator("blockquote").first).to_have_text(TEXT)
    assert await page.locator("main script, main img").count() == 0

    await page.get_by_label(f"Remove {NAME}").click()
    await page.get_by_role("button", name="Yes, remove").click()
    await expect(page.get_by_role("status")).to_have_text(f"{NAME} was removed.")
    assert await bot.tables_holding("greenhouse") == []
    assert not alarms and not any(referrers)

    await page.get_by_role("button", name="Sign out").click()
    await expect(page.get_by_role("heading")).to_have_text("You are signed out")
    await page.goto(link)
    await expect(page.get_by_role("heading")).to_have_text("This link has expired or been used")


async def test_it_works_without_javascript_and_fits_a_small_phone(browser, bot):
    page = await browser.new_page(java_script_enabled=False, viewport={"width": 320, "height": 640})
    await sign_in(page, bot)
    await page.locator("[type=file]").set_input_files(file("long" * 40 + ".txt", b"Dogs are welcome."))
    await page.get_by_role("button", name="Upload").press("Enter")
    await expect(page.get_by_role("status")).to_contain_text("Added, 1 passage.")
    await search(page, "Are dogs welcome?")
    await expect(page.locator("blockquote")).to_have_text("Dogs are welcome.")
    for path in PAGES:
        await page.goto(f"{await address_of(bot)}/console{path}")
        assert await page.evaluate("document.documentElement.scrollWidth") <= 320, path
