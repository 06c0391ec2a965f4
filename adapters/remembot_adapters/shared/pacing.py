"""Rate limits that all processes keep together."""

import asyncio

from remembot.base.contract import Limit, Peers


async def take_turn(peers: Peers, *limits: Limit) -> None:
    booked = False
    while not booked:
        booked, wait = await peers.book(limits)
        if wait:
            await asyncio.sleep(wait)
