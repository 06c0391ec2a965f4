"""Every column that can hold text is accounted for."""

import json

from remembot.erase import holdings
from remembot.erase.holdings import HOLDINGS, Holding, OwnRows
from tests.harness import ANA, BEN

# Keys, ids, digests and settings. A persona is an admin's instruction for a whole chat, and goes with the chat.
NOBODYS_WORDS = {
    "album_parts": "platform_id",
    "backfills": "room until chats reached",
    "backups": "installation newest problem",
    "bot_accounts": "lane account",
    "budgets": "key",
    "chat_options": "key mode persona own_persona",
    "chats": "key parent server lane",
    "checkpoint_blobs": "thread_id checkpoint_ns channel version type",
    "checkpoint_writes": "thread_id checkpoint_ns checkpoint_id task_id channel type blob task_path",  # never written
    "checkpoints": "thread_id checkpoint_ns checkpoint_id parent_checkpoint_id type metadata",
    "claim_codes": "digest",
    "confirmations": "command",
    "console_actions": "digest session outcome",
    "console_links": "digest",
    "console_sessions": "digest",
    "digests": "zone",
    "documents": "digest etag modified file_id",
    "embedders": "name",
    "failed_turns": "reason cause",
    "grants": "key",
    "last_heard": "platform_id",
    "link_offers": "digest",
    "memories": "namespace key reach command_id",
    "message_rates": "key",
    "model_habits": "model",
    "outside_calls": "route tool title",
    "owed_erases": "kind",
    "paces": "key",
    "people": "key language platform_language chosen_language zone private_chat",
    "pieces": "lane chat author",
    "platform_ids": "platform_id",
    "processes": "host roles address parts dependencies",
    "procrastinate_jobs": "queue_name task_name lock args queueing_lock",
    "procrastinate_periodic_defers": "task_name periodic_id",
    "reminders": "draft zone repeat",
    "removed_origins": "origin root",
    "reply_sources": "glimpsed tools",
    "requests": "platform_id command route posted readable above announces",
    "rooms": "key server name viewers obstacle route",
    "schema_migrations": "name",
    "sources": "kind address query login options cursor error",
    "store": "prefix key",
    "strangers": "key",
    "troubles": "name cause fix",
}


async def test_every_text_column_is_registered_or_holds_nobodys_words(bot):
    rows = await bot.conn.execute(
        "select table_name, column_name from information_schema.columns where table_schema = current_schema()"
        " and ltrim(udt_name, '_') in ('text', 'varchar', 'bpchar', 'json', 'jsonb', 'bytea', 'tsvector', 'xml')"
    )
    named = [*NOBODYS_WORDS.items(), *((holding.table, holding.words) for holding in HOLDINGS)]
    assert set(await rows.fetchall()) == {(table, name) for table, names in named for name in names.split()}


async def test_one_entry_has_a_table_previewed_erased_and_exported(bot, monkeypatch):
    await bot.tell(ANA, "hello")
    await bot.tell(BEN, "hello")
    await bot.conn.execute(
        "create table wishes (id serial, person_id bigint, wish text);"
        "insert into wishes (person_id, wish) select id, unnest(array['a zorblak', 'a kite']) from people"
    )
    own = "select wish from wishes where person_id = any(%(accounts)s)"
    wishes = Holding("wishes", "wish", OwnRows("wish", preview="forget.done_fact"), ("wishes", lambda _: own))
    monkeypatch.setattr(holdings, "HOLDINGS", [*HOLDINGS, wishes])
    preview = await bot.tell(ANA, "/forget zorblak")
    assert "a zorblak" in preview and "kite" not in preview
    await bot.tell(ANA, "/yes")
    left = await bot.conn.execute("select wish from wishes order by person_id, id")
    assert await left.fetchall() == [("a kite",), ("a zorblak",), ("a kite",)]
    await bot.tell(ANA, "/export")
    assert json.loads(bot.telegram.private(ANA).posts[-1].file[1])["wishes"] == [{"wish": "a kite"}]
