import asyncio
import base64
import random
import textwrap
from dataclasses import replace

import pytest

from remembot.db.pool import fetch_column
from remembot.erase.departure import drop_files_before_new
from remembot.knowledge import documents, quota
from remembot.knowledge.addition import BATCH
from remembot.knowledge.chunks import Chunk, DocumentRefused, ReadOptions
from remembot.knowledge.documents import Home
from remembot.people.audience import Audience
from remembot.service.chat_moves import move_chat
from tests.bot.knowledge.shelves import GLOBAL, STRANGER, WordEmbedder, chunks_of, home_of, open_shelves
from tests.harness import tables_holding

MANY = [f"zorblak number {n}" for n in range(BATCH + 1)]


@pytest.fixture
async def shelves(database_url):
    async with open_shelves(database_url, WordEmbedder()) as shelves:
        yield shelves


async def vector_tables(shelves):
    return await fetch_column(
        shelves.conn, "select tablename::text from pg_tables where tablename ~ '^passage_vec'"
    )


async def test_a_document_keeps_its_order_and_places(shelves):
    progress, options = [], ReadOptions(columns=("a", "b"))
    first = Chunk("Opening\x00 words", title="Handbook", section="Leave", page=3, row=7)
    added = await shelves.add(
        "a\udcff.pdf", first, *MANY, source={"options": options}, on_progress=progress.append
    )

    assert (added.outcome, added.document.name, added.document.title) == ("added", "a.pdf", "Handbook")
    assert (added.document.options, added.document.passages) == (options, BATCH + 2)
    assert progress == [BATCH, BATCH + 2]
    passages = await documents.passages_of(shelves.conn, STRANGER, added.document.id)
    assert [passage.text for passage in passages] == ["Opening words", *MANY]
    assert (passages[0].section, passages[0].page, passages[0].row) == ("Leave", 3, 7)
    assert (await shelves.search("handbook leave"))[0] == passages[0]


async def test_only_a_changed_document_is_read_again(shelves):
    old = (await shelves.add("a", "walrus")).document
    same = await shelves.library.add(GLOBAL, replace(old.source, etag="2"), chunks_of(AssertionError()))
    assert (same.outcome, same.document.etag) == ("unchanged", "2")
    assert same.document.checked_at > old.checked_at

    recut = replace(old.source, options=ReadOptions(chunk_size=500))
    new = await shelves.library.add(GLOBAL, recut, chunks_of("narwhal"))
    assert (new.outcome, new.document.id) == ("replaced", old.id)
    assert await shelves.sources("narwhal") == ["a"]
    assert await tables_holding(shelves.conn, "walrus") == []

    await documents.remove(shelves.conn, [old.id])
    assert [await shelves.count(table) for table in ["passages", *await vector_tables(shelves)]] == [0, 0]


@pytest.mark.parametrize("ending", ["refused", "vetoed", "cancelled"])
async def test_an_unfinished_version_is_never_seen_and_leaves_nothing(shelves, ending):
    await shelves.add("a", "walrus")

    async def halfway():
        assert await tables_holding(shelves.conn, "zorblak") == ["passages"]
        assert await shelves.sources("zorblak") == []
        assert await shelves.sources("walrus") == ["a"]
        if ending == "refused":
            raise DocumentRefused("corrupt")
        if ending == "cancelled":
            adding.cancel()

    async def veto(_conn):
        raise DocumentRefused("vetoed")

    adding = asyncio.create_task(shelves.add("a", *MANY, halfway, before_commit=veto))
    with pytest.raises(asyncio.CancelledError if ending == "cancelled" else DocumentRefused):
        await adding
    assert await tables_holding(shelves.conn, "zorblak") == []
    assert await shelves.sources("walrus") == ["a"]


async def test_adds_of_one_origin_at_once_leave_one_whole_version(shelves):
    barrier = asyncio.Barrier(3)
    added = await asyncio.gather(*(shelves.add("a", f"{n} one", barrier.wait, f"{n} two") for n in range(3)))
    assert sorted(one.outcome for one in added) == ["added", "replaced", "replaced"]
    (document,) = await documents.in_home(shelves.conn, GLOBAL)
    passages = await documents.passages_of(shelves.conn, STRANGER, document.id)
    assert len({passage.text[0] for passage in passages}) == 1
    assert await shelves.count("passages") == 2


async def test_a_removal_during_an_add_stands(shelves):
    old = (await shelves.add("a", "walrus")).document
    with pytest.raises(DocumentRefused, match="removed_meanwhile"):
        await shelves.add("a", "zorblak", lambda: documents.remove(shelves.conn, [old.id]))

    ana = await shelves.meet("ana", "dm", private=True)
    attached = home_of(ana, await shelves.message(ana))
    with pytest.raises(DocumentRefused, match="removed_meanwhile"):
        await shelves.add("b", *MANY, lambda: shelves.conn.execute("delete from messages"), home=attached)
    assert await shelves.count("passages") == await shelves.count("documents") == 0


