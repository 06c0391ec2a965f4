import re
from datetime import UTC, datetime

from remembot.base.wording import Words, languages
from remembot.service.admission import LONGEST_MESSAGE
from tests.harness import ANA, BEN
from tests.standins.telegram import user
from tests.waiting import until

FRESH = {tag: Words(tag)("new.done") for tag in ("en", "zh")}


async def test_a_choice_outlasts_what_the_platform_says_until_it_is_undone(bot):
    assert "I follow your app's language" in await bot.tell(ANA, "/language")
    assert "模型从英文翻译" in await bot.press(ANA, "中文")
    assert await bot.tell(ANA, "/new") == FRESH["zh"]
    assert await bot.tell(BEN, "/new") == FRESH["en"]
    assert "100,000 个字符" in await bot.tell(ANA, "a" * (LONGEST_MESSAGE + 1))
    assert "按你的选择" in await bot.tell(ANA, "/language")
    assert "I follow your app's language" in await bot.press(ANA, "自动")
    assert await bot.tell(ANA, "/new") == FRESH["en"]


async def test_how_a_language_may_be_named(bot):
    silent = user(9, "Kim", language=None)
    for name, tag in [
        ("Chinese", "zh"),
        ("EN_gb", "en-gb"),
        ("zh-Hans-CN", "zh-hans-cn"),
        ("英语", "en"),
        ("espanol", "es"),
        ("Alemán", "de"),
        ("РУССКИЙ", "ru"),
        ("pt-PT", "pt-pt"),
        ("Klingon", "pt-pt"),
        ("../zh", "pt-pt"),
        ("auto", None),
    ]:
        reply = await bot.tell(silent, f"/language {name}")
        assert await bot.value("select language from people") == tag, name
        assert ("Não tenho" in reply) == (name in ("Klingon", "../zh"))


async def test_a_choice_follows_a_link_to_where_messages_do_not_tell_the_language(stopped_bot):
    bot = stopped_bot
    await bot.start(["telegram", "discord"])
    ana = bot.discord.person("Ana")
    await bot.tell(ANA, "/language zh")
    code = re.search(r"/link (\S+)", await bot.tell(ANA, "/link"))[1]
    await bot.slash(ana, "link", code)
    await bot.slash(ana, "yes")
    await bot.tell(ANA, "/yes")
    await ana.ask("Remember that I keep bees")
    await ana.dm.shows("已记住")
    assert await ana.autocomplete("language", "chin") == [("中文", "zh")]


async def test_each_language_is_in_both_menus(stopped_bot):
    bot = stopped_bot
    await bot.start(["telegram", "discord"])
    await until(lambda: len(bot.telegram.commands) == len(languages()) and bot.discord.commands)
    on_discord = bot.discord.commands["remember"]["description_localizations"]
    del on_discord["en-US"], on_discord["en-GB"]
    assert on_discord.keys() == {"de", "es-419", "es-ES", "fr", "pt-BR", "ru", "zh-CN", "zh-TW"}
    for locale, text in on_discord.items():
        assert text == bot.telegram.commands[locale[:2]]["remember"] == Words(locale)("commands.remember")
        assert text != Words("en")("commands.remember")


async def test_the_examples_that_each_language_gives_work(bot):
    group = bot.telegram.group()
    for id, tag in enumerate(languages(), 20):
        person, say = user(id, "Kim", language=tag), Words(tag)

        def examples(key, say=say):
            return re.findall("`(.+?)`", say(key))

        for example in examples("catchup.usage"):
            assert "/catchup" not in await bot.tell(person, example, group), example
        await bot.tell(person, *examples("timezone.how"))
        assert await bot.value("select zone from people where key = %s", f"telegram:{id}"), tag
        assert say("forget.all_preview") in await bot.tell(person, examples("forget.usage")[-1])
        assert say("forget.all_done") in await bot.press(person, say("confirm.yes"))


async def test_another_languages_word_for_everything_is_only_a_word(bot):
    await bot.tell(ANA, "/remember My todo list is on the fridge")
    await bot.tell(ANA, "/remember I keep bees")
    await bot.forget(ANA, "todo")
    assert await bot.facts() == ["I keep bees"]


async def test_a_reply_has_local_plurals_and_dates(bot):
    olga = user(8, "Ольга", language="ru")
    await bot.tell(olga, "/timezone Москва")
    await bot.tell(olga, "Я держу пчёл", date=int(datetime(2026, 3, 13, 23, tzinfo=UTC).timestamp()))
    assert re.search(r"от 14\sмар\. 2026\sг\.: Я держу", await bot.tell(olga, "/forget пчёл"))
    assert "действует 10 минут." in await bot.tell(olga, "/no") + await bot.tell(olga, "/yes")
