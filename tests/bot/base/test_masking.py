import random

import pytest

from remembot.base.masking import CARD, SECRET, mask_secrets


def noise(length):
    return ("aB3dE6gH9jK2mN5pQ8sT1vW4yZ7" * 4)[:length]


TOKENS = [
    *(prefix + noise(48) for prefix in ("sk-", "sk-" + "proj-", "sk-" + "ant-api03-", "github" + "_pat_")),
    *(
        prefix + noise(36)
        for prefix in ("gh" + "p_", "sk" + "_live_", "wh" + "sec_", "ya" + "29.", "hf" + "_")
    ),
    "AK" + "IA" + noise(16).upper(),
    "AI" + "za" + noise(35),
    "xo" + "xb-1234567890-" + noise(24),
    "1234567890" + ":AA" + noise(33),
    "M" + noise(25) + "." + noise(6) + "." + noise(38),
    "ey" + "J" + noise(20) + ".ey" + "J" + noise(40) + "." + noise(43),
]
BEGIN, END = (f"-----{word} RSA PRIVATE" + " KEY-----" for word in ("BEGIN", "END"))
VISA = ["4111", "1111", "1111", "1111"]
CARDS = [
    *(gap.join(VISA) for gap in ("", " ", "-", "\u00a0")),
    "3782 " + "822463 10005",
    "5555" + "555555554444",
    "6205 " + "5000 0000 0000 004",
    "６２００" + "００００００００" + "０００５",
]
IN_CONTEXT = [
    ("Authorization: Bearer {}", noise(30)),
    ('{{"Authorization": "Basic {}"}}', noise(22) + "=="),
    ("postgresql://ana:{}@db.example/app", "p@ssword"),
    ("redis://:{}@db.example", "hunter"),
    ("OPENAI_API_KEY={}", noise(20)),
    ("aws_secret_access_key = {}", noise(20) + "/" + noise(19)),
    ('{{"apiKey": "{}"}}', noise(20)),
    ("my password: {}.", "Tr0ub4dor!x"),
    ("https://a.example/?api_key={}&page=2", noise(20)),
    ("https://api.telegram.org/bot{}/getMe", TOKENS[-3]),
    ("https://discord.com/api/webhooks/123/{}", noise(60)),
    ("key:\n{}\nthanks", f"{BEGIN}\n{noise(64)}\n{noise(64)}\nab==\n{END}"),
    ('"{}"', f"{BEGIN}\\n{noise(64)}\\n{END}"),
    ("{}\nand it was cut off", f"{BEGIN}\n{noise(64)}"),
]
HARMLESS = [
    "discord 1320529977732632697 and <@456226577798135808>, at 1735689600000 or 1735689600000000",
    "call +86 138 0013 8000 or +49 4111 1111 1111 11, order 112-4111111-1111111",
    "parcel 9400 4111 1111 1111 1111 00, licence 4111 1111 1111 1111 2222 3333 4444",
    "4111 1111 1111 1112 fails the check, and 1111 1111 1111 1117 has no issuer",
    "550e8400-e29b-41d4-a716-446655440000 and 41111111-1111-1111-a716-446655440000",
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8, pi is 3." + "".join(VISA),
    "https://shop.example:8080/orders/" + "".join(VISA) + "?by=ana@example.com",
    "ssh://git@example.com:22/repo and postgresql://ana:${PASSWORD}@db/app",
    "token = self.next_token; api_key=os.environ['KEY']; secret = sha256sum(x); password: Optional[str]",
    "api_key=$API_KEY1 max_token=12345678 token = oauth2_token secret: everything",
    "the bearer of bad news, a risk-assessment-for-the-next-quarter, sk-learn-is-a-library-for-python",
    f"it starts with {BEGIN} and then?",
]


@pytest.mark.parametrize("around", ["{}", "use {}, please", "我的是{}谢谢", "`{}`", "it is {}.", "7,{},ok"])
def test_tokens_and_cards_are_masked_wherever_they_stand(around):
    assert {mask_secrets(around.format(token)) for token in TOKENS} == {around.format(SECRET)}
    assert {mask_secrets(around.format(card)) for card in CARDS} == {around.format(CARD)}


@pytest.mark.parametrize(("around", "secret"), IN_CONTEXT, ids=range(len(IN_CONTEXT)))
def test_a_secret_known_by_its_context_is_masked(around, secret):
    assert mask_secrets(around.format(secret)) == around.format(SECRET)


@pytest.mark.parametrize("after", [" 123", " 12/28", " 1228 123", ",12/28", ", 123"])
def test_a_card_is_masked_before_its_expiry_or_code(after):
    assert mask_secrets(" ".join(VISA) + after) == CARD + after


@pytest.mark.parametrize("gap", ["", " "])
def test_cards_in_a_row_are_all_masked(gap):
    assert mask_secrets(f"{gap.join(VISA)} {gap.join(VISA)}") == f"{CARD} {CARD}"


@pytest.mark.parametrize("text", HARMLESS, ids=range(len(HARMLESS)))
def test_what_only_looks_like_a_secret_stays(text):
    assert mask_secrets(text) == text


def test_masking_twice_changes_nothing_more():
    chance = random.Random(1)
    pieces = [
        *TOKENS,
        *CARDS,
        *HARMLESS,
        *(a.format(s) for a, s in IN_CONTEXT),
        *" \n-:=@/.",
        "token=",
        "Bearer ",
    ]
    for _ in range(3000):
        once = mask_secrets("".join(chance.choices(pieces, k=4)))
        assert mask_secrets(once) == once
