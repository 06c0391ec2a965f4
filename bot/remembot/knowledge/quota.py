"""How much one person, and one server or group, may keep. The operator's library has no limit."""

from collections.abc import Collection
from dataclasses import dataclass

from remembot.db.pool import Connection, fetch_rows
from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.documents import Home


@dataclass(frozen=True)
class Quota:
    documents: int
    passages: int
    refusal: str


PERSON = Quota(documents=5_000, passages=100_000, refusal="person_quota")
PLACE = Quota(documents=20_000, passages=500_000, refusal="place_quota")

# An attachment counts against its sender, so that no member can use up a server's room.
_OF_PERSON = """
    d.person_id = any(array(
        select id from people where id = %(person_id)s or link = (select link from people where id = %(person_id)s)
    )) and (d.message_id is not null or (select private from chats where id = d.chat_id))
"""
_OF_PLACE = """
    (d.message_id is null or d.person_id is null) and d.chat_id = any(array(
        select id from chats where server = %(place)s or parent = %(place)s or key = %(place)s
    ))
"""


@dataclass(frozen=True)
class Room:
    """What is left of a quota."""

    quota: Quota | None = None
    passages: int = 0

    def check(self, passages: int) -> None:
        if self.quota and passages > self.passages:
            raise DocumentRefused(
                self.quota.refusal, documents=self.quota.documents, passages=self.quota.passages
            )


async def room_in(conn: Connection, home: Home, replacing: Collection[int]) -> Room:
    if home.chat_id is None:
        return Room()
    query = "select private, coalesce(server, parent, key) from chats where id = %s"
    if not (chats := await fetch_rows(conn, query, [home.chat_id])):
        raise DocumentRefused("removed_meanwhile")
    private, place = chats[0]
    personal = home.person_id is not None and (private or home.message_id is not None)
    quota, counted = (PERSON, _OF_PERSON) if personal else (PLACE, _OF_PLACE)
    ((documents, passages),) = await fetch_rows(
        conn,
        f"select count(*), coalesce(sum(passages), 0) from documents d where {counted} and passages > 0 and d.id <> all(%(replacing)s)",
        {"person_id": home.person_id, "place": place, "replacing": list(replacing)},
    )
    return Room(quota, quota.passages - passages if documents < quota.documents else 0)
