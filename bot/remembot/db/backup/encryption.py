"""Backups in age's format. Everything here blocks, and no plaintext touches the disk."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import pyrage

from remembot.base.errors import SetupError

# pyrage streams to keys, but takes a passphrase's whole plaintext at once.
LARGEST_WITH_PASSPHRASE = 512 * 2**20
_AGE = b"age-encryption.org/v1\n"


@dataclass(frozen=True)
class Keys:
    """Recipients for a backup, identities for a restore, or a passphrase for either."""

    keys: Sequence[Any] = field(default=(), repr=False)
    passphrase: str | None = field(default=None, repr=False)


def identities(path: Path) -> list[Any]:
    content = path.read_bytes()
    try:
        if content.lstrip().startswith(b"-----BEGIN"):
            return [pyrage.ssh.Identity.from_buffer(content)]
        lines = map(str.strip, content.decode(errors="replace").splitlines())
        return [pyrage.x25519.Identity.from_str(line) for line in lines if line and not line.startswith("#")]
    except pyrage.IdentityError:
        raise SetupError(
            f"{path} is not a private key. Give a file made by age-keygen, or an SSH key without a passphrase."
        ) from None


def needs_passphrase(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(64).startswith(_AGE + b"-> scrypt ")


def encrypt(source: IO[bytes], target: IO[bytes], keys: Keys) -> None:
    if keys.passphrase:
        plain = source.read(LARGEST_WITH_PASSPHRASE + 1)
        if len(plain) > LARGEST_WITH_PASSPHRASE:
            raise SetupError(
                f"With a passphrase a backup is held in memory, and may be {LARGEST_WITH_PASSPHRASE // 2**20} MB "
                "at most. Use --recipient, which has no limit."
            )
        target.write(pyrage.passphrase.encrypt(plain, keys.passphrase))
    elif keys.keys:
        with _Watched(target) as watched:
            pyrage.encrypt_io(source, watched, list(keys.keys))
    else:
        shutil.copyfileobj(source, target)


class Plaintext:
    """A backup file's content, which can be read several times."""

    def __init__(self, path: Path, keys: Keys) -> None:
        self.path = path
        self._keys = keys
        self._unlocked: bytes | None = None

    def write_to(self, target: IO[bytes]) -> None:
        with self.path.open("rb") as file:
            encrypted = file.read(len(_AGE)) == _AGE
            file.seek(0)
            try:
                if not encrypted:
                    shutil.copyfileobj(file, target)
                elif self._keys.passphrase:
                    self._unlocked = self._unlocked or pyrage.passphrase.decrypt(
                        file.read(), self._keys.passphrase
                    )
                    target.write(self._unlocked)
                elif self._keys.keys:
                    with _Watched(target) as watched:
                        pyrage.decrypt_io(file, watched, list(self._keys.keys))
                else:
                    raise SetupError(f"{self.path} is encrypted. Give its key with --identity.")
            except BrokenPipeError:
                raise
            except (pyrage.DecryptError, OSError) as error:
                raise SetupError(
                    f"Cannot decrypt {self.path} ({error}): the key or passphrase is wrong, or the file is damaged."
                ) from None


class _Watched:
    """Raises a write's own error, such as a full disk, which pyrage would rename or, at the end, drop."""

    def __init__(self, target: IO[bytes]) -> None:
        self._target = target
        self._error: OSError | None = None

    def write(self, data: bytes) -> int:
        try:
            return self._target.write(data)
        except OSError as error:
            self._error = error
            raise

    def flush(self) -> None:
        """Left to the target's owner."""

    def __enter__(self) -> "_Watched":
        return self

    def __exit__(self, *_: object) -> None:
        if self._error:
            raise self._error from None
