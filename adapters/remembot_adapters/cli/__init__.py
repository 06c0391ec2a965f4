"""The `remembot` command. Only argparse is imported until a subcommand runs, so that `--help` is instant."""

import argparse
import sys
from collections.abc import Callable, Sequence
from functools import partial

from remembot_adapters.roles import parse_roles


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="remembot",
        description="A Discord and Telegram bot that remembers people. With no command it is `run` "
        "when a platform's token is set, and otherwise `chat`. Settings come from the environment or .env.",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    parser.set_defaults(handler="serving:default")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    command = partial(_command, commands)

    command("setup", "setup:setup", "choose a model and connect Telegram or Discord, question by question")
    doctor = command("doctor", "doctor:doctor", "check the installation, and say how to mend what is wrong")
    doctor.add_argument("--json", action="store_true", help="print the findings as JSON")
    command("run", "serving:run", "run the bot on Discord and Telegram")
    commands.choices["run"].add_argument(
        "--role",
        dest="roles",
        action="extend",
        type=parse_roles,
        metavar="ROLE",
        help="gateway, worker or scheduler; repeat it or use commas (default: all)",
    )
    chat = command("chat", "serving:chat", "talk to the bot in this terminal, or pipe lines to it")
    chat.add_argument("--name", default="local", help="who you are: each name has its own chat and memory")
    command(
        "consolidate", "memory:consolidate", "summarise every chat's new messages into long-term memory now"
    )
    history = command("import", "importing:import_history", "add chat history from exported files")
    history.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="JSON Lines, Telegram Desktop's or DiscordChatExporter's JSON",
    )
    history.add_argument(
        "--consolidate", action="store_true", help="also take summaries and facts from it, with the model"
    )
    recall = command("recall", "recall:recall", "show what a turn would recall for a question")
    recall.add_argument("--chat", required=True, metavar="KEY", help="where it is asked, as in telegram:-100")
    recall.add_argument("--user", required=True, metavar="KEY", help="who asks, as in telegram:42")
    recall.add_argument("--json", action="store_true", help="print a line of JSON for each question")
    recall.add_argument("question", nargs="*", metavar="QUESTION", help="default: each line of the input")

    console = command("console", "console:link", "print a one-time link to the running bot's web console")
    console.add_argument("--sign-out", action="store_true", help="instead, end every session and unused link")
    _docs_commands(command("docs", "", "manage the documents that everyone may ask about"))
    _backup_commands(commands)
    database = command("db", "", "the database").add_subparsers(required=True, metavar="COMMAND")
    database.add_parser("url", help="print a connection string for the running database").set_defaults(
        handler="database:url"
    )
    return parser


def _command(
    commands: "argparse._SubParsersAction[argparse.ArgumentParser]", name: str, handler: str, summary: str
) -> argparse.ArgumentParser:
    subparser = commands.add_parser(name, help=summary, description=summary)
    subparser.set_defaults(handler=handler)
    return subparser


def _docs_commands(docs: argparse.ArgumentParser) -> None:
    commands = docs.add_subparsers(required=True, metavar="COMMAND")
    command = partial(_command, commands)

    add = command("add", "docs:add", "add files, folders and web pages, or replace those that have changed")
    add.add_argument("targets", nargs="+", metavar="PATH_OR_URL")
    add.add_argument("--site", action="store_true", help="take every page under each URL")
    add.add_argument("--encoding", help="of text files, as in gb18030 (default: detected)")
    add.add_argument("--delimiter", help="between a table's columns: a character, or tab (default: detected)")
    add.add_argument("--columns", type=_columns, metavar="A,B,C", help="names for a table without a header")
    add.add_argument("--jq", metavar="EXPRESSION", help="chooses what to take from JSON")
    add.add_argument("--chunk-size", type=_between(100, 20_000), metavar="CHARACTERS")
    add.add_argument("--chunk-overlap", type=_between(0, 10_000), metavar="CHARACTERS")
    listing = command("list", "docs:list_documents", "list the documents")
    remove = command("remove", "docs:remove", "remove documents, or all of a folder or site")
    remove.add_argument("names", nargs="+", metavar="NAME_OR_ID", help="or a path or URL that was added")
    search = command("search", "docs:search", "show the passages that a question finds")
    search.add_argument("question", nargs="+", metavar="QUESTION")
    for subparser in (listing, search):
        subparser.add_argument("--json", action="store_true", help="print a JSON array")
    command("sync", "docs:sync", "take in what is new or changed, and remove what is gone")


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
        if arguments.handler in ("setup:setup", "doctor:doctor"):
            from remembot_adapters.setup.standalone import run

            sys.exit(run(arguments))
        from remembot_adapters.cli.process import execute

        sys.exit(execute(arguments))
    except KeyboardInterrupt:
        sys.exit(130)
