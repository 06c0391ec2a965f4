"""Recognises the plain forms of a request to remember, with no model call. Any other is left to the model."""

import re
from itertools import islice

from remembot.memory.records import LONGEST_FACT, Note


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE | re.VERBOSE | re.DOTALL)


_MOST_SENTENCES = 30
# Dr. Patel, J. Smith, 3 p.m. on Friday, flat no. 5
_ABBREVIATION = r"""\b(?-i:[A-HJ-Z][b-df-hj-np-tv-xz]{0,2}|Prof|Sra|Dra|Mme|Av)\.(?=\ \w)
    | (?<=\.\w)\.(?=\ (?-i:[a-z])) | \.(?=\ \d)"""
_SENTENCE = _pattern(rf"\S(?:{_ABBREVIATION}|[:：]\s*\n|[^.!?。！？\n]|[.!?](?![\s.!?]|$))*[.!?。！？]*")
_LEAD_IN = r"""(?:[\w']{1,12}(?:\ [\w']{1,12})?[,，]\s*)?
    (?:(?:please|also|and|just|I(?:\ want|\ need|['’]d\ like)\ you\ to)[\s,]+|(?:麻烦|麻煩|帮我|幫我|你|请|請|要|一定)[\s,，]*){0,4}"""
# What is said to the bot about itself is a retort, not a fact.
_REMEMBER = _pattern(
    _LEAD_IN
    + r"""(?:remember(?:\ this|\ that)?\s*(?P<colon>:)|remember\ that\b|[记記]住\s*(?P<wide_colon>[:：])?[,，]?)\s*+
    (?!you\b|你)(?P<kept>.{3,})"""
)
# "Remember that film" and 记住单词 state nothing.
_STATEMENT = _pattern(
    r"""(?:I|we|my|our|the)\b.{3}|(?:\S+\s+){1,4}(?:is|are|has|have|will|must)\s|\S+\s+\w{2,}s\s+(?!we\b|I\b|you\b|from\b)
    |(?![了的吗嗎没沒])(?=[^\x00-\x7f]).*[我是在要叫不]."""
)
# 以后 alone means "later", and 都 after it is often a sigh, so it takes a word of command.
_FROM_NOW_ON = _pattern(
    _LEAD_IN
    + r"""(?P<kept>
        from\ now\ on[\s,]+(?!(?:is|was|all|the|it|he|she|they|there|this|that|things|everything)\b).{4,}
      | (?:[从從](?:现在|現在)[开開]始|[从從]今以[后後]|以[后後]|今[后後])(?!的|再[说說])[\s,，]*
        (?=[^。！？,，]{0,8}?(?:[请請]|[别別](?![人的])|不要|一律|必[须須]|[务務]必|[记記]得|叫我|[称稱]呼|回答|回[复覆]|都[要用给給]|[用说說讲講].{1,4}[文语語]))
        (?!我?可能|我?也[许許]|我想).{2,}
    )"""
)
_QUESTION = _pattern(r"(?:[?？]|[吗嗎么麼呢][。\s]*)$|什[么麼]|怎[么麼样樣]|如何|哪[里裡个個些]|多少")
_FOLLOWING_QUESTION = _pattern(
    r"[,，;；]\s*(?:(?:so|and|but)\s)?(?:(?:what|which|where|when|how|who|can|could|should|any)\b|[^\x00-\x7f])[^,，]*$"
)
_PASTE_FOLLOWS = _pattern(r"[:：](?!\d|//)|[\"“「]")

_IDENTITY = _pattern(r"\b(?:my\ name\ is|my\ name's|call\ me|my\ pronouns)\b|我叫|叫我|我的名字|[称稱]呼我")
_PREFERENCE = _pattern(
    r"""\b(?:always|never|from\ now\ on|going\ forward|i\ prefer|(?:answer|reply|speak|write)(?:\ to\ me)?\ in)\b
    |以[后後]|今[后後]|[从從][现現]在|[总總]是|一律|不要|回答|回[复覆]"""
)
_ALLERGY = _pattern(r"\bal+[eé]rg|аллерг|[过過]敏|アレルギ|알레르기")


def explicit_request(text: str) -> Note | None:
    """Finds "remember that…", "from now on…", 记住 or 以后请, and keeps the one sentence that it is about."""
    for found in islice(_SENTENCE.finditer(text[: 4 * LONGEST_FACT]), _MOST_SENTENCES):
        sentence = " ".join(found[0].split())
        if kept := _kept(sentence):
            return requested_note(kept) if len(kept) <= LONGEST_FACT else None
        if _PASTE_FOLLOWS.search(sentence):  # as in "Translate this: …", whose words are not the sender's
            return None
    return None


def _kept(sentence: str) -> str | None:
    if _QUESTION.search(sentence):
        if not (question := _FOLLOWING_QUESTION.search(sentence)):
            return None
        sentence = sentence[: question.start()]
        if _QUESTION.search(sentence):
            return None
    if found := _REMEMBER.match(sentence):
        return (
            found["kept"]
            if found["colon"] or found["wide_colon"] or _STATEMENT.match(found["kept"])
            else None
        )
    found = _FROM_NOW_ON.match(sentence)
    return found["kept"] if found else None


def requested_note(text: str) -> Note:
    """The commonest standing facts count as such at once. A model labels the rest in the background."""
    if _ALLERGY.search(text):
        return Note(text, "constraint", "health", importance=5, requested=True)
    if _IDENTITY.search(text):
        return Note(text, "identity", importance=5, requested=True)
    if _PREFERENCE.search(text):
        return Note(text, "preference", importance=5, requested=True)
    return Note(text, importance=4, requested=True)
