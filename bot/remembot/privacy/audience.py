"""The audience rule: what a turn may read. Every query for stored text filters by these conditions."""

from dataclasses import dataclass
from typing import Any, Self

from remembot.people import Asker


@dataclass(frozen=True)
class Audience:
    """The methods return SQL about the table alias given, whose parameters are in `params`."""

    accounts: list[int]
    chat_id: int
    private: bool
    server: str | None = None

    @classmethod
    def of(cls, asker: Asker) -> Self:
        """Everyone who will see a reply in the asker's chat."""
        return cls([] if asker.anonymous else asker.accounts, asker.chat_id, asker.private, asker.server)

    @classmethod
    def only(cls, asker: Asker) -> Self:
        """The asker alone, as for an ephemeral reply."""
        return cls([] if asker.anonymous else asker.accounts, asker.chat_id, private=True)

    @property
    def params(self) -> dict[str, Any]:
        return {"accounts": self.accounts, "chat": self.chat_id, "server": self.server}

    def messages(self, alias: str) -> str:
        here = f"{alias}.chat_id = %(chat)s"
        return f"({here} or {alias}.author_id = any(%(accounts)s))" if self.private else here

    def memories(self, alias: str) -> str:
        own = f"{alias}.person_id = any(%(accounts)s)"
        if self.private:
            return own
        return f"""({own} and {alias}.segment_id is null and (
            {alias}.reach = 'everywhere'
            or {alias}.reach = 'here' and ({alias}.chat_id = %(chat)s or {self._heard_by_the_server(alias)})
        ))"""

    def current_memories(self, alias: str) -> str:
        """A correction hides the old fact only from those who may read the correction."""
        return f"""{self.memories(alias)} and ({alias}.superseded_by is null or not exists (
            with recursive later as (
                select * from memories where id = {alias}.superseded_by
                union all select next.* from later join memories next on next.id = later.superseded_by
            )
            select from later where {self.memories("later")}
        ))"""

    def documents(self, alias: str) -> str:
        if self.private:
            elsewhere = f"""{alias}.person_id = any(%(accounts)s)
                and exists (select from chats where id = {alias}.chat_id and private)"""
        elif self.server:
            elsewhere = f"""{alias}.open
                and {alias}.chat_id = any(array(select id from chats where server = %(server)s and open))"""
        else:
            elsewhere = f"""{alias}.chat_id = any(array(
                select topic.id from chats here join chats topic
                    on topic.parent = coalesce(here.parent, here.key) or topic.key = here.parent
                where here.id = %(chat)s and topic.server is null and not topic.private
            ))"""
        return f"""({alias}.chat_id is null
            or {alias}.chat_id = %(chat)s and ({alias}.message_id is null
                or {alias}.message_id > (select fresh_after from chats where id = %(chat)s))
            or {alias}.message_id is null and {elsewhere})"""

    @staticmethod
    def _heard_by_the_server(alias: str) -> str:
        return f"""({alias}.learned_open and exists (
            select from chats where id = {alias}.chat_id and server = %(server)s and open
        ))"""
