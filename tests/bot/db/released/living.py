"""A short life of the bot, between the stand-ins, that leaves rows of every kind."""

import re

from tests.harness import ANA, BEN, CAI, Gate
from tests.scripts import diligent
from tests.waiting import until

HANDBOOK = b"# Handbook\n\n## Holidays\n\nEmployees get 26 days of paid holiday, booked through the Larkspur portal.\n"


async def live(bot):
    """Ends with Cai's question accepted and held at the model, by the gate that is returned."""
    bot.model.background = diligent("Okonkwo", "披萨")
    await bot.start(platforms=["telegram", "discord"])
    await bot.tell(ANA, "/remember my cat is called Marzipan")
    await bot.tell(ANA, "My dentist is Dr Okonkwo")
    await bot.tell(ANA, "My locker code is quindrel")
    await bot.tell(ANA, "/forget quindrel")
    if await bot.tables_holding("quindrel"):
        await bot.tell(ANA, "/yes")
    await bot.tell(BEN, "我爱意大利披萨", bot.telegram.group())
    bot.telegram.private(ANA).send_file(ANA, "handbook.md", HANDBOOK, "/learn")
    await bot.idle()

    ana = bot.discord.person("Ana")
    await bot.slash(ana, "remember", "my dog is called Biscuit")
    question = await bot.slash(ana, "link", re.search(r"/link (\S+)", await bot.tell(ANA, "/link"))[1])
    await (await ana.press(question, "Yes")).answer("other account too")
    await bot.press(ANA, "Yes")
    await bot.consolidate()

    await bot.restart()  # the tick at a start embeds what is waiting
    await until(lambda: bot.value("select bool_and(embedder_id > 0) from message_vectors"))
    await until(lambda: bot.value("select count(*) = 0 from procrastinate_jobs"))
    bot.model.answer = gate = Gate()
    bot.telegram.private(CAI).say(CAI, "Is the library open on Sundays?")
    await gate.reached()
    await bot.telegram.all_confirmed()
    return gate
