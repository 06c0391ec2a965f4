"""A private chat with the bot in the terminal, or through pipes."""

from remembot.base.keys import IdPatterns
from remembot_adapters.shared.platform import Platform

PLATFORM = Platform("terminal", IdPatterns(person=".+", place=".+"))
