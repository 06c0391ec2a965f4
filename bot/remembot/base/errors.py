"""Failures that have an audience. Anything else is a bug, and is logged as one."""


class SetupError(Exception):
    """Something the operator must mend. The message is one line: the cause, then the fix."""


class PlatformUnavailable(Exception):
    """The platform could not take a reply just now. The delivery is tried again later."""


class Undeliverable(Exception):
    """A reply can never arrive: the bot is blocked, the chat is gone or a permission is missing."""


class Moderated(Undeliverable):
    """The platform's moderation refused a reply for what it says. Other words may still arrive."""

    def __init__(self, cause: str, notice: str) -> None:
        """`cause` is for the operator. `notice` is the key of the wording for the chat."""
        super().__init__(cause)
        self.notice = notice


class AttachmentGone(Exception):
    """The platform no longer has the file."""


class AttachmentTooLarge(Exception):
    def __init__(self, limit: int) -> None:
        """`limit` is in bytes: ours, or the platform's if that is lower."""
        super().__init__(limit)
        self.limit = limit
