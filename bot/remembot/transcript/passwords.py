"""Masks a password that a message plainly labels as one: "my password is …", "Passwort: …", 密码是…."""

import regex

from remembot.base.masking import SECRET, is_code, mask_secrets
from remembot.search.filler import filler
from remembot.search.terms import located_words

_LABEL = r"""
    \b(?: pass[ -]?(?:word|phrase|code)s? | passwd | pwd?
      | (?:pin[ ](?:code|number)|(?<=\b(?:my|our|the|card|mi|la|meine?|mon)[ ])(?:pin|clave))(?=\D{1,40}\d{4})  # these have other meanings
      | \w{0,12}(?:passwort|kennwort|wachtwoord|lösenord|passord|kodeord|salasana|jelsz[oó])
      | contrase[nñ]a | senha | palavra-passe | mot[ ]de[ ]passe | mdp | has[lł]o | heslo | parol[aă]m? | [sş]ifre\w{0,3}
      | kata[ ]sandi | mật[ ]khẩu | пароль | κωδικός | पासवर्ड | סיסמה | كلمة[ ](?:المرور|السر) | رمز[ ]عبور )\b
    | 密码 | 密碼 | 口令 | パスワード | 暗証番号 | 비밀번호 | 비번 | รหัสผ่าน
"""
_WHOSE = r"(?:[ ](?:for|of|to|on|at|de[l]?|d[aoiu]|para|pour|per|für|von|voor|от|для)(?:[ ][\w'’.@-]{1,30}){1,4}?)?"
_IS = r"(?:is|are|was|es|era|é|est|ist|lautet|è|er|är|je|jest|là|adalah|это|είναι)(?:[ ](?:now|still|just|actually))?"
_PASSWORD = regex.compile(
    rf"""(?:{_LABEL})
    (?: ['’]s[ ] | [ ]?(?:[是为為は][:：]?|[는은]|คือ)[ ]? | (?<=\b(?:changed|set|reset)[ ]\w{{2,5}}[ ]\w{{2,12}})[ ]to[ ]
      | {_WHOSE} (?: [ ]{{1,3}}{_IS}(?:[ ]?[:：]\s{{0,3}}|\s{{1,3}}) | (?P<assigned>[*_"']{{0,2}}[ ]?[:：=][*_]{{0,2}}\s{{0,3}}) | [ ][-–—][ ] )
      | (?P<bare>[ ]?) )
    (?: ["“„«「'‘`] (?P<quoted>[^\n"“”»」'’`]{{1,200}}) ["“”»」'’`]
      | (?P<value>[^\s\p{{Han}}\p{{Hiragana}}\p{{Hangul}}\p{{Thai}}，。；！？、]{{1,200}})
        (?P<more>(?:[ ]\p{{L}}{{1,30}}){{2,7}}(?=[ ]?(?:$|[\n.,;!])))? )""",
    regex.IGNORECASE | regex.VERBOSE,
)
_CALL = regex.compile(
    r"[\w.]+[(\[]|(?:str|string|bytes|text|varchar)\b|[$%]?[{<]|(?-i:\$[A-Z_]+$)", regex.IGNORECASE
)
_WORD = regex.compile(r"[*_(]*(?:\p{L}\p{Ll}*(?:['’-]\p{L}+)*|\p{Lu}+)[*_?!]*")
# What people say about a password, as opposed to what it is.
_REMARK = regex.compile(
    r"\w+(?:ed|ing|ble|less|ier|ally|ctly|rly|nly|tly)|(?:in|un)?(?:correct|valid|secure|safe|known)|(?:weak|strong|short|long)\w*"
    r"|empty|blank|lost|sent|set|kept|shown|stolen|broken|forgotten|hidden|optional|mandatory|secret|private|random|unique|complex|case|null|none|true|false"
    r"|incorre[ck]?t[aeo]?|falsch|errada|sbagliata|d[ée]bil|fraca|faible|schwach|segura|sicher|abgelaufen|неверный|слабый"
)


_KEEP = r"""remember|memori[sz]e|save|store|keep|note|(?:don['’]?t|do[ ]not)[ ]forget|recuerda|guarda|lembr[ae](?:-se)?|guarde|ricorda
    |retiens|souviens-toi|merke?[ ]dir|speichere?|запомни(?:те)?|сохрани(?:те)?"""
_ASKS_TO_KEEP = regex.compile(
    rf"(?:^\W*|[,;:][ ]?|\b(?:please|pls|and|also|just|(?:can|could|will|would)[ ]you|you[ ]to|favor|bitte)[ ])(?:{_KEEP})\b|[记記](?:住|一下|下)|覚えて|기억해",
    regex.IGNORECASE | regex.VERBOSE,
)
_AFTER_A_SENTENCE = regex.compile(r"(?<=[.!?]\s|[。！？])")
_BRIEF = 20


def mask_message(text: str) -> str:
    """Keys always go. A password stays in a sentence that asks for it to be kept, or that a brief request follows."""
    text = mask_secrets(text, passwords=False)
    if (masked := mask_passwords(text)) == text or not _ASKS_TO_KEEP.search(_AFTER_A_SENTENCE.sub(",", text)):
        return masked
    sentences = _AFTER_A_SENTENCE.split(text)
    return "".join(
        said
        if _ASKS_TO_KEEP.search(said) or (len(after) <= _BRIEF and _ASKS_TO_KEEP.search(after))
        else mask_passwords(said)
        for said, after in zip(sentences, [*sentences[1:], ""], strict=True)
    )


def mask_passwords(text: str) -> str:
    """Also of any other secret."""
    return _mask_labelled(mask_secrets(text))


def _mask_labelled(text: str) -> str:
    return _PASSWORD.sub(_masked, text)


def _masked(found: regex.Match[str]) -> str:
    text, start = found.string, found.start("quoted" if found["quoted"] else "value")
    value = found["quoted"] or found["value"].rstrip(".,;:)")
    end = start + len(value)
    if (
        value.startswith("[")
        or (found["assigned"] and _CALL.match(value))
        or ("=" in (found["assigned"] or "") and is_code(value, text, end))
    ):
        return found[0]
    if found["bare"] is None and found["more"] and _is_a_phrase(found["value"] + found["more"]):
        return text[found.start() : start] + SECRET
    if found["bare"] is not None:
        plain = len(value) >= 4 and regex.search(r"\d", value) is not None
    else:
        plain = bool(found["quoted"]) or (
            len(value) >= 4 and (not _WORD.fullmatch(value) or _is_telling(value))
        )
    return (
        f"{text[found.start() : start]}{SECRET}{_mask_labelled(text[end : found.end()])}"
        if plain
        else found[0]
    )


def _is_a_phrase(words: str) -> bool:
    """Words strung together with no grammar, as in a passphrase."""
    forms = [each.form for each in located_words(words)]
    return all(forms) and sum(map(_is_telling, forms)) >= 3 and not forms[0].endswith(("ed", "ing"))


def _is_telling(word: str) -> bool:
    forms = [each.form for each in located_words(word)]
    return any(form and form not in filler() and not _REMARK.fullmatch(form) for form in forms)
