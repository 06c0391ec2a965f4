"""Recognises a request to remember, with no model call. In doubt it says no: extraction still reads the message."""

import re
from itertools import islice

from remembot.memory.records import LONGEST_FACT, Note


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE | re.VERBOSE | re.DOTALL)


_MOST_SENTENCES = 30
_SENTENCE = _pattern(r"\S(?:[:：]\s*\n|[^.!?。！？\n]|[.!?](?![\s.!?]|$))*[.!?。！？]*")
_LEAD_IN = r"""(?:[\w']{1,12}(?:\ [\w']{1,12})?[,，]\s*)?
    (?:(?:please|pls|also|and|oh|ok|okay|hey|btw|just|so|I(?:\ want|\ need|['’]d\ like)\ you\ to)[\s,]+
        |(?:麻烦|麻煩|帮我|幫我|对了|對了|另外|还有|還有|你|请|請|要|一定)[\s,，]*){0,4}"""
_REMEMBER = r"""(?:(?:remember|keep\ in\ mind|don['’]?t\ forget|do\ not\ forget)\b
    |记住|記住|记一下|記一下|记下来|記下來|别忘了|別忘了|(?<=[请請要])[记記]得)"""
# "Remember that for next time", 记住这一点: the thing itself was said just before.
_POINTS_BACK = r"""(?:[\s,]+(?:this|that|it|please|ok(?:ay)?|for\ (?:me|later|next\ time|(?:the\ )?future(?:\ reference)?)))*
    (?:[这這](?:一?[点點]|[个個]|件事|些))?[哦啊哈呀喔吧]?[\s.!。！~]*$"""

_OPENS_WITH_REMEMBER = _pattern(
    rf"{_LEAD_IN}{_REMEMBER}(?:(?P<back>{_POINTS_BACK})|(?P<marked>(?:\ this|\ that)?\s*[:,：，])?\s*(?P<that>that\s+)?(?P<kept>.+))"
)
_ENDS_WITH_REMEMBER = _pattern(rf"(?P<kept>.{{4,}}?)[,，]\s*(?:please\ |请|請|你)?{_REMEMBER}{_POINTS_BACK}")
_STATEMENT = _pattern(
    r"""(?:I|to|we(?=\ (?:are|have|use|\w+ed)\b)|we['’]\w+)\b.{3}|(?:my|our)(?:\s+\S+){3}
    |(?!(?:the|when|how|what|those)\b)(?:\S+\s+){1,4}(?:is|are|has|have|will|must)\s
    |(?![了的吗嗎没沒])(?=[^\x00-\x7f]).*[我是在要叫不]."""
)
_CLAUSE = _pattern(r"(?:we|you|the)\b.{3}|\S+\s+\w{2,}s\s+(?!we\b|I\b|you\b|from\b)")
# 以后 alone means "later", and 都 after it is often a sigh, so it takes a word of command.
_FROM_NOW_ON = _pattern(
    _LEAD_IN
    + r"""(?P<kept>
        (?:from\ now\ on|going\ forward)[\s,]+(?!(?:is|was|all|the|it|he|she|they|there|this|that|things|everything)\b).{4,}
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
    r"""\b(?:always|never|from\ now\ on|going\ forward|i\ prefer|allergic|(?:answer|reply|speak|write)(?:\ to\ me)?\ in)\b
    |以[后後]|今[后後]|[从從][现現]在|[总總]是|一律|不要|[过過]敏|回答|回[复覆]"""
)


def explicit_request(text: str) -> Note | None:
    """Finds "remember that…", "from now on…", 记住 or 以后请, and keeps the one sentence that it is about."""
    previous = ""
    for found in islice(_SENTENCE.finditer(text[: 4 * LONGEST_FACT]), _MOST_SENTENCES):
        sentence = " ".join(found[0].split())
        if kept := _kept(sentence, previous):
            return requested_note(kept) if len(kept) <= LONGEST_FACT else None
        if _PASTE_FOLLOWS.search(sentence):  # as in "Translate this: …", whose words are not the sender's
            return None
        previous = sentence
    return None


def _kept(sentence: str, previous: str) -> str | None:
    if _QUESTION.search(sentence):
        if not (question := _FOLLOWING_QUESTION.search(sentence)):
            return None
        sentence = sentence[: question.start()]
        if _QUESTION.search(sentence):
            return None
    closing = _ENDS_WITH_REMEMBER.match(sentence)
    if closing and not re.fullmatch(r"\S{1,12}(?<=[\x00-\x7f])", closing["kept"]):  # not just "Thanks,"
        return closing["kept"]
    if found := _OPENS_WITH_REMEMBER.match(sentence):
        if found["back"] is not None:
            return None if _QUESTION.search(previous) or len(previous) < 4 else previous
        kept = found["kept"]
        says_something = found["marked"] or _STATEMENT.match(kept) or (found["that"] and _CLAUSE.match(kept))
        return kept if says_something and len(kept) > 2 else None
    found = _FROM_NOW_ON.match(sentence)
    return found["kept"] if found else None


def requested_note(text: str) -> Note:
    if _IDENTITY.search(text):
        return Note(text, "identity", importance=5, requested=True)
    if _PREFERENCE.search(text):
        return Note(text, "preference", importance=5, requested=True)
    return Note(text, importance=4, requested=True)
