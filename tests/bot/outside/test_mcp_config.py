import json

import pytest

from remembot.base.errors import SetupError
from remembot.outside.mcp.config import read_config
from remembot.outside.mcp.schemas import name_for, plain_parameters
from remembot_adapters.app.platforms import AllSettings


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(text, encoding="utf-8"):
        (path := tmp_path / "mcp.json").write_bytes(text.encode(encoding))
        return read_config(path, AllSettings.key_grammar)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_another_clients_file_is_taken_and_grants_nothing(read, tmp_path, encoding):
    (tmp_path / ".env").write_text("WIKI_TOKEN=zorblak\n")
    servers = {
        "笔记": {
            "command": "npx",
            "args": ["-y", 8],
            "env": {"DEBUG": True, "N": 1},
            "autoApprove": ["post"],
        },
        "wiki": {
            "type": "http",
            "url": "https://a.test/mcp/",
            "headers": {"Key": "${WIKI_TOKEN} ${NONE_SUCH:-x}"},
        },
        "ours": {"command": "x", "allow": "Telegram:12, *", "readOnly": ["*"], "cwd": "notes"},
        "old": {"disabled": True},
    }
    notes, wiki, ours = read(json.dumps({"mcpServers": servers}, ensure_ascii=False, indent=1), encoding)
    assert (notes.name, notes.args, notes.env) == ("笔记", ["-y", "8"], {"DEBUG": "true", "N": "1"})
    assert not (notes.allow or notes.read_only)
    assert (wiki.url, wiki.headers) == ("https://a.test/mcp/", {"Key": "zorblak x"})
    assert (ours.allow, ours.read_only, ours.cwd) == ({"telegram:12", "*"}, {"*"}, tmp_path / "notes")


@pytest.mark.parametrize(
    ("servers", "told"),
    [
        ('{"a": {"command": "zorblak",}}', "not JSON at line 1"),
        ('["zorblak"]', "lists no servers"),
        ('{"a": {"command": "zorblak"}, "a": {}}', "'a' twice"),
        ('{"a": {"args": ["zorblak"]}}', "both or neither"),
        ('{"a": {"command": "x", "args": "zorblak"}}', 'bad "args". It should be a valid list'),
        ('{"a": {"url": "zorblak"}}', 'bad "url". It is not a URL'),
        ('{"a": {"url": "http://zorblak.test/sse", "type": "sse"}}', "old SSE"),
        ('{"a": {"command": "x", "allow": ["zorblak"]}}', 'bad "allow"'),
        ('{"a": {"command": "x", "readOnly": true}}', 'bad "readOnly"'),
        ('{"a": {"command": "x", "env": {"KEY": "zorblak${NONE_SUCH}"}}}', "needs the variable NONE_SUCH"),
    ],
)
def test_a_bad_file_is_explained_without_its_values(read, servers, told):
    with pytest.raises(SetupError, match=told) as raised:
        read(f'{{"mcpServers": {servers}}}')
    assert "zorblak" not in str(raised.value)


def test_names_are_distinct_and_fit_every_provider():
    pairs = [
        ("a", "b"),
        ("a__b", "c"),
        ("a", "b__c"),
        ("笔记", "查"),
        ("笔记", "写"),
        ("1", "x" * 99),
        ("a", "b.c"),
    ]
    names = [name_for(*pair) for pair in pairs]
    assert names[0] == "a__b" and len(set(names)) == len(pairs)
    assert all(name.isascii() and name.isidentifier() and len(name) <= 64 for name in names)


def test_a_schema_loses_what_providers_refuse_and_may_refer_to_itself():
    node = {"properties": {"title": {"type": "string", "maxLength": 9}, "next": {"$ref": "#/$defs/Node"}}}
    fields = {
        "when": {"anyOf": [{"type": "null"}, {"type": "integer"}], "default": None, "description": "A\n day"},
        "tags": {"type": ["array", "null"]},
        "tree": {"$ref": "#/$defs/Node"},
        "any": True,
    }
    plain = plain_parameters({"$defs": {"Node": node}, "properties": fields, "required": ["when", "ghost"]})
    assert plain["required"] == ["when"] and "$" not in json.dumps(plain)
    assert plain["properties"]["when"] == {"type": "integer", "description": "A day"}
    assert plain["properties"]["tags"] == {"type": "array", "items": {"type": "string"}}
    assert plain["properties"]["tree"]["properties"]["next"]["properties"]["title"] == {"type": "string"}
