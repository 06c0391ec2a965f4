"""A stored document is read again when that would read more of it, although it has not changed."""

from aiohttp import web

from remembot.knowledge.documents import Home
from tests.bot.knowledge.files import drawn, needs_tesseract, scan
from tests.bot.knowledge.sources.operating import Operator
from tests.standins.website import Website


@needs_tesseract
async def test_scanned_pages_are_read_once_tesseract_is_installed(bot, monkeypatch):
    lease = drawn(lambda canvas: canvas.drawString(50, 700, "Lease."), scan("The door code is 4817."))

    async def serve(request):
        if request.if_none_match:
            return web.Response(status=304)
        return web.Response(body=lease, headers={"ETag": '"1"'})

    async with Website() as site:
        site.pages["/lease.pdf"] = serve

        async def add():
            (outcome,) = [
                it async for it in bot.installation.ingester.add_url(Home(), site.url("/lease.pdf"))
            ]
            return outcome.result.outcome, [part.reason for part in outcome.result.document.unread]

        with monkeypatch.context() as without:
            without.setenv("PATH", "")
            assert [await add(), await add()] == [
                (word, ["unread.needs_ocr"]) for word in ("added", "unchanged")
            ]
        assert [await add(), await add()] == [(word, ["unread.by_ocr"]) for word in ("replaced", "unchanged")]
    assert await bot.value("select anchor from passages where text like '%4817%'") == "page=2"


async def test_a_sync_reads_again_what_an_earlier_release_read(bot, tmp_path):
    operator = Operator(bot)
    (path := tmp_path / "a.txt").write_text("Text.")
    await operator.add(path)
    await bot.conn.execute("update documents set outdated = true; update passages set text = 'Misread.'")
    await operator.sync()
    assert await bot.rows("select text, outdated from passages, documents") == [("Text.", False)]
