from datetime import UTC, datetime, timedelta

from tests.waiting import until

# A Wednesday, and far enough ahead that nothing dated from it comes due by itself.
WEDNESDAY_NOON = datetime(2049, 1, 13, 12, tzinfo=UTC)
THEN = int(WEDNESDAY_NOON.timestamp())


async def make_due(bot, ago=timedelta(0)):
    """Brings every reminder's next time forward."""
    await bot.conn.execute(
        """
        update reminders set snoozed_until = case when snoozed_until is not null then now() - %(ago)s end,
            due_at = case when snoozed_until is null then now() - %(ago)s else due_at end
        where rings_at is not null
        """,
        {"ago": ago},
    )


async def taken(bot):
    async def none_is_due():
        return not await bot.value("select count(*) from reminders where rings_at <= now()")

    await until(none_is_due, "the reminders to be taken up")


async def ring(bot, ago=timedelta(0)):
    await make_due(bot, ago)
    await taken(bot)
    await bot.idle()


async def pending(bot):
    query = "select text, to_char(rings_at, 'MM-DD HH24:MI') from reminders where rings_at is not null order by id"
    await bot.conn.execute("set timezone = 'UTC'")
    return await bot.rows(query)
