"""What the installation knows about an account, and an export does not say."""

from remembot.db.pool import Pool, fetch_column, fetch_value, patiently


async def own_accounts(pool: Pool) -> list[str]:
    """The keys under which this bot has run. A former one's replies may repeat what has been forgotten, too."""
    query = "select lane || ':' || account from bot_accounts"
    return await patiently(pool, lambda conn: fetch_column(conn, query))


async def latest_name(pool: Pool, key: str) -> str | None:
    query = """
        select author_name from messages where author_id = (select id from people where key = %s)
        order by sent_at desc limit 1
    """
    name: str | None = await patiently(pool, lambda conn: fetch_value(conn, query, [key]))
    return name
