from datetime import timedelta
from pathlib import Path

import pyrage
import pytest

from remembot.db.backup.schedule import BackupPlan
from remembot.models.speech import local
from remembot_adapters.app.platforms import load_settings
from remembot_adapters.discord.checks import invite_link
from remembot_adapters.setup import offer, providers
from remembot_adapters.setup.dialog import Dialog
from remembot_adapters.setup.wizard import run_wizard
from tests.standins.model import PROVIDER_DETAIL, Status
from tests.standins.telegram import TOKEN

NUMBERS = {provider.label.split()[0]: str(n) for n, provider in enumerate(providers.PROVIDERS, 1)}
OPENAI, OLLAMA, ANOTHER = NUMBERS["OpenAI"], NUMBERS["Ollama,"], NUMBERS["Another"]
NONE = str(len(providers.PROVIDERS) + 1)
BACKUPS = ["", "", "", ""]
THE_REST = ["", "", "", "", *BACKUPS]  # the languages and voice as they are, and both tokens
DOCS = Path(__file__).parents[3] / "docs"
PRESETS = providers.PROVIDERS


class Scripted(Dialog):
    def __init__(self, answers):
        super().__init__()
        self.answers, self.said = list(answers), []

    async def read(self, prompt, hidden):
        assert self.answers, f"no answer for {prompt!r} after {self.said}"
        answer = self.answers.pop(0)
        self.said.append(prompt + ("" if hidden else answer))
        return answer

    def say(self, text="", style=""):
        self.said.append(text)


async def answering(*answers):
    dialog = Scripted(answers)
    await run_wizard(dialog)
    assert not dialog.answers
    return "\n".join(dialog.said)


async def test_a_wrong_key_is_explained_and_asked_again(here, keyed):
    screen = await answering(OPENAI, "sk-wrong", "", "y", "sk right", "sk-right", "", *THE_REST)
    assert "the key was refused" in screen
    assert "holds a space" in screen
    assert not any(secret in screen for secret in ("sk-wrong", "sk-right", PROVIDER_DETAIL))
    assert here.read_text().splitlines()[1:] == [
        "OPENAI_API_KEY=sk-right",
        "REMEMBOT_MODEL=chat",
        "REMEMBOT_VISION_MODEL=chat",
    ]


async def test_a_second_run_that_takes_every_suggestion_changes_nothing(here, model):
    await answering(ANOTHER, "no url", model.url, "sk-1", "memory", "lots", "16,384", *THE_REST)
    assert (load_settings().model, load_settings().context_tokens) == ("memory", 16384)
    before = here.read_text()
    await answering("", "", "", "", "", *THE_REST)
    assert here.read_text() == before


async def test_another_server_never_sees_the_old_key_or_inherits_its_models(here, model):
    here.write_text("OPENAI_API_KEY=sk-old\nREMEMBOT_MODEL=big\nREMEMBOT_MEMORY_MODEL=small\n")
    await answering(OLLAMA, model.url, "", "", "", *THE_REST)
    settings = load_settings()
    assert set(model.keys) == {"Bearer none"}
    assert (settings.openai_key, settings.memory_model, settings.context_tokens) == (None, None, 4096)


async def test_giving_up_on_a_server_keeps_the_present_one(here, model):
    here.write_text(before := "OPENAI_API_KEY=sk-old\n")
    model.status = 401
    await answering(ANOTHER, model.url, "", "n", "n", *THE_REST)
    assert here.read_text() == before


@pytest.mark.parametrize("status", [401, 404, 500])
async def test_a_server_with_no_list_or_eyes_is_set_up_all_the_same(here, model, status):
    model.listing_status, model.answer = status, lambda body: "I cannot see."
    await answering(OPENAI, "sk-1", "chat", *THE_REST)
    assert (load_settings().model, load_settings().vision_model) == ("chat", None)


async def test_a_server_that_tells_its_context_is_not_asked_about(here, model):
    model.listed = [{"id": "chat", "max_model_len": 9000}]
    assert "9,000 tokens" in await answering(ANOTHER, model.url, "", "", *THE_REST)


async def test_a_long_list_of_models_is_searched(here, model):
    model.listed = [*(f"big-{number}" for number in range(40)), "chat", "embed"]
    screen = await answering(OPENAI, "sk-1", "CHA", "1", *THE_REST)
    assert "and 29 more" in screen
    assert load_settings().model == "chat"


async def test_an_embedder_that_cannot_be_loaded_is_not_chosen(here):
    assert "Keeping the English embedder" in await answering(NONE, "2", "", "", "", *BACKUPS)
    assert "EMBEDDER" not in here.read_text()


