import json
import tracemalloc
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest

from remembot.base.contract import Chat, Person, Text
from remembot.service.history.past_messages import PastMessage, Problem, Skip
from remembot_adapters.history import HistoryFile
from remembot_adapters.history.telegram_bots import TelegramBots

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
        pytest.param(b"true", b"[" * 30_000, "nested more than 100 levels", id="deep"),
    ],
)
def test_a_bad_line_is_named_and_the_next_is_read(read, old, new, cause):
    problem, message = read(sample("native.jsonl").encode().replace(old, new, 1))
    assert (problem.line, message.line) == (1, 2)
    assert cause in problem.cause


def native_array(layout):
    lines = sample("native.jsonl").splitlines()
    if layout == "rows":
        return "[\n" + ",\n".join(lines) + "\n]"
    return json.dumps(list(map(json.loads, lines)), indent=layout)


@pytest.mark.parametrize(("layout", "lines"), [(None, [1, 1]), (2, [2, 11]), ("rows", [2, 3])])
def test_the_native_form_as_an_array(read, layout, lines):
    expected = [replace(m, line=line) for m, line in zip(read(sample("native.jsonl")), lines, strict=True)]
    assert read(native_array(layout)) == expected


def test_a_bad_message_in_an_array_is_named_and_the_next_is_read(read):
    text = native_array(2).replace('"id"', '"ID"', 1).replace("[", "[[7],", 1)
    *problems, message = read(text)
    assert problems == [
        Problem(1, "in message 1, each message must be a JSON object"),
        Problem(2, 'in message 2, "id" is missing'),
    ]
    assert message.id == "2"


def test_an_array_cut_short_gives_what_it_has(read):
    message, problem = read(native_array(2).partition("rope")[0])
    assert (message.id, problem.line) == ("1", 17)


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


BUTTONS = {"inline_bot_buttons": [[{"type": "callback", "text": "I am human"}]]}


def group_with(*extras, kind="private_supergroup"):
    chat = exported(kind, 5, *[9] * len(extras))
    return chat | {"messages": [m | extra for m, extra in zip(chat["messages"], extras, strict=True)]}


@pytest.mark.parametrize(
    ("chats", "is_bot"),
    [
        ([group_with({}, BUTTONS)], True),
        ([group_with({}), exported("bot_chat", 9, 1, 9)], True),
        ([group_with({"from_id": None}, BUTTONS)], True),
        ([group_with({})], False),
        ([group_with(BUTTONS | {"forwarded_from": None})], False),
        ([group_with(BUTTONS | {"via_bot": "@vote"})], False),
        ([group_with(BUTTONS, {"via_bot": "@gif"})], False),
        ([group_with(BUTTONS), exported("personal_chat", 9, 9)], False),
        ([group_with(BUTTONS), exported("bot_chat", 8, 9)], False),
        ([group_with(BUTTONS | {"from_id": "channel9"})], False),
        ([group_with(BUTTONS, kind="public_channel")], False),
    ],
)
async def test_a_telegram_bot_is_told_by_what_only_bots_do(tmp_path, chats, is_bot):
    (tmp_path / "file").write_text(json.dumps({"chats": {"list": chats}}))
    await HistoryFile(tmp_path / "file").show_to(bots := TelegramBots())
    assert list(bots.found) == ["telegram:9"] * is_bot


def test_telegrams_shared_accounts_are_nobody(read):
    assert [m.author.anonymous for m in read(exported("private_group", 5, 1087968824, 1))] == [True, False]


def test_a_native_message_can_be_a_bots(read):
    first, second = read(sample("native.jsonl").replace('"private"', '"bot"'))
    assert (first, second.id) == (Skip.BOT, "2")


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


def test_a_line_above_the_json_is_named(read):
    (problem,) = read("// Exported in May\n" + sample("discord.json"))
    assert "does not begin with [ or {" in problem.cause


def test_an_empty_array_holds_no_messages(read):
    assert read("[ ]\n") == [Problem(None, "the file holds no messages")]


def test_an_unknown_kind_of_telegram_message_is_reported(read):
    first, *_ = read(sample("telegram.json").replace('"message"', '"Message"', 1))
    assert (first.line, first.cause) == (6, '"type" is \'Message\', not "message" or "service"')


def test_escapes_survive_in_a_file_of_one_long_line(read):
    export, text = exported("private_group", 5, 1), "😀\\ud83d and some words " * 9000
    export["messages"][0]["text"] = text
    assert read(export)[0].content.text == text.strip()


def test_utf8_that_shows_only_late_in_the_file(read):
    line = sample("native.jsonl").splitlines()[0].encode("ascii", "ignore") + b"\n"
    assert "年假" in read(line * 2000 + line.replace(b"May", "年假".encode()))[-1].content.text


@pytest.mark.parametrize("start", ["", '[{"chat": ', '{"guild": ', '{"messages": [', '{"chat": '])
@pytest.mark.parametrize("level", ["[", '{"a":'])
def test_endless_nesting_is_refused_in_little_memory(read, start, level):
    read(start + level)  # loads the tables of encodings
    tracemalloc.start()
    (problem,) = read(start + level * 30_000)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert problem.line == 1
    assert "nested more than 100 levels" in problem.cause
    assert peak < 20_000_000


@pytest.mark.parametrize(("name", "outside"), [("native.jsonl", 1), ("discord.json", 3)])
def test_the_nesting_limit_is_exact(read, name, outside):
    def nested(levels):
        extra = "[" * (levels - outside) + '"[[["' + "]" * (levels - outside)
        return read(sample(name).replace('"id": "1",', f'"id": "1", "extra": {extra},', 1))

    assert nested(100) == read(sample(name))
    assert "nested more than 100 levels" in nested(101)[0].cause


@pytest.mark.parametrize("number", ["9" * 5000, "1e" + "9" * 30], ids=["digits", "exponent"])
def test_a_number_beyond_python_ends_an_export_with_its_line(read, number):
    *messages, problem = read(sample("discord.json").replace('Count": 6', f'Count": {number}'))
    assert messages == read(sample("discord.json"))
    assert "number is too long" in problem.cause
