import os
import re
import traceback
from pathlib import Path

import pytest

from remembot.base.errors import SetupError
from remembot.base.settings import variable_names
from remembot_adapters.app.platforms import AllSettings, load_settings

ROOT = Path(__file__).parents[3]
PLAIN = "# Clé\nTELEGRAM_BOT_TOKEN=12:ab\nREMEMBOT_MODEL=modèle\n"


@pytest.fixture(autouse=True)
def env_file(tmp_path, monkeypatch):
    for name in list(os.environ):
        if name.startswith("REMEMBOT_") or name in variable_names(AllSettings).values():
            monkeypatch.delenv(name)
    monkeypatch.chdir(tmp_path)
    return tmp_path / ".env"


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.encode(),
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.replace("\n", "\r\n").encode("utf-16"),
        ("\ufeff" + PLAIN).encode("utf-16-be"),
        PLAIN.replace("\n", "\r").encode(),
        "# Clé\n".encode("cp1252") + PLAIN.encode(),
        "  TELEGRAM_BOT_TOKEN = \" 12:ab \"  # mine\r\n\r\nexport remembot_model\t=\t'modèle' ".encode(),
        "TELEGRAM_BOT_TOKEN=“12:ab”\nREMEMBOT_MODEL=\xa0modèle\u200b".encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(env_file, content):
    env_file.write_bytes(content)
    assert load_settings() == AllSettings(telegram_token="12:ab", model="modèle")


def test_empty_means_unset_and_the_environment_wins(env_file, monkeypatch):
    env_file.write_text(PLAIN + 'REMEMBOT_HTTP_PORT=\nREMEMBOT_DATA_DIR=" "\nOPENAI_API_KEY= # later\n')
    monkeypatch.setenv("TELEGRAM_BOT_TOKEN", "")
    monkeypatch.setenv("REMEMBOT_MODEL", '"other"\r')
    assert load_settings() == AllSettings(model="other")


def test_values_are_converted(env_file):
    env_file.write_text(
        "REMEMBOT_OWNERS=Telegram: 1, discord:2,\nREMEMBOT_ALLOW=*,telegram:-100:7,terminal:Ana\n"
        "REMEMBOT_RATE_LIMITS=OFF\nREMEMBOT_DATA_DIR=~/my data\nREMEMBOT_POSTGRES_BIN=pg\n"
        "REMEMBOT_LOG_LEVEL=debug\nOPENAI_BASE_URL=http://[::1]:8/v1/\nOPENAI_API_KEY=a${HOME}#b\n"
        "REMEMBOT_DATABASE_URL=host=db user=me\nREMEMBOT_DISCORD_GATEWAY_URL=ws://proxy/gateway/\n"
    )
    settings = load_settings()
    assert settings.owners == {"telegram:1", "discord:2"}
    assert settings.allow == {"*", "telegram:-100:7", "terminal:Ana"}
    assert settings.rate_limits is False
    assert (settings.data_dir, settings.postgres_bin) == (Path.home() / "my data", Path.cwd() / "pg")
    assert settings.log_level == "DEBUG"
    assert (settings.openai_url, settings.discord_gateway_url) == ("http://[::1]:8/v1", "ws://proxy/gateway/")
    assert settings.openai_key.get_secret_value() == "a${HOME}#b"
    assert settings.database_url.get_secret_value() == "host=db user=me"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("REMEMBOT_OWNERS=*", "REMEMBOT_OWNERS has a bad entry (number 1)"),
        ("REMEMBOT_OWNERS=telegram:1,12:hunter2", "REMEMBOT_OWNERS has a bad entry (number 2)"),
        ("REMEMBOT_OWNERS=telegram:-100", "user keys"),
        ("REMEMBOT_ALLOW=telegram:@hunter2", "not names"),
        ("REMEMBOT_ALLOW=telegram:1 telegram:2", "commas"),
        ("REMEMBOT_RATE_LIMITS=hunter2", "REMEMBOT_RATE_LIMITS is neither on nor off"),
        ("REMEMBOT_HTTP_PORT=hunter2", "REMEMBOT_HTTP_PORT is not valid: it should be a valid integer."),
        ("REMEMBOT_HTTP_PORT=70000", "65535"),
        ("REMEMBOT_CONSOLIDATE_EVERY=inf", "REMEMBOT_CONSOLIDATE_EVERY"),
        ("REMEMBOT_LOG_LEVEL=hunter2", "REMEMBOT_LOG_LEVEL is not a log level"),
        ("OPENAI_BASE_URL=localhost:11434/hunter2", "OPENAI_BASE_URL is not a URL"),
        ("OPENAI_BASE_URL=http://me:hunter2/v1", "OPENAI_BASE_URL is not a URL"),
        ("REMEMBOT_DISCORD_GATEWAY_URL=http://hunter2", "ws://"),
        ("REMEMBOT_DATABASE_URL=mysql://me:hunter2@db/x", "REMEMBOT_DATABASE_URL is not a PostgreSQL"),
        ("REMEMBOT_DATABASE_URL=postgresql://me:hunter2%@db/x", "percent-encoded"),
        ("DISCORD_BOT_TOKEN=Bot hunter2", "DISCORD_BOT_TOKEN holds a space"),
        ("REMEMBOT_DATA_DIR=~hunter2/data", "REMEMBOT_DATA_DIR starts with the home folder"),
        ('REMEMBOT_DATA_DIR="D:\\bots\\hunter2"', "single quotes"),
        ("REMEMBOT_MODEL=modèle", "Save .env as UTF-8"),
        ('\n\nOPENAI_API_KEY="hunter2', "Line 3 of"),
        ("A=1\nhunter2", "Line 2 of"),
    ],
)
def test_a_bad_setting_gets_one_line_without_its_value(env_file, line, expected):
    env_file.write_text(line, encoding="cp1252")
    with pytest.raises(SetupError, match=re.escape(expected)) as caught:
        load_settings()
    assert "\n" not in str(caught.value)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_only_documented_names_are_read(monkeypatch, caplog):
    for name in ("MODEL", "TELEGRAM_TOKEN", "OPENAI_KEY", "DATABASE_URL", "ALLOW"):
        monkeypatch.setenv(name, "*")
    assert load_settings() == AllSettings()
    assert caplog.text == ""


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("REMEMBOT_OWNER", "REMEMBOT_OWNERS"),
        ("REMEMBOT_TELEGRAM_TOKEN", "TELEGRAM_BOT_TOKEN"),
        ("DISCORD_TOKEN", "DISCORD_BOT_TOKEN"),
    ],
)
def test_a_misspelt_name_gets_the_nearest(env_file, caplog, name, meant):
    env_file.write_text(f"{name}=hunter2\nCOMPOSE_PROJECT_NAME=x")
    assert load_settings() == AllSettings()
    assert caplog.messages == [f"{name} is not a setting and is ignored. Did you mean {meant}?"]


def test_notepads_added_extension_is_pointed_out(env_file, caplog):
    env_file.with_name(".env.txt").write_text(PLAIN)
    assert load_settings() == AllSettings()
    assert "Rename it to .env" in caplog.text


def test_the_example_is_valid_and_changes_nothing(env_file, caplog):
    env_file.write_bytes((ROOT / ".env.example").read_bytes())
    assert load_settings() == AllSettings()
    assert caplog.text == ""


def test_the_manual_lists_exactly_the_settings():
    documented = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/running/settings.md").read_text(), re.MULTILINE)
    assert sorted(documented) == sorted(variable_names(AllSettings).values())
