from pathlib import Path

import pytest

from remembot.settings import load_settings
from remembot_adapters.discord.checks import invite_link
from remembot_adapters.setup import offer, providers
from remembot_adapters.setup.dialog import Dialog
from remembot_adapters.setup.wizard import run_wizard
from tests.standins.model import PROVIDER_DETAIL
from tests.standins.telegram import TOKEN

OPENAI, OLLAMA, ANOTHER, NONE = "1", "5", "8", "9"
THE_REST = ["", "", ""]  # the languages as they are, and both tokens
DOCS = Path(__file__).parents[2] / "docs"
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
    assert here.read_text().splitlines()[1:] == ["OPENAI_API_KEY=sk-right", "REMEMBOT_MODEL=chat"]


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
    assert model.keys == ["Bearer none"]
    assert (settings.openai_key, settings.memory_model, settings.context_tokens) == (None, None, 4096)


async def test_giving_up_on_a_server_keeps_the_present_one(here, model):
    here.write_text(before := "OPENAI_API_KEY=sk-old\n")
    model.status = 401
    await answering(ANOTHER, model.url, "", "n", "n", *THE_REST)
    assert here.read_text() == before


async def test_a_long_list_of_models_is_searched(here, model):
    model.listed = [*(f"big-{number}" for number in range(40)), "chat", "embed"]
    screen = await answering(OPENAI, "sk-1", "CHA", "1", *THE_REST)
    assert "and 29 more" in screen
    assert load_settings().model == "chat"


async def test_an_embedder_that_cannot_be_loaded_is_not_chosen(here):
    assert "Keeping the English embedder" in await answering(NONE, "2", "", "")
    assert "EMBEDDER" not in here.read_text()


async def test_bad_settings_and_stray_lines_of_a_notepad_file_are_mended(here):
    text = "my notes\nTELEGRAM_BOT_TOKEN=12 34\nREMEMBOT_HTTP_HOST=localhost\nREMEMBOT_CHUNK_SIZE=big\n"
    here.with_name(".env.txt").write_text(text, "utf-16")
    await answering("y", "y", "", "huge", "500", NONE, *THE_REST)
    assert here.read_text() == (
        "# my notes\nTELEGRAM_BOT_TOKEN=\nREMEMBOT_HTTP_HOST=localhost\nREMEMBOT_CHUNK_SIZE=500\n"
    )


async def test_an_override_by_the_environment_is_pointed_out(here, monkeypatch, database_url):
    monkeypatch.setenv("TELEGRAM_BOT_TOKEN", "")
    monkeypatch.setenv("REMEMBOT_DATABASE_URL", database_url)
    monkeypatch.setenv("REMEMBOT_OWNERS", "telegram:1")
    screen = await answering(NONE, "", TOKEN, "")
    assert "TELEGRAM_BOT_TOKEN is also set in the environment" in screen
    assert "already has an owner" in screen
    assert TOKEN in here.read_text()


async def test_a_missing_intent_is_named_and_the_token_kept(here, discord, database_url):
    here.write_text(f"REMEMBOT_DATABASE_URL='{database_url}'\nTELEGRAM_BOT_TOKEN={TOKEN}\n")
    discord.content_intent = False
    screen = await answering(NONE, "", "-", "wrong.token", discord.TOKEN, "y", "n")
    assert "does not accept" in screen
    assert screen.count("lacks the Message Content intent") == 2
    assert invite_link(discord.bot.id) in screen
    assert (load_settings().telegram_token, load_settings().discord_token.get_secret_value()) == (
        None,
        discord.TOKEN,
    )


@pytest.mark.parametrize("line", ["OPENAI_API_KEY=sk-1", f"TELEGRAM_BOT_TOKEN={TOKEN}", "REMEMBOT_ALLOW=*"])
def test_a_first_run_is_one_with_nothing_configured_and_nothing_declined(here, line):
    here.write_text(line)
    assert not offer.is_first_run(load_settings())
    here.write_bytes((DOCS.parent / ".env.example").read_bytes())
    assert offer.is_first_run(load_settings())
    offer.stop_offering(load_settings())
    assert not offer.is_first_run(load_settings())


def test_the_docs_agree_with_what_is_offered():
    assert invite_link("APPLICATION_ID") in (DOCS / "discord.md").read_text()
    recipes = (DOCS / "models.md").read_text()
    assert all(one.url.split("/")[2] in recipes for one in PRESETS if one.url)
