"""Loopback servers that stand in for Telegram, Discord and the model."""
