"""What the Bot API (10.3) demands of a request, for the calls that the stand-in knows."""

import re

_SEND = "chat_id! message_thread_id reply_parameters reply_markup disable_notification protect_content"
# `!` marks a required parameter. parse_mode is left out because the stand-in parses no markup.
PARAMETERS = {
    "getMe": "",
    "getUpdates": "offset limit timeout allowed_updates",
    "setWebhook": "url! secret_token! allowed_updates! max_connections",
    "getWebhookInfo": "",
    "deleteWebhook": "drop_pending_updates",
    "setMyCommands": "commands! scope language_code",
    "sendMessage": f"{_SEND} text! entities link_preview_options",
    "sendDocument": f"{_SEND} document! caption caption_entities",
    "sendMessageDraft": "chat_id! message_thread_id draft_id! text entities can_stop",
    "sendChatAction": "chat_id! message_thread_id action!",
    "editMessageText": "chat_id! message_id! text! entities link_preview_options reply_markup",
    "getFile": "file_id!",
    "getChatMember": "chat_id! user_id!",
    "deleteMessage": "chat_id! message_id!",
    "answerCallbackQuery": "callback_query_id! text show_alert url cache_time",
}
_STYLES = {"bold", "italic", "underline", "strikethrough", "spoiler"}
_CODE = {"code", "pre"}
_QUOTES = {"blockquote", "expandable_blockquote"}
_ENTITY_TYPES = _STYLES | _CODE | _QUOTES | {"text_link", "text_mention", "custom_emoji"}


class Violation(Exception):
    """A request that Telegram would refuse, or that breaks one of the bot's own promises."""


def require(condition, complaint):
    if not condition:
        raise Violation(complaint)


def units(text):
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def covered(text, entity):
    start = 2 * entity["offset"]
    return text.encode("utf-16-le")[start : start + 2 * entity["length"]].decode("utf-16-le")


def check_parameters(method, given):
    require(method in PARAMETERS, "unknown method")
    names = PARAMETERS[method].split()
    unknown = given.keys() - {name.rstrip("!") for name in names}
    missing = {name[:-1] for name in names if name.endswith("!")} - given.keys()
    require(not unknown, f"unknown parameters {unknown}")
    require(not missing, f"missing parameters {missing}")


def check_text(text, entities, limit=4096):
    require(text.strip(), "message text is empty")
    require(not re.search("[\ud800-\udfff]", text), "text must be encoded in UTF-8")
    require(units(text) <= limit, "message is too long")
    require(len(entities) <= 100, "entities beyond 100 are ignored")
    for entity in entities:
        _check_entity(text, entity)
    ordered = sorted(entities, key=lambda e: (e["offset"], -e["length"]))
    for index, outer in enumerate(ordered):
        for inner in ordered[index + 1 :]:
            if inner["offset"] >= _end(outer):
                break
            kinds = {outer["type"], inner["type"]}
            require(_end(inner) <= _end(outer), "entities overlap")
            require(not kinds <= _QUOTES, "quotes are nested")
            require(not kinds & _CODE or kinds & _QUOTES, "code shares text with another entity")
    for mention in re.finditer(r"(?<!\w)@[A-Za-z0-9_]{2,32}\b", text):
        at = units(text[: mention.start()])
        in_code = any(e["type"] in _CODE and e["offset"] <= at < _end(e) for e in entities)
        require(in_code, f"{mention[0]} would be pinged")


def _end(entity):
    return entity["offset"] + entity["length"]


def _check_entity(text, entity):
    require(entity["type"] in _ENTITY_TYPES, "unsupported entity type")
    require(0 <= entity["offset"] < _end(entity) <= units(text), "entity is out of bounds")
    try:
        covered(text, entity)
    except UnicodeDecodeError:
        raise Violation("entity cuts a character in two") from None
    heads_a_reminder = entity["offset"] == 0 and text[len(covered(text, entity)) :].startswith(" ⏰")
    require(entity["type"] != "text_mention" or heads_a_reminder, "a text_mention pings")
    if entity["type"] == "text_link":
        require(re.match(r"(?i)https?://[^/\s]+\.\w", entity.get("url", "")), "a link is not to the web")


def check_keyboard(markup):
    for row in markup["inline_keyboard"]:
        require(1 <= len(row) <= 8, "a row takes 1 to 8 buttons")
        for button in row:
            require(button["text"].strip(), "button text is empty")
            require(1 <= len(button["callback_data"].encode()) <= 64, "BUTTON_DATA_INVALID")


def check_commands(commands, language):
    require(len(commands) <= 100, "BOT_COMMANDS_TOO_MUCH")
    require(re.fullmatch("([a-z]{2})?", language), "invalid language code specified")
    for command in commands:
        require(re.fullmatch("[a-z0-9_]{1,32}", command["command"]), "BOT_COMMAND_INVALID")
        require(1 <= len(command["description"]) <= 256, "BOT_COMMAND_DESCRIPTION_INVALID")