async def test_an_empty_document_does_not_replace_a_full_one(shelves):
    await shelves.add("a", "walrus")
    with pytest.raises(DocumentRefused, match="no_passages"):
        await shelves.add("a")
    assert await shelves.sources("walrus") == ["a"]


async def test_no_connection_is_held_while_embedding(shelves):
    held = []

    async def count_held():
        held.append(
            await shelves.count(
                "pg_stat_activity where datname = current_database() and xact_start is not null and backend_type = 'client backend'"
            )
        )
        held.append(sum(conn is not None for conn in await asyncio.gather(*map(borrow, range(4)))))

    async def borrow(_):
        async with shelves.pool.connection() as conn:
            await together.wait()
            return conn

    together, shelves.backend.watch = asyncio.Barrier(4), count_held
    await shelves.add("a", *MANY)
    assert held == [1, 4, 1, 4]  # the test's own, and all the rest of the pool


async def test_secrets_are_masked_even_across_chunks(shelves):
    lines = textwrap.wrap(base64.b64encode(random.Random(1).randbytes(1440)).decode(), 64)
    edge = "-----{} PRIVATE KEY-----".format
    parts = [["The key:", edge("BEGIN"), *lines[:12]], lines[10:22], [*lines[20:], edge("END"), "Walrus."]]
    await shelves.add("a", *map("\n".join, parts))
    texts = " ".join(await fetch_column(shelves.conn, "select text from passages"))
    assert [line for line in lines if line in texts] == []
    assert "The key:" in texts and "Walrus." in texts


async def test_quotas_count_a_person_and_a_server(shelves, monkeypatch):
    monkeypatch.setattr(quota, "PERSON", replace(quota.PERSON, passages=3))
    monkeypatch.setattr(quota, "PLACE", replace(quota.PLACE, documents=1))
    ana = await shelves.meet("ana", "dm", private=True)
    here, there = [await shelves.meet("ana", key, server="s") for key in ("here", "there")]

    await shelves.add("a", "1", "2", home=home_of(ana))
    await shelves.add("a", "1", "2", "3", home=home_of(ana))
    for home in home_of(ana), home_of(here, await shelves.message(here)):
        with pytest.raises(DocumentRefused, match="person_quota"):
            await shelves.add("b", AssertionError(), home=home)

    barrier = asyncio.Barrier(2)
    both = (shelves.add("c", "1", barrier.wait, home=home_of(asker)) for asker in (here, there))
    ends = await asyncio.gather(*both, return_exceptions=True)
    assert [end.reason for end in ends if isinstance(end, DocumentRefused)] == ["place_quota"]


async def test_vectors_follow_an_outage_and_a_change_of_embedder(shelves, database_url):
    await shelves.add("a", "walrus")
    shelves.backend.down = True
    await shelves.add("b", *MANY)
    assert (await shelves.sources("zorblak"))[0] == "b"
    assert await shelves.library.vectors_missing(shelves.conn)

    for dimensions in 16, 4096:  # the second is more than pgvector can index
        async with open_shelves(database_url, WordEmbedder(dimensions)) as changed:
            assert await changed.sources("walrus") == ["a"]
            assert await changed.library.backfill() == BATCH + 2
            assert not await changed.library.vectors_missing(changed.conn)
            (table,) = await vector_tables(changed)
            assert table.endswith(f"_{dimensions}") and await changed.count(table) == BATCH + 2
            assert (await changed.sources("walrus"))[0] == "a"


async def test_tidying_drops_only_what_nobody_can_read(shelves):
    ana = await shelves.meet("ana", "dm", private=True)
    await shelves.add("before", "walrus", home=home_of(ana, await shelves.message(ana)))
    await shelves.conn.execute("update chats set fresh_after = nextval('arrivals')")
    await shelves.add("after", "narwhal", home=home_of(ana, await shelves.message(ana)))
    await shelves.conn.execute("insert into document_versions (written_at) values (now() - interval '1 day')")

    await shelves.add("slow", *MANY, lambda: documents.drop_abandoned(shelves.conn))
    await drop_files_before_new(shelves.conn)
    with_text = "select name from documents where passages > 0 order by id"
    assert await fetch_column(shelves.conn, with_text) == ["after", "slow"]
    assert await shelves.count("document_versions") == 2


async def test_merged_chats_keep_their_documents(shelves):
    for key in "old", "new":
        await shelves.add("a", f"walrus {key}", home=home_of(await shelves.meet("ana", key)))
    await move_chat(shelves.conn, "old", "new")
    ana = await shelves.meet("ana", "new")
    assert await shelves.sources("walrus", Audience.of(ana)) == ["a", "a"]
    await shelves.add("a", "walrus", home=home_of(ana))
    assert await shelves.sources("walrus", Audience.of(ana)) == ["a"]


def test_a_document_of_a_person_cannot_be_global():
    with pytest.raises(ValueError, match="everyone's"):
        Home(person_id=1)
