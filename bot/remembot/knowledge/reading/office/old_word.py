"""DOC and RTF.

anydoc reads deleted and hidden text as if it stood, and 10⁶ as 106, but it does report what is struck out or
italic. So the first two are relabelled as struck out, and raised text as italic.
"""

import io
import re
import struct
from collections.abc import Iterator
from pathlib import Path

import olefile

from remembot.knowledge.reading.blocks import Block
from remembot.knowledge.reading.office.converted import read_document

_CONTROL_WORD = re.compile(rb"\\(?:\\|([a-z]+))")
_CONTROL_WORDS = {
    **dict.fromkeys((b"deleted", b"v", b"striked"), b"strike"),
    b"i": b"b",
    b"super": b"i",
    b"nosupersub": b"i0",
    # A page's header or footer becomes a plain group of paragraphs.
    **{kind + pages: b"pard" for kind in (b"header", b"footer") for pages in (b"", b"r", b"f")},
}

# The names and offsets are those of [MS-DOC].
_BOLD, _ITALIC, _STRIKE = 0x0835, 0x0836, 0x0837
_SPRMS = {
    0x0800: _STRIKE,
    0x083C: _STRIKE,
    0x2A53: _STRIKE,
    0x2A48: _ITALIC,
    _ITALIC: _BOLD,
}  # RMarkDel, Vanish, DStrike, Iss
_OPERAND_SIZES = (1, 1, 2, 4, 2, 2, None, 3)
_WORD_97, _ENCRYPTED, _SECOND_TABLE = 0xC1, 0x100, 0x200
_PAGE = 512


def read_rtf(path: Path) -> Iterator[Block]:
    content = _CONTROL_WORD.sub(
        lambda found: b"\\" + _CONTROL_WORDS[found[1]] if found[1] in _CONTROL_WORDS else found[0],
        path.read_bytes(),
    )
    yield from read_document(content, "rtf", italic_is_raised=True)


def read_doc(path: Path) -> Iterator[Block]:
    content = io.BytesIO(path.read_bytes())
    with olefile.OleFileIO(content, write_mode=True) as container:
        text = bytearray(container.openstream("WordDocument").read())
        version, flags = struct.unpack_from("<2xH6xH", text)
        start, size = struct.unpack_from("<2I", text, 0xFA)  # of the PlcBteChpx
        if version >= _WORD_97 and size and not flags & _ENCRYPTED:
            table = container.openstream("1Table" if flags & _SECOND_TABLE else "0Table").read()
            count = (size - 4) // 8
            for page in set(struct.unpack_from(f"<{count}I", table, start + 4 * (count + 1))):
                _relabel(memoryview(text)[(page & 0x3FFFFF) * _PAGE :][:_PAGE])
            container.write_stream("WordDocument", bytes(text))
        relabelled = content.getvalue()
    yield from read_document(relabelled, "doc", italic_is_raised=True)


def _relabel(page: memoryview) -> None:
    """A ChpxFkp: the character properties of some runs of text."""
    runs = page[-1]
    for offset in set(page[4 * (runs + 1) :][:runs]) - {0}:
        properties, place = page[2 * offset + 1 :][: page[2 * offset]], 0
        while place + 2 < len(properties):
            sprm, operand = struct.unpack_from("<HB", properties, place)
            if sprm in _SPRMS and operand in (1, 0x81):  # on, or the opposite of its style
                struct.pack_into("<H", properties, place, _SPRMS[sprm])
            place += 2 + (_OPERAND_SIZES[sprm >> 13] or 1 + operand)
