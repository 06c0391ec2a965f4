"""Reminders: reading a time, reckoning it, and keeping them until they are due."""
