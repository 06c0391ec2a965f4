import os
import shutil

import pytest
from playwright.async_api import async_playwright

from tests.adapters.web.console.visitor import Visitor

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")


@pytest.fixture
async def stranger(bot):
    async with Visitor(bot) as visitor:
        yield visitor


@pytest.fixture
async def operator(bot):
    async with Visitor(bot) as visitor:
        await visitor.sign_in()
        yield visitor


@pytest.fixture
async def browser():
    if not (program := next(filter(None, map(shutil.which, BROWSERS)), None)):
        reason = f"the console's browser tests need one of {', '.join(BROWSERS)} on PATH"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=program, args=["--disable-gpu", "--disable-quic"]
        )
        yield browser
        await browser.close()
