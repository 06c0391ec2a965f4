"""Today's code on a database that the first release made."""

import hashlib
from functools import partial

import psycopg
import pytest

from remembot.db.migrate import migrations
from remembot.knowledge import documents
from tests.bot.db.released import FIRST_DATABASE, checksums, released_checksums
from tests.bot.knowledge.sources.operating import write
from tests.harness import ANA, BEN, CAI


def test_released_migrations_never_change():
    released, today = released_checksums(), checksums()
    changed = [name for name, digest in released.items() if today.get(name) != digest]
    assert released and not changed, "installations have run these already: add a new migration instead"


@pytest.fixture
def database_url(new_database):
    url = new_database(template="template0")
    with psycopg.connect(url) as conn:
        conn.execute(FIRST_DATABASE.read_bytes())
    return url


async def test_the_first_releases_database_is_migrated_answered_from_and_erased_from(stopped_bot):
    bot = stopped_bot
    for rows in (
        "checkpoints",
        "requests",
        "memories where segment_id is null",
        "memories where segment_id is not null",
        "platform_ids where message_id is null",
        "people where link is not null",
        "passages",
    ):
        assert await bot.value(f"select count(*) from {rows}"), rows
    # The stand-in numbers its messages from the start again, where Telegram would have carried on.
    await bot.conn.execute("update platform_ids set platform_id = '-' || platform_id")
    cai = bot.telegram.private(CAI)
    await bot.start()
    assert {name for (name,) in await bot.rows("select name from schema_migrations")} == set(migrations())

    await bot.idle()
    assert len(cai.texts) == 1 and "Fine." in cai.texts[0] and "open on Sundays" in bot.prompts()[0]

    assert await bot.value("select private_chat from people where key = 'telegram:1'") == "telegram:1"
    assert "Okonkwo" in await bot.prompt(ANA, "Hello again")
    assert "Talked of Okonkwo" in await bot.tell(ANA, "/memories")
    await bot.tell(ANA, "/new")
    pets = await bot.prompt(ANA, "What are my cat and my dog called?")
    assert "Marzipan" in pets and "Biscuit" in pets
    assert "Larkspur" in await bot.prompt(ANA, "How many days of paid holiday do employees get?")
    bens = await bot.prompt(BEN, "我爱吃什么披萨? And who is Ana's dentist?")
    assert "我爱意大利披萨" in bens and "Okonkwo" not in bens

    assert await bot.tables_holding("quindrel") == []
    await bot.tell(ANA, "/forget all")
    await bot.tell(ANA, "/yes")
    for word in ("Okonkwo", "Marzipan", "Larkspur"):
        assert await bot.tables_holding(word) == []
    assert await bot.tables_holding("我爱意大利披萨")


async def test_the_first_releases_inflated_provenance_takes_no_answer_to_others(stopped_bot):
    bot = stopped_bot
    # That release named, for each reply, everyone whom any earlier reply had shared a word with.
    await bot.conn.execute(
        """
        insert into messages (chat_id, author_id, author_name, text, sent_at)
        select chat_id, (select id from people where key = 'telegram:1'), 'Ana', 'Pizza!', sent_at from messages where text like '%披萨';
        update reply_sources set quoted = array(select id from people where key = 'telegram:1'), recent = recent || 0::bigint;
        update messages set text = 'Pizza suits a dentist like Okonkwo well.' where answers = (select id from messages where text like '%披萨')
        """
    )
    await bot.conn.execute("update platform_ids set platform_id = '-' || platform_id")
    bot.telegram.private(CAI)
    await bot.start()
    await bot.idle()
    await bot.forget(CAI, "all")
    await bot.forget(ANA, "all")
    assert await bot.replies() == ["Pizza suits a dentist like Okonkwo well."]


async def test_the_first_releases_files_folders_and_sites_become_sources(stopped_bot, tmp_path):
    write(tmp_path, dict.fromkeys(["docs/a.txt", "docs/b.txt", "docs/c.txt"], "Text."))
    folder, site = f"{tmp_path}/docs", "https://a.test/docs/"
    stored = [
        (f"{folder}/a.txt", None, folder, 300),
        (f"{folder}/b.txt", None, folder, 500),
        (f"{folder}/gone.txt", None, folder, 500),
        (f"{tmp_path}/deleted.txt", None, "", 1000),
        (site, site, site, 1000),
        (f"{site}a", f"{site}a", site, 1000),
        ("https://a.test/faq", "https://a.test/faq", "", 1000),
        ("upload.txt", None, "", 1000),
    ]
    await stopped_bot.conn.cursor().executemany(
        """
        insert into documents (open, shelf, name, origin, url, root, options, digest, size, etag, modified, title, passages)
        select false, 2, gen_random_uuid(), %s, %s, %s, options || jsonb_build_object('chunk_size', %s::int), '', 1, '', '', '', 1
        from documents where id = 1
        """,
        stored,
    )
    await stopped_bot.conn.execute("update documents set url = 'https://a.test/private' where id = 1")
    stopped_bot.telegram.private(CAI)
    await stopped_bot.start(refresh_hours=0)
    library = stopped_bot.installation.global_library
    sources = await library.sources()
    assert [(it.kind, it.address, it.documents, it.options.chunk_size) for it in sources] == [
        ("folder", folder, 3, 500),
        ("file", f"{tmp_path}/deleted.txt", 1, 1000),
        ("site", site, 2, 1000),
        ("page", "https://a.test/faq", 1, 1000),
    ]
    syncer = await library.syncer()
    for source in sources[:2]:
        [_ async for _ in syncer.sync(source.id, "schedule")]
    sizes = {it.origin.rpartition("/")[2]: it.options.chunk_size for it in await library.documents()}
    assert sizes.items() >= {"a.txt": 300, "c.txt": 500, "deleted.txt": 1000, "upload.txt": 1000}.items()
    assert "gone.txt" not in sizes


async def test_the_first_releases_documents_are_read_again_once(stopped_bot, tmp_path):
    bot = stopped_bot
    (path := tmp_path / "a.txt").write_text("Text.")
    digest = hashlib.sha256(b"Text.").hexdigest()
    await bot.conn.execute("update documents set digest = %s", [digest])
    await bot.conn.execute("update platform_ids set platform_id = '-' || platform_id")
    bot.telegram.private(CAI)  # who is still owed an answer
    await bot.start()
    (old,) = await documents.load(bot.conn, [await bot.value("select min(id) from documents")])
    add = partial(
        bot.installation.ingester.add_file, old.home, path, old.name, origin=old.origin, options=old.options
    )
    assert [(await add()).outcome for _ in range(2)] == ["replaced", "unchanged"]
