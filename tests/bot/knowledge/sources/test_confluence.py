"""A Confluence space, on Cloud and on Data Center."""

import pytest
from yarl import URL

from remembot.knowledge.chunks import ReadOptions
from remembot.knowledge.reading.formats import read_chunks
from remembot.knowledge.sources.confluence.space import space_address
from remembot.knowledge.sources.confluence.storage import as_html
from remembot.knowledge.sources.kinds import source_meant
from tests.standins.confluence import TOKEN, USER, Confluence, Content


@pytest.fixture(params=["Cloud", "Data Center"])
async def wiki(request, monkeypatch):
    async with Confluence(cloud=request.param == "Cloud") as server:
        monkeypatch.setenv("REMEMBOT_LOGIN_WIKI_TOKEN", TOKEN)
        monkeypatch.setenv("REMEMBOT_LOGIN_WIKI_USER", USER if server.cloud else "")
        server.content = {1: Content("Home", "<p>Welcome.</p>"), 2: Content("Doors", "<p>4817</p>", parent=1)}
        yield server
        assert not server.faults


async def add(operator, wiki):
    return await operator.add(wiki.space_url, "confluence", login="wiki")


async def test_a_space_gives_its_current_pages_that_everyone_may_view(operator, bot, wiki):
    holder = {"type": "folder"} if wiki.cloud else {"status": "archived"}
    wiki.content |= {
        3: Content("quindrel reviews", parent=4),
        4: Content("quindrel pay", parent=1, readers="group"),
        5: Content("quindrel notes", parent=1, readers="user"),
        6: Content("quindrel of old", parent=1, status="archived"),
        7: Content("Closed", parent=1, readers="group", **holder),
        8: Content("quindrel plans", parent=7),
        9: Content("Open", parent=1, **holder),
        10: Content("Leave", "<p>28 days.</p>", parent=9),
        11: Content("Unseen", parent=1, hidden=True),
        12: Content("quindrel orphan", parent=11),
    }
    told = await add(operator, wiki)
    assert told == dict.fromkeys(["Home", "Doors", "Leave"], "added") | {
        f"page {id}": "noted" for id in (3, 4, 5, 8, 12)
    }
    link = "/spaces/TEAM/pages/2" if wiki.cloud else "/pages/viewpage.action?pageId=2"
    assert (await operator.links())["Doors"] == wiki.base + link
    assert (
        wiki.bodies_sent == 3
        and await bot.tables_holding("quindrel") == await bot.tables_holding(TOKEN) == []
    )


async def test_a_sync_fetches_what_changed_and_removes_what_is_gone_or_closed(operator, wiki):
    wiki.content |= {
        id: Content(title, parent=1) for id, title in enumerate(["Gone", "Old", "Pay", "Missed"], 3)
    }
    wiki.content[7] = Content("Rises", parent=5)
    await add(operator, wiki)
    wiki.requests.clear()
    wiki.content |= {2: Content("Gates", "<p>5555</p>", parent=1, version=2), 8: Content("New", parent=1)}
    del wiki.content[3]
    wiki.content[4].status, wiki.content[5].readers, wiki.content[6].listed = "archived", "group", False
    assert await operator.sync() == {"Gates": "replaced", "New": "added"} | dict.fromkeys(
        ["Gone", "Old", "Pay", "Rises"], "removed"
    )
    assert wiki.bodies_sent == 2 and "5555" in await operator.text()


async def test_it_waits_as_it_is_told_and_a_failure_removes_nothing(operator, wiki):
    wiki.failures = [None, None, (429, 1), (502, None), (403, None)]
    assert await add(operator, wiki) == {"Home": "added", "Doors": "added"}
    wiki.failures = [None, None, *[(429, None)] * 6]
    assert await operator.sync() == {"TEAM": "confluence_busy"}
    wiki.token = "renewed"
    assert await operator.sync() == {"TEAM": "confluence_login_refused"}
    wiki.token, wiki.content = TOKEN, {}
    assert await operator.sync() == {"TEAM": "confluence_empty"}
    assert await operator.names() == ["Doors", "Home"]
    assert await operator.add(f"{wiki.base}/spaces/TYPO", "confluence", login="wiki") == {
        "TYPO": "confluence_no_space"
    }


@pytest.mark.parametrize(
    "address",
    ["spaces/HR", "spaces/HR/pages/12/Leave", "display/HR/Leave+days", "spaces/viewspace.action?key=HR"],
)
def test_any_address_in_a_space_names_it(address):
    assert space_address(URL(f"https://a.test/kb/{address}")) == "https://a.test/kb/spaces/HR"


def test_only_a_cloud_spaces_front_page_stands_for_the_space_unasked():
    space = "https://acme.atlassian.net/wiki/spaces/HR"
    assert [source_meant(space + rest)[0].kind for rest in ("/overview?x=1", "/pages/12")] == [
        "confluence",
        "page",
    ]


def test_a_page_reads_as_it_is_shown(tmp_path):
    storage = """
        <ac:structured-macro ac:name="toc"><ac:parameter ac:name="maxLevel">unseen</ac:parameter></ac:structured-macro>
        <p>Café&nbsp;rules: see <ac:link><ri:page ri:content-title="Leave &amp; pay" /></ac:link> by
        <time datetime="2026-03-01" /> or <ac:link><ri:page ri:content-title="unseen"/>
        <ac:plain-text-link-body><![CDATA[ask <us>]]></ac:plain-text-link-body></ac:link>.</p>
        <ac:structured-macro ac:name="code"><ac:parameter ac:name="language">unseen</ac:parameter>
        <ac:plain-text-body><![CDATA[if a < b && c: <br/>]]></ac:plain-text-body></ac:structured-macro>
        <ac:task-list><ac:task><ac:task-id>unseen</ac:task-id><ac:task-status>complete</ac:task-status><ac:task-body>Order keys</ac:task-body></ac:task></ac:task-list>
        <ac:placeholder>unseen</ac:placeholder>
        <table><tbody><tr><th>Office</th><th>State</th></tr><tr><td><p>Porto</p></td><td>
        <ac:structured-macro ac:name="status"><ac:parameter ac:name="colour">unseen</ac:parameter><ac:parameter ac:name="title">Open&nbsp;now</ac:parameter></ac:structured-macro>
        </td></tr></tbody></table>"""
    (path := tmp_path / "page").write_bytes(as_html("A <b> title", storage))
    chunks = list(read_chunks(path, "page.html", ReadOptions()))
    text = " ".join(" ".join(chunk.text for chunk in chunks).split())
    assert chunks[0].title == "A <b> title" and "unseen" not in text
    for shown in (
        "Café rules: see Leave & pay by 2026-03-01 or ask <us>.",
        "if a < b && c: <br/>",
        "[x] Order keys",
        "Office: Porto | State: Open now",
    ):
        assert shown in text
