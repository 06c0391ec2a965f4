"""Questions at a terminal."""

from collections.abc import Sequence

from prompt_toolkit import PromptSession

from remembot_adapters.setup.screen import Screen, printable


class Abandoned(Exception):
    """Ctrl-C or Ctrl-D at a question."""


class Dialog(Screen):
    async def read(self, prompt: str, hidden: bool) -> str:
        # A session for each question, so that no history can bring a secret back in the clear.
        session = PromptSession[str](
            prompt, is_password=hidden, interrupt_exception=Abandoned, eof_exception=Abandoned
        )
        return await session.prompt_async(handle_sigint=False, set_exception_handler=False)

    async def ask(self, question: str, default: str = "", *, hidden: bool = False) -> str:
        prompt = f"{question} [{default}]: " if default else f"{question}: "
        return printable(await self.read(prompt, hidden)).strip() or default

    async def confirm(self, question: str, default: bool = True) -> bool:
        prompt = f"{question} [{'Y/n' if default else 'y/N'}] "
        while (answer := (await self.read(prompt, False)).strip().lower()) not in ("", "y", "yes", "n", "no"):
            self.say("Type y for yes, or n for no.")
        return answer.startswith("y") if answer else default

    def menu(self, options: Sequence[str]) -> None:
        for number, option in enumerate(options, 1):
            self.say(f"{number:>3}  {option}")

    async def choose(self, options: Sequence[str], default: int | None = None) -> int:
        """The index of the choice."""
        self.menu(options)
        numbers = [str(number) for number in range(1, len(options) + 1)]
        while (
            answer := await self.ask("Number", "" if default is None else numbers[default])
        ) not in numbers:
            self.say(f"Type a number from 1 to {len(options)}.")
        return numbers.index(answer)
