"""What one person does must not read everyone's rows, however the statements come to be planned."""

import json

from tests.harness import ANA, BEN
from tests.waiting import until

STRANGERS = 3000
CROWD = f"""
    insert into people (key) select 'other:' || n from generate_series(1, {STRANGERS}) n;
    insert into chats (key, private, lane) select key, id % 2 = 0, 'telegram' from people;
    create temp view pairs as select p.id as person, c.id as chat, key from people p join chats c using (key);
    insert into segments (chat_id, first_id, first_at, last_at, summary, due_at)
        select chat, 1, now(), now(), 'Talked', null from pairs;
    insert into messages (chat_id, author_id, author_name, text, sent_at, segment_id)
        select chat, person, '', 'Hello', now(), s.id from pairs join segments s on s.chat_id = chat;
    insert into messages (chat_id, author_name, text, sent_at, answers, segment_id)
        select chat_id, '', 'Hi', sent_at, id, segment_id from messages;
    insert into platform_ids select chat_id, id, id from messages;
    insert into message_terms select id, chat_id, author_id, array[id::int] from messages;
    insert into message_vectors select id, chat_id, author_id, 1 from messages;
    insert into reply_sources (reply_id, chat_id, accounts, recent, segments, messages, memories)
        select id, chat, array[person], '{{}}', '{{}}', '{{}}', '{{}}' from messages join pairs on chat = chat_id where answers > 0;
    insert into store (prefix, key, value) select key, 'k', '{{"text": "Keeps wasps"}}' from pairs;
    insert into memories (namespace, key, person_id, chat_id, learned_open, learned_at, importance, standing, requested, counted, terms, embedder_id)
        select key, 'k', person, chat, false, now(), 3, false, false, true, '{{}}', 1 from pairs;
    insert into memory_sources select f.id, m.id from memories f join messages m on m.author_id = f.person_id;
    insert into checkpoints (thread_id, checkpoint_id, checkpoint) select key, '1', '{{}}' from pairs;
    insert into checkpoint_blobs (thread_id, channel, version, type) select key, 'window', '1', 'null' from pairs;
    insert into token_use select current_date, person, 1 from pairs;
    insert into documents (chat_id, person_id, open, shelf, name, origin, digest, size, options, etag, modified, root, title, passages)
        select chat, person, false, nextval('shelves'), key, key, '', 1, '{{}}', '', '', '', '', 1 from pairs;
    insert into document_versions (document_id) select id from documents;
    insert into passages (version_id, shelf, embedder_id, english, section, text, terms)
        select v.id, shelf, 1, true, '', 'Wasps', array[v.id::int] from document_versions v join documents d on d.id = document_id;
    analyze
"""
READ = """
    select relname::text, seq_tup_read + (select coalesce(sum(idx_tup_read), 0) from pg_stat_user_indexes where relid = t.relid)
    from pg_stat_user_tables t
"""
OTHER_CONNECTIONS = """
    select count(*) from pg_stat_activity
    where datname = current_database() and backend_type = 'client backend' and pid <> pg_backend_pid()
"""


async def live(bot):
    bot.model.background = lambda body: json.dumps(
        {"summary": "Talked about bees"} if "summary" in str(body["response_format"]) else {}
    )
    for chat in (bot.telegram.private(ANA), bot.telegram.group()):
        chat.send_file(ANA, "hives.txt", b"Bees live in hives.", "/learn")
        await bot.idle()
        assert "Learned" in chat.texts[-1]
        for text in ("Hello", "Remember that I keep bees", "/remember my cat is Miso", "/new"):
            await bot.tell(ANA, text, chat)
        await bot.tell(BEN, "What do bees eat?", chat if chat.id < 0 else None)
        await until(lambda: bot.value("select min(embedder_id) = 1 from message_vectors"), "the background")
        await bot.consolidate()
        for text in (
            "Where do my bees live?",
            "/why",
            "/retry",
            "/memories",
            "/docs",
            "/usage",
            "/forget bees",
            "/yes",
        ):
            await bot.tell(ANA, text, chat)
    for text in ("/export", "/memory off", "/forget all", "/yes"):
        await bot.tell(ANA, text)


async def rows_read(bot):
    """A connection reports what it has read by the time it has gone."""

    async def alone():
        return not await bot.value(OTHER_CONNECTIONS)

    await until(alone, "the bot's connections to close")
    await bot.conn.execute("select pg_stat_force_next_flush()")
    return dict(await bot.rows(READ))


async def test_turns_commands_erases_and_the_background_pass_over_strangers(stopped_bot):
    bot = stopped_bot
    await bot.conn.execute(CROWD)
    before = await rows_read(bot)
    await bot.start(consolidate_every=0.5, owners=f"telegram:{ANA['id']}")
    await live(bot)
    await bot.stop()
    read = {table: count - before.get(table, 0) for table, count in (await rows_read(bot)).items()}
    assert read["messages"] > 0
    assert {table: count for table, count in read.items() if count >= STRANGERS} == {}
