import json
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import pytest

from remembot.base.contract import Chat, Person
from remembot.service.history.past_messages import PastMessage, Problem, Skip
from remembot_adapters.history import HistoryFile
from remembot_adapters.history.zipped import conversations_in

SAMPLE = Path(__file__).with_name("samples") / "chatgpt.json"
ANA = Person("discord:1", "Ana")
TEXTS = ["I keep bees", "Be brief", "See Zürich in June", "My kayak is teal", "哪个牌子？"]


@pytest.fixture
def export():
    return json.loads(SAMPLE.read_text("utf-8"))


@pytest.fixture
def read(tmp_path):
    def read(content, owner=ANA):
        path = tmp_path / "file"
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return [
            entry for part in conversations_in(path) or [path] for entry in HistoryFile(part, None, owner)
        ]

    return read


def said(entries):
    return [entry for entry in entries if isinstance(entry, PastMessage)]


def texts(entries):
    return [message.content.text for message in said(entries)]


def causes(entries):
    return [entry.cause for entry in entries if isinstance(entry, Problem)]


def node(conversation, number):
    return conversation["mapping"][f"00000000-0000-4000-8000-{number:012}"]


def zipped(tmp_path, members):
    with zipfile.ZipFile(tmp_path / "made.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, json.dumps(content))
    return (tmp_path / "made.zip").read_bytes()


def test_the_persons_own_words_on_the_branch_that_is_shown(read, export):
    entries = read(export)
    assert texts(entries) == TEXTS
    assert {(m.chat, m.author) for m in said(entries)} == {(Chat("chatgpt:discord:1", True), ANA)}
    skipped = [Skip.REPLACED, Skip.SERVICE, Skip.ASSISTANT, Skip.SERVICE, Skip.ASSISTANT]
    assert [entry for entry in entries if not isinstance(entry, PastMessage)] == skipped


def test_it_needs_an_owner(read, export):
    (problem,) = read(export, owner=None)
    assert "--user" in problem.cause


def test_one_conversation_by_itself(read, export):
    assert texts(read(export[0])) == TEXTS[:4]


def test_a_null_time_is_that_of_the_message_before_or_of_the_conversation(read, export):
    assert [m.time.second for m in said(read(export))[:4]] == [0, 0, 2, 5]


@pytest.mark.parametrize("time", [1709197260, 1709197260000, "1709197260.0", "2024-02-29T09:01:00Z"])
def test_ways_to_write_a_time(read, export, time):
    node(export[1], 12)["message"]["create_time"] = time
    assert read(export)[-1].time == datetime(2024, 2, 29, 9, 1, tzinfo=UTC)


@pytest.mark.parametrize("current", [None, "gone", []])
def test_without_a_current_node_the_latest_branch_is_taken(read, export, current):
    export[0]["current_node"] = current
    node(export[0], 8)["message"]["create_time"] = 1709283700
    assert texts(read(export)) == TEXTS


def test_a_branch_that_is_a_loop_ends(read, export):
    node(export[0], 100)["parent"] = export[0]["current_node"]
    assert texts(read(export)) == TEXTS


def test_custom_instructions_keep_their_ids_in_any_conversation(read, export):
    preamble = "Follow the instructions below naturally, and never in a meta way!\n\n"
    node(export[1], 11)["message"]["content"]["user_instructions"] = f"Info:\n```{preamble}Be brief```"
    first, second = ([(m.id, m.content) for m in said(read([each]))[:2]] for each in export)
    assert first == second


def test_ids_that_repeat_between_conversations_are_kept_apart(read, export):
    for conversation in export:
        last = conversation["mapping"][conversation["current_node"]]
        conversation |= {"mapping": {"a": last}, "current_node": "a"}
    assert len({message.id for message in said(read(export))}) == 2


def test_what_is_hidden_or_not_to_be_remembered_stays_out(read, export):
    node(export[0], 4)["message"]["metadata"]["is_visually_hidden_from_conversation"] = True
    export[1]["is_do_not_remember"] = True
    entries = read(export)
    assert texts(entries) == ["I keep bees", "Be brief", "My kayak is teal"]
    assert entries[-2:] == [Skip.UNREMEMBERED] * 2


def test_the_start_of_a_shared_conversation_is_someone_elses(read, export):
    for number in (2, 4):
        node(export[0], number)["message"]["metadata"]["shared_conversation_id"] = "x"
    assert [(m.content.text, m.content.forwarded) for m in said(read(export[:1]))] == [
        ("See Zürich in June", True),
        ("My kayak is teal", False),
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"author": None}, '"author" must be'),
        ({"author": {"role": "User"}}, '"role" is'),
        ({"content": {"parts": "text"}}, '"parts" is'),
        ({"create_time": "soon"}, '"create_time" is'),
        ({"create_time": 1e300}, '"create_time" is'),
    ],
)
def test_a_bad_message_is_named_and_the_next_is_read(read, export, change, cause):
    node(export[0], 4)["message"] |= change
    entries = read(export)
    assert texts(entries) == TEXTS[:2] + TEXTS[3:]
    (reported,) = causes(entries)
    assert reported.startswith(f"in conversation 1, {cause}")


def test_a_bad_conversation_is_named_and_the_next_is_read(read, export):
    entries = read([{"mapping": None}, *export])
    assert (texts(entries), causes(entries)) == (
        TEXTS,
        ['in conversation 1, "mapping" must be a JSON object'],
    )


def test_an_export_cut_short_gives_its_whole_conversations(read, export):
    entries = read(json.dumps(export).encode()[:-50])
    assert (texts(entries), len(causes(entries))) == (TEXTS[:4], 1)


def test_the_nesting_limit(read):
    assert "nested more than 100 levels" in read(b'[{"mapping": ' + b"[" * 30_000)[0].cause


def test_a_zip_of_several_parts(read, export, tmp_path):
    members = {"a/conversations-000.json": export[:1], "a/conversations-001.json": export[1:]}
    others = {"shared_conversations.json": [{}], "__MACOSX/a/._conversations-000.json": 0}
    assert read(zipped(tmp_path, members | others)) == read(export[:1]) + read(export[1:])


def test_a_zip_that_cannot_be_read_says_why(read, export, tmp_path):
    whole = zipped(tmp_path, {"conversations.json": export})
    flags = whole.index(b"PK\x01\x02") + 8
    for content, cause in (
        (whole[:-40], "incomplete or damaged"),
        (whole[:100] + bytes(20) + whole[120:], "incomplete or damaged"),
        (whole[:flags] + b"\x01" + whole[flags + 1 :], "encrypted"),
        (zipped(tmp_path, {"Conversations.zip": 0}), "holds no conversations.json"),
    ):
        (problem,) = read(content)
        assert cause in problem.cause
