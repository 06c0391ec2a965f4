"""The `remembot` command. Only argparse is imported until a subcommand runs, so that `--help` is instant."""

import argparse
import sys
from collections.abc import Sequence


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="remembot",
        description="A Discord and Telegram bot that remembers people. With no command it is `run` "
        "when a platform's token is set, and otherwise `chat`. Settings come from the environment or .env.",
    )
    parser.add_argument("--version", action="store_true", help="print the version")
    parser.set_defaults(handler="serving:default")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    def command(name: str, handler: str, summary: str) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=summary, description=summary)
        subparser.set_defaults(handler=handler)
        return subparser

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

    database = command("db", "", "the database").add_subparsers(required=True, metavar="COMMAND")
    database.add_parser("url", help="print a connection string for the running database").set_defaults(
        handler="database:url"
    )
    return parser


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
