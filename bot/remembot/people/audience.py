"""The audience rule: what a turn may read. Every query for stored text filters by these conditions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from remembot.people.asker import Asker


def in_use(chat_id: str) -> str:
    """SQL: the bot has not been removed from that chat's server or group."""
    return f"{chat_id} not in (select id from chats where left_at is not null)"


@dataclass(frozen=True)
class Audience:
    """The methods return SQL about the table alias given, whose parameters are in `params`."""

    accounts: list[int]
    chat_id: int
    private: bool
    server: str | None = None
    auditing: bool = False
    """The person is looking at what is held, not being answered from it, so a chat that the bot has left counts."""
    rooms: Sequence[int] = ()
    """Those whose shared messages it may read."""

    @classmethod
    def of(cls, asker: Asker) -> Self:
        """Everyone who will see a reply in the asker's chat."""
        return cls(
            [] if asker.anonymous else asker.accounts,
            asker.chat_id,
            asker.private,
            asker.server,
            rooms=asker.rooms,
        )

    @classmethod
    def only(cls, asker: Asker) -> Self:
        """The asker alone, as for an ephemeral reply."""
        return cls([] if asker.anonymous else asker.accounts, asker.chat_id, private=True, rooms=asker.rooms)

    @property
    def params(self) -> dict[str, Any]:
        return {
            "accounts": self.accounts,
            "chat": self.chat_id,
            "server": self.server,
            "rooms": list(self.rooms),
        }

    def messages(self, alias: str) -> str:
        # psycopg sends a small id as a smallint, which a GIN index cannot compare with its column.
        ways = [f"{alias}.chat_id = %(chat)s::bigint", *[self._own(alias)] * self.private]
        return f"({' or '.join(ways + [self._shared(alias)] * bool(self.rooms))})"

    def message_ranges(self, alias: str) -> list[str]:
        """`messages` in parts that an index can each serve without the table."""
        # Two ranges and not `<>`, which would read this chat's rows again.
        own = [f"{self._own(alias)} and {alias}.chat_id {side} %(chat)s" for side in "<>"]
        shared = [f"{self._shared(alias)} and {alias}.chat_id <> %(chat)s"]
        return [f"{alias}.chat_id = %(chat)s", *own * self.private, *shared * bool(self.rooms)]

    def sifting(self, alias: str) -> str:
        """The last of `message_ranges` if there are rooms, for rows that are found another way. It hashes, and uses no index."""
        return f"{self._shared(alias, 'in (select unnest(%(rooms)s::bigint[])) is true')} and {alias}.chat_id <> %(chat)s"

    def memories(self, alias: str) -> str:
        own = f"{alias}.person_id = any(%(accounts)s)"
        if self.private:
            return f"({own} and ({alias}.segment_id is null or {self._in_use(alias)}))"
        return f"""({own} and {alias}.segment_id is null and (
            {alias}.reach = 'everywhere'
            or {alias}.reach = 'here' and ({alias}.chat_id = %(chat)s or {self._heard_by_the_server(alias)})
        ))"""

    def current_memories(self, alias: str) -> str:
        return (
            f"{self.memories(alias)} and ({alias}.superseded_by is null or {self.replaced_at(alias)} is null)"
        )

    def past_memories(self, alias: str) -> str:
        return f"{self.memories(alias)} and {alias}.superseded_by is not null and {self.replaced_at(alias)} is not null"

    def replaced_at(self, alias: str) -> str:
        """Null while a memory stands. A correction replaces it only for those who may read the correction."""
        return f"""(
            with recursive later as (
                select * from memories where id = {alias}.superseded_by
                union all select next.* from later join memories next on next.id = later.superseded_by
            )
            select min(later.learned_at) from later where {self.memories("later")}
        )"""

    def documents(self, alias: str) -> str:
        if self.private:
            elsewhere = f"""{alias}.person_id = any(%(accounts)s)
                and (select private from chats where id = {alias}.chat_id)"""
        elif self.server:
            elsewhere = f"""{alias}.open
                and {alias}.chat_id = any(array(select id from chats where server = %(server)s and open))
                or exists (
                    select from chats here, chats home where here.id = %(chat)s and home.id = {alias}.chat_id and (
                        home.key = here.parent or home.parent = here.parent and (select forum from rooms where key = here.parent)
                    )
                )"""
        else:
            elsewhere = f"""{alias}.chat_id = any(array(
                select topic.id from chats here join chats topic
                    on topic.parent = coalesce(here.parent, here.key) or topic.key = here.parent
                where here.id = %(chat)s and topic.server is null and not topic.private
            ))"""
        return f"""({alias}.chat_id is null
            or {alias}.chat_id = %(chat)s and ({alias}.message_id is null
                or {alias}.message_id > (select fresh_after from chats where id = %(chat)s))
            or {alias}.message_id is null and ({elsewhere}))"""

    def reminders(self, alias: str) -> str:
        here = f"{alias}.chat_id = %(chat)s and not {alias}.private"
        return f"({alias}.person_id = any(%(accounts)s) and {'true' if self.private else here})"

    def _own(self, alias: str) -> str:
        return f"{alias}.author_id = any(%(accounts)s) and {self._in_use(alias)}"

    @staticmethod
    def _shared(alias: str, rooms: str = "= any(%(rooms)s::bigint[])") -> str:
        withheld = "select id from people where not memory_on"
        return f"({alias}.shared_in {rooms}) and {alias}.author_id not in ({withheld})"

    def _in_use(self, alias: str) -> str:
        return "true" if self.auditing else in_use(f"{alias}.chat_id")

    @staticmethod
    def _heard_by_the_server(alias: str) -> str:
        return f"""({alias}.learned_open and exists (
            select from chats where id = {alias}.chat_id and server = %(server)s and open
        ))"""
