"""The operator, adding and syncing sources."""

from dataclasses import replace

from remembot.knowledge.chunks import DocumentRefused, ReadOptions
from remembot.knowledge.sources.kinds import source_meant
from remembot.knowledge.sources.sync import Removed


class Operator:
    """Each command returns what became of everything but the unchanged, by the last part of its name."""

    def __init__(self, bot):
        self.bot = bot

    @property
    def library(self):
        return self.bot.installation.global_library

    async def add(self, target, kind=None, query=None, login="", **options):
        source, typed = source_meant(str(target), kind, query)
        source = replace(source, options=ReadOptions(**options), login=login)
        return await _told((await self.library.syncer()).add(source, typed))

    async def sync(self, occasion="sync"):
        syncer, told = await self.library.syncer(), {}
        for source in await self.library.sources():
            told |= await _told(syncer.sync(source.id, occasion))
        return told

    async def names(self):
        return sorted(name for (name,) in await self.bot.rows("select name from documents"))

    async def links(self):
        return dict(await self.bot.rows("select name, url from documents"))

    async def text(self):
        return "\n".join(text for (text,) in await self.bot.rows("select text from passages order by id"))

    async def sources(self):
        return [(each.kind, each.documents) for each in await self.library.sources()]


async def _told(changes):
    told = {}
    async for change in changes:
        name = change.name.rstrip("/").rpartition("/")[2]
        if isinstance(change, Removed):
            told[name] = "removed"
        elif isinstance(change.result, DocumentRefused):
            told[name] = "noted" if change.minor else change.result.reason
        elif change.result.outcome != "unchanged":
            told[name] = change.result.outcome
    return told


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
