import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from remembot.contract import Chat, Person, Text
from remembot.importing.history import PastMessage, Problem, Skip
from remembot_adapters.history import HistoryFile

SAMPLES = Path(__file__).with_name("samples")
NAMES = ["native.jsonl", "telegram.json", "discord.json"]


def sample(name):
    return (SAMPLES / name).read_text("utf-8")


@pytest.fixture
def read(tmp_path):
    def read(content, bot_id=4242):
        content = json.dumps(content) if isinstance(content, dict) else content
        (tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
        return list(HistoryFile(tmp_path / "file", bot_id))

    return read


def exported(kind, id, *senders, first=1):
    said = {"type": "message", "date_unixtime": "1700000000", "text": "hi"}
    messages = [said | {"id": n, "from_id": f"user{sender}"} for n, sender in enumerate(senders, first)]
    return {"type": kind, "id": id, "messages": messages}


def test_native_lines(read):
    first, second = read(sample("native.jsonl"))
    nine = datetime(2024, 3, 1, 9, tzinfo=UTC)
    ana = Person("telegram:1", "Ana")
    assert first == PastMessage(Chat("telegram:1", True), ana, "1", nine, Text("See Zürich in May"), 1)
    assert (second.chat.private, second.time, second.content.reply_to) == (False, nine, "1")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b"{", b"", "not JSON"),
        (b'"id"', b'"ID"', '"id" is missing'),
        (b"true", b'"false"', '"private" must be true or false'),
        (b"2024-03-01T", b"01/03/2024 ", "not an ISO time"),
        (b'"user": "telegram:', b'"user": "', "not a key"),
        (b"May", b"\xe9", "not UTF-8"),
        pytest.param(b"May", b"y" * 3_000_000, "longer than", id="long"),
    ],
)
def test_a_bad_line_is_named_and_the_next_is_read(read, old, new, cause):
    problem, message = read(sample("native.jsonl").encode().replace(old, new, 1))
    assert (problem.line, message.line) == (1, 2)
    assert cause in problem.cause


def test_a_telegram_supergroup(read):
    rich, created, in_topic, reply, post, own, command = read(sample("telegram.json"))
    group = "telegram:-1001234567890"
    assert (rich.chat, rich.id, rich.content) == (Chat(group, False), "1", Text("See Zürich in May"))
    assert rich.time == datetime(2024, 3, 1, 9, 0, 1, tzinfo=UTC)
    assert in_topic.chat == reply.chat == Chat(f"{group}:2", False, parent=group)
    assert (in_topic.content.reply_to, reply.content.reply_to) == (None, "3")
    assert post.author == Person("telegram:-1000000000077", "News", anonymous=True)
    assert post.content.forwarded
    assert (created, own, command) == (Skip.SERVICE, Skip.BOT, Skip.COMMAND)


def test_only_the_chat_with_this_bot_is_private_in_a_whole_account(read):
    chats = [
        exported("bot_chat", 4242, 1, 4242),
        exported("bot_chat", 99, 1, 99),
        exported("personal_chat", 2, 1, 2),
    ]
    entries = read(
        {"about": "", "chats": {"list": chats}, "left_chats": {"list": [exported("private_group", 5, 1)]}}
    )
    assert [getattr(entry, "chat", entry) for entry in entries] == [
        Chat("telegram:1", True),
        Skip.BOT,
        Chat("telegram:direct:1", False),
        Skip.BOT,
        Chat("telegram:direct:1", False),
        Chat("telegram:direct:2", False),
        Chat("telegram:-5", False),
    ]


def test_two_members_exports_of_a_basic_group_give_the_same_ids(read):
    ours, theirs = ([m.id for m in read(exported("private_group", 5, 1, 2, 1, first=n))] for n in (1, 700))
    assert ours == theirs
    assert len(set(ours)) == 3


def test_a_telegram_export_needs_the_bots_number(read):
    (problem,) = read(sample("telegram.json"), bot_id=None)
    assert "TELEGRAM_BOT_TOKEN" in problem.cause


def test_a_discord_thread(read):
    first, reply, bot, pin, command, forward = read(sample("discord.json"))
    assert first.chat == Chat("discord:300", False, parent="discord:200", server="discord:100")
    assert (first.author, first.id, first.time.hour) == (Person("discord:1", "Ana"), "1", 9)
    assert (reply.content, forward.content) == (
        Text("Right, @Ana?", "1"),
        Text("Wall closed", forwarded=True),
    )
    assert (bot, pin, command) == (Skip.BOT, Skip.SERVICE, Skip.COMMAND)


def test_a_discord_direct_chat_is_not_taken_for_the_bots(read):
    direct = {"guild": {"id": "0"}, "channel": {"id": "7", "type": "DirectTextChat", "categoryId": "0"}}
    assert read(json.loads(sample("discord.json")) | direct)[0].chat == Chat("discord:7", False)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows(read, name, encoding):
    assert read(sample(name).replace("\n", "\r\n").encode(encoding)) == read(sample(name))


@pytest.mark.parametrize("half", [r"\ud83d", r"\ude00"])
def test_half_an_emoji_does_not_end_the_file(read, half):
    first, *rest = read(sample("discord.json").replace("in May", f"in {half} May"))
    assert first.content.text.endswith(" May")
    assert rest == read(sample("discord.json"))[1:]


def test_an_export_cut_short_gives_what_it_has(read):
    text = sample("discord.json").partition("Right")[0]
    message, problem = read(text)
    assert (message.id, problem.line) == ("1", text.count("\n") + 1)


@pytest.mark.parametrize(
    "content", [b"", b"PK\x03\x04\xff", b"<html>", b"[1]", b'{"a": 1}', b'{"about": "x"}']
)
def test_a_file_that_is_no_history_is_one_problem(read, content):
    assert [type(entry) for entry in read(content)] == [Problem]


def test_an_unknown_kind_of_telegram_message_is_reported(read):
    first, *_ = read(sample("telegram.json").replace('"message"', '"Message"', 1))
    assert (first.line, first.cause) == (6, '"type" is \'Message\', not "message" or "service"')


def test_escapes_survive_in_a_file_of_one_long_line(read):
    export, text = exported("private_group", 5, 1), "😀\\ud83d and some words " * 9000
    export["messages"][0]["text"] = text
    assert read(export)[0].content.text == text.strip()
