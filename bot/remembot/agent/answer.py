"""Gets a turn's answer: one model call for an ordinary turn, a few more with tools, or a notice if there can be none."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from remembot.agent.budget import Budget
from remembot.agent.citations import check_citations, list_sources, written_out
from remembot.agent.outside import lay_out, making_room
from remembot.agent.promises import before_any_promise, kept_honest
from remembot.agent.prompt import build_prompt, without_echo
from remembot.agent.recall import Recalled, recall_messages
from remembot.agent.screening import screened, texts_beside_the_question
from remembot.agent.state import Answer, Effects, Evidence, State, Turn
from remembot.agent.tools.community import catching_up
from remembot.agent.tools.documents import DocumentTools
from remembot.agent.tools.gate import Gate
from remembot.agent.tools.memory import MemoryTools
from remembot.agent.tools.reminders import ReminderTools
from remembot.agent.tools.rounds import converse
from remembot.agent.tools.shortlist import Shortlist
from remembot.base.text import estimate_tokens, inline
from remembot.base.wording import Words
from remembot.db.pool import Pool
from remembot.knowledge.library import Library
from remembot.knowledge.names import locate
from remembot.memory.window import entry
from remembot.models.chat import ChatModel, Models
from remembot.models.errors import ContextOverflow, ModelError
from remembot.outside.calls import Excerpt
from remembot.people.asker import Asker
from remembot.people.meter import charged_to, note_failure
from remembot.search.backfill import embed_own
from remembot.search.vectors import Vectors

_SCREENINGS = 2
_RESULTS = 5


class Answerer:
    def __init__(
        self,
        pool: Pool,
        vectors: Vectors,
        library: Library,
        models: Models,
        budget: Budget,
        usual_zone: str | None,
    ) -> None:
        self._pool = pool
        self._vectors = vectors
        self._library = library
        self._models = models
        self._budget = budget
        self._usual_zone = usual_zone

    async def answer(self, turn: Turn, state: State) -> Answer:
        evidence = state["evidence"]
        if evidence.files.leave_nothing_to_answer(turn):
            return Answer("")
        model = self._models.vision if evidence.files.images else self._models.answering
        if model is None:
            return await self._notice(turn, evidence, "unset")
        if evidence.survey.spent_budget:
            return await self._notice(turn, evidence, evidence.survey.spent_budget)
        try:
            with charged_to(turn.asker.person_id):
                return await self._despite_the_filter(model, turn, state)
        except ModelError as error:
            if (files := evidence.files).pictures and all(file.sticker for file in files.pictures):
                # Not every server reads their format, and the text stands for them.
                unseen = replace(evidence, files=replace(files, images=[], pictures=[]))
                return await self.answer(turn, state | State(evidence=unseen))
            if error.reason == "filtered":
                note_failure(error.reason, str(error))
                return Answer(Words(turn.asker.language)("no_model.filtered"))
            return await self._notice(turn, evidence, error.reason, str(error))

    async def _despite_the_filter(self, model: ChatModel, turn: Turn, state: State) -> Answer:
        """A provider refuses every prompt that still holds a text which it objects to."""
        say, screen, told = Words(turn.asker.language), model.screen, list[str]()
        for _ in range(_SCREENINGS):
            effects = Effects()
            try:
                answer = await self._within_the_context(model, *screened(turn, state, screen.passes), effects)
                return replace(answer, footer=answer.footer + told)
            except ModelError as error:
                if error.reason != "filtered":
                    raise
                await screen.examine([message.text for message in turn.said])
                if refused := [message for message in turn.said if not screen.passes(message.text)]:
                    for message in refused:  # as the window will have it
                        screen.set_aside(entry(message, self._budget.window)["text"])
                    raise
            if not (found := await screen.examine(texts_beside_the_question(turn, state, effects))):
                break
            authors = {said["name"] for said in state["window"] if said["text"] in found}
            told += [say("set_aside_by_filter", name=inline(name)) for name in authors if name]
        # It objects to no text by itself, so the question goes alone.
        return await self._within_the_context(model, *screened(turn, state, lambda _: False), Effects())

    async def _within_the_context(
        self, model: ChatModel, turn: Turn, state: State, effects: Effects
    ) -> Answer:
        budget = min(
            Budget.within(await model.prompt_tokens()), self._budget, key=lambda budget: budget.total
        )
        try:
            return await self._ask(model, turn, state, budget, effects)
        except ContextOverflow:
            # The server's real limit is unknown, but lies below what was just sent.
            sent = sum(estimate_tokens(m.text) for m in build_prompt(turn, state, budget))
            tried = min(Budget.within(max(sent, 3000)), budget, key=lambda budget: budget.total)
            return await self._ask(model, turn, state, tried.scaled(0.7), Effects())

    async def _ask(
        self, model: ChatModel, turn: Turn, state: State, budget: Budget, effects: Effects
    ) -> Answer:
        evidence, say = state["evidence"], Words(turn.asker.language)
        shortlist = Shortlist(turn, state, budget)
        total, budget = budget.total, making_room(budget, evidence.outside, shortlist.tokens)
        given = evidence.recalled.within(budget)
        effects.passages = given.passages + given.borrowed
        tools = MemoryTools(self._pool, self._vectors, turn, state, effects, model.screen.passes).tools
        reminding = ReminderTools(self._pool, self._usual_zone, turn, evidence, effects)
        tools += reminding.tools
        if not turn.asker.private:
            tools.append(catching_up(effects))
        if evidence.has_documents:
            documents = DocumentTools(self._pool, self._vectors, self._library, model, turn, budget, effects)
            tools += documents.tools
            if whole := await documents.summary_if_asked_for(evidence):
                effects.passages = whole + given.borrowed
                recalled = replace(evidence.recalled, passages=list(whole))
                state = state | State(evidence=replace(evidence, recalled=recalled))

        def checked(markdown: str) -> str:
            return written_out(markdown, chain(_inputs(turn, state), _found(effects)))

        prompt, room = lay_out(turn, state, budget, total - shortlist.tokens, effects, model.screen.passes)
        text, cut_short = await converse(
            model,
            Gate(tools, shortlist, model, turn, evidence, effects),
            prompt,
            room,
            on_text=lambda text: turn.on_text(checked(before_any_promise(without_echo(text)))),
            has_acted=lambda: effects.speak_for_themselves,
        )
        text = without_echo(text)
        footer = [say("cut_short")] * cut_short + list(dict.fromkeys(effects.remarks))
        has_library = evidence.has_documents or turn.asker.rooms
        if has_library or effects.swayed:
            cited = check_citations(text, effects.passages)
            sources = [list_sources(say, cited.sources)] if cited.sources else []
            passages = [*cited.sources.values()] if has_library else None
            answer = Answer(checked(cited.shown), cited.plain, footer + sources, effects, passages)
        else:
            answer = Answer(checked(text), text, footer, effects)
        return await kept_honest(answer, turn, evidence, reminding, self._models.background)

    async def _notice(self, turn: Turn, evidence: Evidence, reason: str, cause: str = "") -> Answer:
        note_failure(reason, cause)
        # Searched again, because a model would have had the window and a reader of results has not.
        query = await evidence.query.prepare()
        first = turn.said[0].id
        await embed_own(self._pool.connection, self._vectors, query, turn.asker.accounts, before=first)
        async with self._pool.connection() as conn:
            messages = await recall_messages(conn, turn.asker, query, self._budget, before=first)
        shown = search_results(turn.asker, reason, replace(evidence.recalled, messages=messages))
        return Answer(shown, effects=Effects(messages=messages))


def _inputs(turn: Turn, state: State) -> Iterator[str]:
    """Without the bot's earlier replies, which may have made an address up."""
    evidence = state["evidence"]
    yield from (turn.text, turn.persona, *turn.above.values())
    yield from (entry["text"] for entry in state["window"] if entry["name"] is not None)
    yield from (m.text for m in [evidence.replied_to] if m and not m.from_bot)
    yield from (reminder.text for reminder in evidence.reminders)
    yield from _found(evidence.recalled)


def _found(found: Recalled | Effects) -> Iterator[str]:
    yield from (each.memory.text for each in found.memories)
    yield from (each.message.text for each in found.messages if not each.message.from_bot)
    # A page could list an address for every secret, for the model to choose from.
    yield from (f"{p.url or ''} {'' if isinstance(p, Excerpt) else p.text}" for p in found.passages)


def search_results(asker: Asker, reason: str, recalled: Recalled) -> str:
    say = Words(asker.language)
    memories = [found.memory.text for found in recalled.memories if found.relevant and not found.until][
        :_RESULTS
    ]
    lines = [f"- {inline(text)}" for text in memories]
    messages = [found.message for found in recalled.messages if found.relevant and not found.message.from_bot]
    lines += [
        f"- {asker.calendar.write_day(m.sent_at)}, {inline(m.author_name)}: {inline(m.text)}"
        for m in messages[: _RESULTS - 2]
    ]
    lines += [f"- {locate(say, p)}: {inline(p.text, 400)}" for p in recalled.passages[: _RESULTS - 2]]
    results = "\n".join([say("no_model.results"), *lines]) if lines else say("no_model.nothing")
    return f"{say(f'no_model.{reason}')}\n\n{results}"
