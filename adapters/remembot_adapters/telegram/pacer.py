"""Keeping under Telegram's rate limits, which sends and edits share."""

import asyncio
from collections import OrderedDict, deque
from dataclasses import dataclass, field, replace

from remembot.base.contract import Limit, Peers
from remembot.base.errors import PlatformUnavailable
from remembot_adapters.shared.pacing import take_turn

# (calls, seconds)
_PER_BOT = (30, 1.0)
_PER_CHAT = (3, 3.0)
_PER_GROUP = (20, 60.0)
# Previews stop at this share of a limit, which leaves room for final answers.
_PREVIEW_SHARE = 0.7
_LONGEST_WAIT = 120
_MAX_CHATS = 10_000


@dataclass
class _Budget:
    limits: tuple[tuple[int, float], ...]
    calls: deque[float] = field(default_factory=lambda: deque(maxlen=_PER_BOT[0]))
    held_until: float = 0

    def free_at(self, share: float = 1) -> float:
        moment = self.held_until
        for calls, seconds in self.limits:
            if len(self.calls) >= (allowed := int(calls * share)):
                moment = max(moment, self.calls[-allowed] + seconds)
        return moment


class Pacer:
    """Counts this process's calls, which spares most trips to the database, and then those of all processes.

    With pacing off, it still keeps the waits that Telegram demands.
    """

    def __init__(self, *, enabled: bool) -> None:
        self._enabled = enabled
        self._bot = _Budget((_PER_BOT,) if enabled else ())
        self._chats: OrderedDict[int, _Budget] = OrderedDict()
        self._peers: Peers | None = None

    def share(self, peers: Peers) -> None:
        self._peers = peers if self._enabled else None

    async def take(self, chat_id: int) -> None:
        """Waits for this chat's next turn. A wait of minutes is left to the queue."""
        while (wait := self._budget(chat_id).free_at() - _now()) > 0:
            if wait > _LONGEST_WAIT:
                raise PlatformUnavailable(f"Telegram asks for a pause of {wait:.0f} s in this chat.")
            await asyncio.sleep(wait)
        if (wait := self._book(chat_id) - _now()) > 0:
            await asyncio.sleep(wait)
        if self._peers:
            await take_turn(self._peers, Limit("bot", *_PER_BOT, queues=True), *self._chat_limits(chat_id))

    async def take_spare(self, chat_id: int) -> bool:
        """Takes a turn only if no final answer is likely to need it."""
        if max(self._bot.free_at(_PREVIEW_SHARE), self._budget(chat_id).free_at(_PREVIEW_SHARE)) > _now():
            return False
        self._book(chat_id)
        return await self._spare_for_all(*self._chat_limits(chat_id))

    async def take_signal(self, chat_id: int) -> bool:
        """Like `take_spare`, for typing and drafts, which are not messages of the chat."""
        if max(self._bot.free_at(_PREVIEW_SHARE), self._budget(chat_id).held_until) > _now():
            return False
        self._bot.calls.append(_now())
        return await self._spare_for_all()

    def hold(self, chat_id: int, seconds: float) -> None:
        budget = self._budget(chat_id)
        budget.held_until = max(budget.held_until, _now() + seconds)

    def _chat_limits(self, chat_id: int) -> list[Limit]:
        return [Limit(str(chat_id), *limit) for limit in self._budget(chat_id).limits]

    async def _spare_for_all(self, *limits: Limit) -> bool:
        if not self._peers:
            return True
        whole = (Limit("bot", *_PER_BOT), *limits)
        booked, _ = await self._peers.book(
            [replace(each, calls=int(each.calls * _PREVIEW_SHARE)) for each in whole]
        )
        return booked

    def _book(self, chat_id: int) -> float:
        moment = max(_now(), self._bot.free_at())
        self._bot.calls.append(moment)
        self._budget(chat_id).calls.append(moment)
        return moment

    def _budget(self, chat_id: int) -> _Budget:
        if chat_id not in self._chats:
            limits = (_PER_CHAT, _PER_GROUP) if chat_id < 0 else (_PER_CHAT,)
            self._chats[chat_id] = _Budget(limits if self._enabled else ())
            if len(self._chats) > _MAX_CHATS:
                self._chats.popitem(last=False)
        self._chats.move_to_end(chat_id)
        return self._chats[chat_id]


def _now() -> float:
    return asyncio.get_running_loop().time()
