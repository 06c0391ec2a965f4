"""The `remembot` command. Only argparse is imported until a subcommand runs, so that `--help` is instant."""

import argparse
import sys
from collections.abc import Callable, Sequence
from functools import partial

from remembot_adapters.app.roles import parse_roles


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="remembot",
        description="A Discord and Telegram bot that remembers people. With no command it is `run` "
        "when a platform's token is set, and otherwise `chat`. Settings come from the environment or .env.",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    parser.set_defaults(handler="run:default")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    command = partial(_command, commands)

    command("setup", "setup:setup", "choose a model and connect Telegram or Discord, question by question")
    doctor = command("doctor", "doctor:doctor", "check the installation, and say how to mend what is wrong")
    doctor.add_argument("--json", action="store_true", help="print the findings as JSON")
    command("run", "run:run", "run the bot on Discord and Telegram")
    commands.choices["run"].add_argument(
        "--role",
        dest="roles",
        action="extend",
        type=parse_roles,
        metavar="ROLE",
        help="gateway, worker or scheduler; repeat it or use commas (default: all)",
    )
    chat = command("chat", "run:chat", "talk to the bot in this terminal, or pipe lines to it")
    chat.add_argument("--name", default="local", help="who you are: each name has its own chat and memory")
    command(
        "consolidate",
        "consolidate:consolidate",
        "summarise every chat's new messages into long-term memory now",
    )
    _import_options(command("import", "history:import_history", "add chat history from exported files"))
    recall = command("recall", "recall:recall", "show what a turn would recall for a question")
    recall.add_argument("--chat", required=True, metavar="KEY", help="where it is asked, as in telegram:-100")
    recall.add_argument("--user", required=True, metavar="KEY", help="who asks, as in telegram:42")
    recall.add_argument("--json", action="store_true", help="print a line of JSON for each question")
    recall.add_argument("question", nargs="*", metavar="QUESTION", help="default: each line of the input")

    console = command("console", "console:link", "print a one-time link to the running bot's web console")
    console.add_argument("--sign-out", action="store_true", help="instead, end every session and unused link")
    _docs_commands(command("docs", "", "manage the documents that everyone may ask about"))
    erase = command("erase", "erase:erase", "erase a chat, group or server, or a person, for good")
    erase.add_argument("what", choices=("chat", "server", "person"))
    erase.add_argument("key", metavar="KEY", help="as in telegram:-100123 or discord:456")
    erase.add_argument("--yes", action="store_true", help="do not ask first")
    _backup_commands(commands)
    database = command("db", "", "the database").add_subparsers(required=True, metavar="COMMAND")
    database.add_parser("url", help="print a connection string for the running database").set_defaults(
        handler="db:url"
    )
    return parser


def _command(
    commands: "argparse._SubParsersAction[argparse.ArgumentParser]", name: str, handler: str, summary: str
) -> argparse.ArgumentParser:
    subparser = commands.add_parser(name, help=summary, description=summary)
    subparser.set_defaults(handler=handler)
    return subparser


def _import_options(history: argparse.ArgumentParser) -> None:
    history.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="JSON Lines or a JSON array, Telegram Desktop's or DiscordChatExporter's JSON, or ChatGPT's export",
    )
    history.add_argument(
        "--consolidate", action="store_true", help="also take summaries and facts from it, with the model"
    )
    history.add_argument("--user", metavar="KEY", help="whose ChatGPT export it is, as in telegram:42")
    history.add_argument("--name", help="that person's name (default: the one on their latest message)")
    for option, summary in (
        ("--bot", "leave out this bot, as in telegram:99; may be repeated"),
        ("--not-bot", "keep this person, who was taken for a bot; may be repeated"),
    ):
        history.add_argument(option, action="append", default=[], metavar="KEY", help=summary)


