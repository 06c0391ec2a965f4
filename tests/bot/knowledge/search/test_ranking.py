"""With the real default embedder, which reads English only."""

import pytest

from remembot.knowledge.search.follow_ups import Thread
from tests.bot.knowledge.shelves import home_of, open_shelves

HANDBOOK = {
    "leave": "Employees get 25 days of paid vacation a year. Unused days expire at the end of March.",
    "contract leave": "Contractors get no paid vacation, but may take unpaid days by agreement.",
    "badges": "Contractors collect a visitor badge at reception. Contractors return it every evening.",
    "laptops": "A broken laptop is replaced by the help desk within two working days. Say hello to them!",
    "expenses": "Hotel costs are reimbursed up to 150 euros a night when you travel for work.",
}
ONE_PAGE = [
    (
        "Hotel costs are reimbursed up to 150 euros a night. Hand in receipts within thirty days of the trip.",
        [
            "How much can I spend on accommodation when travelling?",
            "hey, could you tell me when receipts are due?",
        ],
        [
            "hello",
            "thanks!",
            "👍",
            "What is the capital of France?",
            "How many days does a mayfly live?",
            "你好",
        ],
    ),
    (
        "出差住宿每晚最多报销五百元。发票需要在出差结束后三十天内交给财务部，逾期不再受理。",
        ["住宿能报销多少钱？", "请问发票什么时候交？"],
        ["你好", "谢谢", "今天天气怎么样？", "法国的首都是哪里？", "我需要买一台新电脑", "hello"],
    ),
    (
        "Los gastos de hotel se reembolsan hasta 150 euros por noche. Los recibos se entregan en treinta días.",
        ["¿Cuándo hay que entregar los recibos?"],
        [
            "hola",
            "¿Cuál es la capital de Francia?",
            "¿Quién ganó el partido de ayer?",
            "receta tortilla patatas",
        ],
    ),
]


@pytest.fixture
async def shelves(database_url):
    async with open_shelves(database_url) as shelves:
        yield shelves


@pytest.fixture
async def handbook(shelves):
    for name, text in HANDBOOK.items():
        await shelves.add(name, text)
    return shelves


@pytest.mark.parametrize(("text", "related", "unrelated"), ONE_PAGE, ids=["en", "zh", "es"])
async def test_one_small_document_answers_only_its_own_questions(shelves, text, related, unrelated):
    document = (await shelves.add("a.txt", text)).document
    assert [question for question in related + unrelated if await shelves.search(question)] == related
    assert await shelves.sources(unrelated[-1], documents=[document.id]) == ["a.txt"]
    assert await shelves.sources(related[0], documents=[]) == []


async def test_meaning_finds_what_shares_no_word(handbook):
    assert await handbook.sources("my computer stopped functioning") == ["laptops"]
    assert await handbook.sources("hello") == []


async def test_the_previous_question_steers_only_a_follow_up(handbook):
    before = Thread(["How much paid vacation do employees get?"])
    assert (await handbook.sources("and for contractors?"))[0] == "badges"
    assert (await handbook.sources("and for contractors?", thread=before))[0] == "contract leave"
    assert (await handbook.sources("tell me more", thread=before))[0] == "leave"
    assert await handbook.sources("Are hotel costs reimbursed?", thread=before) == ["expenses"]
    for question in "thanks", "Who painted the Mona Lisa?":
        assert await handbook.sources(question, thread=before) == []


async def test_a_subject_lasts_through_several_follow_ups(handbook):
    (cited,) = await handbook.search("my computer stopped functioning")
    asked = ["Are hotel costs reimbursed?", "Who replaces a broken laptop?", "really?"]
    assert await handbook.sources("in how many days?", thread=Thread(asked, [cited.id])) == ["laptops"]
    assert (await handbook.sources("in how many days?"))[0] == "leave"


@pytest.mark.parametrize("typed", ["contarctors", "contrctors", "contracctors", "contractprs"])
async def test_a_slip_of_the_fingers_finds_what_was_meant(handbook, typed):
    assert set(await handbook.sources(typed)) == {"badges", "contract leave"}


async def test_a_word_is_mended_only_into_one_that_the_asker_may_read(shelves):
    ana = await shelves.meet("telegram:1", "telegram:1", private=True)
    await shelves.add("private", *["The zorblak ledger."] * 3, home=home_of(ana))
    await shelves.add("public", "The zorblat shed.")
    assert await shelves.sources("zorblax") == ["public"]


async def test_a_pasted_error_finds_its_fixed_words(handbook):
    await handbook.add("errors", "If you see lease renewal refused by peer, restart the agent.")
    pasted = "".join(f"frame{n} in widget{n}.py line {n}07\n" for n in range(12))
    assert await handbook.sources(f"{pasted}E4471 lease renewal refused by peer kv-7") == ["errors"]
    assert await handbook.sources(f"{pasted}E4471 quota overflow") == []


async def test_a_large_library_asks_more_of_a_passage(shelves):
    document = (await shelves.add("a", "Indexes are created with one command.")).document
    own, foreign = "how are indexes created?", "is a command needed to join the Quindrel choir, or an index?"
    assert await shelves.sources(own) == await shelves.sources(foreign) == ["a"]
    await shelves.conn.execute("update documents set passages = 20000 where id = %s", [document.id])
    assert (await shelves.sources(own), await shelves.sources(foreign)) == (["a"], [])


async def test_a_memory_finds_the_page_that_the_question_only_hints_at(shelves):
    for thing in "打印机", "门禁", "投影仪", "空调", "电梯", "饮水机":
        await shelves.add(thing, f"{thing}又坏了的话，照老办法重启，然后登记。")
    await shelves.add("仓库", "冷库温度高于零下十八度时，联系制冷供应商。")
    question, memory = "报警又坏了，照老办法处理吧", "我管冷库，温度高于零下十八度会报警"
    assert "仓库" not in await shelves.sources(question)
    assert "仓库" in await shelves.sources(question, context=[memory], limit=3)


async def test_a_form_that_no_stemmer_knows_is_found_by_its_beginning(shelves):
    await shelves.add("a", "Відрядження погоджує керівник відділу.", "Ноутбуки видає служба підтримки.")
    (passage,) = await shelves.search("погодження відряджень")
    assert passage.text.startswith("Відрядження")
