"""The parsing process. It answers `Reader`'s requests until its input closes."""

import json
import math
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from remembot.base.child import limit, serve_under
from remembot.knowledge.chunks import Chunk, DocumentRefused, ReadOptions
from remembot.knowledge.reading.formats import read_chunks
from remembot.knowledge.reading.tesseract import Tesseract


def _answer(request: dict[str, Any], send: Callable[[dict[str, object]], None]) -> None:
    options = ReadOptions(**request["options"])
    ocr = Tesseract(**request["ocr"], on_time_spent=lambda seconds: send({"ocr_seconds": seconds}))
    try:
        for part in read_chunks(Path(request["path"]), request["name"], options, request["media_type"], ocr):
            send({"chunk" if isinstance(part, Chunk) else "unread": vars(part)})
    except DocumentRefused as refusal:
        send({"refused": refusal.reason, "values": refusal.values})
    else:
        send({"done": True})


def main(parent: int, seconds: float, memory: int) -> None:
    limit("RLIMIT_AS", memory)
    serve_under(parent)
    with os.fdopen(os.dup(1), "w") as output:
        os.dup2(2, 1)  # whatever a library prints stays out of the answers
        for line in sys.stdin:
            # The parent keeps the real time limit. This one ends an endless loop that has outlived it.
            limit("RLIMIT_CPU", math.ceil(time.process_time() + 4 * seconds) + 1)
            _answer(json.loads(line), lambda answer: print(json.dumps(answer), file=output, flush=True))


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]), int(sys.argv[3]))
