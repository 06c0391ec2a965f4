"""The public keys to which backups are encrypted."""

from typing import Any

from remembot.base.errors import SetupError


def recipient(text: str) -> Any:
    import pyrage

    kind = pyrage.ssh if text.startswith("ssh-") else pyrage.x25519
    try:
        return kind.Recipient.from_str(text.strip())
    except pyrage.RecipientError:
        raise SetupError(
            "A recipient is not a public key. Give one that starts with age1, ssh-ed25519 or ssh-rsa."
        ) from None
