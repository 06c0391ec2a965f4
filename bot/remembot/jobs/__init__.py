"""Requests and the queue. No other package names procrastinate's tables."""
