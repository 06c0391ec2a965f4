"""`remembot doctor`."""

import json
import textwrap
from argparse import Namespace
from dataclasses import asdict

from rich.text import Text

from remembot_adapters.setup.examination import examine
from remembot_adapters.setup.screen import STYLES, Screen, printable
from remembot_adapters.shared.findings import Finding

_STATUS_WIDTH, _CHECK_WIDTH = 9, 18


async def doctor(arguments: Namespace) -> int:
    screen, findings = Screen(), []
    async for finding in examine():
        findings.append(finding)
        if not arguments.json:
            _show(screen, finding)
    statuses = [finding.status for finding in findings]
    failures, warnings = statuses.count("failed"), statuses.count("warning")
    if arguments.json:
        print(json.dumps({"ok": not failures, "checks": [asdict(finding) for finding in findings]}, indent=2))
    elif failures or warnings:
        screen.say(f"\n{failures} failed, {warnings} with a warning.")
    else:
        screen.say("\nAll is well.")
    return 1 if failures else 0


def _show(screen: Screen, finding: Finding) -> None:
    indent = _STATUS_WIDTH + _CHECK_WIDTH
    width = max(screen.console.width - indent, 30) if screen.console.is_terminal else 1000
    lines = [
        line
        for text in (finding.summary, finding.fix and f"Fix: {finding.fix}")
        for line in textwrap.wrap(printable(text), width, break_long_words=False, break_on_hyphens=False)
    ]
    status = (finding.status.ljust(_STATUS_WIDTH), STYLES[finding.status])
    row = Text.assemble(status, finding.check.ljust(_CHECK_WIDTH), f"\n{' ' * indent}".join(lines))
    screen.console.print(row, soft_wrap=True)
