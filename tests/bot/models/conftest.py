import pytest

from tests.standins.model import Model


@pytest.fixture
async def server():
    async with Model() as model:
        yield model
