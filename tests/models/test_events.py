import json
import random

import pytest

from remembot.models.events import read_events

SAID = [{"text": "你好\u2028 data: [DONE]"}, {"text": "\r\n"}, {"n": [1, 2]}]


async def read(stream, chance):
    async def pieces():
        start = 0
        while start < len(stream):
            yield stream[start : (start := start + chance.choice([1, 2, 3, 7, 500]))]

    events = []
    await read_events(pieces(), events.append)
    return events


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "ending", ["", "\n", "\n\n", '\n\ndata: {"cut', "\n\ndata: [DONE]\n\ndata: not JSON\n\n"]
)
async def test_events_come_out_whole_wherever_the_network_cuts_them(newline, ending):
    first, second = (json.dumps(event, ensure_ascii=False) for event in SAID[:2])
    stream = f': ping\n\nevent: x\nid: 1\ndata: {first}\n\ndata:\n\ndata:{second}\n\n\ndata: {{"n":\ndata: [1, 2]}}'
    for seed in range(30):
        assert await read((stream + ending).replace("\n", newline).encode(), random.Random(seed)) == SAID
