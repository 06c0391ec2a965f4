"""Recognises a request to remember, with no model call."""

import re

from remembot.memory.records import LONGEST_FACT, Note

_SENTENCE_START = r"(?:^|(?<=[.!?])\s+|(?<=[。！？\n])\s*)"
_POLITE = r"(?:(?:please|pls|also|and|oh|ok|okay|hey|btw|just|so|请你?|麻烦你?|帮我|你要|对了|另外)[\s,，]*)*"

# What follows these is the thing to keep.
_REMEMBER = re.compile(
    _SENTENCE_START
    + _POLITE
    + r"""(?:
        (?:remember|keep\ in\ mind|don['’]?t\ forget|do\ not\ forget)
        (?: (?:\ this|\ that)?\s*[:,]\s* | \ that\ (?!(?:one\ )?(?:time|day|night)\b) | \ (?=(?:I|my|our|to)\b) )
      | (?:记住|記住|记一下|記一下|记下来|記下來|别忘了|別忘了)(?![了的吗嗎没沒])[\s:：,，]*
    )(?P<kept>.{2,})""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
# These belong to the instruction itself. 以后 alone also means "later", so it needs a word of command after it.
_FROM_NOW_ON = re.compile(
    _SENTENCE_START
    + _POLITE
    + r"""(?P<kept>
        (?:from\ now\ on|going\ forward)\b.{4,}
      | (?:从现在开始|從現在開始|从今以后|從今以後|以后|以後|今后|今後)[\s,，]*
        (?=[^。！？,，]{0,8}?(?:请|請|都|别|別|不要|一律|必须|必須|务必|務必|记得|記得|叫我|称呼|稱呼|回答|回复|回覆|用.{1,4}[文语語]))
        (?!再说|再說|我?可能|我?也许|我?也許|我想).{2,}
    )""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_QUESTION = re.compile(r"(?:[?？]|[吗嗎么麼呢][。\s]*)$")
_SENTENCES = re.compile(r"(?<=[.!?])(?=\s)|(?<=[。！？])")

_IDENTITY = re.compile(
    r"\b(?:my name is|my name's|call me|my pronouns)\b|我叫|叫我|我的名字|称呼我|稱呼我", re.IGNORECASE
)
_PREFERENCE = re.compile(
    r"\b(?:always|never|from now on|going forward|i prefer|allergic|(?:answer|reply|speak|write)(?: to me)? in)\b"
    r"|以后|以後|今后|今後|从现在|從現在|总是|總是|一律|不要|过敏|過敏|回答|回复|回覆",
    re.IGNORECASE,
)


def explicit_request(text: str) -> Note | None:
    """Finds "remember that…", "from now on…", 记住 or 以后 opening a sentence that is not a question."""
    for pattern in (_REMEMBER, _FROM_NOW_ON):
        if found := pattern.search(text):
            statements = []
            for sentence in _SENTENCES.split(found["kept"]):
                if _QUESTION.search(sentence.strip()):
                    break
                statements.append(sentence)
            if 2 <= len(kept := "".join(statements).strip()) <= LONGEST_FACT:
                return requested_note(kept)
    return None


def requested_note(text: str) -> Note:
    if _IDENTITY.search(text):
        return Note(text, "identity", importance=5, requested=True)
    if _PREFERENCE.search(text):
        return Note(text, "preference", importance=5, requested=True)
    return Note(text, importance=4, requested=True)
