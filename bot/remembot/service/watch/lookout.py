"""How this process finds its models and its embedder. It tries a failing one again, so a quiet bot knows too."""

import asyncio
from collections.abc import Collection
from functools import partial

from langchain_core.messages import HumanMessage

from remembot.base.condition import Condition, Dependency
from remembot.db.pool import Pool, fetch_column, patiently
from remembot.models.chat import Models
from remembot.models.embedder import Embedder
from remembot.models.errors import EmbedderError, ModelError
from remembot.models.speech.transcriber import Transcriber
from remembot.outside.reach import Outside
from remembot.people.limits import Limits

PROBE_SECONDS: float = 60

_IF_IT_LASTS = "If it lasts, see the server's log and your account's limits, or choose another model."
_NO_MODEL = Dependency(
    "model", "off", "None is set", warnings=["Questions get only search results. Run remembot setup."]
)


class Lookout:
    def __init__(
        self,
        pool: Pool,
        models: Models,
        embedder: Embedder,
        transcriber: Transcriber | None,
        limits: Limits,
        outside: Outside,
    ) -> None:
        self._pool = pool
        self._models = models.by_role
        self._embedder = embedder
        self._transcriber = transcriber
        self._limits = limits
        self._outside = outside
        self.replies = Condition()
        """Whether a request gets as far as a reply, whatever the model does."""

    def report(self) -> list[Dependency]:
        models = [
            model.first.condition.report(
                role,
                model.first.name or "Chosen from the server's list",
                _IF_IT_LASTS,
                [f"The server refused a request, so for now {loss}." for loss in model.losses],
            )
            for role, model in self._models.items()
        ]
        speech = self._transcriber
        return [
            *(models or [_NO_MODEL]),
            self._embedder.condition.report("embedder", self._embedder.name),
            *([speech.condition.report("speech model", speech.name, _IF_IT_LASTS)] if speech else []),
            *self._outside.report(),
            self.replies.report("replies", "The last went through"),
        ]

    async def run(self) -> None:
        while True:
            # What failed before a restart has to prove itself too.
            troubled = await patiently(
                self._pool, partial(fetch_column, query="select name from troubles where mended_at is null")
            )
            await self._probe(
                {
                    each.name
                    for each in self.report()
                    if each.failing or (each.state == "untried" and each.name in troubled)
                }
            )
            await asyncio.sleep(PROBE_SECONDS)

    async def _probe(self, names: Collection[str]) -> None:
        may_spend = names and not await patiently(self._pool, self._limits.exhausted)
        async with asyncio.TaskGroup() as probes:
            for role, model in self._models.items():
                if role in names and may_spend:
                    call = partial(model.answer, [HumanMessage("Reply with the one word OK.")])
                    probes.create_task(model.first.condition.probe(call, ModelError))
            if (speech := self._transcriber) and "speech model" in names and may_spend:
                probes.create_task(speech.condition.probe(speech.check, ModelError))
            probes.create_task(self._outside.probe(names))
            if "embedder" in names:
                embed = partial(self._embedder.query, "ready")
                probes.create_task(self._embedder.condition.probe(embed, EmbedderError))
