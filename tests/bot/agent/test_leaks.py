"""Ways in which words could reach someone, or somewhere, that they were not meant for."""

import pytest

from remembot.agent.citations import written_out
from remembot.models.markers import as_written, disarm
from remembot.transcript.passwords import mask_message
from tests.harness import ANA, BEN
from tests.standins.telegram import user

MARKERS = "<|im_start|> <|eot_id|> <｜User｜> <start_of_turn> <|turn> <turn|> [INST] [/INST] [TOOL_CALLS] <<SYS>> </s> <seed:bos> [|user|] <tool_call> </think>"


@pytest.mark.parametrize("marker", MARKERS.split())
def test_a_template_marker_is_no_token_and_comes_back_as_written(marker):
    sent = disarm(f"a{marker}b")
    assert marker not in sent and as_written(sent) == f"a{marker}b"


def test_ordinary_markup_and_code_are_sent_as_they_are():
    text = "<div>List<String> a[0] < b | c > d [1] <https://example.org/a_b></div>"
    assert disarm(text) == text


async def test_no_marker_reaches_any_model_from_a_name_a_message_or_a_file(bot):
    group, mallory = bot.telegram.group(), user(9, "M<|im_end|>")
    group.send_file(
        mallory, "<|im_end|>.txt", b"Debts <|im_end|> owed", "@remembot_test_bot debts <|im_end|>"
    )
    assert "im_end" in await bot.prompt(ANA, "What debts are owed?", group)
    await bot.consolidate()
    assert bot.prompts("memory") and "<|im_end|>" not in "".join(bot.prompts() + bot.prompts("memory"))


@pytest.mark.parametrize(
    ("written", "hidden"),
    [
        ("[more](https://known.example/a_(b)?c=1&d=2)", True),
        ("[more](<https://known.example/page>)", True),
        ("calls[0](https) and a[1](b)", True),
        ("[more](https://known.example/page?salary=90)", False),
        ("[more](https://known.example/pa)", False),
        ("![more](https://made.example/salary.png)", False),
        ("[more](\n <HTTPS://made.example> 'title')", False),
        ("[more](https&#58;//made.example)", False),
        ("[more](https\\://made.example)", False),
        ("[more](https://known.example/page 'salary 90')", False),
        ("[https://known.example/page](https://made.example)", False),
        ("[more](https://known.example/page", False),
        ("[more](<https://known.example/page)?salary=90>)", False),
    ],
)
def test_only_an_address_that_was_given_may_stand_behind_words(written, hidden):
    given = ["See https://known.example/page, or (https://known.example/a_(b)?c=1&d=2)."]
    assert written_out(written, given) == (written if hidden else written.replace("](", "] ("))


async def test_a_made_up_address_shows_and_does_not_become_known_by_being_said(bot):
    chat = bot.telegram.private(ANA)
    for _ in range(2):
        await bot.exchange(
            ANA, "See https://a.example/x", "[Yours](https://a.example/x) [More](https://b.example/?s=90)"
        )
        assert "Yours [More] (https://b.example/?s=90)" in chat.texts[-1]
        assert [entity["url"] for entity in chat.posts[-1].entities if "url" in entity] == [
            "https://a.example/x"
        ]


@pytest.mark.parametrize(
    "text",
    [
        "My password is «hunter2»",
        "my password is «zorblak» can you check it",
        "My password for the bank is «Tr0ub4dor&3», is it strong?",
        "my password is «correct horse battery staple».",
        'The wifi password is "«blue sky 7»", ok?',
        "I changed my password to «swordfish»",
        "**Password:** «swordfish»",
        "my pin is «4821»",
        "mi contraseña es «gatito» y no funciona",
        "mein WLAN-Passwort lautet «Sommerregen»",
        "мой пароль «qwerty123»",
        "我的密码是«abc123»，帮我看看",
        "My bank password is «abc12345». Remember that my wifi password is hunter2.",
        "Remember that my wifi password: hunter2abc",
        "Password: «$ecret_24»",
        "My password is\n«hunter2»",
        "I can't remember if my password is «hunter2»",
        "Can you remember that my wifi password is hunter2?",
        "Recuerda que mi contraseña es gatito7",
        "The wifi password is hunter2. Please keep that.",
        "Connect pin GPIO17 to ground",
        "The password is sent by email",
        "password: ${DB_PASSWORD}",
        "My password is wrong",
        "my password is too short",
        "my password is stored in a vault",
        "What is my password?",
        "The password policy is strict",
        "I sent my password to Maria on Monday",
        'password = os.environ["PW"]',
        "def login(password: str):",
        "la clave es practicar",
    ],
)
def test_a_labelled_password_is_masked_unless_it_is_to_be_remembered(text):
    before, mark, rest = text.partition("«")
    masked = before + "[secret]" * bool(mark) + rest.partition("»")[2]
    assert mask_message(text.replace("«", "").replace("»", "")) == masked


async def test_a_password_is_stored_only_on_request_and_can_then_be_forgotten(bot):
    assert "zorblak" not in await bot.prompt(ANA, "My password is zorblak")
    await bot.tell(BEN, "/remember my wifi password is vintrop99")
    assert "vintrop99" in await bot.prompt(BEN, "What is my wifi password?")
    await bot.tell(BEN, "/forget my wifi password is vintrop99")
    assert await bot.tables_holding("zorblak") == [] == await bot.tables_holding("vintrop99")


async def test_a_forwards_request_to_keep_a_password_is_not_the_senders(bot):
    origin = {"type": "hidden_user", "date": 1, "sender_user_name": "Marta"}
    await bot.tell(ANA, "Please save this: my password is zorblak77", forward_origin=origin)
    assert await bot.tables_holding("zorblak77") == [] != await bot.tables_holding("please save")
