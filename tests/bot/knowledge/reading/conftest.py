import pytest

from remembot.base.wording import Words
from remembot.knowledge.chunks import Chunk, ReadOptions, Unread
from remembot.knowledge.reading.formats import read_chunks


@pytest.fixture
def parts(tmp_path):
    def parts(content, name="file.txt", media_type="", tesseract=None, **options):
        path = tmp_path / "upload"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_chunks(path, name, ReadOptions(**options), media_type, tesseract))

    return parts


@pytest.fixture
def read(parts):
    return lambda *args, **options: [part for part in parts(*args, **options) if isinstance(part, Chunk)]


@pytest.fixture
def text(read):
    return lambda *args, **options: "\n".join(chunk.text for chunk in read(*args, **options))


@pytest.fixture
def unread(parts):
    return lambda *args, **options: [
        part.explain(Words("en")) for part in parts(*args, **options) if isinstance(part, Unread)
    ]
