"""Follows erased words into the replies that were given them. Changes nothing, and takes no lock.

Provenance says what a reply was given, not what it used. So a reply loses just the words that it had from
erased text and from nothing that stays, and is deleted only when little or something telling would be left.
"""

import asyncio
from collections.abc import Collection
from itertools import chain

import regex

from remembot.db.pool import Connection, fetch_rows
from remembot.erase.blanks import Wording, vocabulary
from remembot.erase.provenance import GivenText, PastReply, Provenance
from remembot.erase.selection import Selection
from remembot.knowledge.notes import note_text
from remembot.search.filler import filler
from remembot.search.phrase import SPACED_LETTER
from remembot.search.query import int_array
from remembot.search.terms import located_words
from remembot.transcript.fragments import answering


class Trail:
    def __init__(self, conn: Connection, selection: Selection) -> None:
        self._conn = conn
        self._selection = selection
        self._texts = Provenance(conn)
        self._documents = {document.id for document in selection.documents}
        self._reminders = [*(reminder.id for reminder in selection.reminders), *selection.reworded_reminders]
        self._titles = {each.id: GivenText(f"{each.name} {each.title}") for each in selection.documents}
        for title in self._titles.values():
            title.delete()
        self._whole_documents: dict[int, GivenText] = {}
        self._lost_by_notes: dict[int | None, set[str]] = {}
        self._summaries: dict[tuple[int, bool], GivenText] = {}
        self._names = _name_pattern(
            {m.author_name for m in selection.own_messages} if selection.everything else ()
        )
        self._kept = GivenText(selection.kept_text)
        self._first: dict[int, int] = {}
        """For each chat, an id below which no reply can have been given any of it."""
        self._read_up_to: dict[int, int] = {}
        self.counters: dict[int, int] = {}
        """The chats that the words have reached, each with its erase counter from before it was read."""
        self.deleted: set[int] = set()
        self.reworded = dict(selection.reworded_messages)
        self.blanked: set[int] = set()
        self.replies_lost: dict[int, int] = {}
        """By the chat of each: the replies that are blanked or deleted for what they were given."""

    @classmethod
    async def of(cls, conn: Connection, selection: Selection) -> "Trail":
        trail = cls(conn, selection)
        await trail._begin()
        await trail.read_on()
        return trail

    @property
    def chosen_texts(self) -> list[GivenText]:
        """The selected messages and memories themselves."""
        chosen, texts = self._selection, self._texts
        messages = chain((m.id for m in chosen.own_messages), chosen.reworded_messages)
        memories = chain((m.id for m in chosen.memories), chosen.reworded_facts)
        found = chain(map(texts.messages.get, messages), map(texts.memories.get, memories))
        reminders = map(texts.reminders.get, self._reminders)
        return [given for given in chain(found, reminders) if given]

    @property
    def changed_messages(self) -> dict[int, GivenText]:
        """Departed replies among them."""
        return {id: given for id, given in self._texts.messages.items() if given.changed}

    def reaches(self, text: str) -> bool:
        """Whether a text, which may have been given anything, has a word that a message or memory loses."""
        changed = chain(self.chosen_texts, self.changed_messages.values())
        return bool(Wording(text).owed((given.lost for given in changed), [self._kept.staying]) - filler())

    async def _begin(self) -> None:
        chosen, texts = self._selection, self._texts
        ids = int_array([message.id for message in chosen.messages])
        rows = await fetch_rows(
            self._conn,
            f"""
            select id, chat_id, segment_id, author_id from messages where id = any(%(ids)s::bigint[] || %(reworded)s::bigint[])
            union select id, chat_id, null, null from messages where {answering("%(ids)s::bigint[]")}
            """,
            {"ids": ids, "reworded": list(self.reworded)},
        )
        await self._enter([(chat_id, id) for id, chat_id, _, _ in rows])
        await self._enter([(chat_id, 0) for chat_id in chosen.segments.values()])
        self.deleted = {row[0] for row in rows} - self.reworded.keys() | {m.id for m in chosen.messages}
        await texts.load_messages([*self.deleted, *self.reworded])
        self.deleted.update(id for id, text in chosen.departed.items() if not text)
        for id in self.deleted & texts.messages.keys():
            texts.messages[id].delete()
        for id in self.reworded.keys() & texts.messages.keys():
            texts.messages[id].reword(self.reworded[id])
        await texts.load_memories([*(memory.id for memory in chosen.memories), *chosen.reworded_facts])
        for id, given in texts.memories.items():
            if id in chosen.reworded_facts:
                given.reword(chosen.reworded_facts[id])
            else:
                given.delete()
        await texts.load_reminders(self._reminders)
        for id, given in texts.reminders.items():
            if id in chosen.reworded_reminders:
                given.reword(chosen.reworded_reminders[id])
            else:
                given.delete()
        for id, text in chosen.reworded_notes.items():
            self._lost_by_notes[id] = set(vocabulary(await note_text(self._conn, id))) - set(vocabulary(text))
        await self._reopen_own_summaries({(segment, author) for _, _, segment, author in rows if author})

    async def _reopen_own_summaries(self, changed: set[tuple[int | None, int]]) -> None:
        rows = await fetch_rows(
            self._conn,
            """
            select f.id, array(select id from messages where segment_id = f.segment_id and author_id = f.person_id)
            from unnest(%s::bigint[], %s::bigint[]) changed (segment_id, person_id) join memories f using (segment_id, person_id)
            """,
            [[segment for segment, _ in changed], [person for _, person in changed]],
        )
        await self._texts.load_memories([id for id, _ in rows])
        await self._texts.load_messages([id for _, told in rows for id in told])
        for id, told in rows:
            if summary := self._texts.memories.get(id):
                self._texts.memories[id] = self._redone(summary.text, told, chosen=True, unsure=False)

    async def read_on(self) -> None:
        """Takes in the replies written since the last call."""
        await self._enter(await self._replies_reached_from_outside())
        for chat_id, first in self._first.items():
            while replies := await self._texts.replies(chat_id, self._read_up_to.get(chat_id, first - 1)):
                await self._load_whole_documents(replies)
                await asyncio.to_thread(self._judge_all, chat_id, replies)
                self._read_up_to[chat_id] = replies[-1].id

    async def _enter(self, places: list[tuple[int, int]]) -> None:
        for chat_id, id in places:
            self._first[chat_id] = min(id, self._first.get(chat_id, id))
        if new := self._first.keys() - self.counters.keys():
            query = "select id, erasures from chats where id = any(%s)"
            self.counters |= dict(await fetch_rows(self._conn, query, [list(new)]))

    async def _replies_reached_from_outside(self) -> list[tuple[int, int]]:
        """A person's memories and messages go with them to other chats, and a document is read in many."""
        chosen = self._selection
        memories = {id for id, given in self._texts.memories.items() if given.changed}
        messages = {message.id for message in chosen.own_messages} | chosen.reworded_messages.keys()
        rows = await fetch_rows(
            self._conn,
            """
            select chat_id, reply_id, messages, memories, documents && %(documents)s::bigint[] from reply_sources
            where accounts && %(holders)s::bigint[] and reply_id + 0 > %(since)s
                or documents <> '{}' and documents && %(documents)s::bigint[]
            union all select chat_id, reply_id, '{}', '{}', true from reply_sources
            where borrowed <> '{}' and borrowed && array(
                select id from messages where id = any(%(messages)s::bigint[]) and shared_in is not null
            )
            union all select chat_id, reply_id, '{}', '{}', true from reply_sources
            where %(reminders)s::bigint[] <> '{}' and accounts && %(accounts)s::bigint[] and reminders && %(reminders)s::bigint[]
            union all select chat_id, reply_id, '{}', '{}', true from echoes join messages on id = reply_id
            where %(by_words)s and person_id = any(%(accounts)s::bigint[])
            union all select chat_id, reply_id, '{}', '{}', true from echoes join messages on id = reply_id
            where echoes.turn = any(%(departed)s::bigint[]) or source_id = any(%(departed)s::bigint[])
            """,
            {
                "accounts": chosen.accounts,
                "holders": chosen.holders,
                "messages": int_array(list(messages)),
                "documents": [*self._documents, *chosen.reworded_notes],
                "reminders": int_array(self._reminders),
                "departed": int_array(list(chosen.departed)),
                "since": 0 if memories else min(messages, default=2**63 - 1),
                "by_words": chosen.everything or chosen.phrase is not None,
            },
        )
        return [
            (chat_id, id)
            for chat_id, id, recalled, remembered, reached in rows
            if reached or not (messages.isdisjoint(recalled) and memories.isdisjoint(remembered))
        ]

    async def _load_whole_documents(self, replies: list[PastReply]) -> None:
        for id in {id for reply in replies for id in self._given_whole(reply)} - self._whole_documents.keys():
            self._whole_documents[id] = given = GivenText("")
            given.lose(await self._texts.words_of(id))

    def _given_whole(self, reply: PastReply) -> set[int]:
        return set() if self._texts.is_exact(reply) else self._documents.intersection(reply.documents)

    def _judge_all(self, chat_id: int, replies: list[PastReply]) -> None:
        for reply in replies:
            if reply.id not in self.deleted and reply.id not in self.reworded and self._judge(reply):
                self.replies_lost[reply.id] = chat_id

    def _judge(self, reply: PastReply) -> bool:
        """Whether the reply is blanked or deleted."""
        given = self._given_to(reply)
        lost = [each.lost for each in given if each.changed] + self._echoed(reply)
        if not lost:
            return False
        staying = (each.staying for each in (*given, self._kept))
        if not (own := self._texts.messages.get(reply.id)):
            # It has departed, and may have passed on any of them.
            self._texts.messages[reply.id] = own = GivenText("")
            own.lose(set(chain(*lost)).difference(*staying))
            return False
        wording, phrase = Wording(own.text), self._selection.phrase
        words = wording.owed(lost, staying)
        if phrase and phrase.occurs_in(own.text):
            doomed = bool(words) or {g.deleted for g in given if phrase.occurs_in(g.text)} == {True}
        else:
            doomed = bool(words) and (wording.would_lose_half(words) or bool(self._names.search(own.text)))
        if doomed:
            own.delete()
            self.deleted.add(reply.id)
            return True
        own.blank(wording, words)
        if words:
            self.reworded[reply.id] = own.text
            self.blanked.add(reply.id)
        return bool(words)

    def _given_to(self, reply: PastReply) -> list[GivenText]:
        given = self._texts.stored(reply)
        for each in given:
            if each.document_id in self._documents and not each.deleted:
                each.delete()
            elif each.document_id in self._lost_by_notes and not each.changed:
                each.lose(self._lost_by_notes[each.document_id])
        given += [self._titles[id] for id in self._documents.intersection(reply.documents)]
        given += [self._whole_documents[id] for id in self._given_whole(reply)]
        for id in reply.segments:
            if summary := self._texts.segments.get(id):
                unsure = reply.id <= summary.redone_after or not summary.text
                if (id, unsure) not in self._summaries:
                    self._summaries[id, unsure] = self._redone(
                        summary.text, summary.messages, chosen=id in self._selection.segments, unsure=unsure
                    )
                given.append(self._summaries[id, unsure])
        return given

    def _redone(self, text: str, messages: list[int], *, chosen: bool, unsure: bool) -> GivenText:
        """A summary keeps only what its remaining messages say. If `unsure`, the reply had some other text of it."""
        summary = GivenText(text)
        told = [g for id in messages if (g := self._texts.messages.get(id))]
        if chosen or any(each.changed for each in told):
            words = set(vocabulary(text, with_filler=False)).union(*(each.lost for each in told if unsure))
            summary.lose(words.difference(*(each.staying for each in told)))
        return summary

    def _echoed(self, reply: PastReply) -> list[Collection[str]]:
        chosen, lost = self._selection, list[Collection[str]]()
        for source_id, turn, person_id, words, document_id in reply.echoes:
            theirs = person_id in chosen.accounts
            deleted = turn in self.deleted or source_id in self.deleted or document_id in self._documents
            if deleted or (theirs and chosen.everything):
                lost.append(words or self._texts.messages.get(reply.id, GivenText("")).staying)
            elif source_id in chosen.departed and not document_id:
                now = set(vocabulary(f"{chosen.departed[source_id]} {chosen.kept_text}"))
                lost.append(Wording(self._texts.messages[reply.id].text).absent_from(now).intersection(words))
            elif theirs and chosen.phrase:
                spelt = {word.form for word in located_words(chosen.phrase.text) if word.form}
                lost.append(spelt.intersection(words or spelt))
            for source in filter(None, map(self._texts.messages.get, (source_id, turn))):
                if shared := set(words).intersection(source.lost):
                    lost.append(shared)
        return lost


def _name_pattern(names: Collection[str]) -> regex.Pattern[str]:
    """As written, since in lower case many a name is an everyday word."""
    parts = {name[word.start : word.end] for name in names for word in located_words(name) if word.form}
    whole = map(regex.escape, filter(str.strip, parts.union(names)))
    return regex.compile(rf"(?<!{SPACED_LETTER})(?:{'|'.join(whole) or '(?!)'})(?!{SPACED_LETTER})", regex.V1)
