import re
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path
from string import Formatter

import pytest

import remembot
from remembot.base.wording import Words, catalogue, languages
from remembot.base.wording.templates import fill, forms_in, locale_of
from remembot.base.zones import Calendar
from tests.standins.telegram import user

ENGLISH = catalogue("en")
TYPED = re.compile(r"pointing|forget\.all|catchup\.(plainly|yesterday)|language\.auto|units\..*")

every_language = pytest.mark.parametrize("language", languages())


def fields(text):
    return [(name, spec) for _, name, spec, _ in Formatter().parse(text) if name]


def placeholders(text):
    return {name for name, _ in fields(text)}


def numbers(text):
    return {name for name, spec in fields(text) if spec}


def plurals(text):
    return {name for name, spec in fields(text) if "=" in spec}


def translated(language):
    return [(key, text) for key, text in catalogue(language).items() if key in ENGLISH]


@every_language
def test_a_translation_has_the_same_placeholders(language):
    for key, text in translated(language):
        assert placeholders(text) == placeholders(ENGLISH[key]), key
        # Only where English has a number is the code sure to pass one.
        assert numbers(text) <= numbers(ENGLISH[key]), key
        assert not key.startswith("commands.") or len(text) <= 100, key


@every_language
def test_a_plural_has_each_form_of_its_language_and_no_other(language):
    needed = {"other", *map(locale_of(language).plural_form, range(200))}
    for key, text in translated(language):
        assert needed == {"other"} or plurals(ENGLISH[key]) <= plurals(text), key
        for _, spec in fields(text):
            assert spec in ("", ",") or forms_in(spec).keys() == needed, key
            assert "{" not in spec, key


@every_language
def test_words_to_be_typed_are_listed_as_they_are_compared(language):
    for key, text in translated(language):
        assert not TYPED.fullmatch(key) or text == text.casefold(), key


@every_language
def test_a_translation_is_complete(language):
    assert catalogue(language).keys() == ENGLISH.keys()


def test_every_key_that_the_code_names_exists():
    source = "\n".join(path.read_text() for path in Path(remembot.__file__).parent.rglob("*.py"))
    keys = set(re.findall(r'\bsay\(\s*"([\w.]+)"', source))
    keys |= {f"refused.{reason}" for reason in re.findall(r'\bRefused\(\s*"(\w+)"', source)}
    assert len(keys) > 100 and keys <= ENGLISH.keys()


def test_an_unknown_language_gets_english():
    assert Words("tlh")("stop.stopped") == Words(None)("stop.stopped") == "Stopped."
    assert Words("ja")("usage.rate", limit=1) == "You can send me 1 message a minute."


def test_what_a_language_lacks_is_counted_as_english_counts(monkeypatch):
    monkeypatch.delitem(catalogue("zh"), "usage.rate")
    assert Words("zh")("usage.rate", limit=1) == "You can send me 1 message a minute."


@pytest.mark.parametrize(
    ("tag", "number", "text"),
    [
        ("en", 0, "0 other"),
        ("en", 1.0, "1 one"),
        ("en", 12345, "12,345 other"),
        ("de", 1234.5, "1.234,5 other"),
        ("fr", 0, "0 one"),
        ("pt-br", 0, "0 one"),
        ("pt-pt", 0, "0 other"),
        ("ru", 21, "21 one"),
        ("ru", 22, "22 few"),
        ("ru", 11, "11 many"),
        ("ru", 1.5, "1,5 other"),
    ],
)
def test_a_number_takes_its_languages_form(tag, number, text):
    assert fill("{n:one=# one|few=# few|many=# many|other=# other}", tag, {"n": number}) == text


def test_a_value_is_never_read_as_a_template():
    assert fill("{text} {n:other=# x}", "en", {"text": "{n} #|one=", "n": 2}) == "{n} #|one= 2 x"


def test_an_abbreviation_ends_a_sentence_with_one_full_stop():
    assert fill("On {a}. On {b}.", "ru", {"a": "2026 г.", "b": "2026"}) == "On 2026 г. On 2026."


@pytest.mark.parametrize(
    ("language", "zone", "text"),
    [
        (None, "UTC", "13 Mar 2026, 23:05"),
        ("en", "America/Chicago", "Mar 13, 2026, 6:05 PM"),
        ("en-GB", "America/Chicago", "13 Mar 2026, 18:05"),
        ("en-US", "Europe/London", "Mar 13, 2026, 11:05 PM"),
        ("ko", "Asia/Seoul", "14 Mar 2026, 08:05"),
        ("es-419", "America/Bogota", "13 mar 2026, 6:05 p.m."),
        ("pt-br", "America/Sao_Paulo", "13 de mar. de 2026 20:05"),
        ("pt", "Europe/Lisbon", "13/03/2026, 23:05"),
        ("ru", "Europe/Moscow", "14 мар. 2026 г., 02:05"),
        ("de", "Europe/Berlin", "14.03.2026, 00:05"),
        ("fr", "Asia/Tokyo", "14 mars 2026, 08:05"),
        ("zh-hans", "Asia/Shanghai", "2026年3月14日 07:05"),
        ("zh-TW", "Etc/GMT-8", "2026年3月14日 07:05"),
    ],
)
def test_a_time_is_written_for_the_language_and_the_region(language, zone, text):
    written = Calendar(zone, language).write_moment(datetime(2026, 3, 13, 23, 5, tzinfo=UTC))
    assert " ".join(written.split()) == text


def test_plain_words_do_not_load_babel():
    code = (
        "import sys, remembot.base.zones; from remembot.base.wording import Words, catalogues;"
        "catalogues(); Words('ru')('new.done'); assert 'babel' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


async def test_the_bot_speaks_the_users_language(bot):
    ming = user(8, "小明", language="zh-hans")
    assert "已记住：我吃素" in await bot.tell(ming, "/remember 我吃素")
    assert "*" not in await bot.tell(ming, "/privacy") + await bot.tell(ming, "/memories")
    assert "_" not in await bot.tell(ming, "记住我住在杭州")
    await bot.tell(ming, "/forget 全部")
    assert "忘记了" in await bot.press(ming, "是")
