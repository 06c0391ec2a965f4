"""Turns a file into chunks. The parsers are imported only in the process that `Reader` starts."""

from remembot.knowledge.reading.limits import LARGEST_FILE
from remembot.knowledge.reading.reader import Reader, open_reader

__all__ = ["LARGEST_FILE", "Reader", "open_reader"]
