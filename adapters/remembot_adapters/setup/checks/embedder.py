"""Whether the embedder works, and whether it can read what is stored."""

from remembot.base.errors import SetupError
from remembot.base.settings import Settings
from remembot.db.pool import Connection, fetch_column
from remembot.knowledge.search.similarity import Calibration, is_english
from remembot.models.embedder import open_embedder
from remembot.models.errors import EmbedderError
from remembot.search.vectors import Vectors
from remembot_adapters.shared.findings import Finding

_SAMPLE = 500
_FOREIGN_SHARE = 0.1
_FOREIGN_TEXTS = 5  # fewer are a greeting or a quotation


async def check_embedder(settings: Settings) -> tuple[Finding, bool | None]:
    """Also whether it proved multilingual, or None if it does not work."""
    async with open_embedder(settings) as embedder:
        try:
            await embedder.ready()
            await embedder.documents(["A test."])
        except (SetupError, EmbedderError) as error:
            return Finding.of("embedder", error), None
        calibration = await Calibration.measure(Vectors(embedder, 0))
    if calibration is None:
        return Finding("embedder", "failed", f"{embedder.name} stopped answering.", "Check its server."), None
    reads = "many languages" if calibration.multilingual else "English"
    return Finding("embedder", "ok", f"{embedder.name} works, and reads {reads}."), calibration.multilingual


async def sample_languages(conn: Connection) -> dict[str, list[bool]]:
    """For the latest messages and passages: whether each is in English."""
    latest = f"order by id desc limit {_SAMPLE}"
    texts = await fetch_column(
        conn, f"select left(text, 500) from messages where author_id is not null {latest}"
    )
    return {
        "messages": [is_english(text) for text in texts],
        "document passages": await fetch_column(conn, f"select english from passages {latest}"),
    }


def check_languages(samples: dict[str, list[bool]], multilingual: bool) -> Finding:
    foreign = [
        f"{english.count(False)} of the latest {len(english)} {kind}"
        for kind, english in samples.items()
        if english.count(False) >= max(_FOREIGN_TEXTS, _FOREIGN_SHARE * len(english))
    ]
    if multilingual or not foreign:
        return Finding("languages", "ok", "The embedder suits the stored text.")
    return Finding(
        "languages",
        "warning",
        f"{' and '.join(foreign)} are not in English, and are found by their exact words only.",
        "Set REMEMBOT_EMBEDDER=multilingual and restart. What is stored is embedded again by itself.",
    )
