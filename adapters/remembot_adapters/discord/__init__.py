"""The Discord adapter. docs/discord.md describes it for operators."""

from remembot_adapters.discord.adapter import connect

__all__ = ["connect"]
