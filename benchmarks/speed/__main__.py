"""Measures each bot in turn, in one run, so that the ratios hold on a noisy machine."""

import argparse
import asyncio
import random
import subprocess
import time
from functools import partial
from statistics import mean, median, quantiles

import uvloop

from benchmarks.speed.rig import COMMANDS, REMEMBOT, Rig

LONERS, CROWD = range(1000, 1015), range(2000, 2050)


def p99(seconds):
    return quantiles(seconds, n=100, method="inclusive")[-1]


async def crowd(rig, _arguments):
    """A lone turn, and then 50 chats that each send as soon as they are answered."""
    alone = [seconds for chat in LONERS for seconds in await rig.converse(chat, 10)]
    began, cpu = time.monotonic(), rig.cpu_seconds()
    chats = await asyncio.gather(*(rig.converse(chat, 10) for chat in CROWD))
    together = [seconds for chat in chats for seconds in chat]
    return {
        "lone turn, p50 ms": 1000 * median(alone),
        "50 chats, turns a second": len(together) / (time.monotonic() - began),
        "50 chats, p99 ms": 1000 * p99(together),
        "50 chats, CPU ms a turn": 1000 * (rig.cpu_seconds() - cpu) / len(together),
        "50 chats, MB resident": rig.megabytes(),
    }


async def known(rig, arguments):
    """The same, with people who each have a memory, so that every turn embeds its question and searches."""
    await asyncio.gather(*(rig.turn(chat, "Remember that I keep bees") for chat in (*LONERS, *CROWD)))
    return await crowd(rig, arguments)


async def thread(rig, arguments):
    """One long thread. Turn 10 is the mean of turns 6 to 15 in ten other chats, for the clock's sake.

    Each is measured with all the background work that it causes, and then with the background held off.
    """

    async def cpu_ms(chats, turns, wait):
        await wait()
        cpu = rig.cpu_seconds()
        for chat in chats:
            await rig.converse(chat, turns)
        await wait()
        return 1000 * (rig.cpu_seconds() - cpu) / turns / len(chats)

    async def compare(young, wait, label):
        await asyncio.gather(*(rig.converse(chat, 5) for chat in young))
        early, late = await cpu_ms(young, 10, wait), await cpu_ms([4000], 100, wait)
        return {
            f"turn 10, {label}, CPU ms": early,
            f"turn {arguments.turns}, {label}, CPU ms": late,
            f"late against early, {label}": late / early,
        }

    await rig.restart(tick=1)
    figures, empty = {}, rig.stored_megabytes()
    for turns in (arguments.turns // 2, arguments.turns):
        await rig.converse(4000, arguments.turns // 2)
        await rig.caught_up()
        figures[f"MB stored by turn {turns}"] = rig.stored_megabytes() - empty
    figures |= await compare(range(3000, 3010), rig.caught_up, "in all")
    await rig.restart(tick=3600)
    await rig.converse(4000, 20)
    return figures | await compare(range(3010, 3020), partial(asyncio.sleep, 0), "alone")


async def steady(rig, arguments):
    """10,000 chats that each have a turn behind them, then 25 messages a second at random."""
    chats, chance = range(10_000, 10_000 + arguments.chats), random.Random(0)

    async def begin(share):
        for chat in share:
            await rig.turn(chat)

    await asyncio.gather(*(begin(chats[n::50]) for n in range(50)))
    await rig.caught_up()
    cpu = rig.cpu_seconds()
    turns, sizes, began, due = [], [], time.monotonic(), 0
    while due < arguments.seconds:
        due += chance.expovariate(25)
        await asyncio.sleep(began + due - time.monotonic())
        turns.append(asyncio.create_task(rig.turn(chance.choice(chats))))
        if len(turns) % 100 == 0:
            sizes.append(rig.megabytes())
    seconds = await asyncio.gather(*turns)
    return {
        "steady load, mean ms": 1000 * mean(seconds),
        "steady load, p99 ms": 1000 * p99(seconds),
        "steady load, cores busy": (rig.cpu_seconds() - cpu) / (time.monotonic() - began),
        "steady load, MB at the start": sizes[0],
        "steady load, MB halfway": sizes[len(sizes) // 2],
        "steady load, MB at the end": sizes[-1],
    }


async def start(rig, _arguments):
    starts = []
    for _ in range(3):
        await rig.stop()
        starts.append(await rig.start())
    figures = {"warm start to first poll, s": median(starts)}
    if rig.name == "remembot":
        await rig.turn(1)
        figures["--help, s"] = median([await asyncio.to_thread(_time_help) for _ in range(5)])
    return figures


def _time_help():
    began = time.monotonic()
    subprocess.run([REMEMBOT, "--help"], check=True, capture_output=True)
    return time.monotonic() - began


SCENARIOS = {scenario.__name__: scenario for scenario in (crowd, known, thread, steady, start)}


async def main(arguments):
    for scenario in arguments.scenarios:
        results = {}
        for name in arguments.bots:
            async with Rig(name, arguments.reply_characters) as rig:
                await rig.converse(1, 3)
                results[name] = await SCENARIOS[scenario](rig, arguments)
        first, *others = arguments.bots
        print(
            f"\n{scenario:32}"
            + "".join(f"{name:>10}" for name in results)
            + "".join(f"{'/ ' + name:>12}" for name in others)
        )
        for figure, value in results[first].items():
            values = [result.get(figure, float("nan")) for result in results.values()]
            ratios = [value / (other or float("nan")) for other in values[1:]]
            print(
                f"{figure:32}"
                + "".join(f"{v:10.2f}" for v in values)
                + "".join(f"{r:12.2f}" for r in ratios),
                flush=True,
            )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("scenarios", nargs="+", choices=SCENARIOS)
parser.add_argument("--bots", nargs="+", choices=COMMANDS, default=list(COMMANDS))
parser.add_argument("--reply-characters", type=int, default=360, help="streamed six at a time")
parser.add_argument("--turns", type=int, default=1000, help="for thread")
parser.add_argument("--chats", type=int, default=10_000, help="for steady")
parser.add_argument("--seconds", type=int, default=300, help="for steady")
uvloop.run(main(parser.parse_args()))
