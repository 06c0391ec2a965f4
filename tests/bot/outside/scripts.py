"""Scripts for the stand-in model."""

from tests.standins.model import in_turn


def offered(body):
    return [tool["function"]["name"] for tool in body.get("tools", ())]


def is_second_call(body):
    """The one that sees only the asker's message."""
    return "Remembot" not in body["messages"][0]["content"]


def answering(*results, second="NO"):
    script = in_turn(*results)
    return lambda body: second if is_second_call(body) else script(body)


def tool_results(bot):
    return "\n".join(m["content"] for m in bot.model.calls[-1]["messages"] if m["role"] == "tool")
