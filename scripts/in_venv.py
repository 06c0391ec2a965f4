"""The body of `in-venv`. It runs before anything is installed, so it uses the standard library alone."""

import fcntl
import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin/python"
PINS = ROOT / "constraints.txt"
STAMP = VENV / "remembot-installed"
UNFINISHED = VENV / "remembot-installing"
PIP_ZIPAPP = "https://bootstrap.pypa.io/pip/pip.pyz"


def succeeds(*command: str | Path, quiet: bool = False) -> bool:
    """Standard input and output are left for the program that runs afterwards."""
    output = subprocess.DEVNULL if quiet else sys.stderr
    try:
        return subprocess.call(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, cwd=ROOT) == 0
    except OSError:
        return False


def find_pip() -> list[str | Path]:
    for module in (["pip", "--version"], ["ensurepip"]):
        if succeeds(PYTHON, "-m", *module, quiet=True):
            return [PYTHON, "-m", "pip"]
    # Debian and Ubuntu leave ensurepip out, and may have pip or not.
    system_pip: list[str | Path] = [PYTHON.resolve(), "-m", "pip", "--python", PYTHON]
    if succeeds(*system_pip, "--version", quiet=True):
        return system_pip
    import urllib.request

    try:
        with urllib.request.urlopen(PIP_ZIPAPP, timeout=30) as response:
            (VENV / "pip.pyz").write_bytes(response.read())
    except OSError as error:
        sys.exit(
            f"This Python has no pip, and downloading it failed ({error}). "
            "Install it (on Debian and Ubuntu: sudo apt install python3-venv) and try again."
        )
    return [PYTHON, VENV / "pip.pyz"]


def install(extras: set[str]) -> None:
    # A virtual environment works only where it was made, and with the Python that made it.
    place = f"{ROOT} {sys.version_info[:2]}"
    pins = hashlib.sha256(PINS.read_bytes() + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = STAMP.read_text().splitlines() if STAMP.exists() else []
    # pip would take a half-written package for an installed one.
    broken = UNFINISHED.exists() or not PYTHON.exists() or stamp[:1] not in ([], [place])
    if not broken and stamp[1:2] == [pins] and extras <= set(stamp):
        return
    chosen = sorted(extras | ({"speech"} & set(stamp)))  # the bot may depend on it, so it outlasts an upgrade

    print(f"Installing Remembot's dependencies in {VENV}. This takes a minute or two.", file=sys.stderr)
    if broken:
        import venv

        venv.create(VENV, clear=True, symlinks=True)
    UNFINISHED.touch()
    options = ["--quiet", "--disable-pip-version-check", "--constraint", PINS.name]
    if not succeeds(
        *find_pip(), "install", *options, "--editable", f".[{','.join(chosen)}]" if chosen else "."
    ):
        sys.exit("The installation failed, for the reason above. Mend that and run this command again.")
    STAMP.write_text("\n".join([place, pins, *chosen]))
    UNFINISHED.unlink()


def main(arguments: list[str]) -> None:
    extras = {arguments[0].removeprefix("--")} if arguments[0] in ("--dev", "--speech") else set()
    program, *arguments = arguments[len(extras) :]
    try:
        with Path(__file__).open() as lock:  # two first runs at once take turns
            fcntl.flock(lock, fcntl.LOCK_EX)
            install(extras)
        os.execv(VENV / "bin" / program, [str(VENV / "bin" / program), *arguments])
    except OSError as error:
        sys.exit(f"Cannot use {VENV}: {error}. Check that {ROOT} is writable, delete .venv and try again.")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main(sys.argv[1:])
