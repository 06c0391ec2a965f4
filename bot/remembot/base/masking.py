"""Takes API keys, tokens and card numbers out of a message before it is stored.

Every pattern starts only where its run of characters starts, or is bounded, so the time is linear.
Boundaries are ASCII ones, because Chinese puts no space before a key.
"""

import re

SECRET = "[secret]"
CARD = "[card number]"
_MOST_PASSES = 8

# A paste that was cut short has no last line, so the body is matched and the last line is optional.
_PRIVATE_KEY = re.compile(
    r"""-----BEGIN\ [A-Z0-9\ ]{0,30}PRIVATE\ KEY(?:\ BLOCK)?-----
    (?: (?:\s|\\[rn])*+ (?: (?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{0,200}+ | [A-Za-z0-9+/=]{16,}+ ) )++
    (?: (?:\s|\\[rn]|[A-Za-z0-9+/=]){0,60}+ -----END\ [A-Z0-9\ ]{0,50}+----- )?""",
    re.VERBOSE,
)
# As the next piece of a split paste begins.
_REST_OF_A_PRIVATE_KEY = re.compile(
    r"""\A [A-Za-z0-9+/=]++ (?: \r?\n [A-Za-z0-9+/=]++ )*+ \r?\n -----END\ [A-Z0-9\ ]{0,30}PRIVATE\ KEY(?:\ BLOCK)?-----""",
    re.VERBOSE,
)
_RUN = re.compile(r"[\w.:-]{20,}", re.ASCII)
_TOKEN = re.compile(
    r"""(?: (?<![\w-]) | (?<=/bot) ) (?:
        sk-(?:proj|ant|svcacct|admin|or)-[\w-]{20,}+                     # OpenAI, Anthropic, OpenRouter
      | sk-(?:[\w-]{0,20}?)[A-Za-z0-9]{20}[\w-]*+                        # and the many that copy them
      | (?:AKIA|ASIA)[A-Z0-9]{16}\b                                      # AWS
      | gh[pousr]_[A-Za-z0-9]{30,}+ | github_pat_\w{30,}+ | glpat-[\w-]{20,}+
      | AIza[\w-]{35,}+ | ya29\.(?:\.?[\w-]){30,}+ | GOCSPX-[\w-]{20,}+        # Google
      | (?:xox[abeprs]|xapp)-\d[\w-]{15,}+                               # Slack
      | [sr]k_(?:live|test)_[A-Za-z0-9]{16,}+ | whsec_[A-Za-z0-9]{24,}+  # Stripe
      | (?:hf|npm|gsk)_[A-Za-z0-9]{30,}+ | pypi-AgE[\w-]{30,}+
      | \d{5,16}:AA[\w-]{30,}+                                           # Telegram
      | [MNO][A-Za-z0-9]{22,27}\.[\w-]{6}\.[\w-]{27,}+                   # Discord
      | eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}+                            # JWT
    )""",
    re.ASCII | re.VERBOSE,
)
_URL_PASSWORD = re.compile(r"(://[^\s:/?#@\[]{0,100}+:)([^\s/?#]{1,200})(?=@[\w\[])")
_WEBHOOK = re.compile(
    r"(hooks\.slack\.com/services/\w++/\w++/|discord(?:app)?\.com/api/webhooks/\d++/)[\w-]{20,}+", re.ASCII
)
# These two go by what stands before the value, so the value has to look generated as well.
_HEADER = re.compile(
    r"(\bbearer +|authorization[\"']?: *[\"']?(?:basic|token|bot) +)([\w.~+/-]{12,}+=*+)", re.ASCII | re.I
)
_ASSIGNMENT = re.compile(
    r"""((?:(?:api|access|secret|private|account)[_\ -]?key|secret|token|password|passwd)
    ["']?\ {0,3}[=:：]\ {0,3}["'`]?) ([\w.~+/!@#$%^*=-]{8,}+)""",
    re.ASCII | re.I | re.VERBOSE,
)
_NAMES_A_SECRET = re.compile("key|secret|token|passw|bearer|authorization")
_REFERENCE = re.compile(r"[$%{<*/~]|\.\.?/")
_CODE = re.compile(r"(?:[A-Za-z]+\d{0,3}[._]+)+[A-Za-z]*\d{0,3}")

