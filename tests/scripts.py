"""Scripts for the background model. Only this file knows the shape of its prompts and answers."""

import json
import re


def diligent(*keywords, kind="fact", importance=3):
    """Makes a fact of each message that holds a keyword, and puts all the keywords that it sees in the summary."""

    def script(body):
        shown = body["messages"][-1]["content"]
        messages = [
            (int(n), json.loads(text)) for n, text in re.findall(r'^(\d+)\. (".*")$', shown, re.MULTILINE)
        ]
        facts = [
            {"message": n, "text": text, "kind": kind, "importance": importance}
            for n, text in messages
            if any(keyword in text for keyword in keywords)
        ]
        summary = " ".join(["Talked of", *(keyword for keyword in keywords if keyword in shown)])
        return json.dumps({"facts": facts, "summary": summary})

    return script
