"""Confluence: a space through its API, and the pages in its exports."""
