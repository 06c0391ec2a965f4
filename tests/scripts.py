"""Scripts for the background model. Only this file knows the shape of its prompts and answers."""

import json
import re

_AS_ASKED = {"same": "repeated", "replaces": "ended", "different": "still true"}


def asks_for(body, field):
    return field in body["response_format"]["json_schema"]["schema"]["properties"]


def diligent(*keywords, kind="fact", importance=3, topic="other", verdict="different"):
    """Makes a fact of each message that holds a keyword, and puts all the keywords that it sees in the summary.

    Asked to compare two facts it gives `verdict`, which may be a function of the two texts.
    """

    def script(body):
        shown = body["messages"][-1]["content"]
        if asks_for(body, "verdict"):
            texts = map(json.loads, re.findall(r'"(?:[^"\\]|\\.)*"', shown)[:2])
            return json.dumps({"verdict": _AS_ASKED[verdict(*texts) if callable(verdict) else verdict]})
        if asks_for(body, "related"):
            return json.dumps({"related": [json.loads(line) for line in shown.splitlines()[:-1]][:3]})
        if asks_for(body, "topic"):
            return json.dumps({"topic": topic, "kind": kind, "importance": importance})
        messages = map(json.loads, re.findall(r'^\d+\. (".*")$', shown, re.MULTILINE))
        facts = [
            {"text": text, "kind": kind, "topic": topic, "importance": importance}
            for text in messages
            if any(keyword in text for keyword in keywords)
        ]
        summary = " ".join(["Talked of", *(keyword for keyword in keywords if keyword in shown)])
        return json.dumps({"facts": facts, "summary": summary})

    return script


def finding(*facts, summary=""):
    """Answers every call with these drafts."""
    return lambda body: json.dumps({"facts": facts, "summary": summary})
