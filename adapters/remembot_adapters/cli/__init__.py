"""The `remembot` command. Only argparse is imported until a subcommand runs, so that `--help` is instant."""

import argparse
import sys
from collections.abc import Callable, Sequence
from functools import partial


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

    command("run", "serving:run", "run the bot on Discord and Telegram")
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

    _docs_commands(command("docs", "", "manage the documents that everyone may ask about"))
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
        from remembot_adapters.cli.process import execute

        sys.exit(execute(arguments))
    except KeyboardInterrupt:
        sys.exit(130)
