import re
from pathlib import Path
from string import Formatter

import pytest

import remembot
from remembot.wording import Words, catalogues
from tests.standins.telegram import user

ENGLISH = catalogues()["en"]


def placeholders(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


@pytest.mark.parametrize("language", catalogues())
def test_a_translation_has_known_keys_and_the_same_placeholders(language):
    for key, text in catalogues()[language].items():
        assert placeholders(text) == placeholders(ENGLISH[key]), key
        assert not key.startswith("commands.") or len(text) <= 100, key


def test_chinese_is_complete():
    assert catalogues()["zh"].keys() == ENGLISH.keys()


def test_every_key_that_the_code_names_exists():
    source = "\n".join(path.read_text() for path in Path(remembot.__file__).parent.rglob("*.py"))
    keys = set(re.findall(r'\bsay\(\s*"([\w.]+)"', source))
    keys |= {f"refused.{reason}" for reason in re.findall(r'\bRefused\(\s*"(\w+)"', source)}
    assert len(keys) > 100 and keys <= ENGLISH.keys()


def test_an_unknown_language_gets_english():
    assert Words("tlh")("stop.stopped") == Words(None)("stop.stopped") == "Stopped."


async def test_the_bot_speaks_the_users_language(bot):
    ming = user(8, "小明", language="zh-hans")
    assert "已记住：我吃素" in await bot.tell(ming, "/remember 我吃素")
    assert "*" not in await bot.tell(ming, "/privacy") + await bot.tell(ming, "/memories")
    assert "_" not in await bot.tell(ming, "记住我住在杭州")
    await bot.tell(ming, "/forget 全部")
    assert "忘记了" in await bot.press(ming, "是")
    assert bot.telegram.commands["zh"]["remember"] == "记住一件事"
