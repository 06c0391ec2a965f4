"""A script: the terminal adapter on a small intake, which records what it is given in `received.txt`."""

import asyncio
import logging
import signal
from contextlib import suppress
from pathlib import Path

from remembot.base.contract import Button, Command, CommandInfo, Delivery, File, Press, Reply, Text
from remembot.base.errors import Undeliverable
from remembot.base.settings import Settings
from remembot_adapters.terminal.session import connect


class EchoIntake:
    commands = (CommandInfo("remember", {"en": "Keep something"}), CommandInfo("forget", {"en": "Erase"}))

    def __init__(self, adapter):
        self.adapter, self.tasks = adapter, []

    async def accept(self, incoming):
        assert incoming.chat.private
        assert incoming.chat.key == incoming.author.key == self.adapter.lane == "terminal:local"
        record(repr(incoming.content))
        if incoming.content == Command("notice"):
            return "A **notice**"
        self.tasks.append(asyncio.create_task(self.answer(incoming)))
        return None

    async def owes_reply(self, chat):
        return False

    def outlet(self, route):
        return self.adapter.sender.open(Delivery(self.adapter.lane, True, "key", route, (), None))

    async def answer(self, incoming):
        if incoming.content == Command("late"):
            async with self.outlet({"line": "of an earlier run"}) as outlet:
                await outlet.finish(Reply("left over"))
            async with self.outlet(incoming.route) as outlet:
                outlet.update("an attempt that fails")
            await asyncio.sleep(0.05)  # time for an adapter that took either for the answer to move on
        with suppress(Undeliverable):
            async with self.outlet(incoming.route) as outlet:
                match incoming.content:
                    case Text(text):
                        await outlet.finish(Reply(f"echo: {text}"))
                    case Press(data):
                        await outlet.finish(Reply(f"pressed {data}"))
                    case Command("choose"):
                        await outlet.finish(
                            Reply("Which?", [[Button("Tea", "t")], [Button("\x1b[2JPie", "p")]])
                        )
                    case Command("export", name):
                        await outlet.finish(Reply("Here", file=File(name, b"new")))
                    case Command("withdraw"):
                        await outlet.withdraw()
                    case Command("slow"):
                        outlet.update("**first** half\n\n" + "filler\n" * 60 + "draft's end")
                        logging.warning("a log line")
                        while not Path("go").exists():  # noqa: ASYNC110, ASYNC240
                            await asyncio.sleep(0.01)
                        await outlet.finish(Reply("**both** halves of List<String>"))
                    case Command(name):
                        await outlet.finish(Reply(f"did {name}"))


def record(line):
    with Path("received.txt").open("a", encoding="utf-8") as file:
        print(line, file=file)


async def main():
    logging.basicConfig(format="%(message)s")
    loop = asyncio.get_running_loop()
    loop.add_signal_handler(signal.SIGTERM, asyncio.current_task().cancel)
    loop.add_signal_handler(signal.SIGUSR1, logging.warning, "a log line")
    with suppress(asyncio.CancelledError):
        async with connect(Settings(data_dir="data")) as adapter:
            await adapter.listen(EchoIntake(adapter))


if __name__ == "__main__":
    asyncio.run(main())
