"""Before a turn, puts the words of its recordings into the transcript. From then on they are typed text."""

import asyncio
from collections import defaultdict

from remembot.agent.state import Heard
from remembot.base.contract import Attachment, Sender
from remembot.base.text import estimate_tokens, inline
from remembot.base.wording import Words
from remembot.db.pool import Connection, Pool, fetch_value, patiently
from remembot.jobs.requests import Request, ensure_open, unread_files
from remembot.knowledge.chunks import DocumentRefused
from remembot.knowledge.sources.uploads import downloaded
from remembot.memory.checkpoints import drop_checkpoints
from remembot.models.errors import ModelError
from remembot.models.speech.recording import LARGEST_RECORDING, Recording, Unusable
from remembot.models.speech.transcriber import Transcriber
from remembot.people.guard import ErasedMeanwhile
from remembot.people.limits import Limits, spent_budget
from remembot.people.meter import Meter, charged_to, note_failure
from remembot.transcript import messages as transcript
from remembot.transcript import recordings
from remembot.transcript.messages import Message
from remembot.transcript.passwords import mask_message, mask_passwords

TOKENS_A_SECOND = 10
_SHOWN = 1500


class _Unheard(Exception):
    """Its message is a line of Markdown for the person."""


class Listener:
    def __init__(
        self, pool: Pool, sender: Sender, transcriber: Transcriber | None, limits: Limits, meter: Meter
    ) -> None:
        self._pool = pool
        self._sender = sender
        self._transcriber = transcriber
        self._limits = limits
        self._meter = meter

    async def hear(self, request: Request, question: Message) -> tuple[Message, Heard]:
        """Gives the question as it now stands. Raises `ErasedMeanwhile` or `AlreadySettled`."""
        if not (files := list(filter(recordings.is_recording, request.attachments))):
            return question, Heard()
        say, lines, unheard = Words(request.asker.language), [], list[tuple[str, str]]()
        names_by_line = defaultdict(list)
        for file in files:
            try:
                if words := await self._words_to_show(request, question, file):
                    lines.append(f"> {say('voice.heard', text=inline(words, _SHOWN))}")
            except _Unheard as line:
                names_by_line[str(line)].append(file.name)
        for why, names in names_by_line.items():
            named = say("voice.of_several", name=inline(", ".join(dict.fromkeys(names))), line=why)
            unheard += [(name, named if len(request.attachments) > 1 else why) for name in names]
        async with self._pool.connection() as conn:
            question = next(iter(await transcript.load(conn, [question.id])), question)
        return question, Heard("\n\n".join(lines), unheard)

    async def _words_to_show(self, request: Request, question: Message, file: Attachment) -> str:
        async with self._pool.connection() as conn:
            message, words = await _so_far(conn, request, file)
        replied_to = message.id == question.reply_to
        if words and replied_to:
            return ""  # shown before, and the model gets it as any message that is replied to
        if words is None:
            mask = mask_passwords if replied_to else mask_message
            heard = mask(await self._transcribe(request, file))
            words = await patiently(self._pool, lambda conn: _keep(conn, request, message, file, heard))
        if not words:
            raise _Unheard(Words(request.asker.language)("voice.silent"))
        return words

    async def _transcribe(self, request: Request, file: Attachment) -> str:
        asker, say = request.asker, Words(request.asker.language)
        if not (transcriber := self._transcriber):
            raise _Unheard(say("voice.unset"))
        own, total = await patiently(self._pool, lambda conn: self._limits.allowances(conn, asker.accounts))
        if spent := spent_budget([own.used, own.budget, total.used, total.budget]):
            note_failure(spent)
            raise _Unheard(f"{say('voice.not_listened')} {say(f'no_model.{spent}')}")
        try:
            transcriber.check_length(file.seconds)
            async with downloaded(self._sender, file, LARGEST_RECORDING) as path:
                content = await asyncio.to_thread(path.read_bytes)
            text, seconds = await transcriber.transcribe(Recording(content, recordings.suffix_of(file)))
        except DocumentRefused as refused:
            raise _Unheard(f"{say('voice.not_listened')} {inline(refused.explain(say))}") from None
        except Unusable as unusable:
            raise _Unheard(say(f"voice.{unusable.reason}", minutes=transcriber.minutes)) from None
        except ModelError as error:
            note_failure(error.reason, f"the speech model: {error}")
            raise _Unheard(say("voice.failed")) from None
        with charged_to(asker.person_id):
            self._meter.count_tokens(
                max(int(TOKENS_A_SECOND * (seconds or file.seconds)), estimate_tokens(text))
            )
        return text


async def _so_far(conn: Connection, request: Request, file: Attachment) -> tuple[Message, str | None]:
    """The message that carried it, and any words. One that is replied to is its own author's, whose erase reaches it."""
    say = Words(request.asker.language)
    if not (message := await recordings.carrier(conn, request.asker.chat_id, file)):
        raise _Unheard(say("voice.erased"))
    words = await recordings.words_of(conn, message, file)
    # A /forget could not look into it. Some platforms give whole seconds.
    query = "select %s < date_trunc('second', withheld_before) from people where id = %s"
    if words is None and await fetch_value(conn, query, [message.sent_at, message.author_id]):
        raise _Unheard(say("voice.overtaken"))
    return message, words


async def _keep(conn: Connection, request: Request, message: Message, file: Attachment, words: str) -> str:
    async with conn.transaction():
        # The person first, then the chat: now no erase or edit is half done.
        await conn.execute("select from people where id = %s for share", [message.author_id])
        await conn.execute("select from chats where id = %s for no key update", [message.chat_id])
        await ensure_open(conn, request.id)
        message, kept = await _so_far(conn, request, file)
        if kept is not None:
            return kept
        files = (await unread_files(conn, request.asker.chat_key)).get(request.id, [])
        if file not in files:
            raise ErasedMeanwhile  # by an edit
        await recordings.add_words(conn, message, file, words, beside=files)
        if message.id != request.id:  # the window may have it under the file's name
            await drop_checkpoints(conn, [message.chat_id])
    return words
