"""Labelled conversations: LoCoMo's own file, or others in the plain form that docs/developing/search.md gives."""

import json
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks.corpus import Said


@dataclass(frozen=True)
class Question:
    """Messages are given by their positions in the conversation."""

    text: str
    evidence: set[int]
    changes: list[tuple[set[int], set[int]]] = field(default_factory=list)
    """Statements that no longer hold, each with the messages that take it back."""


@dataclass(frozen=True)
class Conversation:
    chat: str
    messages: list[Said]
    questions: list[Question]

    @property
    def asker(self) -> str:
        """The speaker called User, or else someone who has said nothing."""
        return _user(self.chat, "User")


def read_conversations(path: Path) -> list[Conversation]:
    return [
        (_plain if "turns" in sample else _locomo)(f"telegram:-{path.stem}-{n}", sample)
        for n, sample in enumerate(json.loads(path.read_bytes()))
    ]


def _plain(chat: str, sample: dict[str, Any]) -> Conversation:
    position = {turn["id"]: n for n, turn in enumerate(sample["turns"])}

    def positions(ids: list[str]) -> set[int]:
        return {position[id] for id in ids}

    messages = [
        Said(
            chat, _user(chat, turn["name"]), turn["name"], turn["text"], datetime.fromisoformat(turn["time"])
        )
        for turn in sample["turns"]
    ]
    questions = [
        Question(
            item["question"],
            positions(item["evidence"]),
            [(positions(stale), positions(retraction)) for stale, retraction in item.get("changes", [])],
        )
        for item in sample["questions"]
    ]
    return Conversation(chat, messages, questions)


def _locomo(chat: str, sample: dict[str, Any]) -> Conversation:
    sessions, messages, position = sample["conversation"], list[Said](), {}
    for session in range(1, len(sessions)):
        for n, turn in enumerate(sessions.get(f"session_{session}", [])):
            began = sessions[f"session_{session}_date_time"]
            time = datetime.strptime(began, "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
            text = turn["text"] + (f" [image: {turn['blip_caption']}]" if turn.get("blip_caption") else "")
            position[tuple(map(int, re.findall(r"\d+", turn["dia_id"])))] = len(messages)
            name = turn["speaker"]
            messages.append(Said(chat, _user(chat, name), name, text, time + n * timedelta(seconds=30)))
    questions = []
    for item in sample["qa"]:
        cited = [tuple(map(int, pair)) for pair in re.findall(r"(\d+):(\d+)", " ".join(item["evidence"]))]
        evidence = {position[key] for key in cited if key in position}
        if evidence and item["category"] != 5:  # the fifth has no answer in the conversation
            questions.append(Question(item["question"], evidence))
    return Conversation(chat, messages, questions)


def _user(chat: str, name: str) -> str:
    return f"{chat}{name}"
