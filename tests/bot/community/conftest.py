import pytest

from tests.community import Community


@pytest.fixture
async def server(discord_bot):
    return Community(discord_bot)
