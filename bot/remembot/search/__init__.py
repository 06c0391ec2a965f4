"""Keyword and vector search, shared by everything that can be recalled."""
