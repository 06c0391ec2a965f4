"""Remembot beside a textbook LangGraph bot and the bare floor: `python -m benchmarks.speed --help`."""