_DIGITS = re.compile(r"\d(?:[ \u00a0-]?\d){12,}+")
_CARD = re.compile(
    r"""(?<![A-Za-z\d_/=+\#@-]) (?: (?<!\d\.) | (?<=\d{4}\.) )  # not in a word, a URL or a fraction
    (?: \d{15,16} | 62\d{17}
      | \d{4} (?P<gap>[\ \u00a0-]) (?: \d{4}(?:(?P=gap)\d{4}(?!\d)){2,16}+ | \d{6}(?P=gap)\d{4,5} )
        (?:(?P=gap)\d{3}(?!\d))? )
    (?![A-Za-z\d_@]|[.,]\d{1,2}(?![\d/])|-\w)""",
    re.VERBOSE,
)
# By length. Only UnionPay's 62 is taken at 19 digits, where the other prefixes will one day be Discord ids.
_ISSUERS = {
    14: re.compile(r"30[0-5]|3[689]"),
    15: re.compile(r"3[47]"),
    16: re.compile(r"4|5[1-5]|220[0-4]|22[2-9]|2[3-6]|27[0-2]|35|6011|62|64[4-9]|65"),
    19: re.compile(r"62"),
}


def mask_secrets(text: str, *, passwords: bool = True) -> str:
    # A placeholder can uncover the start or end of a secret that was run together with the first.
    for _ in range(_MOST_PASSES):
        before, text = text, _mask_once(text, passwords)
        if text == before:
            break
    return text


def _mask_once(text: str, passwords: bool) -> str:
    if "-----BEGIN " in text:
        text = _PRIVATE_KEY.sub(SECRET, text)
    if "-----END " in text:
        text = _REST_OF_A_PRIVATE_KEY.sub(SECRET, text)
    if "://" in text:
        text = _WEBHOOK.sub(rf"\1{SECRET}", _URL_PASSWORD.sub(_mask_password, text))
    if _RUN.search(text):
        text = _TOKEN.sub(SECRET, text)
    if _NAMES_A_SECRET.search(text.lower()):
        text = _ASSIGNMENT.sub(
            lambda match: (
                _mask_generated(match) if passwords or not match[1].lower().startswith("passw") else match[0]
            ),
            _HEADER.sub(_mask_generated, text),
        )
    if _DIGITS.search(text):
        text = _CARD.sub(_mask_card, text)
    return text


def _mask_password(match: re.Match[str]) -> str:
    return match[0] if _REFERENCE.match(match[2]) else match[1] + SECRET


def is_code(value: str, text: str, end: int) -> bool:
    """Whether a value that ends there is a path or code: `token = self.next_token`, `api_key=$KEY`, `secret = sha256sum(x)`."""
    return bool(_REFERENCE.match(value) or _CODE.fullmatch(value) or text.startswith(("(", "["), end))


def _mask_generated(match: re.Match[str]) -> str:
    """Leaves words and numbers."""
    value = match[2].rstrip(".")
    if is_code(value, match.string, match.end()):
        return match[0]
    capitals = sum(map(str.isupper, value))
    mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    if mixed or (len(value) >= 16 and 0.3 < capitals / len(value) < 0.7):
        return match[1] + SECRET + match[2][len(value) :]
    return match[0]


def _mask_card(match: re.Match[str]) -> str:
    if _is_card(match[0]):
        return CARD
    if not (gap := match["gap"]):
        return match[0]
    # Several cards, or one with its expiry and code, run together. A long tracking number is neither.
    groups, cards = match[0].split(gap), []
    size = 4 if len(groups[1]) == 4 else 3
    while _is_card("".join(groups[:size])):
        cards.append(CARD)
        del groups[:size]
    return gap.join(cards + groups) if len(groups) <= 2 else match[0]


def _is_card(written: str) -> bool:
    digits = [int(character) for character in written if character.isdecimal()]
    issuer = _ISSUERS.get(len(digits))
    luhn = sum(digits[-1::-2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[-2::-2])
    return bool(issuer and issuer.match("".join(map(str, digits))) and luhn % 10 == 0)
