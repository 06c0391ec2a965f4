"""Asking a running process how it is."""

import json
import re

from aiohttp import ClientSession
from prometheus_client.parser import text_string_to_metric_families

from remembot.service.processes import list_processes
from tests.standins.model import asked_in
from tests.waiting import until


async def addresses(conn, count=1):
    async def reported():
        found = [process.address for process in await list_processes(conn)]
        return len(found) == count and found

    return await until(reported, f"{count} processes to report")


async def get(url):
    async with ClientSession() as session, session.get(url) as response:
        return response.status, await response.text()


async def becomes(url, status):
    """Returns the parts that the answer lists."""

    async def reached():
        found, text = await get(url)
        return found == status and json.loads(text)["parts"]

    return await until(reached, f"{status} from {url}")


async def scrape(address):
    families = text_string_to_metric_families((await get(f"{address}/metrics"))[1])
    return {(s.name, *sorted(s.labels.values())): s.value for family in families for s in family.samples}


def echo(body):
    """A model that answers each message that it is to reply to with a line: "Re" and its last word."""
    return "\n".join("Re " + re.findall(r"\w+", text)[-1] for text in asked_in(body))


def answers(chat):
    """A line each, however they were grouped, and without the one on privacy that follows a person's first."""
    return [line for text in chat.texts for line in text.partition("\n\n")[0].splitlines()]