def _docs_commands(docs: argparse.ArgumentParser) -> None:
    commands = docs.add_subparsers(required=True, metavar="COMMAND")
    command = partial(_command, commands)

    add = command("add", "docs:add", "add files, folders, exports, web pages, a wiki or a query's rows")
    add.add_argument("targets", nargs="+", metavar="PATH_OR_URL")
    kind = add.add_mutually_exclusive_group()
    for name, summary in (
        ("site", "take every page under each URL"),
        ("confluence", "take the whole Confluence space that each URL is in"),
    ):
        kind.add_argument(f"--{name}", dest="kind", action="store_const", const=name, help=summary)
    kind.add_argument(
        "--query", metavar="SQL", help="take its rows from a database such as sqlite:///team.db"
    )
    add.add_argument(
        "--login",
        type=_login,
        metavar="NAME",
        help="log in with REMEMBOT_LOGIN_NAME_TOKEN, or _USER and _PASSWORD, from the environment or .env",
    )
    add.add_argument("--encoding", help="of text files, as in gb18030 (default: detected)")
    add.add_argument("--delimiter", help="between a table's columns: a character, or tab (default: detected)")
    add.add_argument("--columns", type=_columns, metavar="A,B,C", help="names for a table without a header")
    add.add_argument("--jq", metavar="EXPRESSION", help="chooses what to take from JSON")
    add.add_argument("--chunk-size", type=_between(100, 20_000), metavar="CHARACTERS")
    add.add_argument("--chunk-overlap", type=_between(0, 10_000), metavar="CHARACTERS")
    listing = command("list", "docs:list_documents", "list the documents and their sources")
    listing.add_argument("--sources", action="store_true", help="only the sources")
    remove = command("remove", "docs:remove", "remove documents, or a source with all of its own")
    remove.add_argument("names", nargs="+", metavar="NAME_OR_ID", help="or a path or URL that was added")
    search = command("search", "docs:search", "show the passages that a question finds")
    search.add_argument("question", nargs="+", metavar="QUESTION")
    for subparser in (listing, search):
        subparser.add_argument("--json", action="store_true", help="print a JSON array")
    sync = command("sync", "docs:sync", "take in what is new or changed, and remove what is gone")
    sync.add_argument("sources", nargs="*", metavar="SOURCE", help="its id, path or URL (default: all)")


def _backup_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    backup = _command(commands, "backup", "backup:backup", "write a snapshot of the database to a file")
    restore = _command(commands, "restore", "backup:restore", "load a backup into this installation")
    key = backup.add_mutually_exclusive_group()
    key.add_argument(
        "--recipient",
        action="append",
        default=[],
        metavar="KEY",
        help="encrypt to this age or SSH public key",
    )
    key.add_argument("--passphrase", action="store_true", help="encrypt with a passphrase, asked for")
    key.add_argument("--passphrase-file", metavar="PATH", help="encrypt with this file's first line")
    backup.add_argument("--overwrite", action="store_true", help="replace FILE if it exists")
    restore.add_argument(
        "--identity", action="append", default=[], metavar="PATH", help="a file with the private key"
    )
    restore.add_argument("--passphrase-file", metavar="PATH", help="default: asked for, if one is needed")
    restore.add_argument("--replace", action="store_true", help="discard the data that is here")
    restore.add_argument(
        "--answer-queued", action="store_true", help="answer the messages that were waiting at the backup"
    )
    for subparser in (backup, restore):
        subparser.add_argument("file", metavar="FILE")


def _columns(text: str) -> tuple[str, ...]:
    names = tuple(name.strip() for name in text.replace("，", ",").split(","))
    if not all(names):
        raise argparse.ArgumentTypeError("give a name for each column, with commas between")
    return names


def _login(text: str) -> str:
    """Short, so that a token which is given by mistake is neither stored nor repeated."""
    if not (text.isascii() and text.replace("-", "_").isidentifier() and len(text) <= 20):
        raise argparse.ArgumentTypeError(
            "give a name of up to 20 letters, such as wiki, and not the secret itself"
        )
    return text.replace("-", "_").lower()


def _between(least: int, most: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"must be from {least} to {most}")
        return int(text)

    return number


def main(argv: Sequence[str] | None = None) -> None:
    arguments = _parser().parse_args(argv)
    if arguments.version:
        from importlib.metadata import version

        print("remembot", version("remembot"))
        return
    try:
        from remembot_adapters.cli.process import execute

        sys.exit(execute(arguments))
    except KeyboardInterrupt:
        sys.exit(130)
