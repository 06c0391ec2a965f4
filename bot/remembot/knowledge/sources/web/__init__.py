"""Fetching pages and whole sites. A URL may be private, so nothing here logs one."""
