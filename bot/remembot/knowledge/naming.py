"""Finds the documents that a person, or the model, means by a name."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from remembot.knowledge.documents import Document
from remembot.privacy.phrase import Phrase


def called(documents: Sequence[Document], name: str) -> list[Document]:
    """Those with exactly this name, title or address, or failing that, those that contain it."""
    wanted = name.strip().casefold()

    def names(document: Document) -> list[str]:
        return [text.casefold() for text in (document.name, document.title, document.url or "")]

    exact = [document for document in documents if wanted and wanted in names(document)]
    return exact or [
        document for document in documents if wanted and any(wanted in text for text in names(document))
    ]


def mentioned(documents: Sequence[Document], text: str) -> list[Document]:
    """Those whose name or title occurs in the text, the longest match first."""

    def match(document: Document) -> int:
        stem = PurePosixPath(document.name).stem
        names = (document.name, stem, stem.replace("-", " ").replace("_", " "), document.title)
        lowered = text.casefold()
        found = [name for name in names if len(name.strip()) > 1 and name.casefold() in lowered]
        return max((len(name) for name in found if Phrase(name).occurs_in(text)), default=0)

    return sorted(filter(match, documents), key=match, reverse=True)