async def test_the_providers_speech_model_is_suggested_and_tried(here, model):
    model.listed += ["whisper-1", "gpt-4o-mini-transcribe", "gpt-transcribe"]
    model.hears = lambda call: "One, two, three."
    screen = await answering(OPENAI, "sk-1", "chat", "", "2", "", "", "", *BACKUPS)
    assert 'gpt-transcribe heard "One, two, three."' in screen
    assert load_settings().speech_model == "openai:gpt-transcribe"
    before = here.read_text()
    await answering("", "", "", "", "", "", "", "", *BACKUPS)
    assert here.read_text() == before


async def test_a_speech_server_gets_its_own_key_and_is_kept_only_if_it_works(here, model):
    here.write_text("REMEMBOT_SPEECH_MODEL=http://127.0.0.1:9/v1#old\nREMEMBOT_SPEECH_KEY=sk-old\n")
    model.hears = lambda call: "One." if model.keys[-1] == "Bearer sk-new" else Status(401)
    server = ["", model.url, "ears"]
    assert "the key was refused" in await answering(NONE, "", *server, "", "n", "", "", *BACKUPS)
    assert model.keys == ["Bearer none"] and load_settings().speech_model.endswith("#old")
    await answering(NONE, "", *server, "sk-new", "", "", *BACKUPS)
    assert load_settings().speech_model == f"{model.url}#ears"
    await answering(NONE, "", "1", "", "", *BACKUPS)
    assert (load_settings().speech_model, load_settings().speech_key) == (None, None)


async def test_a_local_whisper_comes_with_how_to_install_it(here, monkeypatch):
    monkeypatch.setattr(local, "is_installed", lambda: False)
    assert "--speech" in await answering(NONE, "", "2", "", "", "", *BACKUPS)
    assert load_settings().speech_model == "small"


async def test_bad_settings_and_stray_lines_of_a_notepad_file_are_mended(here):
    text = "my notes\nTELEGRAM_BOT_TOKEN=12 34\nREMEMBOT_HTTP_HOST=localhost\nREMEMBOT_CHUNK_SIZE=big\n"
    here.with_name(".env.txt").write_text(text, "utf-16")
    await answering("y", "y", "huge", "500", "", NONE, *THE_REST)
    assert here.read_text() == (
        "# my notes\nTELEGRAM_BOT_TOKEN=\nREMEMBOT_HTTP_HOST=localhost\nREMEMBOT_CHUNK_SIZE=500\n"
    )


async def test_an_override_by_the_environment_is_pointed_out(here, monkeypatch, database_url):
    monkeypatch.setenv("TELEGRAM_BOT_TOKEN", "")
    monkeypatch.setenv("REMEMBOT_DATABASE_URL", database_url)
    monkeypatch.setenv("REMEMBOT_OWNERS", "telegram:1")
    screen = await answering(NONE, "", "", TOKEN, "", "")
    assert "TELEGRAM_BOT_TOKEN is also set in the environment" in screen
    assert "already has an owner" in screen
    assert TOKEN in here.read_text()


async def test_a_missing_intent_is_named_and_the_token_kept(here, discord, database_url):
    here.write_text(f"REMEMBOT_DATABASE_URL='{database_url}'\nTELEGRAM_BOT_TOKEN={TOKEN}\n")
    discord.content_intent = False
    screen = await answering(NONE, "", "", "-", "wrong.token", discord.TOKEN, "y", "n", "")
    assert "does not accept" in screen
    assert screen.count("lacks the Message Content intent") == 2
    assert invite_link(discord.bot.id) in screen
    assert (load_settings().telegram_token, load_settings().discord_token.get_secret_value()) == (
        None,
        discord.TOKEN,
    )


async def test_backups_are_offered_checked_and_can_be_declined(here):
    key = str(pyrage.x25519.Identity.generate().to_public())
    here.with_name("a-file").touch()
    answers = ["", "a-file/copies", "", "copies", "many", "3", "AGE-SECRET-KEY-1", key]
    screen = await answering(NONE, "", "", "", "", *answers)
    assert "Cannot write in" in screen and "is not a public key" in screen
    assert BackupPlan.of(load_settings()) == BackupPlan(here.with_name("copies"), 3, timedelta(days=1), key)
    await answering(NONE, "", "", "", "", "n")
    assert BackupPlan.of(load_settings()) is None


@pytest.mark.parametrize("line", ["OPENAI_API_KEY=sk-1", f"TELEGRAM_BOT_TOKEN={TOKEN}", "REMEMBOT_ALLOW=*"])
def test_a_first_run_is_one_with_nothing_configured_and_nothing_declined(here, line):
    here.write_text(line)
    assert not offer.is_first_run(load_settings())
    here.write_bytes((DOCS.parent / ".env.example").read_bytes())
    assert offer.is_first_run(load_settings())
    offer.stop_offering(load_settings())
    assert not offer.is_first_run(load_settings())


def test_the_docs_agree_with_what_is_offered():
    assert invite_link("APPLICATION_ID") in (DOCS / "running/platforms.md").read_text()
    recipes = (DOCS / "running/models.md").read_text()
    assert all(one.url.split("/")[2] in recipes for one in PRESETS if one.url)
