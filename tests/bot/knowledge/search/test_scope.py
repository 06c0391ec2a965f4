import pytest

from remembot.knowledge import documents
from remembot.knowledge.search import vectors
from remembot.people.audience import Audience
from tests.bot.knowledge.shelves import WordEmbedder, home_of, open_shelves

CHATS = {
    "ana's": {"private": True},
    "ben's": {"private": True},
    "lobby": {"server": "s", "open": True},
    "news": {"server": "s", "open": True},
    "staff": {"server": "s"},
    "staff thread": {"server": "s", "parent": "staff"},
    "abroad": {"server": "t", "open": True},
    "group": {},
    "topic 1": {"parent": "group"},
    "topic 2": {"parent": "group"},
    "other group": {},
}


@pytest.fixture
async def shelves(database_url):
    async with open_shelves(database_url, WordEmbedder()) as shelves:
        yield shelves


async def seen_by(shelves, audience):
    """Every way of reading must agree."""
    listed = {document.name for document in await documents.readable(shelves.conn, audience)}
    ids = range(1, 30)
    assert set(await shelves.sources("walrus", audience, limit=30)) == listed
    assert set(await shelves.sources("anything", audience, documents=ids, limit=30)) == listed
    assert {one.source for one in await documents.load_passages(shelves.conn, audience, ids)} == listed
    assert {
        one.source for id in ids for one in await documents.passages_of(shelves.conn, audience, id)
    } == listed
    return listed - {"global"} if "global" in listed else None


async def test_who_may_read_what(shelves):
    await shelves.add("global", "walrus")
    askers = {key: await shelves.meet("ben" if key == "ben's" else "ana", key, **CHATS[key]) for key in CHATS}
    for key, asker in askers.items():
        await shelves.add(key, "walrus", home=home_of(asker))
    for key in "lobby", "group", "ana's":
        attached = home_of(askers[key], await shelves.message(askers[key]))
        await shelves.add(f"file in {key}", "walrus", home=attached)

    async def seen_in(key):
        return await seen_by(shelves, Audience.of(askers[key]))

    assert await seen_in("ana's") == {"ana's", "file in ana's"}
    assert await seen_in("ben's") == {"ben's"}
    assert await seen_in("lobby") == {"lobby", "news", "file in lobby"}
    assert await seen_in("staff") == {"lobby", "news", "staff"}
    assert await seen_in("group") == {"group", "topic 1", "topic 2", "file in group"}
    assert await seen_in("topic 1") == {"group", "topic 1", "topic 2"}
    assert await seen_in("other group") == {"other group"}
    assert await seen_by(shelves, Audience.only(askers["staff"])) == {"ana's", "staff"}

    await shelves.conn.execute("update people set link = 1")
    askers["ben's"] = await shelves.meet("ben", "ben's", private=True)
    assert await seen_in("ben's") == {"ana's", "ben's"}

    await shelves.conn.execute("update chats set open = not open where key in ('news', 'staff')")
    await shelves.conn.execute("update chats set fresh_after = nextval('arrivals')")
    assert await seen_in("lobby") == {"lobby"}


@pytest.mark.parametrize("exact_up_to", [0, 1000])
async def test_better_matches_out_of_scope_crowd_nothing_out(shelves, monkeypatch, exact_up_to):
    monkeypatch.setattr(vectors, "EXACT_UP_TO", exact_up_to)
    # Far more lie in the way than one pass through the index gives.
    monkeypatch.setattr(vectors, "_SESSION", vectors._SESSION + "; set hnsw.ef_search = 10")
    ana, ben = [await shelves.meet(name, name, private=True) for name in ("ana", "ben")]
    await shelves.add("theirs", *(f"it is about that {n}" for n in range(70)), home=home_of(ben))
    await shelves.add("mine", *(f"other{n}" for n in range(20)), "it is about that walrus", home=home_of(ana))
    # Stop words only, so that vectors alone can find it.
    found = await shelves.search("it is about that", Audience.of(ana))
    assert [passage.text for passage in found] == ["it is about that walrus"]
